//! What rules decide on: a [`Question`], its [`Context`], and the [`Name`]s that they go by.

mod context;
mod conversation;
mod cues;
mod label;
mod limits;
mod markers;
mod names;
mod table_conversations;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub use self::context::{
    Context, DecisionId, EncoderAnswer, EncoderFault, Entry, LlmAnswer, NoAnswer, Repeat, Turn,
};
pub use self::conversation::{Conversation, ConversationKey, StoredConversation, Update};
pub use self::label::Label;
pub use self::limits::{Circumstances, Limits};
pub use self::markers::Marker;
pub use self::names::{Name, header_name, is_type_name, type_synonym};
pub use self::table_conversations::TableConversations;
use crate::protocol::{ChatRequest, TokenType, Wording, with_stand_ins};
use crate::text::{Masker, fold, trim_end_punctuation};

/// A request, with the forms of its text that rules and models read. Each form is computed lazily, once.
#[derive(Debug, Default)]
pub struct Question {
    request: ChatRequest,
    folded: OnceLock<String>,
    /// `None` inside if no token is blanked, in which case the wording is the question itself.
    blanked: OnceLock<Option<Blanked>>,
    with_stand_ins: OnceLock<Option<String>>,
}

#[derive(Debug)]
struct Blanked {
    wording: Wording,
    folded: String,
}

impl From<ChatRequest> for Question {
    fn from(request: ChatRequest) -> Self {
        Self {
            request,
            ..Self::default()
        }
    }
}

impl Question {
    /// Masks personal data first. All outside input goes through this, so that rules see exactly what is stored.
    pub fn masked(request: ChatRequest, masker: &Arc<Masker>) -> Self {
        request.masked(masker).into()
    }

    pub fn request(&self) -> &ChatRequest {
        &self.request
    }

    /// What the user typed.
    pub fn text(&self) -> &str {
        &self.request.query
    }

    /// The text, trimmed and folded.
    pub fn folded(&self) -> &str {
        self.folded.get_or_init(|| fold(self.text().trim()))
    }

    /// The text with a space in place of each name from the user's own data.
    pub fn wording(&self) -> &str {
        self.blanked()
            .map_or(self.text(), |blanked| &blanked.wording.text)
    }

    /// The wording, trimmed and folded.
    pub fn folded_wording(&self) -> &str {
        match self.blanked() {
            Some(blanked) => &blanked.folded,
            None => self.folded(),
        }
    }

    /// The folded text, with an everyday stand-in for each column's name that could mislead a model. `None` if there is
    /// no such name.
    pub fn with_stand_ins(&self) -> Option<&str> {
        let replace = || {
            let text =
                with_stand_ins(self.text(), self.request.tokens(), cues::is_misleading_name)?;
            Some(fold(text.trim()))
        };
        self.with_stand_ins.get_or_init(replace).as_deref()
    }

    /// Whether the question only names something, so that any mode could be meant.
    pub fn is_bare_term(&self) -> bool {
        let whole = trim_end_punctuation(self.text().trim());
        let mut tokens = self.request.tokens().iter();
        cues::is_bare_term(self.folded())
            || tokens
                .any(|token| token.text == whole && token.kind.is_some_and(TokenType::is_own_data))
    }

    /// The byte ranges of the text that are names from the user's own data.
    pub fn own_data(&self) -> &[Range<usize>] {
        self.blanked()
            .map_or(&[], |blanked| &blanked.wording.blanks)
    }

    /// The same question with these bytes of its text left out.
    pub fn without(&self, part: Range<usize>) -> Self {
        let text = [&self.text()[..part.start], &self.text()[part.end..]].concat();
        let mut request = ChatRequest::new(&text, self.request.incoming_type());
        request.add_tokens(self.request.tokens().to_vec());
        request.into()
    }

    /// The byte of the text that a byte of the wording came from.
    pub fn offset_in_text(&self, offset_in_wording: usize) -> usize {
        match self.blanked() {
            Some(blanked) => blanked.wording.offset_in_question(offset_in_wording),
            None => offset_in_wording,
        }
    }

    fn blanked(&self) -> Option<&Blanked> {
        let blank = || {
            let wording = Wording::new(self.text(), self.request.tokens())?;
            let folded = fold(wording.text.trim());
            Some(Blanked { wording, folded })
        };
        self.blanked.get_or_init(blank).as_ref()
    }
}

/// A question and context that don't come from live traffic: a table's row, or the input to `explain`.
#[derive(Debug, Default)]
pub struct OfflineQuestion {
    pub request: ChatRequest,
    pub context: Context,
}
