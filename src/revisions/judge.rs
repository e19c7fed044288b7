//! [`Revisions`] tracks the history in the store, judges changes against it, and commits them.
//!
//! Several processes can each have an instance, such as a server and a command. They use optimistic concurrency: a
//! change is judged outside any transaction, and committed only if the history's version hasn't moved. Otherwise it is
//! judged again.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use jiff::Timestamp;
use tracing::{error, info};

use super::disk::DiskState;
use super::guard::Guard;
use super::merge::Rebased;
use super::{Comparison, Content, Error, FileChange, Requester, Result};
use crate::diagnostics::{Diagnostic, Diagnostics, Message, codes, messages};
use crate::engine::EncoderService;
use crate::rules::{Loader, Options, RuleSet, Snapshot};
use crate::settings::Settings;
use crate::store::{
    self, Change, Edit, HistoryVersion, Origin, State, Store, Transaction, Variety,
};

/// The limit on retries, each of which means that another process committed during the judging.
const MAX_ATTEMPTS: usize = 20;

pub struct Revisions {
    pub(super) store: Arc<Store>,
    pub(super) settings: Settings,
    /// Used in a dry run for the questions that a change sends to the encoder for the first time.
    pub encoder: Option<Arc<EncoderService>>,
    pub requester: Requester,
    pub(super) clock: fn() -> Timestamp,
    pub(super) head: Head,
    /// The compiled rules of `head`, or why they don't compile with this release and these settings.
    rules: std::result::Result<Arc<RuleSet>, Diagnostics>,
    /// The last approved revision's position and rules, once the guard has needed them.
    approved: Option<(i64, Arc<RuleSet>)>,
    loader: Loader,
    /// The id of the last change that this process stored, and its comparison including the example questions.
    last_comparison: Option<(i64, Comparison)>,
    pub(super) disk: DiskState,
}

/// The newest revision.
#[derive(Default)]
pub(super) struct Head {
    /// The history's lineage and version. `None` until the store has been read.
    pub version: Option<HistoryVersion>,
    pub position: i64,
    /// The revision's name, a hash of its content.
    revision: String,
    pub baseline: i64,
    pub content: Arc<Content>,
}

pub enum Verdict {
    /// The change would have no effect.
    Unchanged,
    Refused(Diagnostics),
    Held(Message),
    Live,
}

/// A change with its verdict. For a preview, it hasn't been stored.
pub struct Judgement {
    pub verdict: Verdict,
    pub change: Change,
    pub edits: Vec<Edit>,
    /// How many items the change skips, because someone has changed them since.
    pub skipped: usize,
    /// `rules` and `comparison` are `None` unless the change compiles and passes its tests.
    pub rules: Option<Arc<RuleSet>>,
    pub comparison: Option<Comparison>,
    /// The comparison on the requester's subjects only. `None` if the requester has all subjects.
    pub own_comparison: Option<Comparison>,
    content: Arc<Content>,
}

/// A change's approval status, which decides whether the guard may hold it.
pub(super) enum ApprovalStatus {
    /// Not approved, so the guard decides.
    None,
    /// Not approved, and held for this reason whatever the guard finds.
    Wanted(Message),
    Approved,
    /// The change is only being compiled and tested. The guard is skipped, and the only real verdict is `Refused`.
    Unneeded,
    /// Needs no approval: the change returns to a revision that has been live, and that had this baseline.
    Earlier(i64),
}

/// Compiles, and turns a panic into a diagnostic, so that one damaged file can't stop all later changes.
pub fn compile(
    loader: &mut Loader,
    snapshot: &Snapshot,
    options: &Options,
) -> std::result::Result<Arc<RuleSet>, Diagnostics> {
    let crashed = |_| {
        let dirs = Snapshot::describe(&options.dirs);
        Err(Diagnostic::in_file(codes::UNREADABLE, &dirs, messages::loading_crashed()).into())
    };
    let compiled = catch_unwind(AssertUnwindSafe(|| loader.compile(snapshot, options)));
    compiled.unwrap_or_else(crashed).map(Arc::new)
}

impl Revisions {
    /// The result has no rules until [`catch_up`](Self::catch_up) is called.
    pub fn new(store: Arc<Store>, settings: &Settings) -> Self {
        Self {
            store,
            settings: settings.clone(),
            encoder: None,
            requester: Requester::default(),
            clock: Timestamp::now,
            head: Head::default(),
            rules: Err(Diagnostics::default()),
            approved: None,
            loader: Loader::default(),
            last_comparison: None,
            disk: DiskState::default(),
        }
    }

    pub fn rules(&self) -> std::result::Result<&Arc<RuleSet>, &Diagnostics> {
        self.rules.as_ref()
    }

    pub fn content(&self) -> &Arc<Content> {
        &self.head.content
    }

    /// The history's version. It changes whenever a change is added or moves to another state.
    pub fn version(&self) -> Option<HistoryVersion> {
        self.head.version
    }

    pub fn comparison_of(&self, change: &Change) -> Option<Comparison> {
        let own = self
            .last_comparison
            .as_ref()
            .filter(|(id, _)| *id == change.id);
        own.map(|(_, comparison)| comparison.clone())
            .or_else(|| Comparison::of(change))
    }

    /// Drops the last comparison, which is the only state here that quotes users' questions.
    pub fn forget_examples(&mut self) {
        self.last_comparison = None;
    }

    /// Uses `content` as the live revision for as long as the store can't be read.
    pub fn assume(&mut self, content: Content) {
        self.head.content = Arc::new(content);
        self.compile_head();
    }

    pub fn configure(&mut self, settings: &Settings) {
        let compiles_otherwise = settings.rule_options() != self.settings.rule_options();
        self.settings = settings.clone();
        if compiles_otherwise && !self.head.content.0.is_empty() {
            self.approved = None;
            self.compile_head();
        }
    }

    /// Updates `head` with the changes that other processes have committed.
    pub fn catch_up(&mut self) -> Result<()> {
        let known = &self.head;
        let news = self.store.read(|transaction| {
            let version = transaction.history_version()?;
            if known.version == Some(version) {
                return Ok(None);
            }
            let Some(Change {
                position: Some(position),
                baseline: Some(baseline),
                revision,
                ..
            }) = transaction.live_change_before(i64::MAX)?
            else {
                return Ok(None);
            };
            // After a database failover, the history may have diverged from ours. If so, rebuild from the start.
            let is_known = |change: Change| {
                change.position == Some(known.position) && change.revision == known.revision
            };
            let goes_on = known
                .version
                .is_some_and(|known| known.lineage == version.lineage)
                && transaction
                    .live_change_before(known.position + 1)?
                    .is_some_and(is_known);
            let (mut content, from) = if goes_on {
                (known.content.clone(), known.position)
            } else {
                Default::default()
            };
            for (key, blob) in transaction.edited_between(from, position)? {
                Arc::make_mut(&mut content).set(key, blob);
            }
            Ok(Some((
                goes_on,
                Head {
                    version: Some(version),
                    position,
                    revision,
                    baseline,
                    content,
                },
            )))
        })?;
        if let Some((goes_on, head)) = news {
            self.approved.take_if(|_| !goes_on);
            if std::mem::replace(&mut self.head, head).content != self.head.content {
                self.compile_head();
            }
        }
        let no_revision =
            || Error::Mismatch(messages::no_revisions(self.store.database.location()));
        self.head.version.map(drop).ok_or_else(no_revision)
    }

    fn compile_head(&mut self) {
        self.rules = self.compile_accepted(&self.head.content.clone());
    }

    /// Compiles without requiring the tests: a revision that has been live may fail them under a newer release's model.
    fn compile_accepted(
        &mut self,
        content: &Content,
    ) -> std::result::Result<Arc<RuleSet>, Diagnostics> {
        let options = Options {
            require_tests: false,
            ..self.settings.rule_options()
        };
        compile(&mut self.loader, &content.snapshot(&options.dirs), &options)
    }

    /// The optimistic-concurrency loop: catches up and runs `attempt`, which returns `None` if it lost a race.
    pub(super) fn retry_on_conflict<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Result<Option<T>>,
    ) -> Result<T> {
        for _ in 0..MAX_ATTEMPTS {
            self.catch_up()?;
            if let Some(done) = attempt(self)? {
                return Ok(done);
            }
        }
        Err(Error::Mismatch(messages::too_busy()))
    }

    /// Compiles a change, tests it, and does the guard's dry run. It stores nothing.
    pub(super) fn judge(
        &mut self,
        change: Change,
        rebased: Rebased,
        consent: ApprovalStatus,
    ) -> Result<Judgement> {
        let content = Arc::new(self.head.content.with(&rebased.edits));
        let options = self.settings.rule_options();
        let snapshot = content.snapshot(&options.dirs);
        let mut judgement = Judgement {
            verdict: Verdict::Unchanged,
            change: Change {
                revision: snapshot.revision(),
                ..change
            },
            edits: rebased.edits,
            skipped: rebased.skipped,
            rules: self.rules.clone().ok(),
            comparison: None,
            own_comparison: None,
            content,
        };
        if judgement.edits.is_empty() {
            return Ok(judgement);
        }
        self.loader
            .excuse_shipped_tests(judgement.change.origin != Origin::Disk);
        if let Ok(serving) = &self.rules {
            self.loader.excuse_failures_of(serving);
        }
        let rules = match compile(&mut self.loader, &snapshot, &options) {
            Ok(rules) => rules,
            Err(faults) => {
                judgement.change.state = State::Refused;
                judgement.change.reason = Some(Message::new(|language| faults.to_text(language)));
                judgement.verdict = Verdict::Refused(faults);
                judgement.rules = None;
                return Ok(judgement);
            }
        };

        if let ApprovalStatus::Unneeded = consent {
            judgement.rules = Some(rules);
            return Ok(judgement);
        }
        let (comparison, excess, is_judged) = self.dry_run(&rules)?;
        judgement.own_comparison = self.compare_in_own_subjects(&rules)?;
        let position = self.head.position + 1;
        let (hold, baseline) = match consent {
            // Without enough samples to judge, move the baseline, so that this change's drift can't hold a later one.
            ApprovalStatus::None if !is_judged => (excess, position),
            ApprovalStatus::None | ApprovalStatus::Unneeded => (excess, self.head.baseline),
            ApprovalStatus::Wanted(why) => (Some(why), self.head.baseline),
            ApprovalStatus::Approved => (None, position),
            ApprovalStatus::Earlier(baseline) => (None, baseline),
        };
        let change = &mut judgement.change;
        change.comparison = serde_json::to_string(&comparison.with_examples(0)).ok();
        if let Some(why) = hold {
            (change.state, change.reason) = (State::Held, Some(why.clone()));
            judgement.verdict = Verdict::Held(why);
        } else {
            (change.state, change.position, change.baseline) =
                (State::Live, Some(position), Some(baseline));
            judgement.verdict = Verdict::Live;
        }
        judgement.rules = Some(rules);
        judgement.comparison = Some(comparison);
        Ok(judgement)
    }

    /// The guard's dry run. Returns the comparison, any reason to hold, and whether there were enough questions to
    /// judge.
    fn dry_run(&mut self, proposed: &RuleSet) -> Result<(Comparison, Option<Message>, bool)> {
        let samples = self
            .store
            .questions(&self.settings)
            .read(|transaction| transaction.samples())?;
        let most = self.store.read(|transaction| transaction.most_variety())?;
        let approved = if samples.is_empty() {
            None
        } else {
            self.approved_rules()?
        };
        if let Some(encoder) = &self.encoder {
            encoder.wait_briefly_until_loaded();
        }
        let guard = Guard {
            settings: &self.settings.rules,
            samples: &samples,
            most,
            encoder: self.encoder.as_deref(),
        };
        let (comparison, excess) =
            guard.judge(self.rules.as_deref().ok(), proposed, approved.as_deref());
        let is_judged = guard.can_judge(&comparison);
        Ok((comparison, excess, is_judged))
    }

    fn compare_in_own_subjects(&self, proposed: &RuleSet) -> Result<Option<Comparison>> {
        let own = &self.requester.subjects;
        if own.is_all() {
            return Ok(None);
        }
        let questions = self.store.questions(&self.settings);
        let mut samples = questions.read(|transaction| transaction.samples())?;
        samples.retain(|sample| own.admits(sample.question.request().subject_id.as_deref()));
        let guard = Guard {
            settings: &self.settings.rules,
            samples: &samples,
            most: Variety::default(),
            encoder: self.encoder.as_deref(),
        };
        Ok(Some(
            guard.judge(self.rules.as_deref().ok(), proposed, None).0,
        ))
    }

    /// The rules of the baseline, the last approved revision. `None` if that is the live one, or no longer compiles.
    fn approved_rules(&mut self) -> Result<Option<Arc<RuleSet>>> {
        let baseline = self.head.baseline;
        if baseline == self.head.position {
            self.approved = self.rules.clone().ok().map(|rules| (baseline, rules));
            return Ok(None);
        }
        if self
            .approved
            .as_ref()
            .is_none_or(|(position, _)| *position != baseline)
        {
            let content = self
                .store
                .read(|transaction| Content::at(transaction, baseline))?;
            self.approved = self
                .compile_accepted(&content)
                .ok()
                .map(|rules| (baseline, rules));
        }
        Ok(self.approved.as_ref().map(|(_, rules)| rules.clone()))
    }

    /// Runs `work` in a transaction that compares and swaps the history's version. `None` if the version has moved.
    pub(super) fn write<T>(
        &mut self,
        work: impl FnOnce(&Transaction<'_>) -> store::Result<T>,
    ) -> Result<Option<T>> {
        let Some(version) = self.head.version else {
            return Ok(None);
        };
        let written = self.store.write(|transaction| {
            let next = transaction.advance_history(version)?;
            next.map(|next| Ok((next, work(transaction)?))).transpose()
        })?;
        let (next, written) = written.unzip();
        self.head.version = next.or(self.head.version);
        Ok(written)
    }

    /// Stores a change and its verdict in one transaction with `also`. Returns `None` if it must be judged again.
    pub(super) fn commit(
        &mut self,
        mut judgement: Judgement,
        also: impl FnOnce(&Transaction<'_>) -> store::Result<()>,
    ) -> Result<Option<Judgement>> {
        let source = self.requester.source.clone();
        let written = self.write(|transaction| {
            also(transaction)?;
            let change = &mut judgement.change;
            if !judgement.edits.is_empty() {
                change.id = transaction.save_change(change)?;
                transaction.save_edits(change.id, &judgement.edits)?;
                transaction.add_to_trail(&change.trail_entry(&source))?;
            }
            Ok(change.id)
        })?;
        let Some(id) = written else { return Ok(None) };
        judgement.log();
        if let Some(comparison) = &judgement.comparison {
            self.last_comparison = Some((id, comparison.clone()));
        }
        if let (Some((position, baseline)), Some(rules)) = (
            judgement.change.position.zip(judgement.change.baseline),
            &judgement.rules,
        ) {
            (self.head.position, self.head.baseline) = (position, baseline);
            self.head.revision.clone_from(&judgement.change.revision);
            self.head.content = judgement.content.clone();
            self.rules = Ok(rules.clone());
        }
        Ok(Some(judgement))
    }
}

impl Judgement {
    pub fn files(&self, with_diffs: bool) -> Vec<FileChange> {
        FileChange::of_edits(&self.edits, with_diffs)
    }

    fn log(&self) {
        let Change {
            id,
            revision,
            author,
            decided_by: by,
            ..
        } = &self.change;
        let files = FileChange::list(&self.files(false));
        let tried = self.comparison.as_ref().map(Comparison::summary);
        if let Some(tried) = tried {
            info!(
                change = id,
                revision, files, author, "the edit was tried: {tried}"
            );
        }
        match &self.verdict {
            Verdict::Unchanged => {}
            Verdict::Refused(faults) => {
                error!(
                    change = id,
                    files,
                    author,
                    "the edit is refused, and the last good rules serve on\n{faults}"
                );
            }
            Verdict::Held(why) => error!(
                change = id,
                files,
                author,
                "{}",
                messages::edit_held(revision, why)
            ),
            Verdict::Live => info!(
                change = id,
                revision, files, author, by, "the change is live"
            ),
        }
    }
}
