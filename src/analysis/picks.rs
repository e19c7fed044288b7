//! What became of the modes that users picked.

use serde::Serialize;

use crate::diagnostics::{Message, messages};
use crate::protocol::QueryType;

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Picks {
    right: usize,
    /// Of the right ones, those that we sent to another mode.
    overruled: usize,
    wrong: usize,
    /// Of the wrong ones, those that we sent to the right mode.
    mended: usize,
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

    pub fn in_words(self) -> [Message; 2] {
        [
            messages::right_picks_overruled(self.overruled, self.right),
            messages::wrong_picks_mended(self.mended, self.wrong),
        ]
    }
}
