//! Explains a decision that came from the user's pick or from a retry, and not from the question's words.

use serde::Serialize;

use crate::diagnostics::{Message, messages};
use crate::model::Pick;
use crate::protocol::QueryType;
use crate::question::{Context, Name};
use crate::rules::{Outcome, Output, QuestionScope};

#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "reason", rename_all = "camelCase")]
pub enum PickReason {
    Changed,
    Insisted,
    Retry,
    BareTerm,
    /// The words lean to this type, but not clearly enough to overrule the pick.
    NotPlain {
        #[serde(rename = "leansTo")]
        leans_to: QueryType,
    },
}

impl PickReason {
    pub fn of(outcome: &Outcome, scope: &QuestionScope<'_>, context: &Context) -> Option<Self> {
        let situation = scope.situation();
        let written = match outcome.output {
            Some(Output::Marker(name)) => Some(name),
            Some(Output::Type(_) | Output::None) => return None,
            None => None,
        };
        let is_retry = situation
            .retry
            .is_some_and(|retry| retry.kind == outcome.kind);
        match (written, situation.pick) {
            (Some(Name::QueryType | Name::GuessType), Pick::Changed(_)) => Some(Self::Changed),
            (Some(Name::QueryType), _) if context.is_asked_again() => Some(Self::Insisted),
            (Some(Name::RepeatType), _) => Some(Self::Retry),
            (Some(Name::GuessType | Name::Result(0)), _) if is_retry => Some(Self::Retry),
            (Some(Name::GuessType) | None, pick) if outcome.read_guess => {
                let guess = scope.guess().ok()?;
                if !guess.keeps_pick || guess.kind_without_pick == outcome.kind {
                    return None;
                }
                Some(match pick {
                    Pick::WithBareTerm(_) => Self::BareTerm,
                    _ => Self::NotPlain {
                        leans_to: guess.kind_without_pick,
                    },
                })
            }
            _ => None,
        }
    }

    pub fn message(self) -> Message {
        match self {
            Self::Changed => messages::pick_was_changed(),
            Self::Insisted => messages::pick_was_insisted_on(),
            Self::Retry => messages::retry_keeps_its_mode(),
            Self::BareTerm => messages::pick_stands_for_bare_term(),
            Self::NotPlain { leans_to } => messages::pick_stands_unless_plain(leans_to),
        }
    }
}
