//! Changes to the rules: who makes them, what holds them, and how they are taken back or moved.

mod changes;
mod export;
mod guard;
mod publishing;
mod rollback;
