//! Asks an OpenAI-compatible server for a type. Whatever goes wrong, the answer is just null.
//!
//! A call runs in a task of its own, and outlives the question that began it. A server that is
//! loading its model would otherwise start again each time that a question gave up.

mod answer;
mod breaker;
mod client;
mod condition;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use foldhash::HashMap;
use lru::LruCache;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use self::breaker::Breaker;
use self::client::Client;
pub use self::client::Failure;
use self::condition::Condition;
use crate::protocol::QueryType;
use crate::question::{Label, NoAnswer};
use crate::settings::Configuration;
use crate::settings::tls::Roots;
use crate::template::Rendered;

const MAX_CALL_BYTES: usize = 64 << 10;
const CACHE_TTL: Duration = Duration::from_secs(60 * 60);

type Answer = Result<QueryType, Failure>;
/// A hash of the whole call.
type Key = u128;

pub struct Llm {
    client: Client,
    pub roots: Roots,
    pub condition: Condition,
    pub timeout: Duration,
    background_timeout: Duration,
    /// Identical calls are made once, and all their questions watch for the answer.
    in_flight: Mutex<HashMap<Key, watch::Receiver<Option<Answer>>>>,
    max_in_flight: usize,
    breaker: Breaker,
    /// Each answer with the time that it came. Missing if `llm.cache_entries` is 0.
    cache: Option<Mutex<LruCache<Key, (QueryType, Instant)>>>,
    cache_seed: u64,
}

impl Llm {
    pub fn new(configuration: &Configuration) -> anyhow::Result<Option<Self>> {
        let settings = &configuration.settings.llm;
        let Some(url) = &settings.url else {
            return Ok(None);
        };
        let uses_https = url.to_ascii_lowercase().starts_with("https");
        let roots = Roots::new(configuration.llm_ca.as_ref(), uses_https).context("llm.url")?;
        Ok(Some(Self {
            client: Client::new(url, configuration, &roots)?,
            roots,
            condition: Condition::default(),
            timeout: settings.timeout_ms.get(),
            background_timeout: settings
                .background_timeout_ms
                .get()
                .max(settings.timeout_ms.get()),
            in_flight: Mutex::default(),
            max_in_flight: settings.max_in_flight.into(),
            breaker: Breaker::default(),
            cache: NonZeroUsize::new(settings.cache_entries)
                .map(|entries| Mutex::new(LruCache::sparse(entries))),
            cache_seed: fastrand::u64(..),
        }))
    }

    pub async fn ask(self: &Arc<Self>, prompt: Rendered, question: &str) -> Answer {
        let body = self.body_within_limit(prompt)?;
        let key = xxh3_128_with_seed(body.as_bytes(), self.cache_seed);
        if let Some(kind) = self.cached(key) {
            return Ok(kind);
        }
        let mut call = self.join_or_begin(key, body, question)?;
        match timeout(self.timeout, call.wait_for(Option::is_some)).await {
            Ok(Ok(answer)) => answer.clone().unwrap_or(Err(NoAnswer::Timeout.into())),
            _ => Err(NoAnswer::Timeout.into()),
        }
    }

    /// Waits as long as a call in the background would, and leaves no trace.
    pub async fn try_once(&self, prompt: Rendered, question: &str) -> Answer {
        self.call(self.client.body(prompt), question).await
    }

    /// The same, for an answer that may also be `none`.
    pub async fn label(&self, prompt: Rendered, question: &str) -> Result<Label, Failure> {
        answer::read_label(
            &self
                .reply(self.body_within_limit(prompt)?, question)
                .await?,
        )
    }

    /// Whether a call for a user's question is under way.
    pub fn is_busy(&self) -> bool {
        let in_flight = self.in_flight.lock();
        in_flight.values().any(|call| call.has_changed().is_ok())
    }

    fn cached(&self, key: Key) -> Option<QueryType> {
        let (kind, time) = *self.cache.as_ref()?.lock().get(&key)?;
        (time.elapsed() < CACHE_TTL).then_some(kind)
    }

    fn body_within_limit(&self, prompt: Rendered) -> Result<String, NoAnswer> {
        // Looked at first, since writing a huge prompt as JSON is itself slow.
        if prompt.text.len() + prompt.role.as_ref().map_or(0, String::len) > MAX_CALL_BYTES {
            return Err(NoAnswer::PromptTooLarge);
        }
        let body = self.client.body(prompt);
        if body.len() > MAX_CALL_BYTES {
            return Err(NoAnswer::PromptTooLarge);
        }
        Ok(body)
    }

    fn join_or_begin(
        self: &Arc<Self>,
        key: Key,
        body: String,
        question: &str,
    ) -> Result<watch::Receiver<Option<Answer>>, Failure> {
        let mut in_flight = self.in_flight.lock();
        if let Some(call) = in_flight.get(&key) {
            return Ok(call.clone());
        }
        // A task that panicked has left its entry behind.
        in_flight.retain(|_, call| call.has_changed().is_ok());
        if in_flight.len() >= self.max_in_flight {
            return Err(NoAnswer::Busy.into());
        }
        if !self.breaker.admits(Instant::now()) {
            let cause = self
                .condition
                .last_failure()
                .map(|failure| failure.to_string());
            return Err(Failure::new(
                NoAnswer::BreakerOpen,
                &cause.unwrap_or_default(),
            ));
        }
        let (sender, call) = watch::channel(None);
        in_flight.insert(key, call.clone());
        let this = self.clone();
        let question = crate::text::clip(question, MAX_CALL_BYTES).to_owned();
        tokio::spawn(async move {
            let answer = this.recorded_call(body, &question).await;
            if let (Ok(kind), Some(cache)) = (&answer, &this.cache) {
                cache.lock().put(key, (*kind, Instant::now()));
            }
            this.in_flight.lock().remove(&key);
            sender.send_replace(Some(answer));
        });
        Ok(call)
    }

    /// A call that is late counts as failed, whatever it comes to.
    async fn recorded_call(&self, body: String, question: &str) -> Answer {
        let mut call = std::pin::pin!(self.call(body, question));
        let Ok(answer) = timeout(self.timeout, &mut call).await else {
            self.record(Some(&NoAnswer::Timeout.into()));
            return call.await;
        };
        self.record(answer.as_ref().err());
        answer
    }

    fn record(&self, failure: Option<&Failure>) {
        let is_outage = failure.is_some_and(|failure| !failure.is_of_one_question);
        self.breaker.record(is_outage, Instant::now());
        self.condition.record(failure);
    }

    async fn call(&self, body: String, question: &str) -> Answer {
        answer::read(&self.reply(body, question).await?)
    }

    async fn reply(&self, body: String, question: &str) -> Result<Vec<u8>, Failure> {
        let reply = timeout(self.background_timeout, self.client.call(body, question)).await;
        reply.map_err(|_| NoAnswer::Timeout)?
    }
}
