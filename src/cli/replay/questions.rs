//! Gathers the distinct questions of a replay for `--export`.

use std::cmp::Reverse;
use std::path::Path;

use foldhash::HashMap;

use crate::protocol::{ChatRequest, QueryType, TokenType};
use crate::rules::Context;
use crate::rules::table::{Export, ExportFormat};

/// For the changed questions, and again for the others. A person has to read the table.
const MAX_ROWS: usize = 50_000;
const MAX_BYTES: usize = 16 << 20;

type Cells = Vec<(String, String)>;

#[derive(Default)]
pub struct Questions {
    /// Unchanged, then changed.
    sets: [Set; 2],
    left_out: usize,
}

#[derive(Default)]
struct Set {
    /// By question and type: the first row seen, and how many there were.
    rows: HashMap<(String, QueryType), (Cells, usize)>,
    bytes: usize,
}

impl Questions {
    pub fn add(
        &mut self,
        request: &ChatRequest<'_>,
        context: &Context,
        kind: QueryType,
        is_changed: bool,
    ) {
        let set = &mut self.sets[usize::from(is_changed)];
        let key = (request.query.to_string(), kind);
        if let Some((_, count)) = set.rows.get_mut(&key) {
            *count += 1;
        } else if set.rows.len() >= MAX_ROWS || set.bytes >= MAX_BYTES {
            self.left_out += 1;
        } else if request.is_routable() {
            let cells = cells(request, context, kind);
            set.bytes += cells.iter().map(|(_, cell)| cell.len()).sum::<usize>();
            set.rows.insert(key, (cells, 1));
        }
    }

    /// Changed questions come first, and among each the most frequent.
    pub fn save(self, path: &Path, format: ExportFormat) -> anyhow::Result<()> {
        let mut table = Export::new(&["query", "expected", "incoming", "previous"]);
        let mut written = foldhash::HashSet::default();
        for set in self.sets.into_iter().rev() {
            let mut rows: Vec<_> = set.rows.into_iter().collect();
            rows.sort_by(|(a, (_, a_count)), (b, (_, b_count))| {
                (Reverse(a_count), a).cmp(&(Reverse(b_count), b))
            });
            rows.into_iter()
                .filter_map(|(key, (cells, _))| written.insert(key).then_some(cells))
                .for_each(|cells| table.push(cells));
        }
        table.save(path, format)?;
        eprintln!("wrote {} questions to {}", written.len(), path.display());
        if self.left_out > 0 {
            eprintln!(
                "warning: {} decisions are left out, since there are too many distinct questions",
                self.left_out
            );
        }
        Ok(())
    }
}

/// A row that, as a test, gives the rules what they are likeliest to have read.
fn cells(request: &ChatRequest<'_>, context: &Context, kind: QueryType) -> Cells {
    let plain = [
        ("query", Some(request.query.as_ref())),
        ("expected", Some(kind.name())),
        ("incoming", Some(request.incoming_type().name())),
        (
            "previous",
            context.history.first().map(|turn| turn.kind.name()),
        ),
        ("sentence.subjectId", request.subject_id.as_deref()),
    ];
    let plain = plain
        .into_iter()
        .filter_map(|(header, cell)| Some((header.to_owned(), cell?.to_owned())));
    let tokens = TokenType::all()
        .filter(|kind| !kind.name().starts_with("UNK"))
        .map(|kind| {
            let of_kind = request
                .tokens()
                .iter()
                .filter(|token| token.kind == Some(kind));
            let words: Vec<_> = of_kind
                .map(|token| token.text.trim())
                .filter(|word| !word.is_empty() && request.query.contains(word))
                .collect();
            (format!("tokens.{}", kind.name()), words.join("、"))
        });
    plain
        .chain(tokens)
        .chain(context.headers.clone())
        .filter(|(_, cell)| !cell.is_empty())
        .collect()
}
