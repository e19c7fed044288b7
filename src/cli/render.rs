//! `intentgate render`: renders a prompt against a JSON context, as Bitrix24 would.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context as _, Result};
use serde_json::{Map, Value as Json};

use super::{Common, output};
use crate::diagnostics::{Diagnostics, Localize, messages};
use crate::protocol::QueryType;
use crate::question::{Marker, Name, is_type_name, type_synonym};
use crate::rules::read_source;
use crate::template::{Kind, Prompt, Scope, Stop, Unknown, Value, Vocabulary, WorkLimit};

#[derive(clap::Args)]
pub struct Args {
    /// The template's file
    template: PathBuf,
    /// A JSON object with the values of names: {"engine": {"code": "…"}, "marker": {"user_message": "…"}}
    #[arg(long, value_name = "FILE")]
    context: Option<PathBuf>,
    /// Accepted like other commands' --json; the output is JSON anyway
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, common: &Common) -> Result<ExitCode> {
    let template = read_source(&args.template).map_err(Diagnostics::from)?;
    let context =
        match args
            .context
            .as_deref()
            .map(read_source)
            .transpose()
            .map_err(Diagnostics::from)?
        {
            Some(file) => Context(serde_json::from_str(&file.text).with_context(|| {
                messages::context_not_an_object(&file.path).localize(common.lang)
            })?),
            None => Context(Map::new()),
        };
    let mut diagnostics = Diagnostics::default();
    let Some(prompt) = Prompt::compile(template, &context, &mut diagnostics) else {
        return Err(diagnostics.into());
    };
    output::warn(&diagnostics, common.lang);
    let rendered = prompt.render(&context, WorkLimit::FULL);
    output::json(&rendered.map_err(|_| common.error(&messages::rendering_too_costly()))?)?;
    Ok(ExitCode::SUCCESS)
}

/// The context is known before the template is compiled, so a name resolves straight to its value.
struct Context(Map<String, Json>);

impl Context {
    /// The value of `a.b`, nested or under one dotted key. `same` compares a key with a name.
    fn find(&self, name: &str, same: fn(&str, &str) -> bool) -> Option<&Json> {
        let member = |object, name: &str| {
            let object: &Map<String, Json> = object;
            object.get(name).or_else(|| {
                object
                    .iter()
                    .find(|(key, _)| same(key, name))
                    .map(|(_, value)| value)
            })
        };
        member(&self.0, name).or_else(|| {
            let (family, rest) = name.split_once('.')?;
            let is_person = ["author", "user"]
                .iter()
                .any(|person| person.eq_ignore_ascii_case(family));
            let object = member(&self.0, family)?.as_object()?;
            let without_underscores = || {
                object
                    .iter()
                    .find(|(key, _)| same(&key.replace('_', ""), &rest.replace('_', "")))
            };
            member(object, rest).or_else(|| {
                without_underscores()
                    .filter(|_| is_person)
                    .map(|(_, value)| value)
            })
        })
    }

    fn question(&self) -> Option<&Json> {
        ["question", "sentence.query", "marker.user_message"]
            .into_iter()
            .find_map(|name| self.find(name, exactly))
    }
}

fn exactly(key: &str, name: &str) -> bool {
    key == name
}

fn in_any_case(key: &str, name: &str) -> bool {
    key.to_lowercase() == name.to_lowercase()
}

impl Vocabulary for Context {
    /// The name as typed, which keeps two names with equal values apart, and its value.
    type Name = (String, Json);

    fn name(&self, typed: &str) -> Result<(Self::Name, Kind), Unknown> {
        let ours = Name::parse(typed).map(|(name, _)| name);
        let found = self
            .find(typed, in_any_case)
            .filter(|_| ours.is_some() || typed.contains('.'));
        let found = found.or_else(|| {
            self.question()
                .filter(|_| matches!(ours, Some(Name::Question | Name::Wording)))
        });
        if found.is_none() && ours.is_none() && !typed.to_lowercase().starts_with("user.") {
            return Err(Unknown::Name);
        }
        let kind = match found {
            _ if is_type_name(typed) => Kind::OneOf(&QueryType::NAMES),
            Some(Json::Array(_)) => Kind::List,
            _ => Kind::Scalar,
        };
        Ok((
            (typed.to_lowercase(), found.cloned().unwrap_or_default()),
            kind,
        ))
    }

    fn marker(&self, typed: &str) -> Result<Self::Name, Unknown> {
        let custom = self.0.get("marker").and_then(|markers| markers.get(typed));
        let or_null = |value: Option<&Json>| Some(value.cloned().unwrap_or_default());
        let value = match Marker::of(typed) {
            Marker::Bitrix(_) => or_null(self.0.get(typed).or(custom)),
            Marker::Author | Marker::User => {
                or_null(self.find(typed, |key, name| key.to_lowercase() == name))
            }
            _ if custom.is_some() => custom.cloned(),
            Marker::Added(Name::Question) => self.question().cloned(),
            Marker::Added(Name::LlmType) | Marker::Custom => None,
            Marker::Added(_) => or_null(self.find(typed, exactly)),
        };
        Ok((typed.to_owned(), value.ok_or(Unknown::Name)?))
    }

    fn list(&self, _: &str) -> Option<&[String]> {
        None
    }

    fn suggestions(&self) -> Vec<String> {
        Name::spellings().collect()
    }

    fn synonym(&self, literal: &str) -> Option<&'static str> {
        type_synonym(literal)
    }
}

impl Scope<(String, Json)> for Context {
    fn value(&self, (_, value): &(String, Json)) -> Result<Value<'_>, Stop> {
        let text = |value: &Json| match value {
            Json::Null => String::new(),
            Json::String(text) => text.clone(),
            other => other.to_string(),
        };
        Ok(match value {
            Json::Array(items) => Value::List(items.iter().map(|item| text(item).into()).collect()),
            other => Value::Text(text(other).into()),
        })
    }
}
