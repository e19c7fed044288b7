//! Detects label noise: distinguishes a site's convention from a mislabelled example. Both contradict the model, but
//! only a convention has other examples with the same rare words and the same label.

use foldhash::HashMap;

use super::SiteExample;
use super::linear::Row;
use super::scores::CLASSES;
use super::vocabulary::Vocabulary;
use crate::question::Limits;

/// A label contradicts the built-in model if the model gives it less than this probability.
const UNLIKELY: f32 = 0.1;
/// How much a label's log-probability rises with its support.
const SUPPORT_GAIN: f32 = 25.0;
/// This much support outweighs even the most confident model.
const AMPLE_SUPPORT: f32 = 0.15;

/// For each feature, how many rows of each class have it.
type Votes = [[u32; CLASSES]];
/// Rows' positions, by a hash of their letters and their class. Rows that differ only in spaces and punctuation are
/// duplicates, and must not support each other.
type DistinctRows = HashMap<(u64, usize), Vec<usize>>;

/// The sorted positions of the rows that contradict a confident model and lack support. `groups` has the rows by their
/// limits. A row is supported by the rows of its own group, and by those with no limits.
pub fn doubtful(
    vocabulary: &Vocabulary,
    lessons: &[SiteExample<'_>],
    rows: &[Row],
    groups: &[(&Limits, Vec<usize>)],
) -> Vec<usize> {
    let is_unlimited = |limits: &Limits| *limits == Limits::default();
    let general = groups.iter().find(|(limits, _)| is_unlimited(limits));
    let general = general.map_or_else(DistinctRows::default, |(_, all)| by_spelling(lessons, all));
    let (mut general_votes, mut own_votes) = (vocabulary.table(), vocabulary.table());
    count_votes(rows, &general, &mut general_votes);
    let is_doubtful = |position: usize, support: &dyn Fn(&Row) -> f32| {
        let probability = lessons[position].probability(rows[position].built_in);
        if probability >= UNLIKELY {
            return false;
        }
        let support = support(&rows[position]);
        support < AMPLE_SUPPORT && probability * (SUPPORT_GAIN * support).exp() < UNLIKELY
    };

    let mut doubtful = Vec::new();
    for spellings in general.values() {
        if is_doubtful(spellings[0], &|row| {
            support(vocabulary, row, &general_votes, 1)
        }) {
            doubtful.extend(spellings);
        }
    }
    for (_, positions) in groups.iter().filter(|(limits, _)| !is_unlimited(limits)) {
        let marks = by_spelling(lessons, positions);
        count_votes(rows, &marks, &mut own_votes);
        for (key, spellings) in marks {
            let whole_support = |row: &Row| {
                let from_general = match general.get(&key) {
                    Some(same) => support(vocabulary, &rows[same[0]], &general_votes, 1),
                    None => support(vocabulary, row, &general_votes, 0),
                };
                // A narrower mark is an exception to the general ones, so they can't count against it.
                support(vocabulary, row, &own_votes, 1) + from_general.max(0.0)
            };
            if is_doubtful(spellings[0], &whole_support) {
                doubtful.extend(spellings);
            }
        }
        for feature in positions
            .iter()
            .flat_map(|position| &rows[*position].features)
        {
            own_votes[*feature as usize] = [0; CLASSES];
        }
    }
    doubtful.sort_unstable();
    doubtful
}

fn by_spelling(lessons: &[SiteExample<'_>], positions: &[usize]) -> DistinctRows {
    let mut marks = DistinctRows::default();
    for position in positions {
        let lesson = &lessons[*position];
        let key = (lesson.text.letters_hash, lesson.class.index());
        marks.entry(key).or_default().push(*position);
    }
    marks
}

fn count_votes(rows: &[Row], marks: &DistinctRows, votes: &mut Votes) {
    for row in marks.values().map(|spellings| &rows[spellings[0]]) {
        for feature in &row.features {
            votes[*feature as usize][row.class.index()] += 1;
        }
    }
}

/// From -1 to 1: how far the other rows with each of this row's features share its class, with the
/// rare features counting most. `own_votes` is 1 if the row is itself among the votes.
fn support(vocabulary: &Vocabulary, row: &Row, votes: &Votes, own_votes: u32) -> f32 {
    let mut weighted = 0.0;
    let mut total_weight = f32::MIN_POSITIVE;
    for feature in &row.features {
        let weight = vocabulary.rarity(*feature).powi(2);
        total_weight += weight;
        let by_class = votes[*feature as usize];
        let others = (by_class.iter().sum::<u32>() - own_votes) as f32;
        let agreeing = (by_class[row.class.index()] - own_votes) as f32;
        // Add-one smoothing, so that one other row counts for half of what many do.
        weighted += weight * (2.0 * agreeing - others) / (others + 1.0);
    }
    weighted / total_weight
}
