//! Files as people save them.

mod file_forms;
mod sheets;
