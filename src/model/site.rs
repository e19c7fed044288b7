//! What a site's own examples teach: a logistic regression over [`features`], fitted at each load.
//! The same examples always give the same model.
//!
//! On top of the built-in model it learns only corrections, and those mostly of rare words such as
//! the site's own terms. So an example moves the questions that are like it, and a wrong one does
//! little else. Without the built-in model, it is the whole model.

use std::f32::consts::SQRT_2;

use foldhash::HashMap;

use super::{BuiltIn, Class, Classifier, Lesson, Scores, features};
use crate::protocol::QueryType;
use crate::question::{Label, Question};

const MAX_EPOCHS: usize = 30;
/// Many examples need fewer passes, so a fit takes about this many steps at most.
const MAX_STEPS: usize = 500_000;
/// Past this, a new feature is ignored.
const MAX_FEATURES: usize = 1_000_000;
/// The rarity of a feature that the shipped examples lack.
const UNKNOWN_RARITY: f32 = 11.0;
/// The score of a class that no example has, when there is no built-in model.
const IMPOSSIBLE: f32 = -30.0;

/// How much of the built-in model's score a fit starts from. With all of it, an example that the
/// built-in model gets right would teach nothing, though it says as much about the site's words.
const BUILT_IN_SHARE: f32 = 0.5;

/// How a fit goes.
struct Method {
    rate: f32,
    /// The bias is in every example, so it moves in steps this much smaller.
    bias_rate: f32,
    /// How many times a data example counts, since to take such a question away is the costliest
    /// error.
    data_weight: f32,
    /// A question's features are divided by their length, or by this if it is more. It keeps a short
    /// example from teaching as much about each of its few words as a long one does about all of its.
    min_length: f32,
}

const CORRECTING: Method = Method {
    rate: 55.0,
    bias_rate: 0.0,
    data_weight: 1.0,
    min_length: 90.0,
};
const ALONE: Method = Method {
    rate: 2.0,
    bias_rate: 0.01,
    data_weight: 1.5,
    min_length: 1.0,
};

pub struct SiteModel {
    /// A feature's place in `weights`, by its key.
    places: HashMap<u64, u32>,
    weights: Vec<Weights>,
    bias: Scores,
    built_in: Option<&'static BuiltIn>,
}

#[derive(Clone, Copy, Default)]
struct Weights {
    rarity: f32,
    by_class: Scores,
}

struct Row {
    places: Vec<u32>,
    /// What the built-in model makes of it.
    start: Scores,
    class: Class,
}

impl SiteModel {
    /// Fits by stochastic gradient descent. Each step sees a random half of an example's features,
    /// so that the model can't lean on a few words or learn rows by heart.
    pub fn fit(lessons: &[Lesson<'_>], built_in: Option<&'static BuiltIn>) -> Self {
        let mut model = Self {
            places: HashMap::default(),
            weights: Vec::new(),
            bias: Scores::default(),
            built_in,
        };
        let mut rows: Vec<_> = lessons.iter().map(|lesson| model.add(lesson)).collect();
        model.set_rarities(&rows);
        if built_in.is_none() {
            model.rule_out_absent_classes(&rows);
        }

        let epochs = (MAX_STEPS / rows.len()).clamp(1, MAX_EPOCHS);
        let mut chance = fastrand::Rng::with_seed(0);
        let mut half = Vec::new();
        for epoch in 0..epochs {
            let rate = model.method().rate * (1.0 - epoch as f32 / epochs as f32);
            chance.shuffle(&mut rows);
            for row in &rows {
                half.clone_from(&row.places);
                drop_half(&mut half, &mut chance);
                model.learn(row, &half, rate);
            }
        }
        // All of a question's features add up to √2 times what half of them did.
        for weights in &mut model.weights {
            weights.by_class = weights.by_class * (1.0 / SQRT_2);
        }
        model
    }

    fn method(&self) -> Method {
        if self.built_in.is_some() {
            CORRECTING
        } else {
            ALONE
        }
    }

    fn add(&mut self, lesson: &Lesson<'_>) -> Row {
        let text = self.text_read(lesson.folded, lesson.folded_wording);
        let mut places = Vec::new();
        for key in features::keys(text) {
            let next = self.places.len() as u32;
            if self.places.len() < MAX_FEATURES {
                self.places.entry(key).or_insert(next);
            }
            places.extend(self.places.get(&key));
        }
        places.shrink_to_fit();
        let start = self
            .built_in
            .map(|model| model.scores_of_text(lesson.generic));
        Row {
            places,
            start: start.unwrap_or_default() * BUILT_IN_SHARE,
            class: lesson.class,
        }
    }

    /// A correction reads the site's own terms, which are often what it is about. A whole model
    /// mustn't, or a column called 退货原因 would look like a "why".
    fn text_read<'t>(&self, folded: &'t str, folded_wording: &'t str) -> &'t str {
        if self.built_in.is_some() {
            folded
        } else {
            folded_wording
        }
    }

    fn set_rarities(&mut self, rows: &[Row]) {
        self.weights = vec![Weights::default(); self.places.len()];
        if let Some(built_in) = self.built_in {
            for (key, place) in &self.places {
                self.weights[*place as usize].rarity =
                    built_in.rarity(*key).unwrap_or(UNKNOWN_RARITY);
            }
            return;
        }
        let mut counts = vec![0.0_f32; self.places.len()];
        for place in rows.iter().flat_map(|row| &row.places) {
            counts[*place as usize] += 1.0;
        }
        for (weights, count) in self.weights.iter_mut().zip(counts) {
            weights.rarity = 1.0 + (rows.len() as f32 / count).ln();
        }
    }

    fn rule_out_absent_classes(&mut self, rows: &[Row]) {
        for class in [Class::Label(Label::None), Class::FollowUp] {
            if !rows.iter().any(|row| row.class == class) {
                self.bias.0[class.index()] = IMPOSSIBLE;
            }
        }
    }

    /// One step of descent, on these of a row's features.
    fn learn(&mut self, row: &Row, places: &[u32], mut rate: f32) {
        let method = self.method();
        let (scores, length) = self.weigh(places.iter().copied(), 0.0);
        let error = (row.start + scores).error(row.class);
        if row.class == Class::Label(Label::Type(QueryType::DataQuery)) {
            rate *= method.data_weight;
        }
        for place in places {
            let Weights { rarity, by_class } = &mut self.weights[*place as usize];
            *by_class = *by_class + error * (-rate / length * *rarity);
        }
        self.bias = self.bias + error * (-rate * method.bias_rate);
    }

    /// The scores of some features, and the length that they were divided by so that a long
    /// question is no surer than a short one. `squares` is what other features add to that.
    fn weigh(&self, places: impl Iterator<Item = u32>, mut squares: f32) -> (Scores, f32) {
        let mut sums = Scores::default();
        for place in places {
            let Weights { rarity, by_class } = self.weights[place as usize];
            sums = sums + by_class * rarity;
            squares += rarity * rarity;
        }
        let length = squares.sqrt().max(self.method().min_length);
        (self.bias + sums * (1.0 / length), length)
    }
}

impl Classifier for SiteModel {
    fn scores(&self, question: &Question) -> Scores {
        let text = self.text_read(question.folded(), question.folded_wording());
        let mut places = Vec::new();
        // A question that shares one word with an example, and has many others, is little like it.
        let mut other_squares = 0.0;
        for key in features::keys(text) {
            if let Some(place) = self.places.get(&key) {
                places.push(*place);
            } else if let Some(built_in) = self.built_in {
                other_squares += built_in.rarity(key).unwrap_or(UNKNOWN_RARITY).powi(2);
            }
        }
        self.weigh(places.into_iter(), other_squares).0
    }
}

/// Like `retain`, without a branch that no processor could predict.
fn drop_half(places: &mut Vec<u32>, chance: &mut fastrand::Rng) {
    let mut kept = 0;
    for at in 0..places.len() {
        places[kept] = places[at];
        kept += usize::from(chance.bool());
    }
    places.truncate(kept);
}
