//! The last few turns of each conversation, in memory, in PostgreSQL or in Redis.

mod memory;
mod redis;

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;

pub use self::memory::ChangedConversation;
use self::memory::Memory;
use self::redis::Redis;
use super::ServerState;
use crate::monitoring::Metrics;
use crate::question::{Conversation, ConversationKey as Key, Question, StoredConversation, Update};
use crate::settings::{self, Configuration, NamedFile, Purpose, Settings};
use crate::store::{Miss, SharedConversations};

#[derive(Clone)]
pub struct Conversations {
    settings: settings::History,
    sentinel_password: Option<String>,
    redis_ca: Option<NamedFile>,
    keeps_text: bool,
    metrics: Arc<Metrics>,
    backend: Backend,
    /// Where conversations were kept before the settings changed, and until when one of those can
    /// still be going on.
    former: Option<(Backend, Instant)>,
}

#[derive(Clone)]
enum Backend {
    Memory(Arc<Memory>),
    Store(Arc<SharedConversations>),
    Redis(Arc<Redis>),
}

impl Conversations {
    /// Carries on the conversations of `earlier`.
    pub fn new(
        configuration: &Configuration,
        earlier: Option<&Self>,
        metrics: &Arc<Metrics>,
    ) -> anyhow::Result<Self> {
        let settings = configuration.settings.history.clone();
        let keeps_text = configuration.settings.store.keep_days > 0;
        if let Some(earlier) = earlier
            && earlier.settings.redis_url == settings.redis_url
            && earlier.settings.redis_nodes == settings.redis_nodes
            && earlier.settings.redis_master == settings.redis_master
            && earlier.sentinel_password == configuration.sentinel_password
            && earlier.redis_ca == configuration.redis_ca
        {
            return Ok(Self {
                settings,
                keeps_text,
                ..earlier.clone()
            });
        }
        let backend = match (&settings.redis_url, &configuration.settings.store.postgres) {
            (Some(url), _) => {
                Backend::Redis(Arc::new(Redis::new(url, configuration, metrics.clone())?))
            }
            (None, Some(server)) => {
                Backend::Store(Arc::new(SharedConversations::new(server.clone())))
            }
            (None, None) => Backend::Memory(Arc::default()),
        };
        let until = Instant::now() + settings.ttl_ms.get();
        let former = earlier.map(|earlier| (earlier.backend.clone(), until));
        Ok(Self {
            settings,
            keeps_text,
            sentinel_password: configuration.sentinel_password.clone(),
            redis_ca: configuration.redis_ca.clone(),
            metrics: metrics.clone(),
            backend,
            former,
        })
    }

    pub fn start(&self) -> std::io::Result<()> {
        match &self.backend {
            Backend::Memory(memory) => memory.shrink_to(self.settings.max_conversations),
            Backend::Store(store) => store
                .start()
                .map_err(|cause| std::io::Error::other(cause.to_string()))?,
            Backend::Redis(redis) => redis.start(self.settings.redis_timeout_ms.get())?,
        }
        Ok(())
    }

    /// Nothing without Redis.
    pub fn redis_state(&self) -> Option<ServerState> {
        let Backend::Redis(redis) = &self.backend else {
            return None;
        };
        Some(match redis.fault() {
            Some(cause) => ServerState::Failing { cause },
            None if redis.is_connected() => ServerState::Ok,
            None => ServerState::Untried,
        })
    }

    /// For a history that is never started.
    pub async fn try_redis(&self) -> Option<Result<(), String>> {
        let Backend::Redis(redis) = &self.backend else {
            return None;
        };
        Some(redis.try_once().await)
    }

    /// Whether conversations are kept outside this process.
    pub fn is_shared(&self) -> bool {
        !matches!(self.backend, Backend::Memory(_))
    }

    /// Nothing if the request is no turn of a conversation, or the server that has it can't be reached.
    pub async fn recall(&self, question: &Question, now: Timestamp) -> Option<Conversation> {
        let key = Conversation::key(question)?;
        let now_millis = now.as_millisecond();
        let mut stored = self.get(&self.backend, key, now_millis).await?;
        if stored.turns.is_empty()
            && let Some((former, until)) = &self.former
            && Instant::now() < *until
        {
            let written_at = stored.written_at;
            stored = self.get(former, key, now_millis).await.unwrap_or_default();
            stored.written_at = written_at;
        }
        if let Some(masker) = question.request().masker() {
            stored.mask(masker);
        }
        Some(Conversation::new(stored, question, now_millis))
    }

    async fn get(
        &self,
        backend: &Backend,
        key: Key,
        now_millis: i64,
    ) -> Option<StoredConversation> {
        match backend {
            Backend::Memory(memory) => Some(memory.get(key, now_millis, &self.settings)),
            Backend::Store(store) => {
                let found = self.counted(
                    Box::pin(store.get(key, self.settings.store_timeout_ms.get())).await,
                )?;
                let is_alive = memory::is_alive(&found, now_millis, &self.settings);
                Some(if is_alive { found } else { found.emptied() })
            }
            Backend::Redis(redis) => Box::pin(redis.get(key)).await,
        }
    }

    fn counted<T>(&self, result: Result<T, Miss>) -> Option<T> {
        self.metrics.store_called(match result {
            Ok(_) => "ok",
            Err(Miss::Down) => "down",
            Err(Miss::Timeout) => "timeout",
            Err(Miss::Error) => "error",
        });
        result.ok()
    }

    /// Returns the conversation if only this process has it, so that the recorder can save a copy.
    pub async fn remember(
        &self,
        question: &Question,
        mut update: Update,
    ) -> Option<ChangedConversation> {
        let key = Conversation::key(question)?;
        if !self.keeps_text && self.is_shared() {
            update.stored.forget_text();
        }
        match &self.backend {
            Backend::Memory(memory) => return Some(memory.put(key, update, &self.settings)),
            Backend::Store(store) => {
                self.counted(
                    Box::pin(store.put(key, update, self.settings.store_timeout_ms.get())).await,
                );
            }
            Backend::Redis(redis) => Box::pin(redis.put(key, update, &self.settings)).await,
        }
        None
    }

    /// Only of those that this process has in memory.
    pub fn forget(&self, is_forgotten: impl Fn(Key, &StoredConversation) -> bool) {
        let former = self.former.iter().map(|(backend, _)| backend);
        for backend in former.chain([&self.backend]) {
            if let Backend::Memory(memory) = backend {
                memory.forget(&is_forgotten);
            }
        }
    }

    /// Takes a conversation that an earlier process had, unless they are shared.
    pub fn adopt(&self, key: Key, stored: StoredConversation) {
        if let Backend::Memory(memory) = &self.backend {
            memory.adopt(key, stored, &self.settings);
        }
    }
}

/// For a command. Returns how many there were, which is 0 for a site without Redis.
pub fn delete_conversations_in_redis(
    settings: &Settings,
    keys: impl IntoIterator<Item = Key>,
) -> anyhow::Result<usize> {
    if settings.history.redis_url.is_none() && settings.history.redis_url_file.is_none() {
        return Ok(0);
    }
    // No other secret need be at hand.
    let only_history = Settings {
        history: settings.history.clone(),
        store: settings.store.clone(),
        ..Settings::default()
    };
    let configuration = Configuration::complete(only_history, Purpose::Middleware)?;
    let url = configuration
        .settings
        .history
        .redis_url
        .as_deref()
        .unwrap_or_default();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(Redis::new(url, &configuration, Arc::default())?.delete(keys))
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;
    use crate::protocol::{ChatRequest, QueryType};
    use crate::question::DecisionId;

    /// Decides `question` at a time, and returns the earlier questions that it saw.
    async fn ask(
        history: &Conversations,
        session: &str,
        question: &str,
        millis: i64,
    ) -> Vec<String> {
        let mut request = ChatRequest::new(question, QueryType::DataQuery);
        request.session_id = Some(session.into());
        let now = Timestamp::UNIX_EPOCH + SignedDuration::from_millis(millis);
        let question = Question::from(request);
        let conversation = history.recall(&question, now).await.unwrap();
        let seen = conversation
            .turns()
            .iter()
            .map(|turn| turn.question.to_string())
            .collect();
        let update = conversation.with_turn(DecisionId(0), &question, QueryType::DataQuery, false);
        history.remember(&question, update).await;
        seen
    }

    fn history(max_conversations: usize) -> Conversations {
        let mut settings = settings::Settings::default();
        settings.history.max_conversations = max_conversations;
        let configuration = Configuration::complete(settings, settings::Purpose::Command).unwrap();
        Conversations::new(&configuration, None, &Arc::default()).unwrap()
    }

    #[tokio::test]
    async fn a_repeat_replaces_its_turn_only_within_two_seconds() {
        let history = history(10);
        for question in ["a", "b", "c", "d"] {
            ask(&history, "s", question, 0).await;
        }
        assert_eq!(ask(&history, "s", "d", 2_000).await, ["c", "b", "a"]);
        assert_eq!(ask(&history, "s", "d", 4_001).await, ["d", "c", "b"]);
    }

    #[tokio::test]
    async fn an_echo_is_no_repeat_and_hides_no_repeat() {
        use QueryType::{AnalysisBreak, DataQuery, Knowledge};

        let history = history(10);
        // Each is sent to analysis. The second and the last are echoes, which come with that type.
        for (incoming, millis, expected) in [
            (DataQuery, 0, None),
            (AnalysisBreak, 100, None),
            (Knowledge, 1_000, Some((1, true))),
            (Knowledge, 9_000, Some((8, false))),
            (AnalysisBreak, 9_100, Some((8, false))),
        ] {
            let mut request = ChatRequest::new("q", incoming);
            request.session_id = Some("s".into());
            let question = Question::from(request);
            let now = Timestamp::UNIX_EPOCH + SignedDuration::from_millis(millis);
            let conversation = history.recall(&question, now).await.unwrap();
            let repeat = conversation.repeat.filter(|repeat| repeat.rerouted);
            assert_eq!(
                repeat.map(|one| (one.seconds, one.new_mode)),
                expected,
                "{millis}"
            );
            let update = conversation.with_turn(DecisionId(0), &question, AnalysisBreak, false);
            history.remember(&question, update).await;
        }
    }

    #[tokio::test]
    async fn a_conversation_is_forgotten_after_thirty_silent_minutes() {
        let history = history(10);
        ask(&history, "s", "a", 0).await;
        assert_eq!(ask(&history, "s", "b", 1_800_000).await, ["a"]);
        assert!(ask(&history, "s", "c", 3_600_001).await.is_empty());
    }

    #[tokio::test]
    async fn the_longest_silent_conversation_makes_room() {
        let history = history(2);
        for session in ["one", "two", "three"] {
            ask(&history, session, session, 0).await;
        }
        assert_eq!(ask(&history, "two", "x", 0).await, ["two"]);
        assert!(ask(&history, "one", "x", 0).await.is_empty());
    }

    #[tokio::test]
    async fn a_long_question_is_kept_in_part() {
        let history = history(10);
        ask(&history, "s", &"长".repeat(10_000), 0).await;
        assert_eq!(ask(&history, "s", "x", 0).await, ["长".repeat(100)]);
    }
}
