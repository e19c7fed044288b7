//! Takes decisions to the store through a bounded queue, so that no question waits for it.
//!
//! While the store can't be written, the queue is kept and tried again. What doesn't fit is dropped. A commit
//! can succeed unheard, so each batch has a number, and is stored once.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use foldhash::HashMap;
use jiff::Timestamp;
use parking_lot::{Condvar, Mutex};

use super::QUICK_BODY_BYTES;
use super::conversations::ChangedConversation;
use crate::bounds::Heartbeat;
use crate::monitoring::Metrics;
use crate::question::{ConversationKey, Question};
use crate::settings::{Configuration, Settings};
use crate::store::{DailyCounts, NewDecision, Record, Result, Series, Store, Tally, Variety};

const MAX_QUEUED_BYTES: usize = 32 << 20;
const MAX_BATCH: usize = 2000;
/// The pause after a batch that emptied the queue, since a few large transactions cost less than many small ones.
const BATCH_INTERVAL: Duration = Duration::from_millis(100);
const RETRY_INTERVAL: Duration = Duration::from_secs(1);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(10);
/// Well within the shortest `store.keep_days`.
const REPACK_INTERVAL: Duration = Duration::from_secs(6 * 3600);
/// For the latest decisions, where none may be written to disk.
const MAX_BYTES_IN_MEMORY: u64 = 16 << 20;

/// When this is dropped, its thread ends.
pub struct Recorder(Arc<Shared>);

struct Shared {
    store: Arc<Store>,
    configuration: ArcSwap<Configuration>,
    metrics: Arc<Metrics>,
    queue: Mutex<Queue>,
    /// Both the writer and those who flush wait on this.
    changed: Condvar,
    heartbeat: Heartbeat,
}

#[derive(Default)]
struct Queue {
    entries: VecDeque<Entry>,
    /// With those of the batch that is being written.
    bytes: usize,
    /// How many have been queued, and how many of those stored.
    queued: u64,
    stored: u64,
    is_idle: bool,
    is_flush_wanted: bool,
    has_failed: bool,
    is_closed: bool,
}

struct Entry {
    /// Missing if the settings have no use for it.
    decision: Option<Box<QueuedDecision>>,
    tally: Option<Tally>,
    conversation: Option<ChangedConversation>,
    /// About how much memory it keeps alive.
    weight: usize,
}

enum QueuedDecision {
    /// Serialised by the thread that decided it, which has it in its cache. It then takes less memory, too.
    Ready(NewDecision),
    /// Too large to serialise on a traffic thread.
    Large(Arc<Record>, Arc<Question>),
}

impl QueuedDecision {
    fn new(record: Arc<Record>, question: &Arc<Question>) -> Self {
        if record.body.len() <= QUICK_BODY_BYTES
            && let Ok(decision) = NewDecision::new(&record, question)
        {
            return Self::Ready(decision);
        }
        Self::Large(record, question.clone())
    }

    fn weight(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Ready(decision) => decision.weight(),
                // The parsed question takes less than its body.
                Self::Large(record, _) => record.weight() + record.body.len(),
            }
    }

    fn serialize(self) -> Result<NewDecision> {
        match self {
            Self::Ready(decision) => Ok(decision),
            Self::Large(record, question) => NewDecision::new(&record, &question),
        }
    }
}

impl Recorder {
    pub fn start(
        store: Arc<Store>,
        configuration: Arc<Configuration>,
        metrics: Arc<Metrics>,
    ) -> std::io::Result<Self> {
        let shared = Arc::new(Shared {
            store,
            configuration: configuration.into(),
            metrics,
            queue: Mutex::default(),
            changed: Condvar::new(),
            heartbeat: Heartbeat::default(),
        });
        let writer = Writer {
            shared: shared.clone(),
            name: format!("{:016x}", fastrand::u64(..)),
            batches_stored: 0,
            batch: Vec::new(),
            decisions: Vec::new(),
            totals: Totals::default(),
            last_expiry: None,
            last_repack: None,
            may_have_stored_turns: true,
        };
        let thread = std::thread::Builder::new().name("recorder".into());
        thread.spawn(move || writer.run())?;
        Ok(Self(shared))
    }

    pub(super) fn configure(&self, configuration: Arc<Configuration>) {
        self.0.configuration.store(configuration);
    }

    pub(super) fn push(
        &self,
        record: Arc<Record>,
        question: &Arc<Question>,
        conversation: Option<ChangedConversation>,
    ) {
        let is_wanted = self.0.configuration.load().settings.has_use_for_questions();
        let tally = Tally::of(&record, question);
        let decision = is_wanted.then(|| Box::new(QueuedDecision::new(record, question)));
        let weight = size_of::<Entry>() + decision.as_deref().map_or(0, QueuedDecision::weight);
        let entry = Entry {
            decision,
            tally,
            conversation,
            weight,
        };
        let mut queue = self.0.queue.lock();
        if queue.bytes + weight > MAX_QUEUED_BYTES {
            drop(queue);
            return self.0.metrics.stored("dropped", 1);
        }
        queue.bytes += weight;
        queue.queued += 1;
        queue.entries.push_back(entry);
        if std::mem::take(&mut queue.is_idle) {
            self.0.changed.notify_all();
        }
    }

    /// Waits until all that is queued now is stored, the store fails, or the time is up.
    pub fn flush(&self, timeout: Duration) {
        let mut queue = self.0.queue.lock();
        let wanted = queue.queued;
        if queue.stored < wanted && !queue.has_failed {
            queue.is_flush_wanted = true;
            self.0.changed.notify_all();
            let is_pending = |queue: &mut Queue| queue.stored < wanted && !queue.has_failed;
            self.0
                .changed
                .wait_while_for(&mut queue, is_pending, timeout);
        }
    }

    /// Whether all that is queued now gets stored in time.
    pub fn flush_all(&self, timeout: Duration) -> bool {
        let wanted = self.0.queue.lock().queued;
        self.flush(timeout);
        self.0.queue.lock().stored >= wanted
    }

    /// How many decisions the store doesn't have yet.
    pub fn pending(&self) -> u64 {
        let queue = self.0.queue.lock();
        queue.queued - queue.stored
    }

    pub fn is_stalled(&self) -> bool {
        self.0.heartbeat.is_stalled()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.0.queue.lock().is_closed = true;
        self.0.changed.notify_all();
    }
}

struct Writer {
    shared: Arc<Shared>,
    name: String,
    /// Questions and their totals count as one each.
    batches_stored: i64,
    /// Taken from the queue, and not yet stored.
    batch: Vec<Entry>,
    /// Taken from the batch's entries.
    decisions: Vec<NewDecision>,
    totals: Totals,
    last_expiry: Option<Instant>,
    last_repack: Option<Instant>,
    /// Whether the conversations in the store may have their text.
    may_have_stored_turns: bool,
}

/// What goes to disk even where the questions don't.
#[derive(Default)]
struct Totals {
    decisions: u64,
    counts: DailyCounts,
    conversations: HashMap<ConversationKey, ChangedConversation>,
    variety: Variety,
}

impl Writer {
    fn run(mut self) {
        let shared = self.shared.clone();
        loop {
            let configuration = shared.configuration.load_full();
            let written = shared
                .heartbeat
                .during(|| self.write(&configuration.settings));

            let mut queue = shared.queue.lock();
            queue.has_failed = written.is_err();
            shared.changed.notify_all();
            if queue.is_closed && (queue.has_failed || queue.entries.is_empty()) {
                return;
            }
            if queue.has_failed {
                shared
                    .changed
                    .wait_while_for(&mut queue, |queue| !queue.is_closed, RETRY_INTERVAL);
            } else if queue.entries.len() < MAX_BATCH {
                let may_pause = |queue: &mut Queue| !queue.is_flush_wanted && !queue.is_closed;
                shared
                    .changed
                    .wait_while_for(&mut queue, may_pause, BATCH_INTERVAL);
                if queue.entries.is_empty() && !queue.is_closed {
                    queue.is_idle = true;
                    shared.changed.wait_for(&mut queue, RETRY_INTERVAL);
                }
            }
            queue.is_flush_wanted = false;
            if self.batch.is_empty() {
                let count = queue.entries.len().min(MAX_BATCH);
                self.batch.extend(queue.entries.drain(..count));
            }
        }
    }

    fn write(&mut self, settings: &Settings) -> Result<()> {
        // Totals that are left from a failure go first, so that they can't pile up.
        self.write_totals(settings)?;
        self.may_have_stored_turns |= stores_turns(settings);
        self.write_questions(settings)?;
        self.write_totals(settings)?;
        // Only a write shows that a fault has passed.
        let has_fault = self.shared.store.database.fault().is_some();
        if has_fault
            || self
                .last_expiry
                .is_none_or(|last| last.elapsed() > EXPIRY_INTERVAL)
        {
            self.expire(settings)?;
        }
        Ok(())
    }

    fn write_questions(&mut self, settings: &Settings) -> Result<()> {
        if self.batch.is_empty() {
            return Ok(());
        }
        if settings.has_use_for_questions() {
            let queued = self
                .batch
                .iter_mut()
                .filter_map(|entry| entry.decision.take());
            for decision in queued {
                self.decisions.push(decision.serialize()?);
            }
            self.totals.variety = self.store_batch(settings)?.unwrap_or_default();
            self.batches_stored += 1;
        }
        self.shared.metrics.stored("written", self.batch.len());
        self.decisions.clear();
        let mut bytes = 0;
        for entry in self.batch.drain(..) {
            bytes += entry.weight;
            self.totals.decisions += 1;
            self.totals.counts.extend(entry.tally);
            if let Some(conversation) = entry.conversation {
                self.totals
                    .conversations
                    .insert(conversation.key, conversation);
            }
        }
        self.shared.queue.lock().bytes -= bytes;
        Ok(())
    }

    /// Returns the variety of the guard's samples, if there is a new sample.
    fn store_batch(&self, settings: &Settings) -> Result<Option<Variety>> {
        let keeps_text = settings.store.keep_days > 0;
        let max_bytes = if keeps_text {
            settings.store.max_bytes
        } else {
            MAX_BYTES_IN_MEMORY
        };
        self.shared
            .store
            .questions(settings)
            .write_in_background(|transaction| {
                if !transaction.add_receipt(&self.name, self.batches_stored)? {
                    return Ok(None);
                }
                transaction.add_decisions(&self.decisions, Series::Live)?;
                transaction.expire_decisions(None, max_bytes)?;
                transaction.add_samples(&self.decisions, settings.rules.samples())
            })
    }

    fn write_totals(&mut self, settings: &Settings) -> Result<()> {
        let totals = &self.totals;
        if totals.decisions == 0 {
            return Ok(());
        }
        self.shared
            .store
            .database
            .write_in_background(|transaction| {
                if !transaction.add_receipt(&self.name, self.batches_stored)? {
                    return Ok(());
                }
                let now = Timestamp::now();
                for (key, conversation) in &totals.conversations {
                    let Some(mut turns) = conversation.read() else {
                        continue;
                    };
                    if !stores_turns(settings) {
                        turns.forget_text();
                    }
                    transaction.save_conversation(*key, &turns, now)?;
                }
                transaction.note_variety(totals.variety)?;
                transaction.add_counts(&totals.counts)
            })?;
        self.batches_stored += 1;
        self.shared.queue.lock().stored += std::mem::take(&mut self.totals).decisions;
        Ok(())
    }

    /// Deletes a little at a time, and is due again at once while there is more.
    fn expire(&mut self, settings: &Settings) -> Result<()> {
        let database = &self.shared.store.database;
        let is_recovering = database.fault().is_some();
        let now = Timestamp::now();
        let cutoff = settings.store.cutoff(now);
        let is_repack_due = self
            .last_repack
            .is_none_or(|last| last.elapsed() > REPACK_INTERVAL);
        let has_more = database.write_in_background(|transaction| {
            if is_recovering {
                transaction.probe()?;
            }
            transaction.expire_receipts(now)?;
            transaction.expire_discarded_work(now)?;
            let history = &settings.history;
            transaction
                .expire_conversations(now - history.ttl_ms.get(), history.max_conversations)?;
            if self.may_have_stored_turns && !stores_turns(settings) {
                transaction.forget_text_of_conversations()?;
            }
            if is_repack_due {
                transaction.repack_conversations()?;
            }
            transaction.expire_questions(cutoff, settings.store.max_bytes)
        })?;
        if is_repack_due {
            self.last_repack = Some(Instant::now());
        }
        self.may_have_stored_turns = stores_turns(settings);
        if !has_more {
            database.checkpoint()?;
        }
        self.last_expiry = (!has_more).then(Instant::now);
        self.shared.queue.lock().is_flush_wanted |= has_more;
        Ok(())
    }
}

fn stores_turns(settings: &Settings) -> bool {
    let is_shared = settings.store.postgres.is_some();
    settings.store.keep_days > 0 && (settings.history.keep_across_restarts || is_shared)
}
