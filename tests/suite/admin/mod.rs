//! The admin listener and the workbench's routes.

mod access;
mod accounts;
mod search;
mod team;
