//! Keyword lists: `lists/NAME.txt`.

use std::collections::BTreeMap;

use super::files::{File, Role, Snapshot, TextReader};
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::text::{Source, Span};

/// Keywords by their list's lower-cased name.
pub type Lists = BTreeMap<String, Vec<String>>;

/// Lists of one name add up across directories.
pub fn read(snapshot: &Snapshot, texts: &mut TextReader, diagnostics: &mut Diagnostics) -> Lists {
    let mut lists = Lists::new();
    for file in snapshot.files(Role::List) {
        // A list that can't be read still counts as known, so that its fault is reported once.
        let list = lists.entry(name(file)).or_default();
        let Some(source) = texts.read(file, diagnostics) else {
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
    if diagnostics.is_full_of_warnings() {
        return;
    }
    let line = source.slice(span);
    let help = if line.contains(" #") || line.contains("@#") {
        messages::comment_on_own_line()
    } else if line.contains(['、', ',', '，', ';', '；', '\t', '|']) {
        messages::keyword_on_own_line()
    } else if line.starts_with(['"', '“']) {
        messages::leave_quotes_out()
    } else {
        return;
    };
    let warning = Diagnostic::at(
        codes::ODD_KEYWORD,
        source,
        span,
        messages::whole_line_is_one_keyword(),
    );
    diagnostics.push(warning.warning().help(help));
}
