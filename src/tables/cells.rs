//! Builds a [`OfflineQuestion`] from the cells of one row.

use bytes::Bytes;
use memchr::memmem;

use super::column::{self, Column};
use super::only::Only;
use super::{Labels, Place, Row, json_lines};
use crate::diagnostics::{Message, messages};
use crate::protocol::{ChatRequest, Incoming, MAX_TOKENS, QueryType, Token};
use crate::question::{Context, Label, Name, OfflineQuestion, Turn};
use crate::template::Kind;
use crate::text::fold;

/// A question to try out, from headers and cells.
pub fn trial_from_cells<'c>(
    cells: impl IntoIterator<Item = (&'c str, &'c str)>,
) -> Result<OfflineQuestion, Message> {
    let named = with_columns(cells)?;
    Cells::read(named.iter().map(|(column, cell)| (column, *cell)))?.into_trial()
}

/// A labelled row that comes from no table, such as a mark, from headers and cells.
pub fn row_from_cells<'c>(
    cells: impl IntoIterator<Item = (&'c str, &'c str)>,
) -> Result<Row, Message> {
    let named = with_columns(cells)?;
    let cells = named.iter().map(|(column, cell)| (column, *cell));
    let row = row(&Place::default(), Labels::Required, cells)?;
    row.labelled().ok_or_else(messages::expected_type_missing)
}

fn with_columns<'c>(
    cells: impl IntoIterator<Item = (&'c str, &'c str)>,
) -> Result<Vec<(Column, &'c str)>, Message> {
    let mut named = Vec::new();
    for (header, cell) in cells {
        let Some(column) = Column::named(header) else {
            return Err(messages::not_a_column(header, column::advice(header)));
        };
        if named.len() == column::MAX_COLUMNS_READ {
            return Err(messages::too_many_columns(column::MAX_COLUMNS_READ));
        }
        named.push((column, cell));
    }
    Ok(named)
}

/// A question to try out, from a whole chat request or from an object like a table's row.
pub fn trial_from_json(json: &str) -> Result<OfflineQuestion, Message> {
    let cells = json_lines::cells(json)?;
    if cells.iter().any(|(key, _)| key == "sentence") {
        return trial_from_cells([("request", json)]);
    }
    trial_from_cells(
        cells
            .iter()
            .map(|(key, cell)| (key.as_str(), cell.as_ref())),
    )
}

/// Parses one row from its cells.
pub fn row<'c>(
    place: &Place,
    labels: Labels,
    cells: impl IntoIterator<Item = (&'c Column, &'c str)>,
) -> Result<Row<Option<Label>>, Message> {
    let cells = Cells::read(cells)?;
    let expected = cells.expected;
    let routed_to = cells.routed_to;
    let incoming = cells
        .incoming
        .or(cells.request.as_ref().map(ChatRequest::incoming_type));
    let only = cells.only;
    let by_llm = cells.by_llm;
    let trial = cells.into_trial()?;
    let limits = only.limits_of(&trial)?;
    if expected.is_none() {
        let last_clause = trial.request.query.rsplit_once(['，', '；']);
        if last_clause.is_some_and(|(_, clause)| label(clause).is_ok()) {
            return Err(messages::chinese_separator());
        }
        if labels == Labels::Required {
            return Err(messages::expected_type_missing());
        }
    }
    Ok(Row {
        place: place.clone(),
        expected,
        routed_to,
        incoming,
        limits,
        by_llm,
        trial,
    })
}

/// Whether a cell, taken by itself, is valid for its column.
pub fn is_readable((column, cell): &(&Column, &str)) -> bool {
    Cells::read([(*column, *cell)]).is_ok()
}

/// What the cells of one row say.
#[derive(Default)]
struct Cells {
    expected: Option<Label>,
    routed_to: Option<QueryType>,
    query: Option<String>,
    request: Option<ChatRequest>,
    incoming: Option<QueryType>,
    only: Only,
    by_llm: bool,
    session_id: Option<String>,
    isolated: Option<bool>,
    tokens: Vec<Token>,
    context: Context,
}

impl Cells {
    fn read<'c>(cells: impl IntoIterator<Item = (&'c Column, &'c str)>) -> Result<Self, Message> {
        let mut this = Self::default();
        for (column, cell) in cells {
            if !cell.trim().is_empty() {
                this.add(column, cell)?;
            }
        }
        Ok(this)
    }

    fn add(&mut self, column: &Column, cell: &str) -> Result<(), Message> {
        match column {
            Column::Query => self.query = Some(cell.to_owned()),
            Column::Expected => self.expected = Some(label(cell)?),
            Column::RoutedTo => self.routed_to = query_type(cell),
            Column::Incoming => self.incoming = Some(required_type(cell)?),
            Column::Previous => self.context.history = vec![Turn::of_type(required_type(cell)?)],
            Column::Only => self.only = Only::parse(cell)?,
            Column::ByLlm => {
                self.by_llm = checked(cell.trim(), Kind::OneOf(&["true", "false"]))? == "true";
            }
            Column::Request => {
                let request = ChatRequest::parse(&Bytes::from(cell.to_owned()));
                self.request = Some(request.map_err(|why| messages::bad_request(why.message()))?);
            }
            Column::Sets(name, kind) => self.set(name, checked(cell.trim(), *kind)?),
        }
        Ok(())
    }

    /// Sets a name. Those that other names derive from go into the request, and the rest become overrides.
    fn set(&mut self, name: &Name, value: String) {
        match name {
            Name::SessionId => self.session_id = Some(value),
            Name::Isolated => self.isolated = Some(value == "true"),
            Name::Tokens(kind) => {
                for word in items(&value).take(MAX_TOKENS - self.tokens.len()) {
                    self.tokens.push(Token::new(*kind, word));
                }
            }
            _ => self.context.overrides.push((name.clone(), value)),
        }
    }

    fn into_trial(self) -> Result<OfflineQuestion, Message> {
        let mut request = match (self.query, self.request) {
            (Some(query), None) => ChatRequest::new(&query, QueryType::default()),
            (None, Some(request)) => request,
            (None, None) => return Err(messages::question_missing()),
            (Some(_), Some(_)) => return Err(messages::query_and_request()),
        };
        if let Some(kind) = self.incoming {
            request.incoming = Incoming::Known(kind);
        }
        request.session_id = self.session_id.or(request.session_id);
        request.isolated = self.isolated.or(request.isolated);
        for token in &self.tokens {
            if memmem::find(request.query.as_bytes(), token.text.as_bytes()).is_none() {
                let kind = token.kind.map_or("", |kind| kind.name());
                return Err(messages::token_not_in_question(kind, token.text.as_str()));
            }
        }
        request.add_tokens(self.tokens);
        Ok(OfflineQuestion {
            request,
            context: self.context,
        })
    }
}

/// The items of a cell that holds a list.
pub fn items(cell: &str) -> impl Iterator<Item = &str> {
    cell.split(['、', ',', '，'])
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

/// The type that a cell names, however it is typed.
pub fn query_type(cell: &str) -> Option<QueryType> {
    if let Some(kind) = QueryType::from_typed(cell) {
        return Some(kind);
    }
    // Such as 问思路（AnalysisBreak）, where each part must name the same one.
    let cell = fold(cell).replace([' ', '_'], "");
    let mut parts = cell
        .strip_suffix(')')
        .unwrap_or(&cell)
        .split(['(', '/'])
        .map(QueryType::from_typed);
    let first = parts.next()??;
    parts.all(|other| other == Some(first)).then_some(first)
}

pub fn label(cell: &str) -> Result<Label, Message> {
    if let Some(kind) = query_type(cell) {
        return Ok(Label::Type(kind));
    }
    if [Label::NONE_NAME, Label::NONE_UI_NAME].contains(&fold(cell).trim()) {
        return Ok(Label::None);
    }
    Err(messages::not_a_label(cell))
}

fn required_type(cell: &str) -> Result<QueryType, Message> {
    query_type(cell).ok_or_else(|| messages::not_a_type(cell))
}

/// Validates a cell against its name's kind, and normalises it.
fn checked(cell: &str, kind: Kind) -> Result<String, Message> {
    match kind {
        Kind::OneOf(_) | Kind::Fraction if cell.eq_ignore_ascii_case("null") => Ok(String::new()),
        Kind::OneOf(words) if words == QueryType::NAMES => {
            Ok(required_type(cell)?.name().to_owned())
        }
        Kind::OneOf(words) => match words.iter().find(|word| word.eq_ignore_ascii_case(cell)) {
            Some(word) => Ok((*word).to_owned()),
            None => Err(messages::not_one_of(cell, words.join(", "))),
        },
        Kind::Count(most) => match cell.parse::<f64>() {
            Ok(n) if n.fract() == 0.0 && (0.0..=most.into()).contains(&n) => Ok(n.to_string()),
            _ => Err(messages::not_a_count(cell, most)),
        },
        Kind::Fraction => match cell.parse::<f64>() {
            Ok(n) if (0.0..=1.0).contains(&n) => Ok(n.to_string()),
            _ => Err(messages::not_a_fraction(cell)),
        },
        Kind::Text | Kind::Scalar | Kind::List => Ok(cell.to_owned()),
    }
}
