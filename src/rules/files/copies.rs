//! Leaves out a file that looks like a copy of one beside it, with a warning.

use foldhash::HashMap;

use super::{File, Role};
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};

/// What people and sync tools add to a name, wherever they add it.
const COPY_AFFIXES: [&str; 12] = [
    "副本",
    "複本",
    "复件",
    "复制",
    "拷贝",
    "备份",
    "備份",
    "冲突",
    "衝突",
    "旧",
    "修改前",
    "conflict",
];
/// Like [`COPY_AFFIXES`], but matched only as whole words.
const WORDS: [&str; 8] = [
    "bak", "backup", "old", "orig", "copy", "tmp", "desktop", "laptop",
];

pub fn leave_out_copies(files: &mut Vec<File>, diagnostics: &mut Diagnostics) {
    let names: HashMap<_, _> = files
        .iter()
        .map(|file| ((file.layer, file.name.to_lowercase()), file.name.clone()))
        .collect();
    files.retain(|file| {
        let mut candidates = original_names(&file.name.to_lowercase(), file.role).into_iter();
        let Some(original) = candidates.find_map(|name| names.get(&(file.layer, name))) else {
            return true;
        };
        let message = messages::looks_like_a_copy(&file.name, original);
        let warning = Diagnostic::in_file(codes::STALE_COPY, &file.path, message);
        diagnostics.push(warning.help(messages::remove_the_stale_one()).warning());
        false
    });
}

/// The names of the files that this one might be a copy of.
fn original_names(name: &str, role: Role) -> Vec<String> {
    // Tables are often collected month by month, so a date suffix indicates a copy only for a rule file.
    let is_rule = matches!(role, Role::Rule | Role::After);
    let (folder, file) = name.split_at(name.rfind('/').map_or(0, |at| at + 1));
    let (stem, ending) = file.split_at(file.rfind('.').unwrap_or(file.len()));
    let mut names = Vec::new();
    for (at, _) in stem.char_indices().skip(1) {
        let (start, end) = stem.split_at(at);
        if is_added_to_copies(end) || (is_rule && is_date(end)) {
            names.push(format!("{folder}{start}{ending}"));
        }
        if COPY_AFFIXES.contains(&start.trim_end_matches([' ', '-', '_'])) {
            names.push(format!("{folder}{end}{ending}"));
        }
    }
    names
}

/// Such as `-20260301`, `_2026-03-01` and `（2026年3月1日）`, with or without a time. A year is not enough.
fn is_date(addition: &str) -> bool {
    if !addition
        .chars()
        .all(|c| c.is_ascii_digit() || " -_.()（）年月日".contains(c))
    {
        return false;
    }
    let mut numbers = addition
        .split(|c: char| !c.is_ascii_digit())
        .filter(|number| !number.is_empty());
    let first = numbers.next().unwrap_or_default();
    let month = match first.len() {
        4 => numbers.next().map(|rest| rest.get(..2).unwrap_or(rest)),
        6 | 8 | 12 | 14 => first.get(4..6),
        _ => None,
    };
    first.starts_with("20") && matches!(month.map(str::parse::<u8>), Some(Ok(1..=12)))
}

fn is_added_to_copies(addition: &str) -> bool {
    if addition.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return false;
    }
    let mut words = addition.split(|c: char| !c.is_ascii_alphabetic());
    // `(1)` from a browser and ` 2` from iCloud, but not `-2`, which people number files with.
    let number = addition.trim_matches([' ', '(', ')', '（', '）']);
    let is_numbered =
        (1..=2).contains(&number.len()) && number.bytes().all(|byte| byte.is_ascii_digit());
    is_numbered
        || COPY_AFFIXES.iter().any(|mark| addition.contains(mark))
        || words.any(|word| WORDS.contains(&word))
}
