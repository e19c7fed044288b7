//! The review queue: which questions a reviewer gets, in what order, and with what suggestions.

use std::collections::BTreeMap;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use serde::Serialize;

use super::survey::{LabelCount, Routed, Survey};
use crate::question::{Label, Turn};
use crate::rules::{Mark, Subject};
use crate::store::{self, Kind, Permission, Reservation, State, Transaction};

const LIST: &str = "queue";
const LENGTH: usize = 50;
const RESERVATION_TIME: Duration = Duration::from_secs(30 * 60);
/// An older draft may never be published, so its questions go to other reviewers again.
const DRAFT_TIME: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Assignment {
    questions: Vec<QueueItem>,
    with_colleagues: Vec<Colleague>,
    #[serde(skip)]
    question_keys: Vec<u64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Colleague {
    name: String,
    count: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct QueueItem {
    #[serde(flatten)]
    routed: Routed,
    key: String,
    subject: Option<Subject>,
    previous: Option<Turn>,
    cells: BTreeMap<String, String>,
    suggestions: Vec<Suggestion>,
    /// The uploaded table's labels for this question, with their counts. In the queue, there are none or several.
    table_labels: Vec<LabelCount>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Suggestion {
    label: Label,
    from: Suggester,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Suggester {
    Llm,
    User,
}

/// The questions that still need a label, in order.
pub struct OpenQuestions<'s> {
    survey: &'s Survey,
    in_order: Vec<&'s Routed>,
}

/// The questions that are marked in a draft or in a held change, by question key.
pub struct Unpublished {
    own: HashSet<u64>,
    /// Each has the lower-cased subject that the mark is limited to, if any, and the colleague's name.
    of_colleagues: HashMap<(u64, Option<String>), String>,
    held: HashSet<u64>,
}

impl Unpublished {
    pub fn read(transaction: &Transaction<'_>, reviewer: &str) -> store::Result<Self> {
        let mut this = Self {
            own: HashSet::default(),
            of_colleagues: HashMap::default(),
            held: HashSet::default(),
        };
        let cutoff = Timestamp::now() - DRAFT_TIME;
        // A viewer's draft can't be published.
        let mut viewers = transaction.accounts()?;
        viewers.retain(|(_, account)| account.role == Permission::Viewer);
        let viewers = HashSet::from_iter(viewers.into_iter().map(|(name, _)| name));
        for (account, time, mark) in transaction.drafted_marks()? {
            if account == reviewer {
                this.own.insert(mark.question_key());
            } else if time > cutoff && !viewers.contains(&account) {
                let subject = mark.row().ok().and_then(|row| row.limits.subject);
                let key = (mark.question_key(), subject.map(|id| id.to_lowercase()));
                this.of_colleagues.insert(key, account);
            }
        }
        let open = transaction.open_changes()?.into_iter();
        for change in open.filter(|change| change.state == State::Held) {
            let edits = transaction.edits(change.id)?.into_iter();
            let added = edits
                .filter(|edit| edit.key.kind == Kind::Mark)
                .filter_map(|edit| edit.new);
            let marks = added.filter_map(|blob| serde_json::from_slice::<Mark>(&blob.bytes).ok());
            this.held.extend(
                marks
                    .filter(|mark| !mark.by_llm)
                    .map(|mark| mark.question_key()),
            );
        }
        Ok(this)
    }

    fn colleague_with(&self, routed: &Routed) -> Option<&String> {
        let subject = routed.subject.as_ref().map(|one| one.id.to_lowercase());
        let find = |subject| self.of_colleagues.get(&(routed.question_key, subject));
        find(None).or_else(|| find(subject))
    }
}

impl<'s> OpenQuestions<'s> {
    /// Questions with conflicting labels in the table come first, and then those on which the LLM disagrees with us.
    pub fn of(survey: &'s Survey) -> Self {
        let mut in_order = survey.ranked();
        let is_settled_by_llm = |routed: &Routed| {
            let opinions = &survey.opinions[&routed.label_key];
            routed.has_llm_mark
                && opinions
                    .llm
                    .is_some_and(|label| !routed.differs_from(label))
                && opinions.user.is_none()
                && !opinions.is_conflict()
        };
        in_order.retain(|routed| survey.wants_a_label(routed) && !is_settled_by_llm(routed));
        in_order.sort_by_key(|routed| {
            let opinions = &survey.opinions[&routed.label_key];
            let is_disputed = opinions.llm.is_some_and(|label| routed.differs_from(label));
            (!opinions.is_conflict(), !is_disputed)
        });
        let mut seen = HashSet::default();
        in_order.retain(|routed| seen.insert(routed.label_key));
        Self { survey, in_order }
    }

    /// Assigns questions that no colleague has. The reviewer's earlier ones, up to the last that they marked, stay
    /// first and in order, so that they keep their place in the list.
    pub fn assign(
        &self,
        reviewer: &str,
        unpublished: &Unpublished,
        transaction: &Transaction<'_>,
    ) -> store::Result<Assignment> {
        let (own, others): (Vec<_>, Vec<_>) = transaction
            .reservations(LIST)?
            .into_iter()
            .partition(|reservation| reservation.account == reviewer);
        let now = Timestamp::now();
        let reserved = others.iter().filter(|reservation| reservation.until > now);
        let reserved = HashMap::from_iter(reserved.map(|one| (one.item, &one.account)));
        let is_marked = |reservation: &Reservation| unpublished.own.contains(&reservation.item);
        let passed = own.iter().rposition(is_marked).map_or(0, |last| last + 1);
        let places = HashMap::from_iter(own[..passed].iter().map(|one| one.item).zip(0..));

        let mut with_colleagues = BTreeMap::<&String, usize>::new();
        let mut free = Vec::new();
        for routed in &self.in_order {
            let key = &routed.question_key;
            let colleague = unpublished
                .colleague_with(routed)
                .or(reserved.get(key).copied());
            match colleague.filter(|_| !unpublished.own.contains(key)) {
                _ if unpublished.held.contains(key) => {}
                Some(name) => *with_colleagues.entry(name).or_default() += 1,
                None => free.push(*routed),
            }
        }
        free.sort_by_key(|routed| places.get(&routed.question_key).unwrap_or(&usize::MAX));
        free.truncate(LENGTH);

        let mut seen = HashSet::default();
        let keys = free.iter().map(|routed| routed.question_key);
        let describe = |(name, count): (&String, usize)| Colleague {
            name: name.clone(),
            count,
        };
        Ok(Assignment {
            question_keys: keys.filter(|key| seen.insert(*key)).collect(),
            questions: free.iter().map(|routed| self.item(routed)).collect(),
            with_colleagues: with_colleagues.into_iter().map(describe).collect(),
        })
    }

    fn item(&self, routed: &Routed) -> QueueItem {
        let opinions = &self.survey.opinions[&routed.label_key];
        let of_llm = opinions.llm.map(|label| (label, Suggester::Llm));
        let of_user = opinions
            .user
            .map(|kind| (Label::Type(kind), Suggester::User));
        let mut suggestions = Vec::from_iter(of_llm.into_iter().chain(of_user));
        // If the LLM only agrees with us, put the user's differing pick first: it is more informative.
        if opinions
            .llm
            .is_some_and(|label| !routed.differs_from(label))
        {
            suggestions.reverse();
        }
        QueueItem {
            routed: routed.clone(),
            key: format!("{:016x}", routed.label_key),
            subject: routed.subject.clone(),
            previous: routed.previous.clone(),
            cells: routed.mark_cells(),
            suggestions: Vec::from_iter(
                suggestions
                    .into_iter()
                    .map(|(label, from)| Suggestion { label, from }),
            ),
            table_labels: opinions.table.clone(),
        }
    }
}

impl Assignment {
    /// Call this in the transaction that made the assignment, so that no colleague can reserve the same questions.
    pub fn reserve(&self, reviewer: &str, transaction: &Transaction<'_>) -> store::Result<()> {
        transaction.reserve(
            LIST,
            reviewer,
            &self.question_keys,
            Timestamp::now() + RESERVATION_TIME,
        )
    }

    pub fn renew(reviewer: &str, transaction: &Transaction<'_>) -> store::Result<()> {
        transaction.renew_reservations(LIST, reviewer, Timestamp::now() + RESERVATION_TIME)
    }
}
