//! Signing in and out, and the limits on guessing.

use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use axum::Json;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::StatusCode;
use jiff::Timestamp;
use lru::LruCache;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tracing::{info, warn};

use super::{Done, Reply};
use crate::admin::admission::{Call, Form};
use crate::admin::failure::Failure;
use crate::diagnostics::messages;
use crate::store::{Account, Permission};

const SESSION_TIME: Duration = Duration::from_secs(12 * 3600);
const MAX_WATCHED: NonZeroUsize = NonZeroUsize::new(50_000).unwrap();
/// Wrong tries are counted for this long from the first.
const WINDOW: Duration = Duration::from_secs(600);
const MAX_TRIES_OF_A_NAME: u32 = 10;
const MAX_TRIES_FROM_AN_ADDRESS: u32 = 30;

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Session {
    user: Option<String>,
    /// Missing for one who must sign in first.
    role: Option<Permission>,
    can_sign_in: bool,
    can_sign_out: bool,
    has_accounts: bool,
}

#[derive(Deserialize)]
pub struct Credentials {
    name: String,
    password: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SignedIn {
    session: String,
}

pub struct WrongTries(Mutex<LruCache<Guesser, Tries>>);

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

impl Default for WrongTries {
    fn default() -> Self {
        Self(Mutex::new(LruCache::sparse(MAX_WATCHED)))
    }
}

impl WrongTries {
    /// How long this guesser must wait, if at all.
    fn wait_of(&self, guesser: &Guesser) -> Option<Duration> {
        let most = match guesser {
            Guesser::Name(_) => MAX_TRIES_OF_A_NAME,
            Guesser::Address(_) => MAX_TRIES_FROM_AN_ADDRESS,
        };
        let mut wrong_tries = self.0.lock();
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
        let mut wrong_tries = self.0.lock();
        let tries = wrong_tries.get_or_insert_mut(guesser, none_yet);
        if tries.since.elapsed() > WINDOW {
            *tries = none_yet();
        }
        tries.count += 1;
    }
}

pub async fn describe(call: Call) -> Reply<Session> {
    let identity = call.identity;
    // A page must not take a store that is down for a session that has ended.
    if let Some(fault) = identity.fault.filter(|_| identity.caller.role().is_none()) {
        return Err(fault.into());
    }
    Ok(Json(Session {
        user: identity.caller.name().map(str::to_owned),
        role: identity.caller.role(),
        can_sign_in: identity.has_accounts,
        can_sign_out: identity.has_session,
        has_accounts: identity.has_accounts,
    }))
}

/// These run one at a time, so no try slips past the count.
pub async fn sign_in(call: Call, Form(form): Form<Credentials>) -> Reply<SignedIn> {
    let name = form.name.trim();
    let wrong_tries = &call.app.wrong_tries;
    let store = &call.service().store;
    let metrics = &call.service().engine.metrics;
    let client = call.client.map(|address| address.to_string());
    let guessers = [
        Guesser::Name(xxhash_rust::xxh3::xxh3_64(name.as_bytes())),
        Guesser::Address(call.client),
    ];
    if let Some(wait) = guessers
        .iter()
        .filter_map(|one| wrong_tries.wait_of(one))
        .max()
    {
        metrics.sign_ins_refused.inc();
        let why = messages::too_many_tries(wait.as_secs().div_ceil(60));
        return Err(Failure::new(StatusCode::TOO_MANY_REQUESTS, why));
    }
    let account = store.read(|transaction| transaction.account(name))?;
    let key =
        BASE64_URL_SAFE_NO_PAD.encode(Account::random_bytes::<32>().map_err(Failure::internal)?);
    let is_signed_in = Account::accepts(account.as_ref(), &form.password)
        && store
            .write(|transaction| {
                // The account may have been changed or removed while the password was being checked.
                let is_the_same = transaction.account(name)? == account;
                let now = Timestamp::now();
                is_the_same
                    .then(|| transaction.add_session(&key, name, now, now + SESSION_TIME))
                    .transpose()
            })?
            .is_some();
    if !is_signed_in {
        for guesser in guessers {
            wrong_tries.count_wrong_try(guesser);
        }
        metrics.sign_ins_refused.inc();
        // A name that is no account's may be a password, typed in the wrong field.
        warn!(user = account.map(|_| name), client, "a sign-in is refused");
        return Err(Failure::new(
            StatusCode::UNAUTHORIZED,
            messages::wrong_password(),
        ));
    }
    info!(user = name, client, "signed in");
    Ok(Json(SignedIn { session: key }))
}

pub async fn sign_out(call: Call) -> Reply<Done> {
    if let Some(key) = call.session.as_ref().filter(|_| call.identity.has_session) {
        call.service()
            .store
            .write(|transaction| transaction.remove_session(key))?;
    }
    Ok(Json(Done {}))
}
