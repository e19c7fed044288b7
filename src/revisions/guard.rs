//! The guard: a dry run of a change on the site's stored questions. A change that reroutes too many is held for
//! approval.

use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::comparison::{Comparison, Decided, Tally, percent};
use crate::diagnostics::{Message, messages};
use crate::engine::EncoderService;
use crate::rules::{RuleSet, question_key};
use crate::settings;
use crate::store::{Sample, Variety};

/// The dry run's time limit. Later changes wait while it runs.
const MAX_TIME: Duration = Duration::from_secs(40);
/// A subject with at least this many distinct questions is also checked separately.
const MIN_IN_A_SUBJECT: usize = 20;

pub struct Guard<'a> {
    pub settings: &'a settings::Rules,
    pub samples: &'a [Sample],
    /// The high-water marks of the samples' distinct questions and wordings.
    pub most: Variety,
    pub encoder: Option<&'a EncoderService>,
}

impl Guard<'_> {
    /// Returns the dry run's comparison, and the reason to hold the change if there is one.
    ///
    /// `serving` is `None` if the live rules no longer compile. `approved` is the last approved revision, or `None` if
    /// that is the live one. Comparing with it too catches small changes that add up to a large one.
    pub fn judge(
        &self,
        serving: Option<&RuleSet>,
        proposed: &RuleSet,
        approved: Option<&RuleSet>,
    ) -> (Comparison, Option<Message>) {
        let deadline = Instant::now() + MAX_TIME;
        let decide = |rules| Decided::all(self.samples, rules, self.encoder, deadline);
        let too_slow = || Some(messages::trial_too_slow(MAX_TIME.as_secs()));
        let Some((before, after)) = decide(serving).zip(decide(Some(proposed))) else {
            return (Comparison::default(), too_slow());
        };
        let step = Comparison::new(self.samples, &before, &after);
        if self.settings.max_change >= 1.0 {
            return (step, None);
        }
        if let Some(why) = self.too_few_left(&step) {
            return (step, Some(why));
        }
        let excess = self.excess(&step, proposed);
        if excess.is_some() || step.changed == 0 {
            return (step, excess);
        }
        let Some(approved) = approved else {
            return (step, None);
        };
        let Some(at_approval) = decide(Some(approved)) else {
            return (step, too_slow());
        };
        let total = Comparison::new(self.samples, &at_approval, &after);
        // A change that only undoes part of the cumulative drift is never held for that drift.
        let adds_to_it = step
            .changed_samples
            .iter()
            .any(|one| total.changed_samples.binary_search(one).is_ok());
        let excess = self.excess(&total, proposed).filter(|_| adds_to_it);
        (step, excess.map(messages::with_earlier_changes))
    }

    pub fn can_judge(&self, comparison: &Comparison) -> bool {
        comparison.questions >= self.settings.min_questions
    }

    /// Holds the change if the site once had enough samples to judge by, and now has too few. Wordings are counted too,
    /// so that a monitoring probe's numbered questions can't stand in for expired real ones.
    fn too_few_left(&self, comparison: &Comparison) -> Option<Message> {
        let needed = self.settings.min_questions;
        let wordings: HashSet<_> = self.samples.iter().map(|sample| sample.wording).collect();
        let counts = [
            (comparison.questions, self.most.questions),
            (wordings.len(), self.most.wordings),
        ];
        let (count, _) = counts
            .into_iter()
            .find(|(now, most)| *now < needed && *most >= needed)?;
        Some(messages::too_few_questions_left(count, needed))
    }

    fn excess(&self, comparison: &Comparison, rules: &RuleSet) -> Option<Message> {
        let limit = percent(self.settings.max_change);
        let is_over = |tally: &Tally, fewest: usize| {
            tally.all >= fewest && tally.share() > self.settings.max_change
        };

        if self.can_judge(comparison) {
            if comparison.share > self.settings.max_change {
                return Some(messages::changes_too_many(percent(comparison.share), limit));
            }
            let traffic = comparison.traffic(self.samples);
            if is_over(&traffic, 0) {
                return Some(messages::changes_too_much_traffic(
                    percent(traffic.share()),
                    limit,
                ));
            }
            // Count by wording too, or a monitoring probe that numbers its questions would dilute the real ones.
            let wordings = comparison.tally(self.samples, |sample| ((), sample.wording as u64));
            if let Some(tally) = wordings
                .values()
                .find(|tally| is_over(tally, self.settings.min_questions))
            {
                return Some(messages::changes_too_many_wordings(
                    percent(tally.share()),
                    limit,
                ));
            }
        }
        let subjects = comparison.tally(self.samples, |sample| {
            let subject = sample.question.request().subject_id.as_deref();
            (
                subject.map(str::to_lowercase),
                question_key(&sample.question),
            )
        });
        let in_a_subject = subjects.iter().find_map(|(id, tally)| {
            let subject = rules
                .subjects
                .describe(id.as_deref())
                .filter(|_| is_over(tally, MIN_IN_A_SUBJECT))?;
            let name = subject.label().replace(char::is_control, " ");
            Some(messages::changes_too_many_in(
                tally.changed,
                tally.all,
                name,
                &limit,
            ))
        });
        // Check the oldest samples separately, since no later flood of questions can dilute them.
        let oldest = comparison.among_first(Sample::oldest_kept(self.settings.samples()));
        let is_half_full = self.samples.len() > 2 * oldest.all;
        in_a_subject.or_else(|| {
            (is_half_full && is_over(&oldest, self.settings.min_questions))
                .then(|| messages::changes_too_many_of_oldest(percent(oldest.share()), limit))
        })
    }
}
