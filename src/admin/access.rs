//! Authentication and authorization for the admin listener.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::header::{self, AsHeaderName};
use http::uri::Authority;
use http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use subtle::ConstantTimeEq;

use super::App;
use super::admission::{Audience, Connection};
use super::caller::{AccessLevel, Caller};
use super::failure::Failure;
use crate::diagnostics::{Language, messages};
use crate::settings::{Configuration, Network};
use crate::store::{self, Account, HistoryVersion, Permission, StoreError, Transaction};

/// No cookie is used, since a browser would send it to every port of the host, FineBI's included.
const SESSION: &str = "x-intentgate-session";
/// CSRF defence: a custom header forces a CORS preflight, which we never allow.
const PAGE: &str = "x-intentgate-page";
const MAX_NAME_BYTES: usize = 256;
const MAX_GROUPS: usize = 1024;

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct CallerIdentity {
    pub caller: Caller,
    /// Also true if the accounts can't be read, so that a store failure doesn't look like a new site.
    pub has_accounts: bool,
    pub has_session: bool,
    /// The error, if the accounts couldn't be read.
    pub fault: Option<StoreError>,
    /// The version of the history of changes, read in the same transaction as the accounts.
    pub history_version: Option<HistoryVersion>,
}

#[derive(Clone, Copy)]
pub struct Languages {
    /// From the `?lang=` parameter.
    pub asked: Option<Language>,
    pub of_browser: Option<Language>,
}

/// A request's credentials, before they are looked up in the store.
struct RequestCredentials {
    session: Option<String>,
    named_by_proxy: Option<String>,
    groups: Vec<String>,
    could_be_guest: bool,
    /// The caller to assume if the request is from neither a user nor a guest.
    otherwise: Caller,
}

impl RequestCredentials {
    fn look_up(self, transaction: &Transaction<'_>) -> store::Result<CallerIdentity> {
        let signed_in = self
            .session
            .map(|key| transaction.signed_in(&key, Timestamp::now()));
        let signed_in = signed_in.transpose()?.flatten();
        let has_session = signed_in.is_some();
        let mut caller = self.otherwise;
        if let Some(name) = signed_in.or(self.named_by_proxy) {
            let account = match transaction.account(&name)? {
                None if !has_session => transaction.account_of_groups(&self.groups)?,
                own => own,
            };
            caller = match account {
                Some(Account { role, subjects, .. }) => Caller::User {
                    name,
                    role,
                    subjects,
                },
                None => Caller::Ungranted { name },
            };
        } else if self.could_be_guest && transaction.accounts_made()? == 0 {
            caller = Caller::Guest;
        }
        Ok(CallerIdentity {
            caller,
            has_accounts: transaction.has_accounts()?,
            has_session,
            fault: None,
            history_version: Some(transaction.history_version()?),
        })
    }
}

pub struct Access<'a> {
    app: &'a App,
    headers: &'a HeaderMap,
    peer: Option<IpAddr>,
    configuration: Arc<Configuration>,
}

impl<'a> Access<'a> {
    pub fn new(app: &'a App, request: &'a Request) -> Self {
        Self {
            app,
            headers: request.headers(),
            peer: request
                .extensions()
                .get::<Connection>()
                .and_then(|connection| connection.peer),
            configuration: app.service.engine.runtime().configuration.clone(),
        }
    }

    /// Rejects cross-site requests, by `Host` (DNS rebinding) and `Origin` (CSRF).
    pub fn check_origin(&self) -> Result<(), Failure> {
        // DNS rebinding defence: a site can point its own name at 127.0.0.1, but `Host` still shows that name.
        if self.app.listens_on_loopback && !self.has_own_host(|address| address.is_loopback()) {
            return Err(Failure::forbidden(messages::host_not_allowed()));
        }
        let Some(origin) = self.text(header::ORIGIN) else {
            return Ok(());
        };
        let origin_host = origin.split_once("://").map_or(origin, |(_, host)| host);
        // A proxy may send its own address as `Host`, or drop the port.
        let is_listed = origin_host
            .parse()
            .is_ok_and(|authority| self.is_listed(&authority));
        if Some(origin_host) != self.text(header::HOST)
            && !is_listed
            && self.text("sec-fetch-site") != Some("same-origin")
        {
            return Err(Failure::forbidden(messages::from_another_site()));
        }
        Ok(())
    }

    /// Authenticates the caller. Accounts are read on every request, so that a change takes effect at once.
    pub async fn identify(&self, audience: Audience) -> CallerIdentity {
        let mut identity = CallerIdentity {
            caller: if self.has_token() {
                Caller::Token
            } else {
                Caller::Anonymous
            },
            has_accounts: true,
            has_session: false,
            fault: None,
            history_version: None,
        };
        if audience == Audience::Scrapers && self.admits_monitor() {
            return identity;
        }
        let store = self.app.service.store.clone();
        let claims = RequestCredentials {
            session: self.session().map(str::to_owned),
            named_by_proxy: self.named_by_proxy(),
            groups: self.groups(),
            could_be_guest: self.is_open()
                && self.configuration.settings.admin.user_header.is_none(),
            otherwise: identity.caller.clone(),
        };
        let look_up = move || store.read(|transaction| claims.look_up(transaction));
        let looking = self.app.identities.run(LOOKUP_TIMEOUT, look_up);
        match tokio::time::timeout(LOOKUP_TIMEOUT, looking).await {
            Ok(Ok(Ok(found))) => identity = found,
            Ok(Ok(Err(fault))) => identity.fault = Some(fault),
            _ => identity.fault = Some(StoreError::Other(messages::store_does_not_answer())),
        }
        identity
    }

    pub fn authorize(&self, identity: &CallerIdentity, audience: Audience) -> Result<(), Failure> {
        let caller = &identity.caller;
        let need = match audience {
            Audience::Callers(need) => need,
            Audience::Monitors | Audience::Scrapers if self.admits_monitor() => {
                AccessLevel::Nothing
            }
            Audience::Scrapers if !caller.subjects().is_all() => AccessLevel::EditorOfAllSubjects,
            Audience::Monitors | Audience::Scrapers => AccessLevel::Viewer,
        };
        if !caller.meets(need) {
            return Err(self.refusal(identity, need));
        }
        if need >= AccessLevel::Editor && self.text(PAGE).is_none() {
            return Err(Failure::forbidden(messages::page_header_missing()));
        }
        Ok(())
    }

    fn refusal(&self, identity: &CallerIdentity, need: AccessLevel) -> Failure {
        let has_token = self.configuration.admin_token.is_some();
        match (&identity.caller, &identity.fault) {
            (Caller::Anonymous, _) if has_token && self.text(PAGE).is_none() => {
                Failure::asking_for_the_token()
            }
            (_, Some(fault)) => fault.clone().into(),
            (Caller::Anonymous | Caller::Guest, _) => {
                Failure::new(StatusCode::UNAUTHORIZED, messages::sign_in_first())
            }
            (Caller::Token, _) => Failure::forbidden(messages::token_reads_no_questions()),
            (Caller::Ungranted { name }, _) => Failure::forbidden(messages::no_role_yet(name)),
            (user, _) if need == AccessLevel::EditorOfAllSubjects && !user.subjects().is_all() => {
                Failure::forbidden(messages::all_subjects_only())
            }
            (Caller::User { .. }, _) => Failure::forbidden(messages::editors_only()),
        }
    }

    /// Whether monitoring may read without an account, so that creating the first account doesn't break it.
    fn admits_monitor(&self) -> bool {
        self.has_token() || self.is_open()
    }

    /// The token approves only if `admin.token_approves` is set, since it is often given to monitors and readers.
    pub fn may_approve(&self, caller: &Caller) -> bool {
        match caller {
            Caller::Anonymous | Caller::Guest | Caller::Ungranted { .. } => false,
            Caller::Token => self.configuration.settings.admin.token_approves,
            Caller::User { role, .. } => *role == Permission::Editor && self.text(PAGE).is_some(),
        }
    }

    pub fn session(&self) -> Option<&str> {
        self.text(SESSION)
    }

    /// The client's address: the last `X-Forwarded-For` entry if the peer is a trusted proxy, or else the peer.
    pub fn client(&self) -> Option<IpAddr> {
        let forwarded = self.headers.get_all("x-forwarded-for").iter().next_back();
        let last_hop =
            forwarded.and_then(|hops| hops.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
        last_hop
            .filter(|_| self.is_from_trusted_proxy())
            .or(self.peer)
    }

    fn is_open(&self) -> bool {
        self.app.listens_on_loopback && self.configuration.admin_token.is_none()
    }

    fn has_token(&self) -> bool {
        let Some(token) = &self.configuration.admin_token else {
            return false;
        };
        let offered = self.text(header::AUTHORIZATION).and_then(offered_token);
        offered.unwrap_or_default().ct_eq(token.as_bytes()).into()
    }

    fn is_from_trusted_proxy(&self) -> bool {
        let proxies = &self.configuration.settings.admin.trusted_proxies;
        self.peer
            .is_some_and(|peer| Network::any_contains(proxies, peer))
    }

    fn named_by_proxy(&self) -> Option<String> {
        let header = self.configuration.settings.admin.user_header.as_deref()?;
        // Check `Host` too: after DNS rebinding, a page in a browser on the proxy's machine could set the header.
        if !self.is_from_trusted_proxy() || !self.has_own_host(|_| true) {
            return None;
        }
        let values: Vec<_> = self.headers.get_all(header).iter().collect();
        let [value] = values[..] else { return None };
        let name = std::str::from_utf8(value.as_bytes()).ok()?.trim();
        let is_name =
            (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains(char::is_control);
        (is_name && !name.starts_with(Account::GROUP_SIGN)).then(|| name.to_owned())
    }

    /// The groups from the sign-in proxy's header. They are used only if the proxy also names the user.
    fn groups(&self) -> Vec<String> {
        let header = self.configuration.settings.admin.groups_header.iter();
        let values = header.flat_map(|header| self.headers.get_all(header));
        let lists = values.filter_map(|value| std::str::from_utf8(value.as_bytes()).ok());
        let groups = lists.flat_map(|list| list.split(',')).map(str::trim);
        groups.take(MAX_GROUPS).map(str::to_owned).collect()
    }

    /// Whether `Host` is safe from DNS rebinding: `localhost`, an accepted IP address, or a name in `admin.hosts`.
    fn has_own_host(&self, is_own_address: fn(IpAddr) -> bool) -> bool {
        let Some(host) = self.text(header::HOST) else {
            return true;
        };
        let Ok(authority) = host.parse::<Authority>() else {
            return false;
        };
        let host = authority.host().trim_matches(['[', ']']);
        host.eq_ignore_ascii_case("localhost")
            || host.parse().is_ok_and(is_own_address)
            || self.is_listed(&authority)
    }

    fn is_listed(&self, authority: &Authority) -> bool {
        let listed = &self.configuration.settings.admin.hosts;
        listed
            .iter()
            .any(|name| authority.host().eq_ignore_ascii_case(name))
    }

    /// A header that isn't ASCII counts as empty, and not as missing.
    fn text(&self, name: impl AsHeaderName) -> Option<&str> {
        Some(self.headers.get(name)?.to_str().unwrap_or_default())
    }
}

impl Languages {
    pub fn of(request: &Request) -> Self {
        let mut parameters =
            url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
        let tags = request.headers().get(header::ACCEPT_LANGUAGE);
        Self {
            asked: parameters
                .find(|(name, _)| name == "lang")
                .and_then(|(_, tag)| tag.parse().ok()),
            of_browser: tags
                .and_then(|tags| tags.to_str().ok()?.split([',', ';']).next()?.parse().ok()),
        }
    }
}

/// A bearer token, or the password of Basic authentication.
fn offered_token(authorization: &str) -> Option<Vec<u8>> {
    let (scheme, credentials) = authorization.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(credentials.trim().into());
    }
    let pair = BASE64_STANDARD
        .decode(credentials.trim())
        .ok()
        .filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    pair.splitn(2, |byte| *byte == b':').nth(1).map(Vec::from)
}
