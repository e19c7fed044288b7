//! The circumstances that an example can be limited to.

use serde::Serialize;

use crate::protocol::QueryType;

/// The facts about a request that [`Limits`] are checked against.
#[derive(Clone, Copy)]
pub struct Circumstances<'a> {
    pub subject_id: Option<&'a str>,
    pub subject_name: Option<&'a str>,
    /// The type of the turn before.
    pub previous: Option<QueryType>,
    /// The mode that the user picked.
    pub incoming: QueryType,
}

/// The conditions under which an example applies. A field that is `None` matches anything.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Limits {
    /// The subject's id or name.
    pub subject: Option<Box<str>>,
    pub previous: Option<QueryType>,
    pub incoming: Option<QueryType>,
}

impl Limits {
    pub fn admit(&self, asked: &Circumstances<'_>) -> bool {
        let is_its_subject = |subject: &str| {
            let mut known_as = asked.subject_id.into_iter().chain(asked.subject_name);
            known_as.any(|name| name.eq_ignore_ascii_case(subject))
        };
        self.incoming.is_none_or(|kind| kind == asked.incoming)
            && self
                .previous
                .is_none_or(|kind| Some(kind) == asked.previous)
            && self.subject.as_deref().is_none_or(is_its_subject)
    }

    /// A canonical string for these limits, used in a mark's key.
    pub fn name(&self) -> String {
        let [previous, incoming] =
            [self.previous, self.incoming].map(|kind| kind.map_or("", QueryType::name));
        let subject = self.subject.as_deref().unwrap_or_default();
        format!("/{previous}/{incoming}/{}", subject.to_ascii_lowercase())
    }

    /// The specificity. Of two examples that both apply to a question, the one with the greater value wins.
    pub fn narrowness(&self) -> (bool, bool, bool) {
        (
            self.subject.is_some(),
            self.previous.is_some(),
            self.incoming.is_some(),
        )
    }

    /// Whether every question within `other` is within these too.
    pub fn cover(&self, other: &Self) -> bool {
        (self.subject.is_none() || self.subject == other.subject)
            && (self.previous.is_none() || self.previous == other.previous)
            && (self.incoming.is_none() || self.incoming == other.incoming)
    }

    /// Whether some question could be within both.
    pub fn overlap(&self, other: &Self) -> bool {
        fn agree<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
            one.is_none() || other.is_none() || one == other
        }
        agree(&self.subject, &other.subject)
            && agree(&self.previous, &other.previous)
            && agree(&self.incoming, &other.incoming)
    }
}
