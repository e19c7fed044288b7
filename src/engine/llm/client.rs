//! One call to an OpenAI-compatible server.

use std::sync::Arc;

use anyhow::Context;
use http::{HeaderName, HeaderValue, StatusCode, header};
use serde_json::{Value, json};
use url::Url;

use crate::diagnostics::{Message, messages};
use crate::question::NoAnswer;
use crate::settings::tls::{self, Roots};
use crate::settings::{self, Configuration};
use crate::template::Rendered;
use crate::text::clip;

const MAX_REPLY_BYTES: usize = 256 << 10;
const MAX_CAUSE_BYTES: usize = 300;
/// Three Chinese characters.
const MIN_QUOTE_BYTES: usize = 9;

/// Why a call gave no type.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: NoAnswer,
    /// In the server's or the system's words, less the key and users' questions.
    pub cause: Option<Arc<str>>,
    /// Whether it says nothing of how other questions would fare.
    pub is_of_one_question: bool,
}

impl From<NoAnswer> for Failure {
    fn from(kind: NoAnswer) -> Self {
        let is_of_one_question = matches!(
            kind,
            NoAnswer::NoType | NoAnswer::SeveralTypes | NoAnswer::PromptTooLarge
        );
        Self {
            kind,
            cause: None,
            is_of_one_question,
        }
    }
}

impl Failure {
    pub fn new(kind: NoAnswer, cause: &str) -> Self {
        Self {
            cause: Some(
                clip(cause, MAX_CAUSE_BYTES)
                    .replace(char::is_control, " ")
                    .into(),
            ),
            ..kind.into()
        }
    }

    pub fn message(&self) -> Message {
        match &self.cause {
            Some(cause) => messages::with_cause(self.kind.message(), &**cause),
            None => self.kind.message(),
        }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.cause {
            Some(cause) => write!(f, "{} ({cause})", self.kind),
            None => self.kind.fmt(f),
        }
    }
}

pub struct Client {
    http: reqwest::Client,
    url: Url,
    key: Option<String>,
    settings: settings::Llm,
}

impl Client {
    pub fn new(url: &str, configuration: &Configuration, roots: &Roots) -> anyhow::Result<Self> {
        let settings = configuration.settings.llm.clone();
        let mut url = Url::parse(url)?;
        let base = url
            .path()
            .trim_end_matches('/')
            .trim_end_matches("/chat/completions");
        url.set_path(&format!("{base}/chat/completions"));

        let mut headers = http::HeaderMap::new();
        if let Some(key) = &configuration.llm_key {
            let (name, value) = match &settings.api_key_header {
                Some(name) => (name.parse::<HeaderName>()?, key.clone()),
                None => (header::AUTHORIZATION, format!("Bearer {key}")),
            };
            let mut value = HeaderValue::try_from(value)
                .context("the key in llm.api_key_env or llm.api_key_file")?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        // Questions and the key go to the URL that was configured, and nowhere else.
        let builder = tls::http_client(roots)?
            .default_headers(headers)
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none());
        Ok(Self {
            http: builder.build().context("llm.url")?,
            url,
            key: configuration.llm_key.clone(),
            settings,
        })
    }

    pub fn body(&self, prompt: Rendered) -> String {
        let mut messages = Vec::new();
        if let Some(role) = prompt.role {
            messages.push(json!({"role": "system", "content": role}));
        }
        messages.push(json!({"role": "user", "content": prompt.text}));
        let mut body = serde_json::Map::new();
        body.insert("model".into(), json!(self.settings.model));
        body.insert("messages".into(), messages.into());
        body.insert("stream".into(), false.into());
        if let Some(temperature) = prompt.temperature {
            body.insert("temperature".into(), temperature.into());
        }
        if let Some(tokens) = prompt.tokens {
            body.insert("max_tokens".into(), tokens.into());
        }
        body.retain(|field, _| !self.settings.omit_fields.contains(field));
        body.extend(self.settings.extra_body.clone());
        Value::Object(body).to_string()
    }

    /// Returns the body of a reply that says it succeeded.
    pub async fn call(&self, body: String, question: &str) -> Result<Vec<u8>, Failure> {
        let request = self
            .http
            .post(self.url.clone())
            .header(header::CONTENT_TYPE, "application/json")
            .body(body.clone());
        let mut response = request
            .send()
            .await
            .map_err(|error| transport_failure(NoAnswer::Unreachable, error))?;
        let status = response.status();
        let reply = read_reply(&mut response).await;
        if status.is_success() && !reply.as_deref().is_ok_and(reports_error) {
            return reply;
        }
        let kind = match status {
            StatusCode::TOO_MANY_REQUESTS => NoAnswer::RateLimited,
            _ if status.is_server_error() => NoAnswer::ServerError,
            _ => NoAnswer::Rejected,
        };
        let mut message = error_message(&reply.unwrap_or_default());
        for private in [self.key.as_deref().unwrap_or_default(), question.trim()] {
            if !private.is_empty() {
                message = message.replace(private, "…");
            }
        }
        let message = without_quotes(clip(&message, 2 * MAX_CAUSE_BYTES), &body);
        Err(Failure {
            // These are what a content filter and a limit on length answer.
            is_of_one_question: matches!(status.as_u16(), 400 | 413 | 422 | 451),
            ..Failure::new(
                kind,
                format!("{status}: {message}").trim_end_matches([':', ' ']),
            )
        })
    }
}

async fn read_reply(response: &mut reqwest::Response) -> Result<Vec<u8>, Failure> {
    let mut reply = Vec::new();
    while let Some(chunk) = response
        .chunk()
        .await
        .map_err(|error| transport_failure(NoAnswer::Malformed, error))?
    {
        if reply.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(NoAnswer::ReplyTooLarge.into());
        }
        reply.extend_from_slice(&chunk);
    }
    Ok(reply)
}

/// Only the deepest cause, since the others have the URL, whose query may hold a key.
fn transport_failure(kind: NoAnswer, error: reqwest::Error) -> Failure {
    Failure::new(
        kind,
        &anyhow::Error::from(error.without_url())
            .root_cause()
            .to_string(),
    )
}

/// A refusal can quote any part of the call's prompt, such as the turn before.
fn without_quotes(message: &str, call: &str) -> String {
    let call: Value = serde_json::from_str(call).unwrap_or_default();
    let prompts = call["messages"].as_array().into_iter().flatten();
    let prompt = String::from_iter(prompts.filter_map(|one| one["content"].as_str()));
    let mut shown = String::new();
    let mut quote_end = 0;
    for (at, c) in message.char_indices() {
        let end = message.ceil_char_boundary(at + MIN_QUOTE_BYTES);
        if end - at >= MIN_QUOTE_BYTES && prompt.contains(&message[at..end]) {
            shown.extend((at >= quote_end).then_some('…'));
            quote_end = end;
        } else if at >= quote_end {
            shown.push(c);
        }
    }
    shown
}

/// Some gateways answer 200, and put the error in the body.
fn reports_error(reply: &[u8]) -> bool {
    let has_no_choice = |json: Value| json.pointer("/choices/0").is_none();
    serde_json::from_slice(reply).is_ok_and(has_no_choice) && !error_message(reply).is_empty()
}

/// The message alone, since the rest of a refusal may quote the whole call.
fn error_message(reply: &[u8]) -> String {
    let Ok(json) = serde_json::from_slice::<Value>(reply) else {
        return String::from_utf8_lossy(reply)
            .trim()
            .lines()
            .next()
            .unwrap_or_default()
            .to_owned();
    };
    let places = [
        "/error/message",
        "/error",
        "/message",
        "/msg",
        "/detail",
        "/detail/0/msg",
    ];
    let message = places
        .iter()
        .find_map(|place| json.pointer(place)?.as_str());
    message.unwrap_or_default().to_owned()
}
