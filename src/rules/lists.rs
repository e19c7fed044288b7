//! Keyword lists: `lists/NAME.txt`.

use std::collections::BTreeMap;

use super::codes;
use super::files::{File, Role, Snapshot};
use crate::template::{Diagnostic, Diagnostics, Source, Span};

/// Keywords by their list's lower-cased name.
pub type Lists = BTreeMap<String, Vec<String>>;

/// Lists of one name add up across directories.
pub fn read(snapshot: &Snapshot, diagnostics: &mut Diagnostics) -> Lists {
    let mut lists = Lists::new();
    for file in snapshot.files(Role::List) {
        // A list that can't be read still counts as known, so that its fault is reported once.
        let list = lists.entry(name(file)).or_default();
        let Some(source) = file.source(diagnostics) else {
            continue;
        };
        for span in source.lines().map(|line| source.trim(line)) {
            let keyword = source.slice(span).trim_matches(['\u{feff}', '\u{200b}']);
            if !keyword.is_empty() && !keyword.starts_with(['#', '＃']) {
                warn_if_odd(&source, span, diagnostics);
                list.push(keyword.to_owned());
            }
        }
    }
    lists
}

fn name(file: &File) -> String {
    std::path::Path::new(&file.name)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// A line is one keyword, whatever is in it; these are the lines whose writer may think otherwise.
fn warn_if_odd(source: &Source, span: Span, diagnostics: &mut Diagnostics) {
    let line = source.slice(span);
    let help = if line.contains(" #") || line.contains("@#") {
        "put a comment on a line of its own, starting with #"
    } else if line.contains(['、', ',', '，', ';', '；', '\t', '|']) {
        "put each keyword on a line of its own"
    } else if line.starts_with(['"', '“']) {
        "leave the quotes out"
    } else {
        return;
    };
    if !diagnostics.is_full_of_warnings() {
        let warning = Diagnostic::at(
            codes::ODD_KEYWORD,
            source,
            span,
            "this whole line is one keyword",
        );
        diagnostics.push(warning.warning().help(help));
    }
}
