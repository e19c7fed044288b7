//! A request that has been admitted and read whole.

use std::net::IpAddr;
use std::str::FromStr;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;
use pingora::http::RequestHeader;
use serde::de::DeserializeOwned;

use super::access::Caller;
use super::accounts::KnownAccounts;
use super::recent::RecentView;
use super::reply::Failure;
use super::sessions::Sessions;
use crate::diagnostics::{Language, messages};
use crate::engine::{Engine, Runtime};
use crate::review::Period;

const MAX_PARAMETER_BYTES: usize = 4096;

/// What outlasts a call.
pub struct Shared {
    pub engine: Arc<Engine>,
    pub recent: RecentView,
    pub sessions: Sessions,
}

pub struct Call {
    pub shared: Arc<Shared>,
    /// What stands in the path where its route has `*`.
    pub item: String,
    pub query: Query,
    pub body: Bytes,
    pub language: Language,
    pub caller: Caller,
    pub client: Option<IpAddr>,
    pub session: Option<String>,
    pub may_approve: bool,
    pub accounts: KnownAccounts,
}

impl Call {
    pub fn engine(&self) -> &Engine {
        &self.shared.engine
    }

    pub fn runtime(&self) -> Arc<Runtime> {
        self.engine().runtime()
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_slice(&self.body)
            .map_err(|error| Failure::bad_request(messages::bad_body(error.to_string())))
    }

    /// The user's name, or else where the call came from.
    pub fn author(&self) -> String {
        match (self.caller.name(), self.client) {
            (Some(name), _) => name.to_owned(),
            (None, Some(address)) => format!("workbench@{address}"),
            (None, None) => "workbench".to_owned(),
        }
    }
}

/// The parameters that aren't blank.
pub struct Query(HashMap<String, String>);

impl Query {
    pub fn of(request: &RequestHeader) -> Self {
        let pairs = url::form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
        Self(
            pairs
                .into_owned()
                .filter(|(_, value)| !value.is_empty())
                .collect(),
        )
    }

    pub fn get<T: FromStr>(&self, name: &str) -> Result<Option<T>, Failure> {
        let Some(text) = self.0.get(name) else {
            return Ok(None);
        };
        match text.parse() {
            Ok(value) if text.len() <= MAX_PARAMETER_BYTES => Ok(Some(value)),
            _ => Err(Failure::bad_parameter(name)),
        }
    }

    pub fn require<T: FromStr>(&self, name: &str) -> Result<T, Failure> {
        self.get(name)?.ok_or_else(|| Failure::bad_parameter(name))
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.0
            .get(name)
            .is_some_and(|value| value == "1" || value == "true")
    }

    pub fn period(&self) -> Result<Period, Failure> {
        Period::new(self.get("since")?, self.get("until")?).map_err(Failure::bad_request)
    }

    pub fn asked_language(&self) -> Option<Language> {
        self.get("lang").ok().flatten()
    }

    pub fn language(&self) -> Language {
        self.asked_language().unwrap_or_default()
    }
}
