//! Counts the users' picks by whether they were right, and whether we overruled or corrected them.

use serde::Serialize;

use crate::diagnostics::{Message, messages};
use crate::protocol::QueryType;

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Picks {
    pub right: usize,
    /// The right picks that we sent to another mode.
    pub overruled: usize,
    wrong: usize,
    /// The wrong picks that we sent to the right mode.
    pub mended: usize,
}

impl Picks {
    pub fn add(&mut self, picked: QueryType, right: QueryType, got: QueryType) {
        if picked == right {
            self.right += 1;
            self.overruled += usize::from(got != right);
        } else {
            self.wrong += 1;
            self.mended += usize::from(got == right);
        }
    }

    pub fn count(self) -> usize {
        self.right + self.wrong
    }

    /// How many questions got the right mode.
    pub fn right_with_us(self) -> usize {
        self.right - self.overruled + self.mended
    }

    pub fn share_overruled(self) -> Option<f64> {
        (self.right > 0).then(|| self.overruled as f64 / self.right as f64)
    }

    pub fn in_words(self) -> [Message; 2] {
        [
            messages::right_picks_overruled(self.overruled, self.right),
            messages::wrong_picks_mended(self.mended, self.wrong),
        ]
    }
}
