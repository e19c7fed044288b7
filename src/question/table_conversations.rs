//! Simulates the conversations of a table, whose rows are treated as asked one after another.

use std::num::NonZeroUsize;

use lru::LruCache;

use super::{Context, Conversation, ConversationKey, DecisionId, Question, StoredConversation};
use crate::protocol::QueryType;

const MAX_CONVERSATIONS: NonZeroUsize = NonZeroUsize::new(100_000).unwrap();
/// The simulated gap: too long for an echo, and short enough for a repeat.
const MILLIS_BETWEEN_TURNS: i64 = 30_000;

pub struct TableConversations(LruCache<ConversationKey, StoredConversation>);

impl Default for TableConversations {
    fn default() -> Self {
        Self(LruCache::sparse(MAX_CONVERSATIONS))
    }
}

impl TableConversations {
    /// Gives `context` the earlier rows of this row's conversation as turns, unless the row sets its own previous turn.
    /// Returns whether it added any.
    pub fn recall(&self, question: &Question, context: &mut Context) -> bool {
        if !context.history.is_empty() {
            return false;
        }
        if let Some((_, conversation)) = self.conversation(question) {
            conversation.inform(question, context);
        }
        !context.history.is_empty()
    }

    /// Records a row as a turn. `kind` is `None` for a remark, which doesn't add one.
    pub fn remember(&mut self, question: &Question, kind: Option<QueryType>) {
        let Some((key, conversation)) = self.conversation(question) else {
            return;
        };
        let update = match kind {
            Some(kind) => Some(conversation.with_turn(DecisionId(0), question, kind, false)),
            None => conversation.with_remark(),
        };
        if let Some(update) = update {
            self.0.put(key, update.stored);
        }
    }

    fn conversation(&self, question: &Question) -> Option<(ConversationKey, Conversation)> {
        let key = Conversation::key(question)?;
        let stored = self.0.peek(&key).cloned().unwrap_or_default();
        let now_millis = stored.last_millis + MILLIS_BETWEEN_TURNS;
        Some((key, Conversation::new(stored, question, now_millis)))
    }
}
