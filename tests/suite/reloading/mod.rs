//! Edits to a server that is running.

mod rules;
mod settings;
