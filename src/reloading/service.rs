//! The state that the admin listener and the background threads share: the engine, the store and the revisions.

use std::sync::Arc;
use std::time::Duration;

use arc_swap::ArcSwap;
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard, RwLock};
use tracing::{info, warn};

use super::replicas::Replicas;
use crate::diagnostics::{Diagnostics, Language, Message, messages};
use crate::engine::Engine;
use crate::monitoring::{Alert, log};
use crate::revisions::{self, Comparison, Content, Requester, Revisions, Summary, scope_of_change};
use crate::rules::RuleSet;
use crate::store::{
    self, Change, Erasure, HistoryVersion, State, Store, StoreError, SubjectScope, Transaction,
};

/// How long a change waits for the ones before it.
const MAX_WAIT: Duration = Duration::from_secs(60);
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);
const CATCH_UP_WAIT: Duration = Duration::from_secs(2);
const MAX_EXAMPLES: usize = 20;
const MAX_HELD_LISTED: usize = 50;

pub struct Service {
    pub engine: Arc<Engine>,
    pub store: Arc<Store>,
    state: Mutex<RulesState>,
    /// The engine's rules are swapped under this lock, so that a reader sees the rules and their status change
    /// together.
    rules_status: RwLock<Arc<RulesStatus>>,
    pub settings_status: ArcSwap<SettingsStatus>,
    pub replicas: ArcSwap<Replicas>,
    /// Why a zero-downtime hand-over isn't possible, if it isn't.
    pub hand_over_fault: Mutex<Option<Message>>,
    /// Why questions outside the store can't be deleted when they expire, if they can't.
    pub(super) expiry_fault: Mutex<Option<Message>>,
    /// Why the LLM's labelling makes no progress in this process, if it doesn't.
    pub labelling_fault: Mutex<Option<Message>>,
    /// The alert's text, if the routing's quality has declined.
    pub decline: Mutex<Option<Message>>,
}

pub(super) struct RulesState {
    pub revisions: Revisions,
    /// The diagnostics from the last scan of the rules directories.
    pub scan: Diagnostics,
    /// Whether the status must be recomputed even if the history is unchanged.
    pub is_status_stale: bool,
}

#[derive(Clone)]
pub struct RulesStatus {
    pub rules: Arc<RuleSet>,
    pub content: Arc<Content>,
    pub version: Option<HistoryVersion>,
    /// Why the files on disk aren't the live ones.
    pub fault: Option<Diagnostics>,
    pub warnings: Diagnostics,
    /// Whether the files on disk have not been the live ones at any time since startup.
    pub is_restored: bool,
    /// The held changes, oldest first.
    pub held: Vec<ListedChange>,
    /// The newest change that is live or held.
    pub last_edit: Option<(ListedChange, Comparison)>,
}

/// A change's summary, cached so that `/status` doesn't need the store.
#[derive(Clone)]
pub struct ListedChange {
    summary: Summary,
    reason: Option<Message>,
    pub subjects: SubjectScope,
}

#[derive(Clone, Default, PartialEq)]
pub struct SettingsStatus {
    pub file: Option<String>,
    pub loaded_at: Timestamp,
    /// Why the settings on disk aren't the live ones.
    pub refusal: Option<String>,
    /// The settings that have changed on disk, but take a restart.
    pub pending_restart: Vec<&'static str>,
    pub alerts: Vec<Alert>,
}

impl ListedChange {
    fn read(transaction: &Transaction<'_>, change: &Change) -> store::Result<Self> {
        Ok(Self {
            summary: Summary::read(transaction, change, false, Language::English)?,
            reason: change.reason.clone(),
            subjects: scope_of_change(transaction, change.id)?,
        })
    }

    pub fn in_language(&self, language: Language) -> Summary {
        Summary {
            reason: self
                .reason
                .as_ref()
                .map(|reason| reason.text(language).to_owned()),
            ..self.summary.clone()
        }
    }
}

impl Service {
    pub(super) fn new(engine: Arc<Engine>, store: Arc<Store>, revisions: Revisions) -> Self {
        let status = RulesStatus {
            rules: engine.runtime().rules.clone(),
            content: revisions.content().clone(),
            version: None,
            fault: None,
            warnings: Diagnostics::default(),
            is_restored: true,
            held: Vec::new(),
            last_edit: None,
        };
        Self {
            engine,
            store,
            state: Mutex::new(RulesState {
                revisions,
                scan: Diagnostics::default(),
                is_status_stale: true,
            }),
            rules_status: Arc::new(status).into(),
            settings_status: ArcSwap::default(),
            replicas: ArcSwap::default(),
            hand_over_fault: Mutex::default(),
            expiry_fault: Mutex::default(),
            labelling_fault: Mutex::default(),
            decline: Mutex::default(),
        }
    }

    pub fn rules_status(&self) -> Arc<RulesStatus> {
        self.rules_status.read().clone()
    }

    /// Waits up to [`FLUSH_TIMEOUT`] for the queued decisions to reach the store.
    pub fn flush_questions(&self) {
        self.engine.recorder.flush(FLUSH_TIMEOUT);
    }

    /// Runs `work` with exclusive access to the revisions. Whatever it makes live is serving when this returns.
    pub fn revise<T>(
        &self,
        requester: Requester,
        work: impl FnOnce(&mut Revisions) -> revisions::Result<T>,
    ) -> revisions::Result<T> {
        self.flush_questions();
        self.update_and_swap(MAX_WAIT, |state| {
            state.revisions.requester = requester;
            work(&mut state.revisions)
        })?
    }

    /// Catches up if the store's history is at another `version`. This gives read-your-writes across replicas.
    pub fn catch_up_with(&self, version: HistoryVersion) {
        if self
            .rules_status()
            .version
            .is_some_and(|own| own != version)
        {
            // A timeout is harmless: whoever holds the lock catches up too.
            _ = self.update_and_swap(CATCH_UP_WAIT, |state| state.revisions.catch_up());
        }
    }

    /// Fails unless the store gets every decision that is queued.
    pub fn flush_all(&self) -> revisions::Result<()> {
        self.engine.flush();
        if !self.engine.recorder.flush_all(MAX_WAIT) {
            return Err(self
                .store
                .database
                .fault()
                .unwrap_or(StoreError::Locked)
                .into());
        }
        Ok(())
    }

    /// Erases the matching data from this process's memory, and flushes its queues. Returns how many of the erased
    /// decisions were only in memory.
    pub fn forget(&self, erasure: &mut Erasure) -> revisions::Result<usize> {
        if let Some(in_memory) = self.store.in_memory() {
            in_memory.survey(erasure)?;
        }
        let keys = erasure.conversations();
        let conversations = self.engine.runtime().conversations.clone();
        conversations.forget(|key, turns| keys.contains(&key) || erasure.is_in_turns(turns));
        self.flush_all()?;
        self.update_and_swap(MAX_WAIT, |state| {
            state.revisions.forget_examples();
            state.is_status_stale = true;
        })?;
        let erased = self
            .store
            .in_memory()
            .map(|in_memory| in_memory.erase(erasure));
        Ok(erased.transpose()?.unwrap_or_default().decisions)
    }

    /// Runs `work` under the lock, and then swaps in whichever rules it has made live.
    pub(super) fn update_and_swap<T>(
        &self,
        max_wait: Duration,
        work: impl FnOnce(&mut RulesState) -> T,
    ) -> revisions::Result<T> {
        let state = self.state.try_lock_for(max_wait);
        let mut state = state.ok_or_else(|| revisions::Error::Mismatch(messages::too_busy()))?;
        let runtime = self.engine.runtime();
        state.revisions.configure(runtime.settings());
        state.revisions.requester = Requester::default();
        state
            .revisions
            .encoder
            .clone_from(&runtime.evaluator.encoder);
        let result = work(&mut state);
        self.swap_in_rules(&mut state);
        // Unlock fairly, so that a stream of previews can't starve a save.
        MutexGuard::unlock_fair(state);
        Ok(result)
    }

    /// Loads the conversations that other processes have stored after `since`.
    pub fn adopt_conversations(&self, since: Timestamp) {
        let conversations = self.engine.runtime().conversations.clone();
        if conversations.is_shared() {
            return;
        }
        // A failed store read raises its own alert.
        _ = self.store.read(|transaction| {
            transaction.conversations_since(since, |key, turns| conversations.adopt(key, turns))
        });
    }

    fn swap_in_rules(&self, state: &mut RulesState) {
        let before = self.rules_status();
        let revisions = &state.revisions;
        let rules = revisions.rules().unwrap_or(&before.rules);
        let has_new_rules = !Arc::ptr_eq(rules, &before.rules);
        if !has_new_rules && revisions.version() == before.version && !state.is_status_stale {
            return;
        }

        let mut status = RulesStatus {
            rules: rules.clone(),
            content: revisions.content().clone(),
            version: revisions.version(),
            warnings: Diagnostics::default(),
            ..RulesStatus::clone(&before)
        };
        let is_read =
            revisions.version().is_none() || self.read_changes(revisions, &mut status).is_ok();
        if state.scan.errors() > 0 {
            status.fault = Some(state.scan.clone());
        } else {
            status.warnings.extend(&state.scan);
        }
        if let Some(faults) = revisions.rules().err().filter(|faults| !faults.is_empty()) {
            status.fault = Some(faults.clone());
        }
        status.warnings.extend(&rules.warnings);
        status.is_restored &= status.fault.is_some() || status.version.is_none();

        if has_new_rules || before.version.is_none() {
            info!(
                revision = &*rules.revision,
                tests = rules.coverage.tests,
                examples = rules.examples.count(),
                "rules loaded"
            );
        }
        if !status.warnings.is_empty() && status.warnings.to_string() != before.warnings.to_string()
        {
            warn!("the rules have warnings\n{}", status.warnings);
        }
        self.set_metrics(&status);
        // Flush first, so that anyone who sees the new status finds its cause in the log.
        log::flush();
        let mut current = self.rules_status.write();
        self.engine
            .replace_runtime(|runtime| runtime.with_rules(rules));
        *current = Arc::new(status);
        state.is_status_stale = !is_read;
    }

    fn read_changes(
        &self,
        revisions: &Revisions,
        status: &mut RulesStatus,
    ) -> revisions::Result<()> {
        status.fault = revisions.disk_fault()?;
        if let Some(late) = revisions.late_files()? {
            status.warnings.push(late);
        }
        Ok(self.store.read(|transaction| {
            let mut held = transaction.open_changes()?;
            held.retain(|change| change.state == State::Held);
            let listed = held
                .iter()
                .take(MAX_HELD_LISTED)
                .map(|change| ListedChange::read(transaction, change));
            status.held = listed.collect::<store::Result<_>>()?;

            let newest = held
                .pop()
                .into_iter()
                .chain(transaction.live_change_before(i64::MAX)?);
            status.last_edit = None;
            if let Some(change) = newest.max_by_key(|change| change.id)
                && let Some(comparison) = revisions.comparison_of(&change)
            {
                status.last_edit = Some((
                    ListedChange::read(transaction, &change)?,
                    comparison.with_examples(MAX_EXAMPLES),
                ));
            }
            Ok(())
        })?)
    }

    fn set_metrics(&self, status: &RulesStatus) {
        let metrics = &self.engine.metrics;
        metrics.serving(&status.rules.revision, status.fault.is_some());
        metrics.held.set((!status.held.is_empty()).into());
        if let Some((_, comparison)) = &status.last_edit {
            let changes = comparison.changes.iter();
            let changes =
                changes.map(|change| (change.from.name(), change.to.name(), change.questions));
            metrics.edit_tried(comparison.questions, comparison.share, changes);
        }
    }
}
