//! The commands.

mod chinese;
mod commands;
mod render;
