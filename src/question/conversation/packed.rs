//! A conversation as a few bytes, since memory holds a hundred thousand of them.
//!
//! The bytes never leave the process, so their layout may change freely.

use std::sync::Arc;

use bytes::{Buf, BufMut};

use super::{Asking, MAX_QUESTION_BYTES, Stored, StoredTurn};
use crate::protocol::QueryType;
use crate::question::{DecisionId, Turn};
use crate::text::clip;

const HEAD_BYTES: usize = 17;
/// A turn without its question.
const TURN_BYTES: usize = 21;

const HAS_ASKING: u8 = 1;
const REROUTED: u8 = 2;
const OBSERVED: u8 = 4;
const PICK_CHANGED: u8 = 8;
const CHOSEN_SHIFT: u8 = 4;
/// In the length of a question.
const IS_UTF16: u16 = 1 << 15;

/// What [`Packed::bytes_of`] wrote.
#[derive(Clone, Copy)]
pub struct Packed<'b>(pub &'b [u8]);

impl Packed<'_> {
    pub fn bytes_of(stored: &Stored) -> Vec<u8> {
        let turn_bytes = |one: &StoredTurn| TURN_BYTES + one.turn.question.len();
        let length = HEAD_BYTES + stored.turns.iter().map(turn_bytes).sum::<usize>();
        let mut bytes = Vec::with_capacity(length);
        bytes.put_i64(stored.last_millis);
        bytes.put_u64(stored.last_question);
        bytes.put_u8(stored.picked_for_remark.map_or(u8::MAX, |kind| kind as u8));
        for StoredTurn { turn, asking } in &stored.turns {
            bytes.put_u64(turn.id.0);
            bytes.put_u8(turn.kind as u8);
            put_asking(&mut bytes, *asking);
            put_question(&mut bytes, &turn.question);
        }
        bytes
    }

    pub fn last_millis(self) -> i64 {
        (&self.0[..HEAD_BYTES]).get_i64()
    }

    pub fn newest_id(self) -> Option<DecisionId> {
        (&self.0[HEAD_BYTES..]).try_get_u64().ok().map(DecisionId)
    }

    pub fn unpack(self) -> Stored {
        let mut bytes = self.0;
        let last_millis = bytes.get_i64();
        let last_question = bytes.get_u64();
        let picked_for_remark = QueryType::ALL.get(usize::from(bytes.get_u8())).copied();
        let mut turns = Vec::new();
        while bytes.has_remaining() {
            let id = DecisionId(bytes.get_u64());
            let kind = QueryType::ALL[usize::from(bytes.get_u8())];
            let asking = get_asking(&mut bytes);
            let question = get_question(&mut bytes);
            let turn = Turn { id, question, kind };
            turns.push(StoredTurn { turn, asking });
        }
        Stored {
            turns,
            last_question,
            last_millis,
            picked_for_remark,
        }
    }
}

/// In whichever encoding is shorter. For Chinese that is UTF-16, by a third.
fn put_question(bytes: &mut Vec<u8>, question: &str) {
    let question = clip(question, MAX_QUESTION_BYTES);
    let mut buffer = [0; MAX_QUESTION_BYTES + 1];
    let units = encoding_rs::mem::convert_str_to_utf16(question, &mut buffer);
    if 2 * units < question.len() {
        bytes.put_u16(units as u16 | IS_UTF16);
        bytes.extend(buffer[..units].iter().flat_map(|unit| unit.to_le_bytes()));
    } else {
        bytes.put_u16(question.len() as u16);
        bytes.put_slice(question.as_bytes());
    }
}

fn get_question(bytes: &mut &[u8]) -> Arc<str> {
    let length = bytes.get_u16();
    let (encoding, size) = match length & IS_UTF16 {
        0 => (encoding_rs::UTF_8, length),
        _ => (encoding_rs::UTF_16LE, 2 * (length - IS_UTF16)),
    };
    let (question, rest) = bytes.split_at(size.into());
    *bytes = rest;
    encoding.decode_without_bom_handling(question).0.into()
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
    if asking.pick_changed {
        flags |= PICK_CHANGED;
    }
    bytes.put_u8(flags);
    bytes.put_u32(asking.question);
    bytes.put_u32(asking.seconds);
    bytes.put_u8(asking.earlier_tries);
}

fn get_asking(bytes: &mut &[u8]) -> Option<Asking> {
    let flags = bytes.get_u8();
    (flags & HAS_ASKING != 0).then(|| Asking {
        question: bytes.get_u32(),
        seconds: bytes.get_u32(),
        earlier_tries: bytes.get_u8(),
        pick_changed: flags & PICK_CHANGED != 0,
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
                "rerouted": rerouted, "observed": observed,
                "earlier_tries": 3, "pick_changed": observed})
        };
        let written = json!({
            "turns": [
                {"id": "00000000000000ff", "question": "\u{feff}那😀上海 Q2 呢", "type": "AnalysisBreak",
                    "asking": asking("Knowledge", true, false)},
                {"id": "0000000000000002", "question": "", "type": "Knowledge", "asking": null},
                {"id": "0000000000000001", "question": "\u{feff}why 上海 😀", "type": "DataQuery",
                    "asking": asking("AnalysisBreak", false, true)},
            ],
            "lastQuestion": u64::MAX,
            "lastMillis": 1_700_000_000_000_i64,
            "pickedForRemark": "Knowledge",
        });
        let bytes = Packed::bytes_of(&serde_json::from_value(written.clone()).unwrap());
        let packed = Packed(&bytes);
        assert_eq!(serde_json::to_value(packed.unpack()).unwrap(), written);
        assert_eq!(packed.last_millis(), 1_700_000_000_000);
        assert_eq!(packed.newest_id(), Some(DecisionId(255)));
        let empty = Packed::bytes_of(&Stored::default());
        assert_eq!(Packed(&empty).newest_id(), None);
    }

    #[test]
    fn the_longest_questions_survive_in_the_shorter_encoding() {
        for (question, size) in [("长".repeat(100), 200), ("x".repeat(300), 300)] {
            let mut bytes = Vec::new();
            put_question(&mut bytes, &question);
            assert_eq!(bytes.len(), size_of::<u16>() + size);
            assert_eq!(*get_question(&mut &bytes[..]), question);
        }
    }
}
