//! Every setting and its default. `docs/settings.md` describes them.

mod configuration;
mod postgres;
mod sources;
pub mod tls;
mod validate;

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use ipnet::IpNet;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Deserializer, Serialize};

pub use self::configuration::{Configuration, NamedFile, Purpose};
pub use self::postgres::PostgresServer;
pub use self::sources::{Flags, Sources};
use crate::diagnostics::Language;
use crate::model::encoder;
use crate::protocol::QueryType;
use crate::question::header_name;
use crate::rules;
use crate::text::Masker;

const DEFAULT_PREPROCESS_PATH: &str = "/preprocess";
const DEFAULT_USER_NAME: &str = "author.id";

/// Declares a section with each key's type and default side by side.
macro_rules! section {
    ($name:ident { $($(#[$attribute:meta])* $key:ident: $type:ty = $default:expr,)* }) => {
        #[derive(Clone, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$attribute])* pub $key: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub server: Server,
    pub admin: Admin,
    pub preprocess: Preprocess,
    pub gateway: Gateway,
    pub rollout: Rollout,
    pub rules: Rules,
    pub state: State,
    pub store: Store,
    pub masking: Arc<Masker>,
    /// From a rule name to the header that fills it.
    #[serde(deserialize_with = "dotted_keys")]
    pub headers: BTreeMap<String, String>,
    pub model: Model,
    pub llm: Llm,
    pub history: History,
    pub log: Log,
    pub reports: Reports,
    /// The settings that are present in the file, as `section.key`.
    #[serde(skip)]
    pub in_file: BTreeSet<String>,
}

section!(Server {
    listen: String = "127.0.0.1:8700".into(),
    /// 0 means one thread per core.
    threads: usize = 0,
    tls_cert: Option<PathBuf> = None,
    tls_key: Option<PathBuf> = None,
    http2: bool = true,
    #[serde(deserialize_with = "one_or_many")]
    trusted_proxies: Vec<Network> = Vec::new(),
    client_timeout_ms: Millis = Millis(60_000),
    drain_timeout_ms: Millis = Millis(30_000),
    handover_timeout_ms: Millis = Millis(600_000),
    max_body_bytes: u32 = 1 << 20,
    max_held_bytes: u32 = 64 << 20,
});

section!(Admin {
    listen: String = "127.0.0.1:8701".into(),
    token_env: Option<String> = None,
    token_file: Option<PathBuf> = None,
    token_approves: bool = false,
    tls_cert: Option<PathBuf> = None,
    tls_key: Option<PathBuf> = None,
    #[serde(deserialize_with = "one_or_many")]
    hosts: Vec<String> = Vec::new(),
    users_file: Option<PathBuf> = None,
    user_header: Option<String> = None,
    groups_header: Option<String> = None,
    #[serde(deserialize_with = "one_or_many")]
    trusted_proxies: Vec<Network> = Vec::new(),
    recent_decisions: usize = 200,
});

section!(Preprocess {
    path: String = DEFAULT_PREPROCESS_PATH.into(),
    path_file: Option<PathBuf> = None,
    #[serde(deserialize_with = "one_or_many")]
    allow: Vec<Network> = Vec::new(),
    #[serde(deserialize_with = "one_or_many")]
    cors_origins: Vec<String> = Vec::new(),
});

section!(Gateway {
    #[serde(deserialize_with = "one_or_many")]
    upstreams: Vec<String> = Vec::new(),
    #[serde(deserialize_with = "one_or_many")]
    chat_paths: Vec<String> = vec!["*/ai/conversation/*".into(), "*chat*".into()],
    observe: bool = false,
    ca_file: Option<PathBuf> = None,
    host: Option<String> = None,
    forwarding_headers: bool = true,
    rewrite_redirects: bool = true,
    health_path: String = "/webroot/decision/system/health".into(),
    health_interval_ms: Millis = Millis(2_000),
    resolve_interval_ms: Millis = Millis(30_000),
    connect_timeout_ms: Millis = Millis(20_000),
    send_timeout_ms: Millis = Millis(300_000),
    read_timeout_ms: Millis = Millis(1_000_000),
    idle_timeout_ms: Millis = Millis(15_000),
});

section!(Rollout {
    /// An empty list enforces in no subject, which differs from leaving the setting out.
    #[serde(deserialize_with = "some_or_many")]
    subjects: Option<Vec<String>> = None,
    percent: Option<u8> = None,
    user: String = DEFAULT_USER_NAME.into(),
});

section!(Rules {
    #[serde(deserialize_with = "one_or_many")]
    dir: Vec<PathBuf> = Vec::new(),
    #[serde(deserialize_with = "one_or_many")]
    modes: Vec<QueryType> = QueryType::ALL.into(),
    require_tests: bool = true,
    /// Has no effect. It is accepted so that older settings files still load.
    #[serde(skip_serializing)]
    start_on_usable_dirs: bool = false,
    table_encoding: String = "utf-8".into(),
    max_change: f64 = 0.05,
    min_questions: usize = 50,
    trial_questions: usize = 2_000,
});

section!(State {
    dir: PathBuf = "state".into(),
});

section!(Store {
    url: Option<String> = None,
    url_file: Option<PathBuf> = None,
    schema: String = "intentgate".into(),
    ca_file: Option<PathBuf> = None,
    /// The server that the four settings above describe. `None` for SQLite.
    #[serde(skip)]
    postgres: Option<Arc<PostgresServer>> = None,
    keep_days: u16 = 90,
    max_bytes: u64 = 2 << 30,
});

section!(Model {
    enabled: bool = true,
    dir: Option<PathBuf> = None,
    threads: u8 = 1,
    timeout_ms: Millis = Millis(1_000),
    max_queued: u16 = 64,
});

section!(Llm {
    url: Option<String> = None,
    model: Option<String> = None,
    code: Option<String> = None,
    api_key_env: Option<String> = None,
    api_key_file: Option<PathBuf> = None,
    api_key_header: Option<String> = None,
    ca_file: Option<PathBuf> = None,
    extra_body: serde_json::Map<String, serde_json::Value> = serde_json::Map::new(),
    #[serde(deserialize_with = "one_or_many")]
    omit_fields: Vec<String> = Vec::new(),
    timeout_ms: Millis = Millis(1_500),
    background_timeout_ms: Millis = Millis(60_000),
    max_in_flight: u16 = 16,
    cache_entries: usize = 10_000,
    labels_per_minute: u16 = 60,
});

section!(History {
    max_conversations: usize = 100_000,
    ttl_ms: Millis = Millis(30 * 60_000),
    keep_across_restarts: bool = true,
    redis_url: Option<String> = None,
    redis_url_file: Option<PathBuf> = None,
    #[serde(deserialize_with = "one_or_many")]
    redis_nodes: Vec<String> = Vec::new(),
    redis_master: Option<String> = None,
    redis_sentinel_password_file: Option<PathBuf> = None,
    redis_ca_file: Option<PathBuf> = None,
    redis_timeout_ms: Millis = Millis(25),
    store_timeout_ms: Millis = Millis(25),
    revision_grace_ms: Millis = Millis(60_000),
});

section!(Log {
    format: LogFormat = LogFormat::Text,
    level: String = "info".into(),
    decisions: Option<PathBuf> = None,
    max_file_bytes: u64 = 64 << 20,
    max_total_bytes: u64 = 1 << 30,
    access: Option<PathBuf> = None,
    access_format: AccessFormat = AccessFormat::Combined,
});

section!(Reports {
    language: Language = Language::English,
    #[serde(deserialize_with = "one_or_many")]
    other_logs: Vec<PathBuf> = Vec::new(),
});

impl Settings {
    /// False where no question is stored, shown or used by the guard, so that decisions need only be counted.
    pub fn has_use_for_questions(&self) -> bool {
        self.store.keep_days > 0 || self.admin.recent_decisions > 0 || self.rules.max_change < 1.0
    }

    pub fn rule_options(&self) -> rules::Options {
        rules::Options {
            dirs: self.rules.dir.clone(),
            modes: self.rules.modes.clone(),
            require_tests: self.rules.require_tests,
            headers: self
                .headers
                .keys()
                .filter_map(|name| header_name(name))
                .collect(),
            table_encoding: self.rules.encoding().unwrap_or(UTF_8),
            masker: self.masking.clone(),
            has_llm: self.llm.url.is_some(),
            engine_code: self
                .llm
                .url
                .as_ref()
                .and(self.llm.code.as_deref())
                .map(Into::into),
        }
    }
}

impl Rules {
    /// How many samples to keep. With fewer than `min_questions`, the guard would hold every change.
    pub fn samples(&self) -> usize {
        self.trial_questions.max(self.min_questions)
    }

    fn encoding(&self) -> Option<&'static Encoding> {
        Encoding::for_label_no_replacement(self.table_encoding.as_bytes())
    }
}

impl Store {
    /// Questions from before this time have expired.
    pub fn cutoff(&self, now: Timestamp) -> Timestamp {
        match self.keep_days {
            0 => Timestamp::MAX,
            days => now - SignedDuration::from_hours(24 * i64::from(days)),
        }
    }
}

impl Model {
    /// The encoder's folder: `model.dir` if set, even if it is missing, or else the default one if it is installed.
    pub fn dir_in_use(&self) -> Option<PathBuf> {
        if !self.enabled {
            return None;
        }
        let installed = || encoder::default_dir().filter(|dir| encoder::is_installed(dir));
        self.dir.clone().or_else(installed)
    }
}

impl Rollout {
    /// Whether this is a canary rollout, which reroutes only some subjects or users.
    pub fn is_partial(&self) -> bool {
        self.subjects.is_some() || self.percent.is_some()
    }

    pub fn subjects(&self) -> &[String] {
        self.subjects.as_deref().unwrap_or_default()
    }
}

impl Preprocess {
    /// The endpoint's path, if it is a custom one and so may be a secret.
    pub fn secret(&self) -> Option<&str> {
        let is_well_known = self.path == DEFAULT_PREPROCESS_PATH || self.path == "/";
        (!is_well_known).then(|| self.path.trim_end_matches('/'))
    }
}

impl Log {
    pub fn level(&self) -> tracing::Level {
        self.level.parse().unwrap_or(tracing::Level::INFO)
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AccessFormat {
    Combined,
    Json,
}

/// A time of at least 1 ms.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub struct Millis(u32);

impl Millis {
    pub fn get(self) -> Duration {
        Duration::from_millis(self.0.into())
    }
}

impl TryFrom<u32> for Millis {
    type Error = &'static str;

    fn try_from(millis: u32) -> Result<Self, Self::Error> {
        if millis == 0 {
            Err("a time in milliseconds must be at least 1")
        } else {
            Ok(Self(millis))
        }
    }
}

/// A network, or a single address.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Network(IpNet);

impl Network {
    pub fn any_contains(networks: &[Self], address: IpAddr) -> bool {
        networks.iter().any(|network| network.0.contains(&address))
    }
}

impl TryFrom<String> for Network {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let network = text
            .parse()
            .or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network
            .map(Self)
            .map_err(|_| format!("{text:?} is not an address or a network such as 10.0.0.0/8"))
    }
}

fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    use serde::de::IntoDeserializer;

    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Texts {
        One(String),
        Many(Vec<String>),
    }
    let texts = match Texts::deserialize(deserializer)? {
        Texts::One(text) => vec![text],
        Texts::Many(texts) => texts,
    };
    texts
        .into_iter()
        .map(|text| T::deserialize(text.into_deserializer()))
        .collect()
}

fn some_or_many<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Vec<String>>, D::Error> {
    #[derive(Deserialize)]
    struct Texts(#[serde(deserialize_with = "one_or_many")] Vec<String>);

    Ok(Option::<Texts>::deserialize(deserializer)?.map(|texts| texts.0))
}

/// Flattens `[headers]`, since TOML reads an unquoted `author.name = …` as a nested table.
fn dotted_keys<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(
        untagged,
        expecting = "expected a header's name, such as \"X-Department\""
    )]
    enum Entry {
        Header(String),
        Family(BTreeMap<String, String>),
    }
    let mut flat = BTreeMap::new();
    for (key, entry) in BTreeMap::<String, Entry>::deserialize(deserializer)? {
        match entry {
            Entry::Header(header) => {
                flat.insert(key, header);
            }
            Entry::Family(members) => {
                for (member, header) in members {
                    flat.insert(format!("{key}.{member}"), header);
                }
            }
        }
    }
    Ok(flat)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_every_setting_with_its_default() {
        let manual =
            std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/settings.md"))
                .unwrap();
        for (section, keys) in serde_json::to_value(Settings::default())
            .unwrap()
            .as_object()
            .unwrap()
        {
            for (key, default) in keys.as_object().unwrap() {
                let row = match default.to_string().as_str() {
                    "null" | "[]" | "{}" => format!("| `{section}.{key}` | |"),
                    default => format!(
                        "| `{section}.{key}` | `{}` |",
                        default.replace("\",\"", "\", \"")
                    ),
                };
                assert!(manual.contains(&row), "{row}");
            }
        }
    }
}
