//! An authorized request: who made it, what they may see, and what it adds to the audit trail.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use super::App;
use super::access::CallerIdentity;
use super::caller::AccessLevel;
use super::failure::Failure;
use crate::diagnostics::{Diagnostics, Language, Message, messages};
use crate::engine::Runtime;
use crate::reloading::Service;
use crate::revisions::{self, Requester, Revisions, Summary};
use crate::store::{self, Database, State, SubjectScope, TrailAction, TrailEntry, Transaction};

/// The page polls its lists every few seconds. Repeats within this time make one entry in the audit trail.
const REPEAT_TIME: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Call {
    pub app: Arc<App>,
    pub identity: CallerIdentity,
    pub language: Language,
    pub client: Option<IpAddr>,
    pub session: Option<String>,
    pub may_approve: bool,
}

impl Call {
    pub fn service(&self) -> &Service {
        &self.app.service
    }

    pub fn runtime(&self) -> Arc<Runtime> {
        self.service().engine.runtime()
    }

    /// The user's name, or else a name made from the client's address.
    pub fn author(&self) -> String {
        match (self.identity.caller.name(), self.client) {
            (Some(name), _) => name.to_owned(),
            (None, Some(address)) => format!("workbench@{address}"),
            (None, None) => "workbench".to_owned(),
        }
    }

    pub fn source(&self) -> String {
        self.client
            .map(|address| address.to_string())
            .unwrap_or_default()
    }

    pub fn subjects(&self) -> &SubjectScope {
        self.identity.caller.subjects()
    }

    pub fn revise<T>(
        &self,
        work: impl FnOnce(&mut Revisions) -> revisions::Result<T>,
    ) -> revisions::Result<T> {
        self.service().revise(self.requester(), work)
    }

    pub fn requester(&self) -> Requester {
        Requester {
            source: self.source(),
            subjects: self.subjects().clone(),
        }
    }

    pub fn shows_questions(&self) -> bool {
        self.runtime().settings().admin.recent_decisions > 0
            && self.identity.caller.role().is_some()
    }

    pub fn require_questions(&self) -> Result<(), Failure> {
        if !self.shows_questions() {
            return Err(Failure::conflict(messages::questions_are_hidden()));
        }
        Ok(())
    }

    pub fn is_editor(&self) -> bool {
        self.identity.caller.meets(AccessLevel::Editor)
    }

    /// Resolves a subject's id or name to its id.
    pub fn subject_id(&self, typed: Option<String>) -> Option<String> {
        Some(
            self.runtime()
                .rules
                .subjects
                .id_or_as_typed(&typed?)
                .to_owned(),
        )
    }

    /// The database that holds questions, uploads, the LLM's labels and the queue's reservations.
    pub fn questions(&self) -> &Database {
        self.service().store.questions(self.runtime().settings())
    }

    /// Records `entry` in the audit trail, flushes pending decisions, and then runs `work`. Nothing is read if the
    /// entry can't be recorded. Returns the default if the caller may not see questions.
    pub fn read_questions<T: Default>(
        &self,
        entry: TrailEntry,
        work: impl FnOnce(&Transaction<'_>) -> store::Result<T>,
    ) -> store::Result<T> {
        if !self.shows_questions() {
            return Ok(T::default());
        }
        self.record_unless_recent(entry)?;
        self.service().flush_questions();
        self.questions().read(work)
    }

    /// Redacts quoted questions unless the caller may read every subject, since a table's row can be from any.
    pub fn visible_diagnostics(&self, diagnostics: &Diagnostics) -> Diagnostics {
        match self.identity.caller.reads_everything() {
            true => diagnostics.clone(),
            false => diagnostics.without_questions(),
        }
    }

    /// Redacts the reason for a hold unless the caller has all subjects, since it can give another subject's counts.
    pub fn visible_hold(&self, reason: &Message) -> String {
        match self.subjects().is_all() {
            true => reason.text(self.language).to_owned(),
            false => messages::needs_approval().text(self.language).to_owned(),
        }
    }

    /// Redacts a change's reason as needed, since a refusal can quote a test's question.
    pub fn visible_summary(&self, mut summary: Summary) -> Summary {
        let stand_in = match summary.state {
            _ if self.identity.caller.reads_everything() => return summary,
            State::Held | State::Live if self.subjects().is_all() => return summary,
            State::Held | State::Live => messages::needs_approval(),
            State::Refused | State::Dropped | State::Replaced => messages::details_are_hidden(),
        };
        summary.reason = summary
            .reason
            .map(|_| stand_in.text(self.language).to_owned());
        summary
    }

    pub fn trail_entry(&self, action: TrailAction) -> TrailEntry {
        TrailEntry::new(Some(&self.author()), &self.source(), action)
    }

    pub fn listing(&self, what: &str) -> TrailEntry {
        self.trail_entry(TrailAction::List).with("what", what)
    }

    pub fn record_listing(&self, what: &str) -> store::Result<()> {
        self.record_unless_recent(self.listing(what))
    }

    pub fn record(&self, entry: TrailEntry) -> store::Result<()> {
        self.record_once_in(Duration::ZERO, entry)
    }

    pub fn record_unless_recent(&self, entry: TrailEntry) -> store::Result<()> {
        self.record_once_in(REPEAT_TIME, entry)
    }

    pub fn record_once_in(&self, time: Duration, mut entry: TrailEntry) -> store::Result<()> {
        // Search terms are as private as questions, so they are kept only if questions are.
        let keeps_questions = self.runtime().settings().store.keep_days > 0;
        entry.quoted.take_if(|_| !keeps_questions);
        let store = &self.service().store;
        if store.read(|transaction| transaction.trail_has_like(&entry, time))? {
            return Ok(());
        }
        store.write(|transaction| transaction.add_to_trail(&entry))
    }
}
