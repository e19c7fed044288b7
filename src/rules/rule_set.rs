//! One whole revision of the rules, and the one function by which it decides.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::examples::Examples;
use super::gate::Coverage;
use super::lists::Lists;
use super::{Context, Name, RequestScope};
use crate::protocol::{ChatRequest, QueryType};
use crate::template::{
    Diagnostics, Event, Program, Prompt, Rendered, Rules, Scope, Site, Suspended, Value,
};

/// Only a [`Loader`](super::Loader) makes one, after its tests have run.
#[derive(Debug)]
pub struct RuleSet {
    /// A hash of the files' names and contents.
    pub revision: Arc<str>,
    pub loaded_at: jiff::Timestamp,
    pub warnings: Diagnostics,
    pub coverage: Coverage,
    pub examples: Arc<Examples>,
    /// The types that rules may send a question to.
    pub modes: Vec<QueryType>,
    pub(super) rules: Rules<Name, Output>,
    /// For each rule file, the shortest name that tells it from the others.
    pub(super) file_names: Vec<Arc<str>>,
    pub(super) prompt: Option<Prompt<Name>>,
    pub(super) lists: Lists,
}

/// What a rule writes.
#[derive(Clone, Copy, Debug)]
pub enum Output {
    Type(QueryType),
    Marker(&'static Name),
}

#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// The final type.
    pub kind: QueryType,
    pub reason: Reason,
    /// Where a rule wrote a type, if one did.
    pub site: Option<Site>,
    pub read_history: bool,
    pub read_llm: bool,
}

/// For all but the first, the user's own choice stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    Rule,
    NothingWritten,
    /// A rule wrote a type that the site has switched off.
    ModeOff,
    /// The question is blank, or came in a mode that we don't know.
    NotRoutable,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Location {
    pub file: Arc<str>,
    pub line: usize,
}

impl Location {
    /// Words for where a decision was made, or for no rule having made it.
    pub fn describe(location: Option<&Self>) -> String {
        location.map_or_else(|| "no rule".to_owned(), Self::to_string)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl RuleSet {
    /// Decides a request. On [`Suspended`], fill in `context.llm` and call again.
    pub fn decide(
        &self,
        request: &ChatRequest<'_>,
        context: &Context,
    ) -> Result<Outcome, Suspended> {
        self.observe(
            &RequestScope::new(self, request, context),
            &self.modes,
            |_| {},
        )
    }

    /// Decides a request, and shows each step to `observer`.
    pub fn observe<'p>(
        &'p self,
        scope: &RequestScope<'_, '_>,
        modes: &[QueryType],
        observer: impl FnMut(Event<'p, Output>),
    ) -> Result<Outcome, Suspended> {
        let incoming = scope.request.incoming_type();
        let (kind, reason, site) = if scope.request.is_routable() {
            match self
                .rules
                .first_written(scope, observer, |output| output.resolve(scope))?
            {
                Some((kind, site)) if modes.contains(&kind) => (kind, Reason::Rule, Some(site)),
                Some((_, site)) => (incoming, Reason::ModeOff, Some(site)),
                None => (incoming, Reason::NothingWritten, None),
            }
        } else {
            (incoming, Reason::NotRoutable, None)
        };
        Ok(Outcome {
            kind,
            reason,
            site,
            read_history: scope.read_history.get(),
            read_llm: scope.read_llm.get(),
        })
    }

    /// Decides without asking the LLM. An answer that the context lacks is null.
    pub fn decide_offline(&self, request: &ChatRequest<'_>, context: &mut Context) -> Outcome {
        context.llm.get_or_insert(super::LlmAnswer::OFF);
        self.decide(request, context)
            .expect("only a missing LLM answer suspends")
    }

    /// `llm.prompt` for this request, if there is one.
    pub fn render_prompt(&self, request: &ChatRequest<'_>, context: &Context) -> Option<Rendered> {
        self.prompt
            .as_ref()?
            .render(&RequestScope::new(self, request, context))
            .ok()
    }

    pub fn program(&self) -> &Program<Name, Output> {
        self.rules.program()
    }

    pub fn file_names(&self) -> &[Arc<str>] {
        &self.file_names
    }

    pub fn locate(&self, site: Site) -> Location {
        let line = self.program().sources()[site.file].line(site.span.start);
        Location {
            file: self.file_names[site.file].clone(),
            line,
        }
    }

    /// The source at a site, on one line.
    pub fn quote(&self, site: Site) -> String {
        self.program().sources()[site.file]
            .slice(site.span)
            .lines()
            .map(str::trim)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl Output {
    /// The type that this writes for a request, unless it is an empty marker.
    pub fn resolve(self, scope: &RequestScope<'_, '_>) -> Result<Option<QueryType>, Suspended> {
        Ok(match self {
            Self::Type(kind) => Some(kind),
            Self::Marker(name) => match scope.value(name)? {
                Value::Text(text) => QueryType::from_wire(&text),
                Value::Number(_) | Value::List(_) => None,
            },
        })
    }
}
