//! Signing in and out, and the limits on guessing. Sessions are in memory, so a restart ends them.

use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::StatusCode;
use lru::LruCache;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tracing::{error, info, warn};

use super::accounts::KnownAccounts;
use super::call::Call;
use super::reply::{self, Answer, Failure};
use crate::diagnostics::{Message, messages};
use crate::settings::Account;

const SESSION_TIME: Duration = Duration::from_secs(12 * 3600);
const MAX_SESSIONS: NonZeroUsize = NonZeroUsize::new(1000).unwrap();
const MAX_WATCHED: NonZeroUsize = NonZeroUsize::new(50_000).unwrap();
/// Wrong tries are counted for this long from the first.
const WINDOW: Duration = Duration::from_secs(600);
const MAX_TRIES_OF_A_NAME: u32 = 10;
const MAX_TRIES_FROM_AN_ADDRESS: u32 = 30;

pub struct Sessions {
    open: Mutex<LruCache<String, Session>>,
    wrong_tries: Mutex<LruCache<Guesser, Tries>>,
}

struct Session {
    name: String,
    /// As it was then. A change to it ends the session.
    account: Account,
    since: Instant,
}

#[derive(PartialEq, Eq, Hash)]
enum Guesser {
    /// Its hash, since it can be of any length.
    Name(u64),
    Address(Option<IpAddr>),
}

struct Tries {
    count: u32,
    since: Instant,
}

impl Default for Sessions {
    fn default() -> Self {
        Self {
            open: Mutex::new(LruCache::sparse(MAX_SESSIONS)),
            wrong_tries: Mutex::new(LruCache::sparse(MAX_WATCHED)),
        }
    }
}

impl Sessions {
    /// The name of the user whose session this is.
    pub fn user(&self, key: &str, accounts: &KnownAccounts) -> Option<String> {
        let mut open = self.open.lock();
        let session = open.get(key)?;
        let is_valid = session.since.elapsed() < SESSION_TIME
            && accounts.get(&session.name) == Some(&session.account);
        is_valid.then(|| session.name.clone())
    }

    /// How long this guesser must wait, if at all.
    fn wait_of(&self, guesser: &Guesser) -> Option<Duration> {
        let most = match guesser {
            Guesser::Name(_) => MAX_TRIES_OF_A_NAME,
            Guesser::Address(_) => MAX_TRIES_FROM_AN_ADDRESS,
        };
        let mut wrong_tries = self.wrong_tries.lock();
        let tries = wrong_tries
            .get(guesser)
            .filter(|tries| tries.count >= most)?;
        WINDOW.checked_sub(tries.since.elapsed())
    }

    fn count_wrong_try(&self, guesser: Guesser) {
        let none_yet = || Tries {
            count: 0,
            since: Instant::now(),
        };
        let mut wrong_tries = self.wrong_tries.lock();
        let tries = wrong_tries.get_or_insert_mut(guesser, none_yet);
        if tries.since.elapsed() > WINDOW {
            *tries = none_yet();
        }
        tries.count += 1;
    }
}

pub fn describe(call: &Call) -> Answer {
    let has_session = call
        .session
        .as_ref()
        .and_then(|key| call.shared.sessions.user(key, &call.accounts))
        .is_some();
    reply::json(&json!({
        "user": call.caller.name(),
        "role": call.caller.role(),
        "canSignIn": call.accounts.exist(),
        "canSignOut": has_session,
        "hasAccounts": call.accounts.exist(),
    }))
}

/// These run one at a time, so no try slips past the count.
pub fn sign_in(call: &Call) -> Answer {
    #[derive(Deserialize)]
    struct Form {
        name: String,
        password: String,
    }

    let form: Form = call.json()?;
    let name = form.name.trim();
    let sessions = &call.shared.sessions;
    let metrics = &call.shared.engine.metrics;
    let client = call.client.map(|address| address.to_string());
    if let Some(fault) = call.accounts.fault() {
        error!("{fault}");
        return Err(Failure::new(StatusCode::SERVICE_UNAVAILABLE, fault.clone()));
    }
    let guessers = [
        Guesser::Name(xxhash_rust::xxh3::xxh3_64(name.as_bytes())),
        Guesser::Address(call.client),
    ];
    if let Some(wait) = guessers
        .iter()
        .filter_map(|one| sessions.wait_of(one))
        .max()
    {
        metrics.sign_ins_refused.inc();
        let why = messages::too_many_tries(wait.as_secs().div_ceil(60));
        return Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, why));
    }
    let account = call.accounts.get(name);
    let is_right = Account::accepts(account, &form.password);
    let Some(account) = account.filter(|_| is_right) else {
        for guesser in guessers {
            sessions.count_wrong_try(guesser);
        }
        metrics.sign_ins_refused.inc();
        // A name that is no account's may be a password, typed in the wrong field.
        warn!(user = account.map(|_| name), client, "a sign-in is refused");
        return Err(Failure::new(
            StatusCode::UNAUTHORIZED,
            messages::wrong_password(),
        ));
    };
    let random = Account::random_bytes::<32>().map_err(|error| {
        Failure::new(StatusCode::INTERNAL_SERVER_ERROR, Message::of_error(&error))
    })?;
    let key = BASE64_URL_SAFE_NO_PAD.encode(random);
    let session = Session {
        name: name.to_owned(),
        account: account.clone(),
        since: Instant::now(),
    };
    sessions.open.lock().put(key.clone(), session);
    info!(user = name, client, "signed in");
    reply::json(&json!({"session": key}))
}

pub fn sign_out(call: &Call) -> Answer {
    if let Some(key) = &call.session {
        call.shared.sessions.open.lock().pop(key);
    }
    reply::json(&json!({}))
}
