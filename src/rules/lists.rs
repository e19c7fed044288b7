//! Keyword lists: `lists/NAME.txt`, or a column of a spreadsheet such as `lists/NAME.xlsx`.

use std::collections::BTreeMap;

use super::Options;
use super::files::{File, Role, Snapshot, TextReader};
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::template::{odd_line, words_between_slashes};
use crate::text::Source;

/// The headers that mark a spreadsheet's column as the list, after the list's own name.
const HEADERS: [&str; 12] = [
    "术语",
    "term",
    "terms",
    "关键词",
    "keyword",
    "keywords",
    "术语名称",
    "词条",
    "指标名称",
    "名称",
    "name",
    "指标",
];

/// Keywords by their list's lower-cased name.
pub type Lists = BTreeMap<String, Vec<String>>;

/// Lists of one name add up across files and directories.
pub fn read(
    snapshot: &Snapshot,
    options: &Options,
    texts: &mut TextReader,
    diagnostics: &mut Diagnostics,
) -> Lists {
    let mut lists = Lists::new();
    for file in snapshot.files(Role::List) {
        if file.name.to_lowercase().ends_with(".txt") {
            // Register the list even if it can't be read, so that its uses don't also report an unknown list.
            let list = lists.entry(file.list_name()).or_default();
            if let Some(source) = texts.read(file, diagnostics) {
                add_lines(&source, list, diagnostics);
            }
            continue;
        }
        let keywords = read_column(file, options, diagnostics);
        if let Err(error) = texts.count(file, keywords.len()) {
            diagnostics.push(error);
            break;
        }
        lists.entry(file.list_name()).or_default().extend(keywords);
    }
    lists
}

fn add_lines(source: &Source, list: &mut Vec<String>, diagnostics: &mut Diagnostics) {
    for span in source.lines().map(|line| source.trim(line)) {
        let keyword = source.slice(span).trim_matches(['\u{feff}', '\u{200b}']);
        if keyword.is_empty() || keyword.starts_with(['#', '＃']) {
            continue;
        }
        if !diagnostics.is_full_of_warnings()
            && let Some(help) = odd_line(keyword)
        {
            let warning = Diagnostic::at(
                codes::ODD_KEYWORD,
                source,
                span,
                messages::whole_line_is_one_keyword(),
            );
            diagnostics.push(warning.warning().help(help));
        }
        add_keyword(keyword, list);
    }
}

/// Adds a keyword. `盘点/损耗` adds each word and also the whole, which may be the name of a ratio.
fn add_keyword(keyword: &str, list: &mut Vec<String>) {
    let words = words_between_slashes(keyword).into_iter().flatten();
    list.extend([keyword].into_iter().chain(words).map(str::to_owned));
}

fn read_column(file: &File, options: &Options, faults: &mut Diagnostics) -> Vec<String> {
    let own_name = file.list_name();
    let headers = [[own_name.as_str()].as_slice(), &HEADERS].concat();
    let mut keywords = Vec::new();
    let mut warnings = Diagnostics::default();
    options
        .table(file)
        .read_columns(&file.bytes[..], &[&headers], faults, |place, cells| {
            for keyword in cells[0]
                .lines()
                .map(str::trim)
                .filter(|line| !line.is_empty())
            {
                if !warnings.is_full_of_warnings()
                    && let Some(help) = odd_line(keyword)
                {
                    let message = messages::at_row(place, messages::searched_as_it_stands(keyword));
                    let warning = Diagnostic::in_file(codes::ODD_KEYWORD, &file.path, message);
                    warnings.push(warning.on_line(place.row).warning().help(help));
                }
                add_keyword(keyword, &mut keywords);
            }
            Ok(())
        });
    faults.extend(&warnings);
    keywords
}
