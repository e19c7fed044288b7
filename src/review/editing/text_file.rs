//! A file as an editor sees it, with plain line ends and no byte-order mark, and back.

use std::io;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};

use super::Refusal;
use crate::diagnostics::{Diagnostic, Diagnostics, messages};
use crate::rules::{File, Options};
use crate::text::Decoded;

const MAX_EDITED_BYTES: usize = 1 << 20;
const TEXT_ENDINGS: [&str; 6] = [".rule", ".txt", ".prompt", ".csv", ".tsv", ".jsonl"];
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn is_text(name: &str) -> bool {
    has_ending(name, &TEXT_ENDINGS)
}

fn is_spreadsheet(name: &str) -> bool {
    has_ending(name, &[".csv", ".tsv"])
}

fn has_ending(name: &str, endings: &[&str]) -> bool {
    let name = name.to_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}

/// What a draft knows a file's content by.
pub fn version_of(file: &File) -> String {
    format!("{:016x}", file.hash)
}

pub fn read_for_editing(file: &File, options: &Options) -> Result<String, Refusal> {
    if !is_text(&file.name) || file.bytes.len() > MAX_EDITED_BYTES {
        let why = messages::not_for_the_editor(&file.name, MAX_EDITED_BYTES >> 20);
        return Err(Refusal::Faults(why, Diagnostics::default()));
    }
    Ok(decode(file, options)?
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

pub fn decode(file: &File, options: &Options) -> Result<String, Refusal> {
    let encoding = if is_spreadsheet(&file.name) {
        options.table_encoding
    } else {
        UTF_8
    };
    io::read_to_string(Decoded::new(&file.bytes[..], encoding)).map_err(|error| {
        let fault = Diagnostic::unreadable(&file.path, &error);
        let why = messages::in_file(&file.name, fault.message());
        Refusal::Faults(why, fault.into())
    })
}

/// UTF-8, with the line ends that the file had. A spreadsheet always gets a byte-order mark, which
/// tells Excel and `rules.table_encoding` alike what it is.
pub fn encode(name: &str, text: &str, earlier: Option<&File>, options: &Options) -> Bytes {
    let earlier_text = earlier
        .and_then(|file| decode(file, options).ok())
        .unwrap_or_default();
    let mut text = text.replace("\r\n", "\n");
    if earlier_text.contains("\r\n") {
        text = text.replace('\n', "\r\n");
    }
    if let Some(unchanged) = earlier.filter(|_| text == earlier_text) {
        return unchanged.bytes.clone();
    }
    let had_mark = earlier.is_some_and(|file| Encoding::for_bom(&file.bytes).is_some());
    if had_mark || is_spreadsheet(name) {
        text.insert_str(0, BYTE_ORDER_MARK);
    }
    text.into()
}
