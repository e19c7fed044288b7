//! One labelled question, from the cells of a row.

use std::fmt;
use std::sync::Arc;

use super::column::{self, Column};
use super::json_lines;
use crate::protocol::{ChatRequest, Incoming, QueryType, Token, TokenType};
use crate::rules::{Context, Name, Turn};
use crate::template::{Kind, fold};

/// Where a row stands. In a text file, `row` is the line that it starts on.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub sheet: Option<Arc<str>>,
    pub row: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "row {}", self.row)?;
        self.sheet
            .iter()
            .try_for_each(|sheet| write!(f, " of sheet \"{sheet}\""))
    }
}

#[derive(Debug, Default)]
pub struct Row {
    pub place: Place,
    pub expected: QueryType,
    pub incoming: Option<QueryType>,
    pub context: Context,
    query: String,
    /// A whole request, known to parse.
    body: Option<String>,
    session_id: Option<String>,
    isolated: Option<bool>,
    tokens: Vec<(TokenType, String)>,
}

impl Row {
    pub(super) fn new<'c>(
        place: &Place,
        cells: impl IntoIterator<Item = (&'c Column, &'c str)>,
    ) -> Result<Self, String> {
        let mut row = Self {
            place: place.clone(),
            ..Self::default()
        };
        let mut expected = None;
        for (column, cell) in cells
            .into_iter()
            .filter(|(_, cell)| !cell.trim().is_empty())
        {
            match column {
                Column::Query => row.query = cell.to_owned(),
                Column::Expected => expected = Some(query_type(cell)?),
                Column::Incoming => row.incoming = Some(query_type(cell)?),
                Column::Previous => row.context.history = vec![Turn::of_type(query_type(cell)?)],
                Column::Request => {
                    ChatRequest::parse(cell.as_bytes())
                        .map_err(|why| format!("in `request`, {why}"))?;
                    row.body = Some(cell.to_owned());
                }
                Column::Sets(name, kind) => row.set(name, checked(cell.trim(), *kind)?),
            }
        }
        match (row.query.is_empty(), &row.body) {
            (true, None) => return Err("the question is missing".to_owned()),
            (false, Some(_)) => return Err("there is both a `query` and a `request`".to_owned()),
            _ => {}
        }
        row.expected = expected.ok_or("the expected type is missing")?;
        row.require_tokens_in_question()?;
        Ok(row)
    }

    /// A question to try out, from headers and cells. It needs no expected type.
    pub fn trial<'c>(cells: impl IntoIterator<Item = (&'c str, &'c str)>) -> Result<Self, String> {
        let mut named = vec![(Column::Expected, QueryType::default().name())];
        for (header, cell) in cells {
            let unknown = || format!("`{header}` is not a name: {}", column::advice(header));
            named.push((Column::named(header).ok_or_else(unknown)?, cell));
        }
        Self::new(
            &Place::default(),
            named.iter().map(|(column, cell)| (column, *cell)),
        )
    }

    /// A question to try out, from a whole chat request or from an object like a table's row.
    pub fn trial_from_json(json: &str) -> Result<Self, String> {
        let cells = json_lines::cells(json)?;
        if cells.iter().any(|(key, _)| key == "sentence") {
            return Self::trial([("request", json)]);
        }
        Self::trial(
            cells
                .iter()
                .map(|(key, cell)| (key.as_str(), cell.as_ref())),
        )
    }

    /// Names that others derive from go into the request; the rest are set outright.
    fn set(&mut self, name: &Name, value: String) {
        match name {
            Name::SessionId => self.session_id = Some(value),
            Name::Isolated => self.isolated = Some(value == "true"),
            Name::Tokens(kind) => self
                .tokens
                .extend(items(&value).map(|word| (*kind, word.to_owned()))),
            _ => self.context.overrides.push((name.clone(), value)),
        }
    }

    fn require_tokens_in_question(&self) -> Result<(), String> {
        match self
            .tokens
            .iter()
            .find(|(_, word)| !self.request().query.contains(word))
        {
            Some((kind, word)) => Err(format!(
                "tokens.{} has {word:?}, which is not in the question",
                kind.name()
            )),
            None => Ok(()),
        }
    }

    pub fn request(&self) -> ChatRequest<'_> {
        let whole = self
            .body
            .as_ref()
            .and_then(|body| ChatRequest::parse(body.as_bytes()).ok());
        let mut request =
            whole.unwrap_or_else(|| ChatRequest::new(&self.query, QueryType::default()));
        request.incoming = self.incoming.map_or(request.incoming, Incoming::Known);
        request.session_id = self
            .session_id
            .as_deref()
            .map(Into::into)
            .or(request.session_id);
        request.isolated = self.isolated.or(request.isolated);
        request.add_tokens(
            self.tokens
                .iter()
                .map(|(kind, word)| Token::new(*kind, word)),
        );
        request
    }
}

/// The items of a cell that holds a list.
pub fn items(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(['、', ',', '，'])
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

pub fn query_type(cell: &str) -> Result<QueryType, String> {
    cell.parse().or_else(|fault| {
        fold(cell)
            .replace([' ', '_', '\u{200b}'], "")
            .parse()
            .map_err(|_| fault)
    })
}

/// The cell as a rule should see it, if its name can hold it.
fn checked(cell: &str, kind: Kind) -> Result<String, String> {
    match kind {
        Kind::OneOf(_) | Kind::Fraction if cell.eq_ignore_ascii_case("null") => Ok(String::new()),
        Kind::OneOf(words) if words == QueryType::NAMES => {
            query_type(cell).map(|kind| kind.name().to_owned())
        }
        Kind::OneOf(words) => {
            let word = words.iter().find(|word| word.eq_ignore_ascii_case(cell));
            word.map(|word| (*word).to_owned())
                .ok_or_else(|| format!("{cell:?} is not one of {}", words.join(", ")))
        }
        Kind::Count(most) => {
            let number = cell
                .parse()
                .ok()
                .filter(|n: &f64| n.fract() == 0.0 && (0.0..=most.into()).contains(n));
            number
                .map(|n| n.to_string())
                .ok_or_else(|| format!("{cell:?} is not a whole number from 0 to {most}"))
        }
        Kind::Fraction => {
            let number = cell.parse().ok().filter(|n: &f64| (0.0..=1.0).contains(n));
            number
                .map(|n| n.to_string())
                .ok_or_else(|| format!("{cell:?} is not a number from 0 to 1"))
        }
        Kind::Text | Kind::Scalar | Kind::List => Ok(cell.to_owned()),
    }
}
