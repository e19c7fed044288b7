//! Finds the header row of a question table, and classifies the rows above it.

use super::cells::label;
use super::column::{self, Column};
use super::{Labels, Place, RawRow, Table, is_blank};
use crate::diagnostics::{Diagnostic, Message, codes, messages};
use crate::question::Label;

/// If more labelled rows than this are above a header, they aren't a legend.
const MAX_LEGEND_ROWS: usize = 8;
/// Words that identify a row of instructions under the header.
const HINTS: [&str; 9] = [
    "必填", "选填", "请", "填写", "下拉", "选择", "required", "choose", "one of",
];

pub struct Header {
    pub place: Place,
    pub texts: Vec<String>,
    /// By position.
    pub columns: Vec<Option<Column>>,
    /// The positions of the columns that were [guessed](Column::guessed).
    guessed: Vec<usize>,
}

impl Header {
    /// Returns `None` unless these cells name the required columns.
    pub fn new(place: &Place, cells: &[&str], labels: Labels) -> Option<Self> {
        let named = |cell: &&str| Column::named(cell).filter(|column| *column != Column::Request);
        let mut columns: Vec<_> = cells.iter().map(named).collect();
        let mut guesses = Vec::new();
        for (position, cell) in cells.iter().enumerate() {
            if columns[position].is_none()
                && guesses.len() < column::MAX_COLUMNS_READ
                && let Some(column) = Column::guessed(cell)
                && column != Column::Request
                && !columns.iter().flatten().any(|named| *named == column)
            {
                guesses.push((position, column));
            }
        }
        let mut guessed = Vec::new();
        for (position, column) in &guesses {
            // Two guesses for a required column are reported later. For any other column, both are ignored.
            let rivals = guesses.iter().filter(|(_, other)| other == column);
            if is_required(column) || rivals.count() == 1 {
                columns[*position] = Some(column.clone());
                guessed.push(*position);
            }
        }
        let has = |column| columns.contains(&Some(column));
        let is_whole = has(Column::Query) && (has(Column::Expected) || labels == Labels::Optional);
        is_whole.then(|| Self {
            place: place.clone(),
            texts: cells.iter().map(|cell| (*cell).to_owned()).collect(),
            columns,
            guessed,
        })
    }

    /// Reads this row as the lower half of a two-row header, and fills its blanks from the row above.
    pub fn under(above: &[String], row: &RawRow<'_>, labels: Labels) -> Option<Self> {
        let names_a_column = |cell: &&str| {
            Column::named(cell)
                .or_else(|| Column::guessed(cell))
                .is_some()
        };
        if row.cells.iter().any(|cell| label(cell).is_ok()) || !row.cells.iter().any(names_a_column)
        {
            return None;
        }
        let mut cells = row.cells.clone();
        cells.resize(cells.len().max(above.len()), "");
        for (cell, above) in cells.iter_mut().zip(above) {
            if is_blank(cell) {
                *cell = above;
            }
        }
        Self::new(&row.place, &cells, labels)
    }

    pub fn position(&self, wanted: &Column) -> Option<usize> {
        self.columns
            .iter()
            .position(|column| column.as_ref() == Some(wanted))
    }

    pub fn cell<'c>(&self, cells: &[&'c str], column: &Column) -> &'c str {
        let cell = self
            .position(column)
            .and_then(|position| cells.get(position));
        cell.copied().unwrap_or_default()
    }

    /// Whether a fault in this column's cell would change what the row says.
    pub fn reads(&self, position: usize) -> bool {
        matches!(self.columns.get(position), Some(Some(column)) if *column != Column::RoutedTo)
    }

    /// Whether this row counts as a header only through guessed columns, or has no label column.
    pub fn is_guessed(&self) -> bool {
        let mut guessed = self
            .guessed
            .iter()
            .filter_map(|at| self.columns[*at].as_ref());
        guessed.any(is_required) || self.position(&Column::Expected).is_none()
    }

    /// The cells in recognised columns.
    pub fn known_cells<'c>(
        &'c self,
        cells: &'c [&'c str],
    ) -> impl Iterator<Item = (&'c Column, &'c str)> {
        let pairs = self.columns.iter().zip(cells);
        pairs.filter_map(|(column, cell)| Some((column.as_ref()?, *cell)))
    }

    /// Like [`Self::known_cells`], without the optional columns that were only guessed.
    pub fn certain_cells<'c>(
        &'c self,
        cells: &'c [&'c str],
    ) -> impl Iterator<Item = (&'c Column, &'c str)> {
        let is_certain = |column: &Column| {
            is_required(column)
                || self
                    .position(column)
                    .is_some_and(|at| !self.guessed.contains(&at))
        };
        self.known_cells(cells)
            .filter(move |(column, _)| is_certain(column))
    }

    pub fn require_distinct(&self) -> Result<(), Message> {
        let texts: Vec<_> = self.texts.iter().map(String::as_str).collect();
        column::require_distinct(self.known_cells(&texts))
    }

    /// Whether a row just under the header says how to fill the table in.
    pub fn is_explained_by(&self, cells: &[&str]) -> bool {
        let cell = self.cell(cells, &Column::Expected).to_lowercase();
        let choices = cell
            .split(['/', '、', '|', ',', '，', '或'])
            .filter(|part| label(part).is_ok());
        choices.count() >= 3 || HINTS.iter().any(|hint| cell.contains(hint))
    }
}

fn is_required(column: &Column) -> bool {
    matches!(column, Column::Query | Column::Expected)
}

/// The label of a row that also has some words, as a labelled question does, and a legend's row too.
pub fn label_beside_words(cells: &[&str]) -> Option<Label> {
    let is_words = |cell: &&str| label(cell).is_err() && cell.contains(char::is_alphabetic);
    let found = cells.iter().find_map(|cell| label(cell).ok())?;
    cells.iter().any(is_words).then_some(found)
}

/// What has been read of a sheet before its header.
#[derive(Default)]
pub struct Preamble {
    pub cells: usize,
    pub last_row: Vec<String>,
    /// The row that came nearest to being a header, with how many columns it names.
    nearest: Option<(Place, Vec<String>, usize)>,
    /// The first few rows that have a label and some words.
    labelled: Vec<(Place, Vec<String>, Label)>,
    /// The first row with a formula that was saved without its result.
    pub uncalculated: Option<Place>,
}

/// What the labelled rows above a header are.
pub enum Above<'p> {
    Nothing,
    /// They look like questions, but each label occurs once, so they probably explain the types.
    LikelyLegend(&'p Place),
    Question(&'p Place),
}

impl Preamble {
    pub fn note(&mut self, row: &RawRow<'_>) {
        self.last_row = row.cells.iter().map(|cell| (*cell).to_owned()).collect();
        let columns = row
            .cells
            .iter()
            .filter_map(|cell| Column::named(cell).or_else(|| Column::guessed(cell)));
        let named = columns.count();
        if self.nearest.as_ref().is_none_or(|(.., most)| named > *most) {
            self.nearest = Some((row.place.clone(), self.last_row.clone(), named));
        }
        if self.labelled.len() <= MAX_LEGEND_ROWS
            && let Some(label) = label_beside_words(&row.cells)
        {
            self.labelled
                .push((row.place.clone(), self.last_row.clone(), label));
        }
        if !row.uncalculated.is_empty() {
            self.uncalculated.get_or_insert_with(|| row.place.clone());
        }
    }

    pub fn above(&self, header: &Header) -> Above<'_> {
        let stands_as_a_question = |cells: &[String]| {
            let cells: Vec<_> = cells.iter().map(String::as_str).collect();
            label(header.cell(&cells, &Column::Expected)).is_ok()
                && !is_blank(header.cell(&cells, &Column::Query))
        };
        let mut rows = self.labelled.iter();
        match rows.find(|(_, cells, _)| stands_as_a_question(cells)) {
            Some((place, ..)) if self.is_legend() => Above::LikelyLegend(place),
            Some((place, ..)) => Above::Question(place),
            None if self.labelled.len() > MAX_LEGEND_ROWS => Above::Question(&self.labelled[0].0),
            None => Above::Nothing,
        }
    }

    /// Whether there are several labelled rows, and no two with the same label.
    fn is_legend(&self) -> bool {
        let labels: foldhash::HashSet<_> = self.labelled.iter().map(|(.., label)| label).collect();
        labels.len() > 1 && labels.len() == self.labelled.len()
    }

    /// For a sheet without a header, a row that suggests that the sheet holds questions. Notes, a legend, a drop-down's
    /// choices and a pivot table have no such row.
    pub fn sign_of_questions(&self) -> Option<&Place> {
        let explains_types = |cells: &[String]| {
            cells
                .iter()
                .find(|cell| !is_blank(cell))
                .is_some_and(|first| label(first).is_ok())
        };
        if let Some((place, cells, _)) = self.labelled.first() {
            return (!self.is_legend() || !explains_types(cells)).then_some(place);
        }
        let (place, cells, _) = self.nearest.as_ref()?;
        let is_query = |cell: &String| {
            Column::named(cell).or_else(|| Column::guessed(cell)) == Some(Column::Query)
        };
        cells
            .iter()
            .any(is_query)
            .then_some(place)
            .or(self.uncalculated.as_ref())
    }

    /// The most columns that any row named, as a measure of how near the sheet came to having a header.
    pub fn columns_named(&self) -> usize {
        self.nearest.as_ref().map_or(0, |(.., named)| *named)
    }

    pub fn missing_header(&self, table: &Table<'_>, labels: Labels) -> Diagnostic {
        let error = |message| Diagnostic::in_file(codes::BAD_HEADER, table.path, message);
        let no_header = || match labels {
            Labels::Optional => {
                error(messages::no_question_column()).help(messages::start_with_question_header())
            }
            _ => error(messages::no_header()).help(messages::start_with_header()),
        };
        let Some((place, cells, _)) = &self.nearest else {
            return no_header();
        };
        let line = cells.join(", ");
        let parts: Vec<_> = line.split(['，', '；', '、']).collect();
        let cells: Vec<_> = cells.iter().map(String::as_str).collect();
        let error = if Header::new(place, &parts, labels).is_some() {
            error(messages::chinese_separator()).help(messages::replace_chinese_separator())
        } else if Header::new(place, &cells, Labels::Optional).is_some() {
            error(messages::no_label_column()).help(messages::add_label_column())
        } else {
            no_header()
        };
        error
            .on_line(place.row)
            .note(messages::row_has(place, &line))
    }
}
