//! Reads settings from the file, and lays the environment over them.

use std::fs::File;
use std::io::BufReader;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;

use super::Settings;
use crate::template::{Source, closest};
use crate::text::{self, NotText};

const DEFAULT_FILE: &str = "conf/intentgate.toml";
const PREFIX: &str = "INTENTGATE_";

impl Settings {
    /// The defaults, then the file, then the environment, then whatever `flags` changes.
    pub fn load(file: Option<&Path>, flags: impl FnOnce(&mut Self)) -> Result<Self> {
        let mut settings = match file.or(Some(Path::new(DEFAULT_FILE)).filter(|path| path.exists()))
        {
            Some(path) => Self::from_file(path)?,
            None => Self::default(),
        };
        for (variable, value) in std::env::vars_os() {
            let variable = variable.to_string_lossy();
            if let Some((section, key)) = variable
                .strip_prefix(PREFIX)
                .and_then(|name| name.split_once("__"))
            {
                let value = value
                    .to_str()
                    .with_context(|| format!("{variable} is not UTF-8"))?;
                settings = settings
                    .with(&section.to_lowercase(), &key.to_lowercase(), value)
                    .context(variable.to_string())?;
            }
        }
        flags(&mut settings);
        settings.validate()?;
        Ok(settings)
    }

    fn from_file(path: &Path) -> Result<Self> {
        let text = File::open(path)
            .and_then(|file| text::read(BufReader::new(file)))
            .map_err(|error| {
                let advice = NotText::behind(&error).map_or("", |_| "; save the file as UTF-8");
                anyhow!("{}: {error}{advice}", path.display())
            })?;
        let source = Source::new(path.display().to_string(), text);
        let mut settings: Self =
            toml::from_str(&source.text).map_err(|error| located(&source, &error))?;

        let base = path.parent().unwrap_or(Path::new(""));
        let Self {
            server,
            gateway,
            rules,
            state,
            llm,
            log,
            ..
        } = &mut settings;
        let optional = [
            &mut server.tls_cert,
            &mut server.tls_key,
            &mut gateway.ca_file,
            &mut state.dir,
            &mut llm.ca_file,
            &mut log.decisions,
        ];
        for path in optional.into_iter().flatten().chain(&mut rules.dir) {
            *path = relative_to(base, path);
        }
        Ok(settings)
    }

    /// Sets one key from text, reading that as the key's own type.
    fn with(self, section: &str, key: &str, text: &str) -> Result<Self> {
        let mut tree = serde_json::to_value(self)?;
        let keys = tree
            .get_mut(section)
            .and_then(Value::as_object_mut)
            .with_context(|| format!("unknown section `{section}`"))?;
        let key = key.replace("__", ".");
        let value = match keys.get(&key) {
            _ if section == "headers" => text.into(),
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
            Some(Value::Bool(_)) => text.to_lowercase().parse::<bool>()?.into(),
            Some(Value::Number(_)) => text
                .parse::<u64>()
                .context("expected a whole number")?
                .into(),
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

/// Names the place and the key, but doesn't quote the line, which may hold a secret.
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

/// `conf` and `../rules` give `rules`, unless `conf` is a link and they don't.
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

/// The secret in the environment variable that a setting names.
pub fn secret_from(setting: &str, variable: Option<&str>) -> Result<Option<String>> {
    let Some(variable) = variable else {
        return Ok(None);
    };
    match std::env::var(variable) {
        Ok(secret) if !secret.trim().is_empty() => Ok(Some(secret.trim().to_owned())),
        // What isn't shaped like a variable's name may be the secret itself.
        _ if variable.contains(|c: char| !c.is_ascii_alphanumeric() && c != '_') => {
            bail!("{setting} takes the name of an environment variable, not the secret itself")
        }
        _ => bail!("{setting} names the environment variable {variable}, which is not set"),
    }
}
