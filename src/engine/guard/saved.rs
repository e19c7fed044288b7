//! Keeps the recent questions in `state.dir` where there is no decision log, so that a restart
//! doesn't leave the guard with nothing to judge by. The file has the decision log's format.

use std::fs::{self, DirBuilder};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tracing::warn;

use super::traffic::{Sample, Traffic};
use crate::bounds::Errand;
use crate::settings::Settings;

const INTERVAL: Duration = Duration::from_secs(60);

pub struct Saved {
    time: Instant,
    /// What [`Traffic::added`] was then.
    added: u64,
    errand: Errand,
}

impl Default for Saved {
    fn default() -> Self {
        Self {
            time: Instant::now(),
            added: 0,
            errand: Errand::default(),
        }
    }
}

/// Nothing where the questions are not to be saved.
pub fn path(settings: &Settings) -> Option<PathBuf> {
    let is_wanted = settings.history.keep_across_restarts && settings.log.decisions.is_none();
    place(settings).filter(|_| is_wanted)
}

fn place(settings: &Settings) -> Option<PathBuf> {
    Some(settings.state.dir.as_ref()?.join("private/trial.jsonl"))
}

impl Saved {
    pub fn save_now_and_then(&mut self, traffic: &Traffic, settings: &Settings) {
        if self.time.elapsed() >= INTERVAL {
            self.save(traffic, settings, Duration::ZERO);
        }
    }

    pub fn save(&mut self, traffic: &Traffic, settings: &Settings, max_wait: Duration) {
        self.time = Instant::now();
        let added = traffic.added();
        if std::mem::replace(&mut self.added, added) == added {
            return;
        }
        let Some(place) = place(settings) else { return };
        let samples = path(settings).map(|_| traffic.samples());
        self.errand.run(max_wait, move || {
            let Some(samples) = samples else {
                // Other settings may have left one.
                _ = fs::remove_file(place);
                return;
            };
            if let Err(cause) = write(&place, &samples) {
                warn!(%cause, "the questions that edits are tried on can't be saved in state.dir");
            }
        });
    }
}

fn write(path: &Path, samples: &[Sample]) -> io::Result<()> {
    let dir = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    if !dir.exists() {
        DirBuilder::new().mode(0o700).create(dir)?;
    }
    let mut out = BufWriter::new(tempfile::NamedTempFile::new_in(dir)?);
    for sample in samples {
        // Under these ids, a follow-up finds its turn even if that was a repeat and isn't kept.
        let mut line = sample.record.log_line();
        line.id = sample.id;
        for (turn, id) in line.context.history.iter_mut().zip(&sample.earlier) {
            turn.id = *id;
        }
        serde_json::to_writer(&mut out, &line)?;
        writeln!(out)?;
    }
    out.into_inner()?.persist(path)?;
    Ok(())
}
