//! Signing in and out, making the first editor, and changing one's password.

use std::time::{Duration, Instant};

use axum::Json;
use http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use tracing::{info, warn};

use super::{Done, Reply};
use crate::admin::SetupLink;
use crate::admin::admission::Form;
use crate::admin::call::Call;
use crate::admin::caller::{AccessLevel, Caller};
use crate::admin::failure::Failure;
use crate::admin::sign_in_limiter::AttemptSource;
use crate::credentials::{
    check_name, check_password, device_token, hash_password, random_key, verify_password,
};
use crate::diagnostics::messages;
use crate::rules::Subject;
use crate::store::{self, Account, Permission, SubjectScope, TrailAction, TrailEntry, Transaction};

const SESSION_TIME: Duration = Duration::from_secs(12 * 3600);

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Session {
    user: Option<String>,
    /// `None` if the caller hasn't signed in, or has not been granted a role.
    role: Option<Permission>,
    is_guest: bool,
    has_accounts: bool,
    can_sign_out: bool,
    can_change_password: bool,
    reads_trail: bool,
    /// `None` means all subjects.
    subjects: Option<Vec<Subject>>,
    /// The `intentgate user` command line for managing this site's accounts.
    account_command: Option<String>,
}

#[derive(Deserialize)]
pub struct Credentials {
    name: String,
    password: String,
    /// The device token from an earlier [`SignedIn`].
    browser: Option<String>,
}

#[derive(Deserialize)]
pub struct FirstEditor {
    key: String,
    name: String,
    password: String,
}

#[derive(Deserialize)]
pub struct PasswordChange {
    current: String,
    new: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SignedIn {
    session: String,
    /// The device token.
    browser: String,
}

impl SignedIn {
    fn new(password_hash: &str) -> Result<Self, Failure> {
        Ok(Self {
            session: random_key::<32>().map_err(Failure::internal)?,
            browser: device_token(password_hash),
        })
    }

    fn save(&self, transaction: &Transaction<'_>, name: &str, call: &Call) -> store::Result<()> {
        let now = Timestamp::now();
        transaction.add_session(&self.session, name, now, now + SESSION_TIME)?;
        transaction.add_to_trail(&TrailEntry::new(
            Some(name),
            &call.source(),
            TrailAction::SignIn,
        ))
    }
}

pub async fn describe(call: Call) -> Reply<Session> {
    let identity = &call.identity;
    let caller = &identity.caller;
    // Report a store failure as such, or the page would think that the session had ended.
    if let Some(fault) = identity.fault.clone() {
        return Err(fault.into());
    }
    // We never see a sign-in at the proxy, so record one when its user first appears.
    if caller.name().is_some() && !identity.has_session {
        let action = match caller.role() {
            Some(_) => TrailAction::SignIn,
            None => TrailAction::SignInRefused,
        };
        call.record_once_in(SESSION_TIME, call.trail_entry(action).with("by", "proxy"))?;
    }
    let rules = &call.runtime().rules;
    let describe = |id: &String| rules.subjects.describe(Some(id));
    Ok(Json(Session {
        user: caller.name().map(str::to_owned),
        role: caller.role(),
        is_guest: matches!(caller, Caller::Guest),
        has_accounts: identity.has_accounts,
        can_sign_out: identity.has_session,
        can_change_password: identity.has_session,
        reads_trail: caller.meets(AccessLevel::EditorOfAllSubjects),
        subjects: caller
            .subjects()
            .ids()
            .map(|ids| ids.iter().filter_map(describe).collect()),
        account_command: caller
            .meets(AccessLevel::Guest)
            .then(|| account_command(&call)),
    }))
}

/// Uses an absolute `--config` path, so that the command works from any directory.
fn account_command(call: &Call) -> String {
    let file = call.service().settings_status.load().file.clone();
    match file.and_then(|file| std::path::absolute(file).ok()) {
        Some(file) => format!("intentgate --config {file:?} user"),
        None => "intentgate user".to_owned(),
    }
}

pub async fn sign_in(call: Call, Form(form): Form<Credentials>) -> Reply<SignedIn> {
    let name = form.name.trim();
    let store = &call.service().store;
    let account = store.read(|transaction| transaction.account(name))?;
    let hash = account
        .as_ref()
        .and_then(|account| account.password.as_deref());
    let guesser = match hash.zip(form.browser.as_deref()) {
        Some((hash, token)) if device_token(hash).as_bytes().ct_eq(token.as_bytes()).into() => {
            AttemptSource::KnownBrowser(name.to_owned())
        }
        _ => AttemptSource::at(call.client),
    };
    // Never log an unknown name: it may be a password typed in the wrong field.
    let known_name = account.as_ref().map(|_| name);
    let wrong = || Failure::new(StatusCode::UNAUTHORIZED, messages::wrong_password());
    if !try_password(&call, &guesser, known_name, hash, &form.password)? {
        return Err(wrong());
    }
    let signed_in = SignedIn::new(hash.unwrap_or_default())?;
    let saved = store.write(|transaction| {
        // The account may have been changed or removed while the password was being checked.
        let is_the_same = transaction.account(name)? == account;
        is_the_same
            .then(|| signed_in.save(transaction, name, &call))
            .transpose()
    })?;
    saved.ok_or_else(wrong)?;
    info!(user = name, client = call.source(), "signed in");
    Ok(Json(signed_in))
}

/// Verifies a password under the rate limit, and records a failure.
fn try_password(
    call: &Call,
    guesser: &AttemptSource,
    name: Option<&str>,
    hash: Option<&str>,
    password: &str,
) -> Result<bool, Failure> {
    let refusals = &call.service().engine.metrics.sign_ins_refused;
    let Some(wait) = call.app.sign_in_limiter.begin_try(guesser, Instant::now()) else {
        refusals.inc();
        return Err(Failure::new(
            StatusCode::TOO_MANY_REQUESTS,
            messages::too_many_tries(),
        ));
    };
    std::thread::sleep(wait);
    if verify_password(hash, password) {
        call.app.sign_in_limiter.was_right(guesser);
        return Ok(true);
    }
    refusals.inc();
    warn!(user = name, client = call.source(), "a sign-in is refused");
    // Repeats aren't recorded, or an unauthenticated client could fill the disk.
    call.record_unless_recent(TrailEntry::new(
        name,
        &call.source(),
        TrailAction::SignInRefused,
    ))?;
    Ok(false)
}

pub async fn make_first_editor(call: Call, Form(form): Form<FirstEditor>) -> Reply<SignedIn> {
    let spent = || Failure::forbidden(messages::link_is_spent());
    let link = SetupLink::find(
        &form.key,
        call.app.setup_link.as_ref(),
        &call.service().store,
    )?;
    let link = link.ok_or_else(spent)?;
    let name = check_name(&form.name).map_err(Failure::bad_request)?;
    if name.starts_with(Account::GROUP_SIGN) {
        return Err(Failure::bad_request(messages::group_has_no_password()));
    }
    let (hash, signed_in) = new_password(&form.password)?;
    let account = Account {
        role: Permission::Editor,
        password: Some(hash),
        subjects: SubjectScope::ALL,
    };
    let saved = call.service().store.write(|transaction| {
        if link.is_spent(transaction)? {
            return Ok(None);
        }
        let entry = TrailEntry::new(Some(name), &call.source(), TrailAction::Account);
        transaction.set_account(name, &account)?;
        transaction.add_to_trail(&entry.about_account(name, &account).with("by", "link"))?;
        signed_in.save(transaction, name, &call).map(Some)
    })?;
    saved.ok_or_else(spent)?;
    info!(
        user = name,
        client = call.source(),
        "the first editor is made"
    );
    Ok(Json(signed_in))
}

/// Ends all the user's sessions, and starts a new one.
pub async fn change_password(call: Call, Form(form): Form<PasswordChange>) -> Reply<SignedIn> {
    let store = &call.service().store;
    let name = call.author();
    let account = store.read(|transaction| transaction.account(&name))?;
    let account = account.filter(|_| call.identity.has_session);
    let account = account.ok_or_else(|| Failure::conflict(messages::has_no_password()))?;
    let wrong = || Failure::forbidden(messages::wrong_current_password());
    let guesser = AttemptSource::KnownBrowser(name.clone());
    if !try_password(
        &call,
        &guesser,
        Some(&name),
        account.password.as_deref(),
        &form.current,
    )? {
        return Err(wrong());
    }
    let (hash, signed_in) = new_password(&form.new)?;
    let saved = store.write(|transaction| {
        if transaction.account(&name)?.as_ref() != Some(&account) {
            return Ok(None);
        }
        let password = Some(hash);
        transaction.set_account(
            &name,
            &Account {
                password,
                ..account
            },
        )?;
        let entry = call.trail_entry(TrailAction::Account).with("name", &name);
        transaction.add_to_trail(&entry.with("password", "new"))?;
        signed_in.save(transaction, &name, &call).map(Some)
    })?;
    saved.ok_or_else(wrong)?;
    Ok(Json(signed_in))
}

/// Validates and hashes a new password, and makes a session for it.
fn new_password(password: &str) -> Result<(String, SignedIn), Failure> {
    check_password(password).map_err(Failure::bad_request)?;
    let hash = hash_password(password).map_err(Failure::internal)?;
    let signed_in = SignedIn::new(&hash)?;
    Ok((hash, signed_in))
}

pub async fn sign_out(call: Call) -> Reply<Done> {
    if let Some(key) = call.session.as_ref().filter(|_| call.identity.has_session) {
        call.service().store.write(|transaction| {
            transaction.remove_session(key)?;
            transaction.add_to_trail(&call.trail_entry(TrailAction::SignOut))
        })?;
    }
    Ok(Json(Done {}))
}
