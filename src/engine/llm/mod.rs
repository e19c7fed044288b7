//! Asks an OpenAI-compatible server for a type. Whatever goes wrong, the answer is just null.

mod answer;
mod breaker;

use std::time::Duration;

use anyhow::Context;
use http::{HeaderValue, StatusCode, header};
use moka::future::Cache;
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use self::breaker::Breaker;
use crate::protocol::QueryType;
use crate::question::{LlmAnswer, NoAnswer};
use crate::settings::Configuration;
use crate::settings::tls::{self, Roots};
use crate::template::Rendered;

const MAX_CALL_BYTES: usize = 64 << 10;
const MAX_REPLY_BYTES: usize = 256 << 10;
const CACHE_TTL: Duration = Duration::from_secs(60 * 60);

pub struct Llm {
    client: reqwest::Client,
    pub roots: Roots,
    url: String,
    model: String,
    timeout: Duration,
    in_flight: Semaphore,
    breaker: Breaker,
    /// By a hash of the whole call. It also makes identical calls in flight into one.
    cache: Cache<u128, QueryType>,
    cache_seed: u64,
}

impl Llm {
    pub fn new(configuration: &Configuration) -> anyhow::Result<Option<Self>> {
        let settings = &configuration.settings.llm;
        let (Some(url), Some(model)) = (&settings.url, &settings.model) else {
            return Ok(None);
        };
        let uses_https = url.to_ascii_lowercase().starts_with("https");
        let roots = Roots::new(configuration.llm_ca.as_ref(), uses_https).context("llm.url")?;
        Ok(Some(Self {
            client: client(configuration.llm_key.as_deref(), &roots)?,
            roots,
            url: format!(
                "{}/chat/completions",
                url.trim_end_matches('/')
                    .trim_end_matches("/chat/completions")
            ),
            model: model.clone(),
            timeout: settings.timeout_ms.get(),
            in_flight: Semaphore::new(settings.max_in_flight.into()),
            breaker: Breaker::default(),
            cache: Cache::builder()
                .max_capacity(settings.cache_entries)
                .time_to_live(CACHE_TTL)
                .build(),
            cache_seed: fastrand::u64(..),
        }))
    }

    pub async fn ask(&self, prompt: Rendered) -> LlmAnswer {
        let deadline = Instant::now() + self.timeout;
        // Looked at first, since writing a huge prompt as JSON is itself slow.
        if prompt.text.len() + prompt.role.as_ref().map_or(0, String::len) > MAX_CALL_BYTES {
            return LlmAnswer::None(NoAnswer::PromptTooLarge);
        }
        let body = self.call_body(prompt);
        if body.len() > MAX_CALL_BYTES {
            return LlmAnswer::None(NoAnswer::PromptTooLarge);
        }
        let key = xxh3_128_with_seed(body.as_bytes(), self.cache_seed);
        match timeout_at(
            deadline,
            self.cache
                .try_get_with(key, self.guarded_call(body, deadline)),
        )
        .await
        {
            Ok(Ok(kind)) => LlmAnswer::Type(kind),
            Ok(Err(why)) => LlmAnswer::None(*why),
            Err(_) => LlmAnswer::None(NoAnswer::Timeout),
        }
    }

    fn call_body(&self, prompt: Rendered) -> String {
        let system = prompt
            .role
            .map(|role| json!({"role": "system", "content": role}));
        let messages: Vec<_> = system
            .into_iter()
            .chain([json!({"role": "user", "content": prompt.text})])
            .collect();
        let mut body = json!({"model": self.model, "messages": messages, "stream": false});
        if let Some(temperature) = prompt.temperature {
            body["temperature"] = temperature.into();
        }
        if let Some(tokens) = prompt.tokens {
            body["max_tokens"] = tokens.into();
        }
        body.to_string()
    }

    async fn guarded_call(&self, body: String, deadline: Instant) -> Result<QueryType, NoAnswer> {
        let _permit = self.in_flight.try_acquire().map_err(|_| NoAnswer::Busy)?;
        if !self.breaker.admits(Instant::now()) {
            return Err(NoAnswer::BreakerOpen);
        }
        let reply = timeout_at(deadline, self.call(body))
            .await
            .unwrap_or(Err(NoAnswer::Timeout));
        let content = reply.and_then(|reply| answer::content(&reply));
        // An answer that names no type is about one question, not about the server.
        self.breaker
            .record(content.as_ref().err().copied(), Instant::now());
        answer::query_type(&content?)
    }

    async fn call(&self, body: String) -> Result<Vec<u8>, NoAnswer> {
        let request = self
            .client
            .post(&self.url)
            .header(header::CONTENT_TYPE, "application/json")
            .body(body);
        let mut response = request.send().await.map_err(|_| NoAnswer::Unreachable)?;
        match response.status() {
            StatusCode::TOO_MANY_REQUESTS => return Err(NoAnswer::RateLimited),
            status if status.is_server_error() => return Err(NoAnswer::ServerError),
            status if !status.is_success() => return Err(NoAnswer::Rejected),
            _ => {}
        }
        let mut reply = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|_| NoAnswer::Malformed)? {
            if reply.len() + chunk.len() > MAX_REPLY_BYTES {
                return Err(NoAnswer::ReplyTooLarge);
            }
            reply.extend_from_slice(&chunk);
        }
        Ok(reply)
    }
}

fn client(key: Option<&str>, roots: &Roots) -> anyhow::Result<reqwest::Client> {
    let mut headers = http::HeaderMap::new();
    if let Some(key) = key {
        let value = HeaderValue::try_from(format!("Bearer {key}"));
        let mut value = value.context("the key in llm.api_key_env or llm.api_key_file")?;
        value.set_sensitive(true);
        headers.insert(header::AUTHORIZATION, value);
    }

    // Questions and the key go to the URL that was configured, and nowhere else.
    let builder = tls::http_client(roots)?
        .default_headers(headers)
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none());
    builder.build().context("llm.url")
}
