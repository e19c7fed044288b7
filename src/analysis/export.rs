//! Gathers the distinct questions of a replay for `--export`.

use std::cmp::Reverse;
use std::path::Path;

use foldhash::HashMap;

use super::replay::Replayed;
use crate::protocol::{ChatRequest, QueryType, TokenType};
use crate::question::Context;
use crate::rules::Location;
use crate::tables::{Export, ExportFormat, fit_cell};

/// The limit for the whole table, which a person has to read.
pub const MAX_ROWS: usize = 50_000;
pub const MAX_BYTES: usize = 16 << 20;

const FIRST_HEADERS: [&str; 8] = [
    "query",
    "expected",
    "incoming",
    "previous",
    "routedTo",
    "confidence",
    "count",
    "decidedBy",
];

/// Headers with their cells.
pub type Cells = Vec<(String, String)>;

/// Changed and unchanged questions each get the full limit, since changed ones can come last in a log and must still
/// come first in the table.
#[derive(Default)]
pub struct Questions {
    changed: Set,
    unchanged: Set,
    left_out: usize,
}

#[derive(Default)]
struct Set {
    /// By question and the name of its label.
    rows: HashMap<(String, &'static str), Seen>,
    bytes: usize,
}

/// One distinct question. Every field but the count is from its first decision.
struct Seen {
    cells: Cells,
    routed_to: QueryType,
    confidence: Option<f64>,
    decided_by: Option<Location>,
    decisions: usize,
}

pub struct Exported {
    pub questions: usize,
    pub decisions_left_out: usize,
    pub cells_cut: usize,
}

impl Questions {
    pub fn add(&mut self, request: &ChatRequest, context: &Context, replayed: &Replayed) {
        let Replayed { change, label, .. } = replayed;
        let set = if change.from != change.to {
            &mut self.changed
        } else {
            &mut self.unchanged
        };
        let key = (request.query.clone(), label.name());
        if let Some(seen) = set.rows.get_mut(&key) {
            seen.decisions += 1;
        } else if set.rows.len() >= MAX_ROWS || set.bytes >= MAX_BYTES {
            self.left_out += 1;
        } else if request.is_routable() {
            let mut cells = cells(request, context);
            cells.push(("expected".to_owned(), label.name().to_owned()));
            set.bytes += size(&cells);
            set.rows.insert(
                key,
                Seen {
                    cells,
                    routed_to: change.to,
                    confidence: replayed.confidence,
                    decided_by: change.new.clone(),
                    decisions: 1,
                },
            );
        }
    }

    /// Writes the changed questions first, and each group by descending frequency.
    pub fn save(self, path: &Path, format: ExportFormat) -> anyhow::Result<Exported> {
        let mut table = Export::new(&FIRST_HEADERS);
        let mut written = foldhash::HashSet::default();
        let mut bytes = 0;
        let mut decisions_left_out = self.left_out;
        let sets = [&self.changed, &self.unchanged];
        for set in sets {
            let mut rows: Vec<_> = set.rows.iter().collect();
            rows.sort_by_key(|&(key, seen)| (Reverse(seen.decisions), key));
            for (key, seen) in rows {
                if written.contains(&key) {
                    continue;
                }
                if written.len() == MAX_ROWS || bytes + size(&seen.cells) > MAX_BYTES {
                    decisions_left_out += seen.decisions;
                    continue;
                }
                bytes += size(&seen.cells);
                written.insert(key);
                // Some of a question's decisions may change, and others not.
                let in_each_set = sets.iter().filter_map(|set| set.rows.get(key));
                let count: usize = in_each_set.map(|seen| seen.decisions).sum();
                table.push(seen.row(count));
            }
        }
        Ok(Exported {
            cells_cut: table.save(path, format)?,
            questions: written.len(),
            decisions_left_out,
        })
    }
}

impl Seen {
    fn row(&self, count: usize) -> Cells {
        let confidence = self.confidence.map(|confidence| confidence.to_string());
        let decided_by = self.decided_by.as_ref().map(Location::to_string);
        let mut row = self.cells.clone();
        for (header, cell) in [
            ("routedTo", self.routed_to.to_string()),
            ("confidence", confidence.unwrap_or_default()),
            ("count", count.to_string()),
            ("decidedBy", decided_by.unwrap_or_default()),
        ] {
            row.push((header.to_owned(), cell));
        }
        row
    }
}

fn size(cells: &Cells) -> usize {
    cells.iter().map(|(_, cell)| cell.len()).sum()
}

/// A table row for this request, with the values that rules are most likely to have read.
pub fn cells(request: &ChatRequest, context: &Context) -> Cells {
    let mut cells = Cells::new();
    let mut add = |header: &str, cell: &str| {
        if !cell.is_empty() {
            cells.push((header.to_owned(), cell.to_owned()));
        }
    };
    add("query", &request.query);
    add("incoming", request.incoming_type().name());
    add(
        "previous",
        context.history.first().map_or("", |turn| turn.kind.name()),
    );
    if context.pick_changed {
        add("pick.changed", "true");
    }
    add(
        "sentence.subjectId",
        request.subject_id.as_deref().unwrap_or_default(),
    );
    for kind in TokenType::all().filter(|kind| !kind.name().starts_with("UNK")) {
        add(
            &format!("tokens.{}", kind.name()),
            &words(request, kind).join("、"),
        );
    }
    for (name, value) in &context.headers {
        add(name, value);
    }
    cells
}

/// The tokens of one kind that occur in the question's text, as a table requires.
fn words(request: &ChatRequest, kind: TokenType) -> Vec<&str> {
    let question = fit_cell(&request.query);
    let mut words = Vec::new();
    for token in request.tokens() {
        let word = token.text.trim();
        if token.kind == Some(kind) && !word.is_empty() && question.contains(word) {
            words.push(word);
        }
    }
    words
}
