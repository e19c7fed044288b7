//! Chooses the questions of a run.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use jiff::{Span, Timestamp};

use crate::analysis::Period;
use crate::protocol::{ChatRequest, QueryType};
use crate::question::{Context, Question};
use crate::rules::{Quoted, RuleSet, label_key};
use crate::store::{self, Filter, LlmTask, SavedQuestion, Transaction, Upload};

pub(super) const MAX_QUESTIONS: usize = 20_000;
/// Of people's marks, to measure the LLM by.
pub(super) const MAX_CHECKS: usize = 100;
const MAX_QUESTION_BYTES: usize = 2000;
const DEFAULT_DAYS: i64 = 30;
const SEARCH_TIME: Duration = Duration::from_secs(45);

/// The distinct questions that neither a person nor the LLM has labelled.
pub struct Tasks<'r> {
    rules: &'r RuleSet,
    labelled: HashSet<u64>,
    /// By a label's key, the position in `questions`.
    positions: HashMap<u64, usize>,
    pub(super) questions: Vec<LlmTask>,
}

impl<'r> Tasks<'r> {
    /// Another model's labels don't count, since a run of this one discards them.
    pub fn new(
        rules: &'r RuleSet,
        model: &str,
        transaction: &Transaction<'_>,
    ) -> store::Result<Self> {
        let labelled = match transaction.labelling_run()? {
            Some(run) if run.model == model => transaction.llm_label_keys()?,
            _ => HashSet::default(),
        };
        Ok(Self {
            rules,
            labelled,
            positions: HashMap::default(),
            questions: Vec::new(),
        })
    }

    /// The newest first. A period with neither end is the last month.
    pub fn add_traffic(
        &mut self,
        period: &Period,
        transaction: &Transaction<'_>,
    ) -> store::Result<()> {
        let mut times = period.times();
        if period.since.is_none() && period.until.is_none() {
            times.start = Timestamp::now() - Span::new().hours(24 * DEFAULT_DAYS);
        }
        let filter = Filter {
            period: Some(times),
            routable: true,
            ..Filter::default()
        };
        transaction.search(&filter, Instant::now() + SEARCH_TIME, |decision| {
            let saved = SavedQuestion::new(decision.question, decision.record.context);
            self.add(saved, decision.record.time)
        })?;
        Ok(())
    }

    pub fn add_upload(&mut self, upload: Upload) {
        let labelled = upload.rows.iter().filter(|row| row.expected.is_some());
        self.labelled
            .extend(labelled.map(|row| label_key(&row.question, &row.context)));
        let mut unlabelled = upload.rows.into_iter().filter(|row| row.expected.is_none());
        _ = unlabelled.try_for_each(|row| self.add(row, upload.time));
    }

    fn add(&mut self, mut saved: SavedQuestion, time: Timestamp) -> ControlFlow<()> {
        saved.context = saved
            .context
            .before_repeats(saved.question.text())
            .into_owned();
        let SavedQuestion {
            question, context, ..
        } = &saved;
        let label_key = label_key(question, context);
        if let Some(position) = self.positions.get(&label_key) {
            self.questions[*position].saved.count += saved.count;
            return ControlFlow::Continue(());
        }
        let is_wanted = question.request().is_routable()
            && question.text().len() <= MAX_QUESTION_BYTES
            && !self.labelled.contains(&label_key)
            && !self.rules.examples.has(question);
        if is_wanted {
            self.positions.insert(label_key, self.questions.len());
            self.questions.push(LlmTask {
                label_key,
                time,
                saved,
                known_label: None,
            });
        }
        if self.questions.len() == MAX_QUESTIONS {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    }

    /// A random sample of what people have labelled. A follow-up is left out, since its mark lacks the turn before.
    pub(super) fn checks(&self) -> Vec<LlmTask> {
        let stands_alone = |example: &Quoted<'_>| {
            example.limits.previous.is_none() && example.question.len() <= MAX_QUESTION_BYTES
        };
        let examples = self.rules.examples.of_people().filter(stands_alone);
        let as_task = |example: Quoted<'_>| {
            let mut request = ChatRequest::new(example.question, QueryType::default());
            request.subject_id = example.limits.subject.as_deref().map(str::to_owned);
            LlmTask {
                label_key: example.key,
                time: Timestamp::now(),
                saved: SavedQuestion::new(Question::from(request), Context::default()),
                known_label: Some(example.expected),
            }
        };
        let sample = fastrand::choose_multiple(examples, MAX_CHECKS);
        sample.into_iter().map(as_task).collect()
    }
}
