//! A [`Configuration`]: the settings, plus the content of every file and environment variable that they name.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::{Settings, Sources};
use crate::model::encoder;
use crate::text::read_text;

/// For the settings file, a certificate, a key or a secret.
const MAX_FILE_BYTES: u64 = 4 << 20;

/// The settings that a reload may not silently drop. Losing one would fail or reroute questions, weaken access control,
/// or lose records.
const PROTECTED_SETTINGS: [&str; 22] = [
    "admin.token_env",
    "admin.token_file",
    "admin.user_header",
    "gateway.chat_paths",
    "gateway.observe",
    "gateway.upstreams",
    "history.redis_url",
    "history.redis_url_file",
    "llm.url",
    "log.access",
    "log.decisions",
    "masking.patterns",
    "preprocess.allow",
    "preprocess.cors_origins",
    "preprocess.path",
    "preprocess.path_file",
    "rollout.percent",
    "rollout.subjects",
    "rules.dir",
    "rules.modes",
    "store.keep_days",
    "store.max_bytes",
];

/// What the settings are read for. Files that the purpose doesn't need are not opened.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Purpose {
    /// The whole server, with its listeners and upstreams.
    Server,
    /// Routing alone, inside another program's proxy.
    Middleware,
    /// A command that decides questions and may ask the LLM.
    Command,
}

/// All that a runtime is built from, apart from the rules.
#[derive(Clone, Serialize)]
pub struct Configuration {
    pub purpose: Purpose,
    /// `preprocess.path` and `history.redis_url` are filled in from their `_file` settings, if those are set.
    pub settings: Settings,
    pub admin_token: Option<String>,
    pub llm_key: Option<String>,
    pub sentinel_password: Option<String>,
    pub tls_cert: Option<NamedFile>,
    pub tls_key: Option<NamedFile>,
    pub admin_tls_cert: Option<NamedFile>,
    pub admin_tls_key: Option<NamedFile>,
    pub gateway_ca: Option<NamedFile>,
    pub llm_ca: Option<NamedFile>,
    pub redis_ca: Option<NamedFile>,
    /// `None` if no encoder is to be used.
    pub model_folder: Option<ModelFolder>,
}

#[derive(Clone, PartialEq, Serialize)]
pub struct ModelFolder {
    /// Left out of the fingerprint, since a path that isn't UTF-8 can't be serialised. `stamp` covers it.
    #[serde(skip)]
    pub dir: PathBuf,
    /// Changes whenever a file in the folder does.
    stamp: u64,
}

/// A file that a setting names.
#[derive(Clone, PartialEq, Serialize)]
pub struct NamedFile {
    pub setting: &'static str,
    pub path: String,
    pub bytes: Vec<u8>,
}

impl Configuration {
    pub fn read(sources: &mut Sources, purpose: Purpose) -> Result<Self> {
        Self::complete(sources.read()?, purpose)
    }

    /// Reads the files and environment variables that these settings name.
    pub fn complete(settings: Settings, purpose: Purpose) -> Result<Self> {
        let mut this = Self {
            purpose,
            model_folder: settings.model.dir_in_use().map(|dir| ModelFolder {
                stamp: encoder::stamp(&dir),
                dir,
            }),
            settings,
            admin_token: None,
            llm_key: None,
            sentinel_password: None,
            tls_cert: None,
            tls_key: None,
            admin_tls_cert: None,
            admin_tls_key: None,
            gateway_ca: None,
            llm_ca: None,
            redis_ca: None,
        };
        let Settings {
            server,
            admin,
            preprocess,
            gateway,
            llm,
            history,
            store,
            ..
        } = &mut this.settings;
        if llm.url.is_some() {
            this.llm_key = secret("llm.api_key", &llm.api_key_env, &llm.api_key_file)?;
            this.llm_ca = NamedFile::read("llm.ca_file", &llm.ca_file)?;
        }
        if purpose != Purpose::Command {
            if let Some(path) = secret_in_file("preprocess.path_file", &preprocess.path_file)? {
                preprocess.path = path;
            }
            if let Some(url) = secret_in_file("history.redis_url_file", &history.redis_url_file)? {
                history.redis_url = Some(url);
            }
            if let Some(server) = &store.postgres {
                server.tls().context("store.url")?;
            }
            this.redis_ca = NamedFile::read("history.redis_ca_file", &history.redis_ca_file)?;
            this.sentinel_password = secret_in_file(
                "history.redis_sentinel_password_file",
                &history.redis_sentinel_password_file,
            )?;
        }
        if purpose == Purpose::Server {
            this.admin_token = secret("admin.token", &admin.token_env, &admin.token_file)?;
            this.tls_cert = NamedFile::read("server.tls_cert", &server.tls_cert)?;
            this.tls_key = NamedFile::read("server.tls_key", &server.tls_key)?;
            this.admin_tls_cert = NamedFile::read("admin.tls_cert", &admin.tls_cert)?;
            this.admin_tls_key = NamedFile::read("admin.tls_key", &admin.tls_key)?;
            this.gateway_ca = NamedFile::read("gateway.ca_file", &gateway.ca_file)?;
        }
        this.settings.validate()?;
        Ok(this)
    }

    /// Resets the settings that need a restart to their values in `running`. Returns the names of those that differed.
    pub fn keep_fixed_settings_of(&mut self, running: &Self) -> Vec<&'static str> {
        let mut changed = Vec::new();
        if self.settings.state != running.settings.state {
            changed.push("state.dir");
            self.settings.state.clone_from(&running.settings.state);
        }
        let (store, old) = (&mut self.settings.store, &running.settings.store);
        let is_same_store = match (&store.postgres, &old.postgres) {
            (Some(saved), Some(running)) => saved.matches_running(running),
            (saved, running) => saved == running,
        };
        if !is_same_store {
            changed.push("store.url");
        }
        store.postgres.clone_from(&old.postgres);
        if self.purpose != Purpose::Server {
            return changed;
        }
        let Settings { server, admin, .. } = &mut self.settings;
        let old = &running.settings;
        if server.listen != old.server.listen {
            changed.push("server.listen");
            server.listen.clone_from(&old.server.listen);
        }
        if server.threads != old.server.threads {
            changed.push("server.threads");
            server.threads = old.server.threads;
        }
        if server.http2 != old.server.http2 {
            changed.push("server.http2");
            server.http2 = old.server.http2;
        }
        // One certificate can replace another, but a listener can't change its protocol.
        if server.tls_cert.is_some() != old.server.tls_cert.is_some() {
            changed.extend(["server.tls_cert", "server.tls_key"]);
            server.tls_cert.clone_from(&old.server.tls_cert);
            server.tls_key.clone_from(&old.server.tls_key);
            self.tls_cert.clone_from(&running.tls_cert);
            self.tls_key.clone_from(&running.tls_key);
        }
        if admin.tls_cert.is_some() != old.admin.tls_cert.is_some() {
            changed.extend(["admin.tls_cert", "admin.tls_key"]);
            admin.tls_cert.clone_from(&old.admin.tls_cert);
            admin.tls_key.clone_from(&old.admin.tls_key);
            self.admin_tls_cert.clone_from(&running.admin_tls_cert);
            self.admin_tls_key.clone_from(&running.admin_tls_key);
        }
        if admin.listen != old.admin.listen {
            changed.push("admin.listen");
            admin.listen.clone_from(&old.admin.listen);
        }
        changed
    }

    /// The [`PROTECTED_SETTINGS`] settings that `running` has and this configuration drops, as a truncated file would.
    pub fn dropped_from(&self, running: &Self) -> Vec<&'static str> {
        let (old, new) = (&running.settings, &self.settings);
        let values = [old, new].map(|settings| serde_json::to_value(settings).unwrap_or_default());
        let is_dropped = |name: &&str| {
            // Observing overrides the rollout, and is how an operator stops enforcing in a hurry.
            if new.gateway.observe && name.starts_with("rollout.") {
                return false;
            }
            let path = format!("/{}", name.replace('.', "/"));
            let [before, after] = values.each_ref().map(|values| values.pointer(&path));
            let is_emptied = after.and_then(Value::as_array).is_some_and(Vec::is_empty);
            // An empty `rollout.subjects` reroutes nothing, so it fails safe.
            let is_emptied = is_emptied && *name != "rollout.subjects";
            let has_left_the_file = old.in_file.contains(*name) && !new.in_file.contains(*name);
            before != after && (is_emptied || has_left_the_file)
        };
        PROTECTED_SETTINGS.into_iter().filter(is_dropped).collect()
    }

    /// A hash that is equal for two configurations only if they would give the same runtime.
    pub fn fingerprint(&self) -> u64 {
        // Only a path that isn't UTF-8 can fail to serialise, and only a flag can give one.
        let mut comparable = self.clone();
        comparable
            .settings
            .rules
            .dir
            .retain(|dir| dir.to_str().is_some());
        let store = self
            .settings
            .store
            .postgres
            .as_ref()
            .map(|server| server.location());
        xxh3_64(&serde_json::to_vec(&(comparable, store)).unwrap_or_default())
    }
}

impl NamedFile {
    pub(super) fn read(setting: &'static str, path: &Option<PathBuf>) -> Result<Option<Self>> {
        let Some(path) = path else { return Ok(None) };
        let bytes =
            read_small_file(path).with_context(|| format!("{setting}: {}", path.display()))?;
        Ok(Some(Self {
            setting,
            path: path.display().to_string(),
            bytes,
        }))
    }

    /// The setting and the file, as a prefix for an error.
    pub fn describe(&self) -> String {
        format!("{}: {}", self.setting, self.path)
    }
}

pub(super) fn read_small_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        let cause = format!("this file is larger than {} MiB", MAX_FILE_BYTES >> 20);
        return Err(io::Error::other(cause));
    }
    Ok(bytes)
}

/// Reads the secret that the setting `NAME_env` or `NAME_file` points to.
fn secret(name: &str, variable: &Option<String>, file: &Option<PathBuf>) -> Result<Option<String>> {
    let Some(variable) = variable else {
        return secret_in_file(&format!("{name}_file"), file);
    };
    ensure!(file.is_none(), "set {name}_env or {name}_file, not both");
    let value = std::env::var(variable).unwrap_or_default();
    if !value.trim().is_empty() {
        return Ok(Some(value.trim().to_owned()));
    }
    // Don't quote a value that isn't shaped like a variable's name, since it may be the secret itself.
    if variable.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
        bail!("{name}_env takes the name of an environment variable, not the secret itself");
    }
    bail!("{name}_env names the environment variable {variable}, which is not set")
}

pub(super) fn secret_in_file(setting: &str, path: &Option<PathBuf>) -> Result<Option<String>> {
    let Some(path) = path else { return Ok(None) };
    let place = format!("{setting}: {}", path.display());
    let text = read_small_file(path).and_then(|bytes| read_text(bytes.as_slice()));
    let secret = text.context(place.clone())?.trim().to_owned();
    ensure!(!secret.is_empty(), "{place} is empty");
    ensure!(
        !secret.contains(['\r', '\n']),
        "{place} has several lines, and should hold the secret alone"
    );
    Ok(Some(secret))
}
