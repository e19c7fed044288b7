//! Stands between an edit that loads and the traffic: it tries the edit on recent questions, and
//! holds one that looks like a mistake until someone approves it.

mod traffic;
mod trial;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use tracing::warn;

pub use self::traffic::Traffic;
pub use self::trial::Trial;
use super::Record;
use super::decision_log::read_newest;
use crate::bounds::{Errand, Heartbeat, STALL_TIMEOUT};
use crate::diagnostics::{Diagnostic, Message, codes, messages};
use crate::revisions::{Approval, FileChange, State, changed_files};
use crate::rules::{RuleSet, Snapshot};
use crate::settings::Settings;

/// Where `rules.max_change` is unset, a change of more than this share raises an alert.
const LARGE_CHANGE: f64 = 0.05;
/// How much of the decision log is read at a start, for each question that is wanted.
const LOG_BYTES_A_QUESTION: u64 = 2 << 10;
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
    /// Whether it changes many questions, and goes live with nobody's word.
    pub is_large_and_unchecked: bool,
}

#[derive(Default)]
pub struct Guard {
    pub traffic: Arc<Traffic>,
    /// The latest approval from the workbench.
    pub page_approval: Arc<Mutex<Option<Approval>>>,
    /// The last revision that was held, until one is accepted.
    pub held: Option<String>,
    /// When the revision that serves was accepted. An approval from before then has been used.
    pub serving_since: Timestamp,
    errand: Errand,
}

impl Guard {
    /// Takes up what an earlier process left: its last questions, and its hold.
    pub fn start(settings: &Settings) -> Self {
        let mut guard = Self::default();
        if let Some(dir) = settings.log.decisions.clone() {
            let traffic = guard.traffic.clone();
            let capacity = settings.rules.trial_questions;
            let read = move || {
                // A log that isn't there yet has no questions, and one that can't be used raises its own alert.
                _ = read_newest(
                    &dir,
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
                    "the decision log is slow to read, so edits are tried on fewer questions for now"
                );
            }
        }
        if let Some(dir) = &settings.state.dir {
            let state = State::new(dir, Heartbeat::default());
            guard.held = guard
                .errand
                .run(HOLD_TIMEOUT, move || state.held())
                .flatten();
        }
        guard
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
        let trial = Trial::run(&self.traffic.samples(), &serving.rules, &edit.rules);
        let is_judged = trial.questions >= settings.rules.min_questions || trial.ran_out_of_time;
        let approval = self.approval_of(&revision, settings);

        let mut hold = None;
        if let Some(max_change) = settings.rules.max_change {
            if is_judged && trial.share() > max_change {
                hold = Some(messages::changes_too_much(trial::percent(max_change)));
            } else if self.held.as_deref() == Some(&revision) {
                hold = Some(messages::was_held_before());
            } else if self.held.is_some() && !is_judged {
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
            self.held = Some(revision.to_string());
        }
        let is_unchecked =
            settings.rules.max_change.is_none() && hold.is_none() && approval.is_none();
        let files = changed_files(&serving.snapshot, &edit.snapshot);
        Review {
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
        let on_page = self.page_approval.lock().clone();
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
