//! A conversation in one allocation, since memory holds a hundred thousand of them.
//!
//! The bytes never leave the process, so their layout may change freely.

use bytes::{Buf, BufMut};

use super::{Asking, Stored, StoredTurn};
use crate::protocol::QueryType;
use crate::question::{DecisionId, Turn};

const HEAD_BYTES: usize = 16;
/// A turn without its question.
const TURN_BYTES: usize = 22;

const HAS_ASKING: u8 = 1;
const REROUTED: u8 = 2;
const OBSERVED: u8 = 4;
const CHOSEN_SHIFT: u8 = 3;

pub struct Packed(Box<[u8]>);

impl Packed {
    pub fn new(stored: &Stored) -> Self {
        let turn_bytes = |one: &StoredTurn| TURN_BYTES + one.turn.question.len();
        let length = HEAD_BYTES + stored.turns.iter().map(turn_bytes).sum::<usize>();
        let mut bytes = Vec::with_capacity(length);
        bytes.put_i64(stored.last_millis);
        bytes.put_u64(stored.last_question);
        for StoredTurn { turn, asking } in &stored.turns {
            bytes.put_u64(turn.id.0);
            bytes.put_u8(turn.kind as u8);
            put_asking(&mut bytes, *asking);
            bytes.put_u32(turn.question.len() as u32);
            bytes.put_slice(turn.question.as_bytes());
        }
        Self(bytes.into_boxed_slice())
    }

    pub fn last_millis(&self) -> i64 {
        (&self.0[..]).get_i64()
    }

    pub fn newest_id(&self) -> Option<DecisionId> {
        (&self.0[HEAD_BYTES..]).try_get_u64().ok().map(DecisionId)
    }

    pub fn unpack(&self) -> Stored {
        let mut bytes = &self.0[..];
        let last_millis = bytes.get_i64();
        let last_question = bytes.get_u64();
        let mut turns = Vec::new();
        while bytes.has_remaining() {
            let id = DecisionId(bytes.get_u64());
            let kind = QueryType::ALL[usize::from(bytes.get_u8())];
            let asking = get_asking(&mut bytes);
            let length = bytes.get_u32() as usize;
            let question = simdutf8::basic::from_utf8(&bytes[..length])
                .expect("it was packed from text")
                .into();
            bytes.advance(length);
            let turn = Turn { id, question, kind };
            turns.push(StoredTurn { turn, asking });
        }
        Stored {
            turns,
            last_question,
            last_millis,
        }
    }
}

fn put_asking(bytes: &mut Vec<u8>, asking: Option<Asking>) {
    let Some(asking) = asking else {
        bytes.put_u8(0);
        return;
    };
    let mut flags = HAS_ASKING | (asking.chosen as u8) << CHOSEN_SHIFT;
    if asking.rerouted {
        flags |= REROUTED;
    }
    if asking.observed {
        flags |= OBSERVED;
    }
    bytes.put_u8(flags);
    bytes.put_u32(asking.question);
    bytes.put_u32(asking.seconds);
}

fn get_asking(bytes: &mut &[u8]) -> Option<Asking> {
    let flags = bytes.get_u8();
    (flags & HAS_ASKING != 0).then(|| Asking {
        question: bytes.get_u32(),
        seconds: bytes.get_u32(),
        chosen: QueryType::ALL[usize::from(flags >> CHOSEN_SHIFT)],
        rerouted: flags & REROUTED != 0,
        observed: flags & OBSERVED != 0,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_field_survives_packing() {
        let asking = |chosen, rerouted, observed| {
            json!({"question": u32::MAX, "seconds": 7, "chosen": chosen,
                "rerouted": rerouted, "observed": observed})
        };
        let written = json!({
            "turns": [
                {"id": "00000000000000ff", "question": "那上海呢", "type": "AnalysisBreak",
                    "asking": asking("Knowledge", true, false)},
                {"id": "0000000000000002", "question": "", "type": "Knowledge", "asking": null},
                {"id": "0000000000000001", "question": "q", "type": "DataQuery",
                    "asking": asking("AnalysisBreak", false, true)},
            ],
            "lastQuestion": u64::MAX,
            "lastMillis": 1_700_000_000_000_i64,
        });
        let packed = Packed::new(&serde_json::from_value(written.clone()).unwrap());
        assert_eq!(serde_json::to_value(packed.unpack()).unwrap(), written);
        assert_eq!(packed.last_millis(), 1_700_000_000_000);
        assert_eq!(packed.newest_id(), Some(DecisionId(255)));
        assert_eq!(Packed::new(&Stored::default()).newest_id(), None);
    }
}
