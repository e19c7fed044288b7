//! What a file in a rules directory is for, going by its name.

use std::cmp::Ordering;

use crate::diagnostics::{Diagnostic, Message, codes, messages};
use crate::tables::WORKBOOK_ENDINGS;
use crate::text::closest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Rule,
    /// A rule that runs once the others have settled on a type.
    After,
    List,
    Example,
    Test,
    Prompt,
    Subjects,
}

const FOLDERS: [&str; 4] = ["after", "lists", "examples", "tests"];
const NOTES: [&str; 3] = ["readme", "license", "说明"];
/// Extensions that people mistakenly save rules, keywords and tables with.
const DOCUMENTS: [&str; 7] = ["txt", "numbers", "json", "ndjson", "doc", "docx", "rtf"];
/// Extensions of backups, disabled files and notes, which are ignored without a warning.
const SET_ASIDE: [&str; 11] = [
    "bak", "old", "orig", "off", "disabled", "save", "tmp", "swp", "swo", "swx", "md",
];
/// What Explorer and Finder add to the name of a copy.
const COPY_MARKS: [&str; 6] = [" - 副本", " - 複製", " - copy", " 副本", " copy", "的副本"];

/// A ConfigMap has no folders, so `lists__why.txt` stands for `lists/why.txt`.
pub const FLAT_SEPARATOR: &str = "__";

pub fn unflattened(name: String) -> String {
    match name.split_once(FLAT_SEPARATOR) {
        Some((folder, file)) if FOLDERS.contains(&folder) && !file.is_empty() => {
            format!("{folder}/{file}")
        }
        _ => name,
    }
}

/// Whether this is a hidden or temporary file, such as editors, Excel and Kubernetes create.
pub fn is_hidden_or_temporary(name: &str) -> bool {
    let last = name.rsplit('/').next().unwrap_or(name);
    last.starts_with(['.', '#'])
        || last.starts_with("~$")
        || last.ends_with('~')
        || last == "__MACOSX"
}

/// Whether files that load would be missed if this folder couldn't be read.
pub fn is_needed_folder(name: &str) -> bool {
    let top = name.split('/').next().unwrap_or(name);
    !is_hidden_or_temporary(name)
        && FOLDERS
            .iter()
            .any(|folder| top.eq_ignore_ascii_case(folder))
}

pub fn role_of(name: &str) -> Option<Role> {
    classify(name, name).ok().flatten()
}

/// A file's role, if it has one. The error is a warning about a file that was probably meant to
/// have one.
pub fn classify(name: &str, shown: &str) -> Result<Option<Role>, Diagnostic> {
    let name = name.to_lowercase();
    let (folder, file) = name.rsplit_once('/').unwrap_or(("", &name));
    let (stem, ending) = file.rsplit_once('.').unwrap_or((file, ""));
    if is_hidden_or_temporary(file) || SET_ASIDE.contains(&ending) || ending.starts_with("dpkg-") {
        return Ok(None);
    }
    let top = folder.split('/').next().unwrap_or(folder);
    let role = match (top, ending) {
        ("", "rule") => Role::Rule,
        ("after", "rule") if folder == top => Role::After,
        ("", _) if ["subjects", "主题"].contains(&stem) && is_spreadsheet(ending) => {
            Role::Subjects
        }
        ("lists", _) if folder == top && is_spreadsheet(ending) => Role::List,
        ("", "prompt") if stem == "llm" => Role::Prompt,
        ("lists", "txt") if folder == top && !stem.ends_with(".txt") => Role::List,
        ("examples" | "tests", "txt") if NOTES.contains(&stem) => return Ok(None),
        // Excel's "Unicode Text" is a table too.
        ("examples", _) if is_table(ending) || ending == "txt" => Role::Example,
        ("tests", _) if is_table(ending) || ending == "txt" => Role::Test,
        // An export's list of items, and audits that a site may still have from before the store.
        ("", "json") if stem == "published" => return Ok(None),
        ("audits", "json") => return Ok(None),
        _ => {
            let Some(help) = advice(top, stem, ending) else {
                return Ok(None);
            };
            let warning = Diagnostic::in_file(codes::NOT_LOADED, shown, messages::not_loaded());
            return Err(warning.warning().help(help));
        }
    };
    if is_copy(stem) {
        let warning = Diagnostic::in_file(codes::BACKUP_COPY, shown, messages::backup_copy());
        return Err(warning.warning().help(messages::move_or_rename()));
    }
    Ok(Some(role))
}

fn is_spreadsheet(ending: &str) -> bool {
    ["csv", "tsv"].contains(&ending) || WORKBOOK_ENDINGS.contains(&ending)
}

fn is_table(ending: &str) -> bool {
    is_spreadsheet(ending) || ending == "jsonl"
}

/// How to make a file load, if it looks meant to.
fn advice(top: &str, stem: &str, ending: &str) -> Option<Message> {
    if NOTES.contains(&stem) {
        return None;
    }
    let is_numbered =
        ending.is_empty() && stem.starts_with(|c: char| c.is_ascii_digit()) && stem.contains('-');
    if stem.ends_with(".rule") || closest(ending, ["rule"]).is_some() || is_numbered {
        return Some(messages::how_to_name_a_rule());
    }
    if stem.contains("prompt") || ending == "prompt" {
        return Some(messages::how_to_name_the_prompt());
    }
    let is_document = DOCUMENTS.contains(&ending) || is_table(ending);
    match top {
        "lists" if is_document || ending == "list" => Some(messages::how_to_name_a_list()),
        "examples" | "tests" if is_document => Some(messages::how_to_name_a_table()),
        _ if is_document => Some(messages::where_files_go()),
        _ => None,
    }
}

fn is_copy(stem: &str) -> bool {
    // A second copy is `x - Copy (2)` or `x copy 2`.
    let unnumbered = stem.trim_end_matches(|c: char| c.is_ascii_digit() || " ()".contains(c));
    COPY_MARKS.iter().any(|mark| unnumbered.ends_with(mark)) || stem.starts_with("copy of ")
}

/// The order in which people expect names: `5-` before `10-`, and `05-` with it.
pub fn name_order(a: &str, b: &str) -> Ordering {
    let number = |name: &str| {
        let digits = name
            .find(|c: char| !c.is_ascii_digit())
            .unwrap_or(name.len());
        name[..digits].parse::<u128>().ok()
    };
    let by_number = number(a)
        .zip(number(b))
        .map_or(Ordering::Equal, |(a, b)| a.cmp(&b));
    by_number
        .then_with(|| natord::compare_ignore_case(a, b))
        .then_with(|| a.cmp(b))
}
