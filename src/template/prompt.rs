//! Prompts: templates that write free text, byte for byte as Bitrix24 does.

use std::borrow::Cow;

use serde::Serialize;

use super::ast::Setter;
use super::checker::{self, Checker, Leaves, Stage};
use super::lexer::Dialect;
use super::value::trim;
use super::{Meter, Program, Scope, SearchCache, Stop, Unknown, Value, Vocabulary, WorkLimit};
use crate::diagnostics::Diagnostics;
use crate::text::{Source, Span};

/// A prompt, checked and ready to render.
#[derive(Debug)]
pub struct Prompt<N>(Program<N, Piece<N>>);

#[derive(Debug)]
pub enum Piece<N> {
    Text(String),
    Value(N),
    /// `{context_messages}`: each item on a line of its own.
    Bullets(N),
    /// `{role}`, with what it renders as if it is never closed.
    RoleStart(Box<Piece<N>>),
    RoleEnd,
    Set(Setter),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Rendered {
    pub text: String,
    /// The system message.
    pub role: Option<String>,
    pub temperature: Option<f64>,
    pub tokens: Option<u64>,
}

impl<N> Prompt<N> {
    pub fn compile<V>(source: Source, vocabulary: &V, diagnostics: &mut Diagnostics) -> Option<Self>
    where
        V: Vocabulary<Name = N>,
    {
        let mut cache = SearchCache::default();
        let stage = Stage {
            sources: vec![source],
            vocabulary,
        };
        checker::compile::<V, PromptLeaves>(vec![stage], &mut cache, diagnostics).map(Self)
    }

    pub fn render(&self, scope: &impl Scope<N>, limit: WorkLimit) -> Result<Rendered, Stop> {
        let mut writer = Writer::default();
        let write = |piece: &Piece<N>| {
            writer.write(piece, scope)?;
            if writer.bytes_written > limit.output_bytes {
                return Err(Stop::TooCostly);
            }
            Ok(None::<()>)
        };
        self.0
            .run(0, scope, &mut Meter::new(limit), |_| {}, write)?;
        let mut rendered = writer.rendered;
        rendered.text = trim(&rendered.text).to_owned();
        Ok(rendered)
    }
}

#[derive(Default)]
struct Writer {
    rendered: Rendered,
    /// The span of the open `{role}` in the output. Only the template can open or close a role, so a value that
    /// contains `{role}` stays text.
    open_role: Option<Span>,
    /// Includes text that has since been moved into the role.
    bytes_written: usize,
}

impl Writer {
    fn write<N>(&mut self, piece: &Piece<N>, scope: &impl Scope<N>) -> Result<(), Stop> {
        let Rendered {
            text,
            role,
            temperature,
            tokens,
        } = &mut self.rendered;
        let start = text.len();
        match (piece, self.open_role) {
            (Piece::Set(Setter::Temperature(value)), _) => *temperature = Some(*value),
            (Piece::Set(Setter::Tokens(value)), _) => *tokens = Some(*value),
            (Piece::RoleEnd, Some(marker)) => {
                role.get_or_insert_with(|| trim(&text[marker.end..]).to_owned());
                text.truncate(marker.start);
                self.open_role = None;
            }
            _ => {
                text.push_str(&piece.written(scope)?);
                self.bytes_written += text.len() - start;
            }
        }
        if matches!(piece, Piece::RoleStart(_)) {
            self.open_role.get_or_insert(Span::new(start, text.len()));
        }
        Ok(())
    }
}

impl<N> Piece<N> {
    fn written(&self, scope: &impl Scope<N>) -> Result<Cow<'_, str>, Stop> {
        Ok(match self {
            Self::Text(text) => text.into(),
            Self::Value(name) => scope.value(name)?.written().into_owned().into(),
            Self::Bullets(name) => match scope.value(name)? {
                Value::List(items) => items
                    .iter()
                    .flat_map(|item| ["\n- ", item])
                    .collect::<String>()
                    .into(),
                other => other.written().into_owned().into(),
            },
            Self::RoleStart(unpaired) => unpaired.written(scope)?,
            Self::RoleEnd => "{/role}".into(),
            Self::Set(_) => "".into(),
        })
    }
}

struct PromptLeaves;

impl<V: Vocabulary> Leaves<V> for PromptLeaves {
    type Leaf = Piece<V::Name>;
    const DIALECT: Dialect = Dialect::Prompt;

    fn text(checker: &mut Checker<'_, V>, span: Span) -> Vec<(Self::Leaf, Span)> {
        vec![(Piece::Text(checker.source().slice(span).to_owned()), span)]
    }

    fn marker(checker: &mut Checker<'_, V>, span: Span) -> Option<Self::Leaf> {
        let inside = Span::new(span.start + 1, span.end - 1);
        let typed = checker.source().slice(inside);
        let piece = match checker.vocabulary.marker(typed) {
            _ if typed == "/role" => Piece::RoleEnd,
            Ok(name) if typed == "context_messages" => Piece::Bullets(name),
            Ok(name) => Piece::Value(name),
            Err(Unknown::Name) => Piece::Text(checker.source().slice(span).to_owned()),
            Err(why) => {
                checker.unknown(inside, why);
                return None;
            }
        };
        Some(if typed == "role" {
            Piece::RoleStart(Box::new(piece))
        } else {
            piece
        })
    }

    fn setter(_: &mut Checker<'_, V>, setter: Setter, _: Span) -> Option<Self::Leaf> {
        Some(Piece::Set(setter))
    }

    fn is_final(_: &Self::Leaf) -> bool {
        false
    }
}
