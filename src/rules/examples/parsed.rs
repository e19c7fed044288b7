//! Which requests an example applies to: those with its question, within its [`Limits`].

use std::sync::Arc;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::model::{BuiltIn, Class, generic_text};
use crate::protocol::QueryType;
use crate::question::{Circumstances, Context, Label, Limits, Name, OfflineQuestion, Question};
use crate::rules::Subjects;
use crate::tables::Row;
use crate::text::{Masker, trim_end_punctuation};

/// A labelled row, as an example.
pub struct ParsedExample {
    pub question: Question,
    pub key: u64,
    pub label: Label,
    pub class: Class,
    pub limits: Limits,
    /// This and the next two fields are copied from the row, whether or not `limits` restricts the example to them.
    subject_id: Option<String>,
    previous: Option<QueryType>,
    incoming: Option<QueryType>,
}

impl ParsedExample {
    pub fn new(row: Row, masker: &Arc<Masker>) -> Self {
        let OfflineQuestion { request, context } = row.trial;
        let question = Question::masked(request, masker);
        let previous = context.history.first().map(|turn| turn.kind);
        let mut limits = row.limits;
        let mut class = Class::Label(row.expected);
        if let Some(previous) = previous {
            let scores = BuiltIn::get().scores(generic_text(&question));
            // A follow-up such as 那去年呢 depends on the previous turn's type, so limit it to that. 谢谢 doesn't.
            if row.expected != Label::None && scores.follows(previous) {
                limits.previous = Some(previous);
            }
            // A follow-up labelled with the previous turn's type teaches "same as before", and not that type.
            if row.expected == Label::Type(previous) && scores.is_likely_follow_up() {
                class = Class::FollowUp;
            }
        }
        // Confirming one user's pick must not override another user's different pick, so limit it to that pick.
        if row.incoming.map(Label::Type) == Some(row.expected) && class != Class::FollowUp {
            limits.incoming = row.incoming;
        }
        let subject_id = context.overridden(&Name::SubjectId);
        let subject_id = subject_id.or(question.request().subject_id.as_deref());
        Self {
            key: key(&question),
            label: row.expected,
            class,
            subject_id: subject_id.map(str::to_owned),
            limits,
            previous,
            incoming: row.incoming,
            question,
        }
    }

    pub fn names_its_subject(&self) -> bool {
        self.limits.subject.is_some() && self.subject_id.is_none()
    }

    /// Whether this mark supersedes `earlier`. It doesn't if it is a narrower exception, or covers other requests.
    pub fn replaces(&self, earlier: &Self, subjects: &Subjects) -> bool {
        let subject_name = self
            .subject_id
            .as_deref()
            .and_then(|id| subjects.name_of(id));
        let asked = Circumstances {
            subject_id: self.subject_id.as_deref(),
            subject_name: subject_name.or(self.limits.subject.as_deref()),
            previous: self.previous,
            incoming: self.incoming.unwrap_or_default(),
        };
        if self.key != earlier.key || !earlier.limits.admit(&asked) {
            return false;
        }
        let (subject, previous, confirms_pick) = self.limits.narrowness();
        let (earlier_subject, earlier_previous, _) = earlier.limits.narrowness();
        let is_exception = (subject, previous) > (earlier_subject, earlier_previous)
            || (confirms_pick
                && (subject, previous) == (earlier_subject, earlier_previous)
                && earlier.incoming.is_some_and(|pick| pick != asked.incoming));
        !is_exception
    }
}

/// A hash of the question that ignores what folding removes, the style of line endings, and final punctuation.
pub fn key(question: &Question) -> u64 {
    let text = trim_end_punctuation(question.folded());
    if text.contains('\r') {
        return xxh3_64(text.replace("\r\n", "\n").replace('\r', "\n").as_bytes());
    }
    xxh3_64(text.as_bytes())
}

/// A hash shared by the requests that one label covers: the same question and, for a follow-up, the same previous type.
pub fn label_key(question: &Question, context: &Context) -> u64 {
    let follows = |previous: &QueryType| {
        let scores = BuiltIn::get().scores(generic_text(question));
        scores.follows(*previous)
    };
    let previous = context.history.first().map(|turn| turn.kind);
    match previous.filter(follows) {
        Some(previous) => xxh3_64_with_seed(previous.name().as_bytes(), key(question)),
        None => key(question),
    }
}
