//! The table that a command is given.

use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use anyhow::{Context, Result};
use encoding_rs::{Encoding, UTF_8};

use crate::tables::Table;

/// A workbook here costs only this command's memory, so it may be larger than a server's.
const MAX_UNPACKED_BYTES: u64 = 4 << 30;

#[derive(clap::Args)]
pub struct TableFile {
    /// Questions, as .csv, .tsv, .jsonl, .xlsx or another kind of workbook
    pub table: PathBuf,
    /// The table's encoding, such as gbk, if it has no byte-order mark [default: rules.table_encoding]
    #[arg(long, value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
}

pub fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("expected an encoding such as utf-8, gbk or big5")
}

impl TableFile {
    /// Opens the file, and returns its path for messages too.
    pub fn open(&self) -> Result<(String, BufReader<File>)> {
        let path = self.table.display().to_string();
        let file = File::open(&self.table).with_context(|| path.clone())?;
        Ok((path, BufReader::new(file)))
    }

    pub(super) fn reader<'p>(
        &self,
        path: &'p str,
        default_encoding: &'static Encoding,
    ) -> Table<'p> {
        Table {
            encoding: self.encoding.unwrap_or(default_encoding),
            json_encoding: self.encoding.unwrap_or(UTF_8),
            max_unpacked_bytes: MAX_UNPACKED_BYTES,
            ..Table::new(path)
        }
    }
}
