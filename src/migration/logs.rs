//! Imports the decision logs from before the store. They can be large, so that goes on beside the traffic.

use std::path::Path;

use jiff::Timestamp;
use tracing::warn;

use super::SAMPLES;
use crate::engine::{LogReader, log_files};
use crate::settings::Settings;
use crate::store::{
    DailyCounts, NewDecision, Record, Result, Series, Store, Transaction, UnreadLog,
};

const BYTES_AT_ONCE: i64 = 1 << 20;
/// How much of the end of the logs is read at once, for each sample that is wanted.
const BYTES_A_SAMPLE: u64 = 4 << 10;

/// Notes the logs that are to be read, and takes their newest questions now, for the guard.
pub(super) fn start(settings: &Settings, transaction: &Transaction<'_>) -> Result<()> {
    let files = settings
        .log
        .decisions
        .iter()
        .flat_map(|dir| log_files(dir))
        .flatten();
    let files: Vec<_> = files
        .filter_map(|file| Some((file.metadata().ok()?.len(), file)))
        .collect();
    let mut room = settings.rules.samples() as u64 * BYTES_A_SAMPLE;
    let mut parts = Vec::new();
    for (length, file) in files.into_iter().rev() {
        transaction.save_unread_log(&UnreadLog {
            path: std::path::absolute(&file)?.display().to_string(),
            bytes_read: 0,
            length: length as i64,
        })?;
        parts.push((file, length.saturating_sub(room)..length));
        room = room.saturating_sub(length);
    }
    parts.push((settings.state.dir.join(SAMPLES), 0..u64::MAX));

    let mut records = Vec::new();
    for (file, part) in parts.into_iter().rev() {
        // A file that can't be read has no samples.
        _ = LogReader::default().read_part(&file, part, |record, _| records.push(record));
    }
    let mut sampled = records.len();
    if settings.store.keep_days > 0 {
        sampled = transaction
            .add_samples(&prepare(&records)?, settings.rules.samples())?
            .unwrap_or(0);
    }
    transaction.note_sampled_questions(sampled)
}

/// Imports one more part, and returns whether there was any. What has expired is only counted.
pub fn import_logs(store: &Store, settings: &Settings, reader: &mut LogReader) -> Result<bool> {
    let Some(log) = store.read(|transaction| transaction.unread_log())? else {
        return Ok(false);
    };
    let mut end = log.length.min(log.bytes_read + BYTES_AT_ONCE);
    let cutoff = settings.store.cutoff(Timestamp::now());
    let mut counts = DailyCounts::default();
    let mut records = Vec::new();
    let read = reader.read_part(
        Path::new(&log.path),
        log.bytes_read as u64..end as u64,
        |record, question| {
            counts.add(&record, &question);
            records.extend((record.time >= cutoff).then_some(record));
        },
    );
    if let Err(cause) = read {
        warn!(
            log = log.path,
            "a decision log can't be imported: {cause:#}"
        );
        end = log.length;
    }
    let decisions = prepare(&records)?;
    store.database.write_in_background(|transaction| {
        let is_this_part =
            |now: UnreadLog| (&now.path, now.bytes_read) == (&log.path, log.bytes_read);
        // Otherwise another process has just imported it.
        if transaction.unread_log()?.is_some_and(is_this_part) {
            transaction.add_decisions(&decisions, Series::Imported)?;
            transaction.add_counts(&counts)?;
            transaction.save_unread_log(&UnreadLog {
                bytes_read: end,
                ..log
            })?;
        }
        Ok(true)
    })
}

fn prepare(records: &[Record]) -> Result<Vec<NewDecision<'_>>> {
    records.iter().map(NewDecision::new).collect()
}
