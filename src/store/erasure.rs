//! Says what an erasure is of, and tells whether a decision, a turn or a mark is among it.

use std::collections::BTreeSet;

use encoding_rs::{BIG5, GB18030, UTF_8};
use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Record, SavedQuestion};
use crate::protocol::Token;
use crate::question::{
    Conversation, ConversationKey, DecisionId, Question, StoredConversation, Turn,
};
use crate::rules::Mark;
use crate::text::{fold, trim_end_punctuation};

#[derive(Clone, Serialize, Deserialize)]
pub enum Target {
    /// Folded.
    Text(String),
    /// Its `sessionId`.
    Conversation(String),
    /// A value of any of these mapped headers.
    User { name: String, headers: Vec<String> },
}

/// A target, with what has been found to belong to it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Erasure {
    target: Target,
    /// The `sessionId` of each conversation that has a turn to erase.
    sessions: BTreeSet<String>,
    #[serde(skip)]
    decisions: HashSet<DecisionId>,
    /// A hash of each of their questions, which is all that ties a mark to a user.
    #[serde(skip)]
    questions: HashSet<u64>,
}

pub enum Fate {
    Kept,
    /// It stays as this line, without the text of an earlier turn.
    Redacted(String),
    Removed,
}

impl Erasure {
    pub fn new(target: Target) -> Self {
        let mut sessions = BTreeSet::new();
        if let Target::Conversation(id) = &target {
            sessions.insert(id.clone());
        }
        Self {
            target,
            sessions,
            decisions: HashSet::default(),
            questions: HashSet::default(),
        }
    }

    /// How many distinct decisions have been found.
    pub fn decision_count(&self) -> usize {
        self.decisions.len()
    }

    pub fn conversations(&self) -> HashSet<ConversationKey> {
        let sessions = self.sessions.iter();
        sessions.map(|id| Conversation::key_of(id)).collect()
    }

    /// Returns whether it is to be removed, and if so remembers it. A turn comes before its follow-ups.
    pub fn note(&mut self, record: &Record, question: &Question) -> bool {
        if !self.is_of(record, question) {
            return false;
        }
        let session = question.request().session_id.iter();
        self.sessions
            .extend(session.filter(|id| !id.trim().is_empty()).cloned());
        self.decisions.insert(record.id);
        // As a turn, it is cut short.
        self.questions
            .extend([question.text(), Turn::clip(question.text())].map(question_hash));
        true
    }

    pub fn fate_of(&mut self, mut record: Record, question: &Question) -> serde_json::Result<Fate> {
        if self.note(&record, question) {
            return Ok(Fate::Removed);
        }
        let mut is_redacted = false;
        for turn in &mut record.context.history {
            if !turn.question.is_empty() && self.has_turn(turn.id, &turn.question) {
                turn.question = Default::default();
                is_redacted = true;
            }
        }
        Ok(match is_redacted {
            true => Fate::Redacted(record.to_line(question.request())?),
            false => Fate::Kept,
        })
    }

    pub fn has_turn(&self, id: DecisionId, question: &str) -> bool {
        self.decisions.contains(&id) || self.is_in(question)
    }

    /// Whether an earlier turn that is known only by its text may be an erased one.
    pub fn has_question(&self, question: &str) -> bool {
        self.is_in(question) || self.questions.contains(&question_hash(question))
    }

    pub fn has_mark(&self, mark: &Mark) -> bool {
        self.has_question(mark.question()) || mark.cells.values().any(|cell| self.is_in(cell))
    }

    /// Whether it is an erased question, quotes one, or names the target.
    pub fn has_saved(
        &self,
        SavedQuestion {
            question, context, ..
        }: &SavedQuestion,
    ) -> bool {
        let request = question.request();
        let overrides = context.overrides.iter().map(|(_, value)| value);
        let mut values = overrides
            .chain(context.headers.values())
            .chain(&request.session_id);
        let names_target = |value: &String| match &self.target {
            Target::User { name, .. } if value.trim().eq_ignore_ascii_case(name) => true,
            _ => self.is_in_search(value),
        };
        self.has_question(question.text())
            || self.is_in_tokens(request.tokens())
            || context
                .history
                .iter()
                .any(|turn| self.has_question(&turn.question))
            || values.any(names_target)
    }

    pub fn is_in_turns(&self, turns: &StoredConversation) -> bool {
        turns.questions().any(|question| self.is_in(question))
    }

    /// Whether what someone searched for gives the target away.
    pub fn is_in_search(&self, quoted: &str) -> bool {
        self.has_question(quoted) || (!self.is_of_text() && self.sessions.contains(quoted))
    }

    /// For a line of the log that a crash has cut short.
    pub fn is_in_damaged_line(&self, line: &str) -> bool {
        match &self.target {
            Target::Text(_) => self.is_in(line),
            Target::Conversation(name) | Target::User { name, .. } => {
                line.contains(name) || self.sessions.iter().any(|id| line.contains(id))
            }
        }
    }

    pub fn is_of_text(&self) -> bool {
        matches!(self.target, Target::Text(_))
    }

    /// Always false unless the target is a text.
    pub fn is_in(&self, text: &str) -> bool {
        matches!(&self.target, Target::Text(wanted) if fold(text).contains(wanted))
    }

    /// Whether a file has it in any encoding that a table can have, or escaped in lines of JSON.
    pub fn is_in_file(&self, bytes: &[u8]) -> bool {
        let is_in_json = |line: &str| {
            serde_json::from_str::<serde_json::Value>(line)
                .is_ok_and(|json| self.is_in(&json.to_string()))
        };
        self.is_of_text()
            && [UTF_8, GB18030, BIG5].into_iter().any(|encoding| {
                let (text, ..) = encoding.decode(bytes);
                self.is_in(&text)
                    || text
                        .lines()
                        .filter(|line| line.contains("\\u"))
                        .any(is_in_json)
            })
    }

    fn is_of(&self, record: &Record, question: &Question) -> bool {
        let request = question.request();
        let session = request.session_id.as_deref().unwrap_or_default();
        let headers = &record.context.headers;
        match &self.target {
            Target::Text(wanted) => {
                question.folded().contains(wanted)
                    || self.is_in_tokens(request.tokens())
                    || headers.values().any(|value| self.is_in(value))
                    || self.is_in(session)
            }
            Target::Conversation(id) => {
                id == session || (record.is_truncated && Record::cut_id(id) == session)
            }
            Target::User { name, headers: own } => {
                let mut names = own.iter().filter_map(|one| headers.get(one)).peekable();
                // FineChatBI's own call to the preprocessing URL has none of the user's headers.
                match names.peek() {
                    Some(_) => names.any(|one| one.trim().eq_ignore_ascii_case(name)),
                    None => {
                        self.sessions.contains(session)
                            || (record.is_echo
                                && self.questions.contains(&question_hash(question.text())))
                    }
                }
            }
        }
    }

    fn is_in_tokens(&self, tokens: &[Token]) -> bool {
        let has_it = |token: &Token| {
            self.is_in(&token.text)
                || self.is_in(&token.table_field)
                || self.is_in_tokens(&token.similar_list)
        };
        tokens.iter().any(has_it)
    }
}

fn question_hash(question: &str) -> u64 {
    xxh3_64(trim_end_punctuation(&fold(question.trim())).as_bytes())
}
