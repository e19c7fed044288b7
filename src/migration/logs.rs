//! Imports the decision logs from before the store. They can be large, so this runs in batches while serving.

use std::ops::Range;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use tracing::warn;

use super::SAMPLES;
use crate::engine::{LogReader, log_files};
use crate::settings::Settings;
use crate::store::{
    DailyCounts, NewDecision, Record, Result, Series, Store, Transaction, UnreadLog, Variety,
};

const BYTES_AT_ONCE: i64 = 1 << 20;
/// How many bytes at the end of the logs are read up front, for each sample that is wanted.
const BYTES_A_SAMPLE: u64 = 4 << 10;

/// Registers the logs to be imported, and samples their newest questions now, so that the guard has some.
pub(super) fn start(settings: &Settings, transaction: &Transaction<'_>) -> Result<()> {
    let mut room = settings.rules.samples() as u64 * BYTES_A_SAMPLE;
    let mut parts = Vec::new();
    for (file, length) in note_lengths(settings, transaction)?.into_iter().rev() {
        parts.push((file, length.saturating_sub(room)..length));
        room = room.saturating_sub(length);
    }
    parts.push((settings.state.dir.join(SAMPLES), 0..u64::MAX));
    parts.reverse();
    add_samples(&parts, settings, transaction)
}

/// Records each log file's length in the store. Returns the files with their lengths, oldest first.
pub(super) fn note_lengths(
    settings: &Settings,
    transaction: &Transaction<'_>,
) -> Result<Vec<(PathBuf, u64)>> {
    let files = settings
        .log
        .decisions
        .iter()
        .flat_map(|dir| log_files(dir))
        .flatten();
    let mut lengths = Vec::new();
    for file in files {
        if let Ok(about) = file.metadata() {
            let path = std::path::absolute(&file)?.display().to_string();
            transaction.set_log_length(&path, about.len() as i64)?;
            lengths.push((file, about.len()));
        }
    }
    Ok(lengths)
}

pub(super) fn add_samples(
    parts: &[(PathBuf, Range<u64>)],
    settings: &Settings,
    transaction: &Transaction<'_>,
) -> Result<()> {
    let mut records = Vec::new();
    for (file, part) in parts {
        // A file that can't be read has no samples.
        _ = LogReader::default().read_part(file, part.clone(), |record, _| {
            records.push(record.masked(&settings.masking))
        });
    }
    let mut variety = Variety {
        questions: records.len(),
        wordings: 0,
    };
    if settings.store.keep_days > 0 {
        let added = transaction.add_samples(&prepare(&records)?, settings.rules.samples())?;
        variety = added.unwrap_or_default();
    }
    transaction.note_variety(variety)
}

/// Imports one more batch, and returns whether there was one. Expired decisions are counted, but not stored.
pub fn import_logs(store: &Store, settings: &Settings, reader: &mut LogReader) -> Result<bool> {
    let Some(log) = store.read(|transaction| transaction.unread_log())? else {
        return Ok(false);
    };
    // The log is on another replica's disk.
    if store.database.is_shared() && !Path::new(&log.path).exists() {
        return Ok(false);
    }
    let mut end = log.length.min(log.bytes_read + BYTES_AT_ONCE);
    let mut found = Vec::new();
    let read = reader.read_part(
        Path::new(&log.path),
        log.bytes_read as u64..end as u64,
        |record, question| found.push((record, question)),
    );
    if let Err(cause) = read {
        warn!(
            log = log.path,
            "a decision log can't be imported: {cause:#}"
        );
        end = log.length;
    }
    // Skip duplicates: during the upgrade's hand-over, this process writes to both the log and the store.
    let times = found.iter().map(|(record, _)| record.time);
    if let Some((first, last)) = times.clone().min().zip(times.max()) {
        let stored = store.read(|transaction| transaction.live_decision_ids(first..=last))?;
        found.retain(|(record, _)| !stored.contains(&record.id));
    }
    let cutoff = settings.store.cutoff(Timestamp::now());
    let mut counts = DailyCounts::default();
    let mut records = Vec::new();
    for (record, question) in found {
        counts.add(&record, &question);
        records.extend((record.time >= cutoff).then(|| record.masked(&settings.masking)));
    }
    let decisions = prepare(&records)?;
    store.database.write_in_background(|transaction| {
        let is_this_part =
            |now: UnreadLog| (&now.path, now.bytes_read) == (&log.path, log.bytes_read);
        // Check again inside the transaction, since another process may have just imported this batch.
        if transaction.unread_log()?.is_some_and(is_this_part) {
            transaction.add_decisions(&decisions, Series::Imported)?;
            transaction.add_counts(&counts)?;
            transaction.set_log_bytes_read(&log.path, end)?;
        }
        Ok(true)
    })
}

fn prepare(records: &[Record]) -> Result<Vec<NewDecision>> {
    records.iter().map(NewDecision::parse).collect()
}
