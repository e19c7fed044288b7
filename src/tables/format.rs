//! Detects a table's format. Magic bytes take precedence over the extension, since programs export one format under
//! another's.

use encoding_rs::{Encoding, UTF_8};

const ZIP: &[u8] = b"PK\x03\x04";
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0";
const MAX_HEAD_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub enum Format {
    Delimited,
    Workbook(Workbook),
    /// HTML, or the XML of Excel 2003.
    Markup,
}

#[derive(Clone, Copy)]
pub enum Workbook {
    Xlsx,
    Xls,
    Xlsb,
    Ods,
}

impl Format {
    pub fn of(ending: &str, head: &[u8]) -> Self {
        let after_mark = Encoding::for_bom(head).map_or(head, |(_, length)| &head[length..]);
        let first = after_mark
            .iter()
            .find(|byte| **byte != 0 && !byte.is_ascii_whitespace());
        let is_markup = first == Some(&b'<') || after_mark.starts_with(b"MIME-Version:");
        match ending {
            "ods" => Self::Workbook(Workbook::Ods),
            "xlsb" => Self::Workbook(Workbook::Xlsb),
            "xls" | "et" | "xlsx" if is_markup => Self::Markup,
            // An encrypted xlsx is a compound file. Let the xlsx reader report that.
            "xlsx" | "xlsm" => Self::Workbook(Workbook::Xlsx),
            _ if head.starts_with(ZIP) => Self::Workbook(Workbook::Xlsx),
            _ if head.starts_with(COMPOUND_FILE) => Self::Workbook(Workbook::Xls),
            _ => Self::Delimited,
        }
    }
}

/// Whether a file that is to be read in another encoding is really Chinese in UTF-8. It would usually decode into
/// mojibake without an error.
pub fn contradicts(encoding: &'static Encoding, head: &[u8]) -> bool {
    if encoding == UTF_8 || Encoding::for_bom(head).is_some() {
        return false;
    }
    let head = &head[..head.len().min(MAX_HEAD_BYTES)];
    let is_malformed = std::str::from_utf8(head).is_err_and(|error| error.error_len().is_some());
    !is_malformed
        && String::from_utf8_lossy(head).contains(|c| ('\u{4e00}'..='\u{9fff}').contains(&c))
}

/// Such as `1.83457E+18`. Excel keeps only the first digits of a long id that it takes for a number.
pub fn is_rounded_number(cell: &str) -> bool {
    let cell = cell.trim();
    (cell.contains("E+") || cell.contains("e+")) && cell.parse::<f64>().is_ok()
}
