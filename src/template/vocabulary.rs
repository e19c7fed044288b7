//! How a caller declares the names that its templates may use.

use crate::diagnostics::Message;

/// What a name can hold, so that a comparison that makes no sense fails at load.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Text, which is never meant as a number.
    Text,
    /// Text or a number.
    Scalar,
    List,
    /// One of these words, or null.
    OneOf(&'static [&'static str]),
    /// A whole number from 0 to this.
    Count(u32),
    /// A number from 0 to 1, or null.
    Fraction,
}

/// Why a name can't be used.
pub enum Unknown {
    /// There is no such name.
    Name,
    /// The name exists, but nothing at this site gives it a value. Carries the help text.
    Unsupplied(Message),
    /// The name isn't allowed in this kind of file. Holds the reason.
    Forbidden(Message),
}

pub trait Vocabulary {
    /// A resolved name, which a [`Scope`](super::Scope) turns into a value.
    type Name: Clone + PartialEq;

    /// Resolves a name in a condition, typed in any letter case.
    fn name(&self, typed: &str) -> Result<(Self::Name, Kind), Unknown>;

    /// Resolves what a prompt has between braces. [`Unknown::Name`] leaves it as text.
    fn marker(&self, typed: &str) -> Result<Self::Name, Unknown>;

    /// The keywords of a list, given its lower-cased name.
    fn list(&self, name: &str) -> Option<&[String]>;

    /// Every name, `list.NAME` included, to suggest after a typo.
    fn suggestions(&self) -> Vec<String>;

    /// The name that this word of another language means.
    fn translation(&self, _typed: &str) -> Option<&'static str> {
        None
    }

    /// Help for a lower-cased literal that the site's own files show this name can never equal.
    fn why_never_equal(&self, _name: &Self::Name, _literal: &str) -> Option<Message> {
        None
    }

    /// Another spelling that equals this lower-cased literal.
    fn synonym(&self, literal: &str) -> Option<&'static str>;
}
