//! Stands between an edit that loads and the traffic: it tries the edit on recent questions, and
//! holds one that looks like a mistake until someone approves it.

mod saved;
mod traffic;
mod trial;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use tracing::warn;

use self::saved::Saved;
pub use self::traffic::Traffic;
pub use self::trial::Trial;
use super::Record;
use super::decision_log::read_newest;
use crate::bounds::{Errand, Heartbeat, STALL_TIMEOUT};
use crate::diagnostics::{Diagnostic, Message, codes, messages};
use crate::revisions::{Approval, FileChange, Holds, State, changed_files};
use crate::rules::{RuleSet, Snapshot};
use crate::settings::Settings;

/// Where `rules.max_change` is unset, a change of more than this share raises an alert.
const LARGE_CHANGE: f64 = 0.05;
/// How much of the decision log is read at a start, for each question that is wanted.
const LOG_BYTES_A_QUESTION: u64 = 2 << 10;
const MAX_EXAMPLES: usize = 20;
const HOLD_TIMEOUT: Duration = Duration::from_secs(1);
const APPROVAL_TIMEOUT: Duration = Duration::from_millis(200);

/// Rules with the files that they were compiled from.
#[derive(Clone)]
pub struct Compiled {
    pub rules: Arc<RuleSet>,
    pub snapshot: Arc<Snapshot>,
}

/// What the guard made of one edit.
#[derive(Clone)]
pub struct Review {
    pub revision: Arc<str>,
    pub time: Timestamp,
    pub files: Vec<FileChange>,
    pub trial: Trial,
    /// Why it must wait for approval, if it must.
    pub hold: Option<Message>,
    pub approval: Option<Approval>,
    /// Who published it on the workbench.
    pub author: Option<String>,
    /// Whether it changes many questions, and goes live with nobody's word.
    pub is_large_and_unchecked: bool,
}

/// What the workbench has said of edits.
#[derive(Default)]
pub struct FromPage {
    /// The latest.
    pub approval: Option<Approval>,
    /// The last revision that was published there, and by whom.
    pub published: Option<(String, String)>,
}

#[derive(Default)]
pub struct Guard {
    pub traffic: Arc<Traffic>,
    pub from_page: Arc<Mutex<FromPage>>,
    pub holds: Holds,
    /// When the revision that serves was accepted. An approval from before then has been used.
    pub serving_since: Timestamp,
    saved: Saved,
    errand: Errand,
}

impl Guard {
    /// Takes up what an earlier process left: its last questions, and its hold.
    pub fn start(settings: &Settings) -> Self {
        let mut guard = Self::default();
        if let Some(source) = settings
            .log
            .decisions
            .clone()
            .or_else(|| saved::path(settings))
        {
            let traffic = guard.traffic.clone();
            let capacity = settings.rules.trial_questions;
            let read = move || {
                // A log that isn't there yet has no questions, and one that can't be used raises its own alert.
                _ = read_newest(
                    &source,
                    capacity as u64 * LOG_BYTES_A_QUESTION,
                    |line, question| {
                        traffic.push(
                            &Arc::new(Record::from_log(line, question)),
                            question.request(),
                            capacity,
                        );
                    },
                );
            };
            if Errand::default().run(STALL_TIMEOUT, read).is_none() {
                warn!(
                    "earlier questions are slow to read, so edits are tried on fewer questions for now"
                );
            }
        }
        if let Some(dir) = &settings.state.dir {
            let state = State::new(dir, Heartbeat::default());
            guard.holds = guard
                .errand
                .run(HOLD_TIMEOUT, move || state.holds())
                .unwrap_or_default();
        }
        guard
    }

    /// Saves the recent questions for the next process, if it is time to.
    pub fn save_now_and_then(&mut self, settings: &Settings) {
        self.saved.save_now_and_then(&self.traffic, settings);
    }

    pub fn save_at_stop(&mut self, settings: &Settings) {
        self.saved.save(&self.traffic, settings, HOLD_TIMEOUT);
    }

    /// `has_same_dirs` says whether both were read from the same directories.
    pub fn review(
        &mut self,
        serving: &Compiled,
        edit: &Compiled,
        has_same_dirs: bool,
        settings: &Settings,
    ) -> Review {
        let revision = edit.rules.revision.clone();
        let trial = Trial::run(
            &self.traffic.samples(),
            &serving.rules,
            &edit.rules,
            MAX_EXAMPLES,
        );
        let is_judged = trial.is_judged(settings);
        let approval = self.approval_of(&revision, settings);

        let mut hold = trial.excess(settings);
        if hold.is_none() && settings.rules.max_change.is_some() {
            if self.holds.has(&revision) {
                hold = Some(messages::was_held_before());
            } else if self.holds.waiting.is_some() && !is_judged {
                hold = Some(messages::follows_a_held_edit());
            }
        }
        if has_same_dirs && let Some(layer) = emptied_layer(&serving.snapshot, &edit.snapshot) {
            hold = settings
                .rules
                .dir
                .get(layer)
                .map(|dir| messages::directory_emptied(dir.display().to_string()));
        }
        let hold = hold.filter(|_| approval.is_none());
        if hold.is_some() {
            self.holds.hold(&revision);
        }
        let is_unchecked =
            settings.rules.max_change.is_none() && hold.is_none() && approval.is_none();
        let files = changed_files(&serving.snapshot, &edit.snapshot);
        let published = self.from_page.lock().published.clone();
        let published = published.filter(|(published, _)| *published == *revision);
        Review {
            author: published.map(|(_, author)| author),
            revision,
            time: Timestamp::now(),
            files: files.into_iter().map(FileChange::name_only).collect(),
            is_large_and_unchecked: is_unchecked && is_judged && trial.share() > LARGE_CHANGE,
            trial,
            hold,
            approval,
        }
    }

    pub fn approval_of(&mut self, revision: &str, settings: &Settings) -> Option<Approval> {
        let on_page = self.from_page.lock().approval.clone();
        let path = Approval::path(settings);
        let by_command = self
            .errand
            .run(APPROVAL_TIMEOUT, move || Approval::read(&path?))
            .flatten();
        let mut approvals = [on_page, by_command].into_iter().flatten();
        approvals
            .find(|approval| approval.revision == revision && approval.time >= self.serving_since)
    }
}

impl Review {
    /// The hold, in the form of any other refusal.
    pub fn refusal(&self, dirs: &str) -> Option<Diagnostic> {
        let message = messages::edit_held(&*self.revision, self.hold.as_ref()?);
        let error = Diagnostic::in_file(codes::HELD, dirs, message)
            .note(messages::edited_files(FileChange::list(&self.files)))
            .note(self.trial.summary());
        Some(error.help(messages::approve_or_undo(&*self.revision)))
    }
}

/// A directory that had files and has none, as after `rm -r` or a failed mount.
fn emptied_layer(old: &Snapshot, new: &Snapshot) -> Option<usize> {
    let has_files = |snapshot: &Snapshot, layer| snapshot.layer(layer).next().is_some();
    (0..new.layers).find(|layer| has_files(old, *layer) && !has_files(new, *layer))
}
