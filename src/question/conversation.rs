//! One conversation: its last turns, and whether a new question repeats one of them.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128};

use super::{Context, DecisionId, Question, Repeat, Turn};
use crate::protocol::QueryType;
use crate::text::{Masker, clip, fold, trim_end_punctuation};

const TURNS_SEEN: usize = 3;
const MAX_FOLDED_BYTES: usize = 1200;
/// One question can reach us twice within this time: inline, and then through the preprocessing call. The second
/// arrival is called an echo. It replaces the first one's turn, and doesn't add another.
const ECHO_MILLIS: u64 = 2_000;

/// A conversation's stored state. In Redis it is JSON that replicas of different versions share, so fields may only be
/// added.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredConversation {
    /// Newest first. It keeps one more turn than rules see, since an echo removes the newest.
    pub turns: Vec<StoredTurn>,
    /// A hash of the whole newest question, since `turns` may have it truncated.
    last_question: u64,
    pub last_millis: i64,
    /// The pick that came with a remark after the newest turn, if any. A remark doesn't add a turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    picked_for_remark: Option<QueryType>,
    /// The version of the PostgreSQL row that this was read from, for optimistic concurrency.
    #[serde(skip)]
    pub written_at: i64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredTurn {
    #[serde(flatten)]
    turn: Turn,
    /// `None` for a turn that a replica of an earlier release wrote to Redis.
    asking: Option<TurnMetadata>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct TurnMetadata {
    /// A hash of the question that ignores what folding removes, and final punctuation.
    question: u32,
    /// Unix time.
    seconds: u32,
    /// The mode that the user picked.
    chosen: QueryType,
    /// Whether the question was rerouted from the user's pick, this time or at an earlier attempt.
    rerouted: bool,
    /// Whether the decision was only observed, so that the request kept the user's pick.
    #[serde(default)]
    observed: bool,
    /// How many times in a row the question had been asked before.
    #[serde(default)]
    earlier_tries: u8,
    /// Whether the user had just changed their pick. An echo inherits this.
    #[serde(default)]
    pick_changed: bool,
    /// A hash of the subject's id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    subject: Option<u32>,
}

/// A hash of `sessionId`, so that an id of any length takes the same room.
pub type ConversationKey = u128;

/// A conversation as it stood before the question being decided.
pub struct Conversation {
    pub repeat: Option<Repeat>,
    stored: StoredConversation,
    asking: TurnMetadata,
    text_hash: u64,
    now_millis: i64,
    is_echo: bool,
    seen: Vec<DecisionId>,
}

/// A conversation with its new turn, to be stored.
pub struct Update {
    pub stored: StoredConversation,
    /// The turns present when the conversation was read. A merge must not restore those that were removed since.
    seen: Vec<DecisionId>,
}

impl Update {
    /// Merges in the turns that other requests have stored since the read, and returns whether there were any.
    pub fn merge_concurrent_turns(&mut self, found: &StoredConversation) -> bool {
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
                // Insert after our own new turn, or first if this update is a remark and has none.
                let after_own = usize::from(self.stored.picked_for_remark.is_none());
                self.stored.turns.insert(after_own, turn);
                has_news = true;
            }
        }
        self.stored.turns.truncate(TURNS_SEEN + 1);
        has_news
    }
}

impl Conversation {
    /// Returns `None` if the request has no session id, or can't be routed.
    pub fn key(question: &Question) -> Option<ConversationKey> {
        let request = question.request();
        let id = request.session_id.as_deref()?;
        (!id.trim().is_empty() && request.is_routable()).then(|| Self::key_of(id))
    }

    pub fn key_of(session_id: &str) -> ConversationKey {
        xxh3_128(session_id.as_bytes())
    }

    pub fn new(mut stored: StoredConversation, question: &Question, now_millis: i64) -> Self {
        let seen = stored.turns.iter().map(|one| one.turn.id).collect();
        // Seed with the masked parts, so that questions about two phone numbers don't count as a repeat.
        let seed = question.request().masked_fingerprint.into();
        let text_hash = xxh3_64_with_seed(question.text().as_bytes(), seed);
        // Only the start is folded, since this runs on a traffic thread however long the question.
        let start = match question.text().len() {
            ..=MAX_FOLDED_BYTES => question.folded(),
            _ => &fold(clip(question.text().trim(), MAX_FOLDED_BYTES)),
        };
        let mut asking = TurnMetadata {
            question: xxh3_64_with_seed(trim_end_punctuation(start).as_bytes(), seed) as u32,
            seconds: (now_millis / 1000) as u32,
            chosen: question.request().incoming_type(),
            rerouted: false,
            observed: false,
            earlier_tries: 0,
            pick_changed: false,
            subject: question
                .request()
                .subject_id
                .as_ref()
                .map(|id| xxh3_64(id.as_bytes()) as u32),
        };

        let is_just_as_before = text_hash == stored.last_question
            && now_millis.abs_diff(stored.last_millis) <= ECHO_MILLIS;
        let is_echo = is_just_as_before
            && stored.picked_for_remark.is_none()
            && stored
                .turns
                .first()
                .is_some_and(|last| last.could_echo_as(asking.chosen));
        let first_asking = is_echo.then(|| stored.turns.remove(0).asking).flatten();
        if let Some(first) = first_asking {
            // An echo carries the type that we forwarded, so restore the user's real pick.
            asking.chosen = first.chosen;
            asking.observed = first.observed;
        }
        // FineChatBI may move its mode picker to the mode that we routed to. That is no change by the user.
        let may_have_followed_us = stored.rerouted_to() == Some(asking.chosen);
        asking.pick_changed = match first_asking {
            Some(first) => first.pick_changed,
            None => {
                !may_have_followed_us
                    && stored.last_pick().is_some_and(|last| last != asking.chosen)
            }
        };
        stored.turns.truncate(TURNS_SEEN);

        let earlier = (1..).zip(&stored.turns).find_map(|(turns_ago, turn)| {
            let earlier = turn.asking.filter(|one| one.question == asking.question)?;
            Some((turns_ago, earlier))
        });
        let mut repeat = None;
        if let Some((turns_ago, earlier)) = earlier {
            // Count only consecutive tries: after another question, 为什么下降了 refers to something else.
            if turns_ago == 1 {
                asking.earlier_tries = earlier.earlier_tries.saturating_add(1);
            }
            repeat = Some(Repeat {
                seconds: asking.seconds.saturating_sub(earlier.seconds),
                new_mode: earlier.chosen != asking.chosen && !may_have_followed_us,
                rerouted: earlier.rerouted,
                chosen: Some(earlier.chosen),
                tries: Some(asking.earlier_tries.saturating_add(1)),
                turns_ago: Some(turns_ago),
            });
        }
        Self {
            repeat,
            stored,
            asking,
            text_hash,
            now_millis,
            is_echo,
            seen,
        }
    }

    /// Copies into `context` what rules may read of the conversation.
    pub fn inform(&self, question: &Question, context: &mut Context) {
        if question.request().isolated != Some(true) {
            context.history = self.turns();
            let is_in_subject = |turn: &&StoredTurn| {
                let subject = turn.asking.and_then(|asking| asking.subject);
                subject.is_some() && subject == self.asking.subject
            };
            context.turns_in_subject = self.stored.turns.iter().take_while(is_in_subject).count();
            context.repeat = self.repeat;
            context.pick_changed = self.asking.pick_changed;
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

    /// Records the pick that came with a remark such as 谢谢. Returns `None` if the pick hasn't changed.
    pub fn with_remark(mut self) -> Option<Update> {
        if self.is_echo || self.stored.last_pick() == Some(self.asking.chosen) {
            return None;
        }
        self.stored.picked_for_remark = Some(self.asking.chosen);
        self.stored.last_question = self.text_hash;
        self.stored.last_millis = self.now_millis;
        Some(Update {
            stored: self.stored,
            seen: self.seen,
        })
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
        let question = Turn::clip(question.text()).into();
        let turn = StoredTurn {
            turn: Turn { id, question, kind },
            asking: Some(self.asking),
        };
        self.stored.turns.reserve_exact(1);
        self.stored.turns.insert(0, turn);
        self.stored.picked_for_remark = None;
        self.stored.last_question = self.text_hash;
        self.stored.last_millis = self.now_millis;
        Update {
            stored: self.stored,
            seen: self.seen,
        }
    }
}

impl StoredConversation {
    /// An empty conversation to replace this one when it is erased. It keeps the row's version.
    pub fn emptied(self) -> Self {
        Self {
            written_at: self.written_at,
            ..Self::default()
        }
    }

    /// Drops the questions' text. The types and hashes are enough for routing.
    pub fn forget_text(&mut self) {
        for stored in &mut self.turns {
            stored.turn.question = Default::default();
        }
    }

    /// Masks the turns, which may be from an earlier release or from before the site added a pattern.
    pub fn mask(&mut self, masker: &Masker) {
        for stored in &mut self.turns {
            masker.mask_in_place(&mut stored.turn.question);
        }
    }

    pub fn questions(&self) -> impl Iterator<Item = &str> {
        self.turns.iter().map(|stored| &*stored.turn.question)
    }

    /// The mode that came with the user's last message.
    fn last_pick(&self) -> Option<QueryType> {
        self.picked_for_remark
            .or_else(|| Some(self.turns.first()?.asking?.chosen))
    }

    /// The mode that we rerouted the last message to, if we rerouted it.
    fn rerouted_to(&self) -> Option<QueryType> {
        let last = self
            .turns
            .first()
            .filter(|_| self.picked_for_remark.is_none())?;
        let asking = last.asking?;
        (!asking.observed && last.turn.kind != asking.chosen).then_some(last.turn.kind)
    }
}

impl StoredTurn {
    /// An echo carries the user's pick or our type. Any other type means that the user has picked again.
    fn could_echo_as(&self, incoming: QueryType) -> bool {
        self.asking
            .is_none_or(|asking| incoming == asking.chosen || incoming == self.turn.kind)
    }
}
