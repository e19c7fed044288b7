//! What the words between braces in a prompt stand for.

use super::Name;

/// The markers that Bitrix24 always defines. One without a value here renders as nothing.
const BITRIX_MARKERS: [&str; 9] = [
    "user_message",
    "original_message",
    "author_message",
    "context_messages",
    "fields",
    "language",
    "current_result0",
    "current_result1",
    "current_result2",
];

/// A marker's spelling is case-sensitive, unlike a name's in a condition.
#[derive(Debug)]
pub enum Marker {
    /// One of Bitrix24's own, with the name that gives it a value here if one does.
    Bitrix(Option<Name>),
    /// `author.*`, which a header can fill.
    Author,
    /// `user.*`, which nothing fills here.
    User,
    /// One that intentgate adds.
    Added(Name),
    /// A site's own `marker.*` if it has one of this name, and otherwise plain text.
    Custom,
}

impl Marker {
    pub fn of(typed: &str) -> Self {
        let name = |spelling: &str| Name::parse(spelling).map(|(name, _)| name);
        if BITRIX_MARKERS.contains(&typed) {
            return Self::Bitrix(match typed {
                "user_message" => Some(Name::Question),
                "original_message" => Some(Name::PreviousQuestion),
                "context_messages" => Some(Name::EarlierQuestions),
                _ => name(typed),
            });
        }
        if typed.starts_with("author.") {
            return Self::Author;
        }
        if typed.starts_with("user.") {
            return Self::User;
        }
        let is_added = typed.starts_with("tokens.")
            || ["question", "queryType", "guess.type", "llm.type"].contains(&typed);
        match name(typed) {
            Some(name) if is_added => Self::Added(name),
            _ => Self::Custom,
        }
    }
}
