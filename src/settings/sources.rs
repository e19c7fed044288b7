//! Reads settings from the file, and lays the environment and the flags over them.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;

use super::configuration::read_small_file;
use super::{PostgresServer, Settings};
use crate::rules::is_shipped_dir;
use crate::text::{NotText, Source, closest, read_text};

const DEFAULT_FILE: &str = "conf/intentgate.toml";
const PREFIX: &str = "INTENTGATE_";
/// Numeric settings whose type can't be inferred from their default: a fraction, and an optional number.
const ANY_NUMBER: [(&str, &str); 2] = [("rules", "max_change"), ("rollout", "percent")];

/// Where settings come from. They are read from here again at each reload.
#[derive(Clone)]
pub struct Sources {
    pub file: Option<PathBuf>,
    flags: Flags,
    /// Whether the file was non-empty at an earlier read.
    has_had_text: bool,
}

/// What the command line sets.
#[derive(Clone, Default)]
pub struct Flags {
    pub rules: Vec<PathBuf>,
    pub listen: Option<String>,
    pub admin_listen: Option<String>,
    pub upstreams: Vec<String>,
    pub observe: bool,
    pub threads: Option<usize>,
}

impl Sources {
    /// With no file named, the default one is used if it exists now.
    pub fn new(file: Option<&Path>, flags: Flags) -> Self {
        let default = || Some(Path::new(DEFAULT_FILE)).filter(|path| path.exists());
        Self {
            file: file.or_else(default).map(Path::to_owned),
            flags,
            has_had_text: false,
        }
    }

    /// The defaults, then the file, then the environment, then the flags.
    pub fn read(&mut self) -> Result<Settings> {
        let file = self.read_file()?;
        if let Some(source) = &file {
            // Falling back to the defaults would remove the upstreams and every allow list.
            let was_emptied = self.has_had_text && source.text.is_empty();
            ensure!(
                !was_emptied,
                "{} is empty, as a half-finished save leaves it",
                source.path
            );
            self.has_had_text |= !source.text.is_empty();
        }
        self.read_over(file)
    }

    fn read_file(&self) -> Result<Option<Source>> {
        let Some(path) = &self.file else {
            return Ok(None);
        };
        let text = read_small_file(path).and_then(|bytes| read_text(bytes.as_slice()));
        let text = text.map_err(|error| {
            let advice = NotText::behind(&error).map_or("", |_| "; save the file as UTF-8");
            anyhow!("{}: {error}{advice}", path.display())
        })?;
        Ok(Some(Source::new(path.display().to_string(), text)))
    }

    fn read_over(&self, file: Option<Source>) -> Result<Settings> {
        let mut settings = Settings::default();
        let in_file = file.as_ref().map(keys_in).unwrap_or_default();
        if let (Some(source), Some(path)) = (file, &self.file) {
            settings = toml::from_str(&source.text).map_err(|error| located(&source, &error))?;
            settings.make_paths_relative_to(path.parent().unwrap_or(Path::new("")));
        }
        let mut settings = settings.with_environment()?;
        settings.in_file = in_file;
        self.flags.apply(&mut settings);
        settings.validate()?;
        settings.store.postgres = PostgresServer::read(&settings.store)?;
        Ok(settings)
    }
}

impl Flags {
    fn apply(&self, settings: &mut Settings) {
        if !self.rules.is_empty() {
            settings.rules.dir.clone_from(&self.rules);
        }
        if let Some(address) = &self.listen {
            settings.server.listen.clone_from(address);
        }
        if let Some(address) = &self.admin_listen {
            settings.admin.listen.clone_from(address);
        }
        if !self.upstreams.is_empty() {
            settings.gateway.upstreams.clone_from(&self.upstreams);
        }
        if let Some(threads) = self.threads {
            settings.server.threads = threads;
        }
        settings.gateway.observe |= self.observe;
    }
}

impl Settings {
    fn make_paths_relative_to(&mut self, base: &Path) {
        let optional = [
            &mut self.server.tls_cert,
            &mut self.server.tls_key,
            &mut self.admin.token_file,
            &mut self.admin.tls_cert,
            &mut self.admin.tls_key,
            &mut self.admin.users_file,
            &mut self.preprocess.path_file,
            &mut self.gateway.ca_file,
            &mut self.model.dir,
            &mut self.llm.api_key_file,
            &mut self.llm.ca_file,
            &mut self.history.redis_url_file,
            &mut self.history.redis_sentinel_password_file,
            &mut self.history.redis_ca_file,
            &mut self.store.url_file,
            &mut self.store.ca_file,
            &mut self.log.decisions,
            &mut self.log.access,
        ];
        let listed = self
            .rules
            .dir
            .iter_mut()
            .filter(|dir| !is_shipped_dir(dir))
            .chain(&mut self.reports.other_logs)
            .chain([&mut self.state.dir]);
        for path in optional.into_iter().flatten().chain(listed) {
            *path = relative_to(base, path);
        }
    }

    fn with_environment(mut self) -> Result<Self> {
        for (variable, value) in std::env::vars_os() {
            let variable = variable.to_string_lossy();
            let name = variable
                .strip_prefix(PREFIX)
                .unwrap_or_default()
                .to_lowercase();
            let Some((section, key)) = name.split_once("__") else {
                continue;
            };
            let value = value
                .to_str()
                .with_context(|| format!("{variable} is not UTF-8"))?;
            self = self
                .with(section, key, value)
                .context(variable.to_string())?;
        }
        Ok(self)
    }

    /// Sets one key from text, reading that as the key's own type.
    fn with(self, section: &str, key: &str, text: &str) -> Result<Self> {
        let mut tree = serde_json::to_value(self)?;
        let keys = tree
            .get_mut(section)
            .and_then(Value::as_object_mut)
            .with_context(|| format!("unknown section `{section}`"))?;
        let key = key.replace("__", ".");
        if (section, key.as_str()) == ("rollout", "subjects") {
            // The default is `None`, which doesn't show that this setting takes a list.
            keys.insert(key.clone(), Value::Array(Vec::new()));
        }
        let value = match keys.get(&key) {
            _ if section == "headers" => text.into(),
            None if (section, key.as_str()) == ("rules", "start_on_usable_dirs") => false.into(),
            None => bail!(
                "unknown setting `{section}.{key}`{}",
                did_you_mean(&key, keys.keys())
            ),
            Some(Value::Array(_)) if !text.starts_with('[') => text
                .split(',')
                .map(str::trim)
                .filter(|item| !item.is_empty())
                .collect(),
            Some(Value::Array(_)) => {
                serde_json::from_str(text).context("expected a list such as [\"a\", \"b\"]")?
            }
            Some(Value::Object(_)) => {
                serde_json::from_str(text).context("expected JSON such as {\"a\": false}")?
            }
            Some(Value::Bool(_)) => text.to_lowercase().parse::<bool>()?.into(),
            Some(_) if ANY_NUMBER.contains(&(section, &key)) => match text {
                "" => serde_json::to_value(Self::default())?[section][&key].take(),
                _ => Value::Number(text.parse().context("expected a number")?),
            },
            Some(Value::Number(_)) => text
                .parse::<u64>()
                .context("expected a whole number")?
                .into(),
            Some(_) if text.is_empty() && (section, key.as_str()) == ("state", "dir") => {
                bail!("state.dir can't be empty")
            }
            Some(_)
                if text.is_empty()
                    && serde_json::to_value(Self::default())?[section][&key].is_null() =>
            {
                Value::Null
            }
            Some(_) => text.into(),
        };
        keys.insert(key, value);
        Ok(serde_json::from_value(tree)?)
    }
}

fn keys_in(source: &Source) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for (section, keys) in source.text.parse::<toml::Table>().unwrap_or_default() {
        let keys = keys.as_table().into_iter().flat_map(toml::Table::keys);
        names.extend(keys.map(|key| format!("{section}.{key}")));
    }
    names
}

/// An error with the position and the key. It doesn't quote the line, which may hold a secret.
fn located(source: &Source, error: &toml::de::Error) -> anyhow::Error {
    let at = source
        .text
        .floor_char_boundary(error.span().map_or(0, |span| span.start));
    let line = source.slice(source.line_around(at));
    let key = line
        .split_once('=')
        .map_or(String::new(), |(key, _)| format!("at `{}`: ", key.trim()));
    let advice = if line.contains(['“', '”', '＝', '，', '【', '\u{3000}']) {
        "; the line has Chinese punctuation where TOML needs \" = , [ ] or a plain space"
    } else if line.contains('\\') {
        "; write a path with / or in 'single quotes'"
    } else {
        ""
    };
    anyhow!(
        "{}:{}:{}: {key}{}{advice}",
        source.path,
        source.line(at),
        source.column(at),
        error.message()
    )
}

fn did_you_mean<'k>(typed: &str, keys: impl Iterator<Item = &'k String>) -> String {
    closest(typed, keys).map_or(String::new(), |key| format!("; did you mean `{key}`?"))
}

/// Joins two paths. `conf` and `../rules` simplify to `rules`, unless `conf` is a symlink.
fn relative_to(base: &Path, path: &Path) -> PathBuf {
    match (
        base.components().next_back(),
        base.parent(),
        path.strip_prefix(".."),
    ) {
        (Some(Component::Normal(_)), Some(parent), Ok(rest))
            if !base.is_symlink() && parent.join(rest) != Path::new("") =>
        {
            parent.join(rest)
        }
        _ => base.join(path),
    }
}
