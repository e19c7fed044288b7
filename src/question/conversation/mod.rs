//! One conversation: its last turns, and whether a new question is one of them again.

mod packed;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

pub use self::packed::Packed;
use super::{Context, DecisionId, Question, Repeat, Turn};
use crate::protocol::QueryType;
use crate::text::{clip, fold, less_end_punctuation};

const TURNS_SEEN: usize = 3;
const MAX_QUESTION_BYTES: usize = 300;
/// One question can reach us twice within this time: inline, and then through the preprocessing
/// call. The second is its echo, and replaces its turn.
const ECHO_MILLIS: u64 = 2_000;

/// What a store holds for a conversation. Redis has it as JSON, which replicas of different
/// versions share: fields may only be added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stored {
    /// Newest first, and one more than rules see, since an echo takes the newest away.
    pub turns: Vec<StoredTurn>,
    /// A hash of the newest question, which `turns` may have only the start of.
    last_question: u64,
    pub last_millis: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredTurn {
    #[serde(flatten)]
    turn: Turn,
    /// Missing in a turn that an older version stored.
    asking: Option<Asking>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Asking {
    /// A hash that is the same for the question typed again with other punctuation.
    question: u32,
    /// Since 1970.
    seconds: u32,
    /// The mode that the user picked.
    chosen: QueryType,
    /// Whether it was sent to another mode than the user's, now or on an earlier asking.
    rerouted: bool,
    /// Whether it went on as the user chose, whatever we decided.
    #[serde(default)]
    observed: bool,
}

/// A hash of `sessionId`, so that an id of any length takes the same room.
pub type ConversationKey = u128;

/// A conversation as it stood before the question being decided.
pub struct Conversation {
    pub repeat: Option<Repeat>,
    /// Has the new question's hash and time already, but not its turn.
    stored: Stored,
    asking: Asking,
    is_echo: bool,
    seen: Vec<DecisionId>,
}

/// A conversation with its new turn, to be stored.
pub struct Update {
    pub stored: Stored,
    /// The turns that were there when the conversation was read, some of which are gone on purpose.
    seen: Vec<DecisionId>,
}

impl Update {
    /// Whether nobody has stored a turn since the conversation was read.
    pub fn has_seen(&self, found: Packed<'_>) -> bool {
        found.newest_id().is_none_or(|id| self.seen.contains(&id))
    }

    /// Adds the turns that others have stored since the conversation was read, and returns whether
    /// there were any.
    pub fn take_in(&mut self, found: &Stored) -> bool {
        let mut has_news = false;
        let is_new = |turn: &&StoredTurn| !self.seen.contains(&turn.turn.id);
        let news: Vec<_> = found.turns.iter().filter(is_new).cloned().collect();
        for turn in news.into_iter().rev() {
            self.seen.push(turn.turn.id);
            if self
                .stored
                .turns
                .iter()
                .all(|known| known.turn.id != turn.turn.id)
            {
                self.stored.turns.insert(1, turn);
                has_news = true;
            }
        }
        self.stored.turns.truncate(TURNS_SEEN + 1);
        has_news
    }
}

impl Conversation {
    /// Nothing if the request is no turn of a conversation.
    pub fn key(question: &Question) -> Option<ConversationKey> {
        let request = question.request();
        let id = request.session_id.as_deref()?;
        (!id.trim().is_empty() && request.is_routable()).then(|| xxh3_128(id.as_bytes()))
    }

    pub fn new(mut stored: Stored, question: &Question, now_millis: i64) -> Self {
        let seen = stored.turns.iter().map(|one| one.turn.id).collect();
        let text_hash = xxh3_64(question.text().as_bytes());
        // Only the start is folded, since this runs on a traffic thread however long the question.
        let start = fold(clip(question.text().trim(), 4 * MAX_QUESTION_BYTES));
        let mut asking = Asking {
            question: xxh3_64(less_end_punctuation(&start).as_bytes()) as u32,
            seconds: (now_millis / 1000) as u32,
            chosen: question.request().incoming_type(),
            rerouted: false,
            observed: false,
        };

        let is_just_as_before = text_hash == stored.last_question
            && now_millis.abs_diff(stored.last_millis) <= ECHO_MILLIS;
        let is_echo = is_just_as_before
            && stored
                .turns
                .first()
                .is_some_and(|last| last.could_echo_as(asking.chosen));
        if is_echo && let Some(first) = stored.turns.remove(0).asking {
            // The echo comes with the type that we sent on, which the user never picked.
            asking.chosen = first.chosen;
            asking.observed = first.observed;
        }
        stored.turns.truncate(TURNS_SEEN);
        stored.last_question = text_hash;
        stored.last_millis = now_millis;

        let mut earlier_askings = stored.turns.iter().filter_map(|turn| turn.asking);
        let earlier = earlier_askings.find(|earlier| earlier.question == asking.question);
        let repeat = earlier.map(|earlier| Repeat {
            seconds: asking.seconds.saturating_sub(earlier.seconds),
            new_mode: earlier.chosen != asking.chosen,
            rerouted: earlier.rerouted,
            chosen: Some(earlier.chosen),
        });
        Self {
            repeat,
            stored,
            asking,
            is_echo,
            seen,
        }
    }

    /// Gives `context` what rules may read of the conversation.
    pub fn inform(&self, question: &Question, context: &mut Context) {
        if question.request().isolated != Some(true) {
            context.history = self.turns();
            context.repeat = self.repeat;
        }
    }

    /// If this is an echo, whether the question was only observed the first time.
    pub fn echo_was_observed(&self) -> Option<bool> {
        self.is_echo.then_some(self.asking.observed)
    }

    /// Newest first.
    pub fn turns(&self) -> Vec<Turn> {
        self.stored
            .turns
            .iter()
            .map(|one| one.turn.clone())
            .collect()
    }

    /// Whether the user is asking again what we rerouted.
    pub fn is_likely_miss(&self) -> bool {
        !self.is_echo && self.repeat.is_some_and(|repeat| repeat.rerouted)
    }

    pub fn with_turn(
        mut self,
        id: DecisionId,
        question: &Question,
        kind: QueryType,
        observed: bool,
    ) -> Update {
        let was_rerouted = self.repeat.is_some_and(|repeat| repeat.rerouted);
        self.asking.rerouted = was_rerouted || (!observed && kind != self.asking.chosen);
        self.asking.observed = observed;
        let question = clip(question.text(), MAX_QUESTION_BYTES).into();
        let turn = StoredTurn {
            turn: Turn { id, question, kind },
            asking: Some(self.asking),
        };
        self.stored.turns.insert(0, turn);
        Update {
            stored: self.stored,
            seen: self.seen,
        }
    }
}

impl StoredTurn {
    /// An echo comes with the user's type or with ours. Any other is the user picking again.
    fn could_echo_as(&self, incoming: QueryType) -> bool {
        self.asking
            .is_none_or(|asking| incoming == asking.chosen || incoming == self.turn.kind)
    }
}
