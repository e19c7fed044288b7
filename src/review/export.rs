//! Gathers the distinct questions of a replay for `--export`.

use std::cmp::Reverse;
use std::path::Path;

use foldhash::HashMap;

use crate::protocol::{ChatRequest, TokenType};
use crate::question::{Context, Label};
use crate::tables::{Export, ExportFormat, fit_cell};

/// For the whole table. A person has to read it.
pub const MAX_ROWS: usize = 50_000;
pub const MAX_BYTES: usize = 16 << 20;

/// Headers with their cells.
pub type Cells = Vec<(String, String)>;

/// Each kind is gathered up to the limit, since changed questions can come last in a log and must
/// still come first in the table.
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

struct Seen {
    /// From the first decision.
    cells: Cells,
    decisions: usize,
}

pub struct Exported {
    pub questions: usize,
    pub decisions_left_out: usize,
    pub cells_cut: usize,
}

impl Questions {
    pub fn add(
        &mut self,
        request: &ChatRequest,
        context: &Context,
        label: Label,
        is_changed: bool,
    ) {
        let set = if is_changed {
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
                    decisions: 1,
                },
            );
        }
    }

    /// Changed questions come first, and among each the most frequent.
    pub fn save(self, path: &Path, format: ExportFormat) -> anyhow::Result<Exported> {
        let mut table = Export::new(&["query", "expected", "incoming", "previous"]);
        let mut written = foldhash::HashSet::default();
        let mut bytes = 0;
        let mut decisions_left_out = self.left_out;
        for set in [self.changed, self.unchanged] {
            let mut rows: Vec<_> = set.rows.into_iter().collect();
            rows.sort_by_cached_key(|(key, seen)| (Reverse(seen.decisions), key.clone()));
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
                table.push(seen.cells);
            }
        }
        Ok(Exported {
            cells_cut: table.save(path, format)?,
            questions: written.len(),
            decisions_left_out,
        })
    }
}

fn size(cells: &Cells) -> usize {
    cells.iter().map(|(_, cell)| cell.len()).sum()
}

/// A row that, as a test, gives the rules what they are likeliest to have read.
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

/// The tokens of one kind that stand in the question, as a table requires.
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
