//! Rules directories, and the language.

mod diagnostics;
mod language;
mod likely_mistakes;
mod marks;
mod site_files;
