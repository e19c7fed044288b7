//! The kinds of caller, and the access level that a route requires.

use crate::store::{Permission, SubjectScope};

#[derive(Clone)]
pub enum Caller {
    /// Unauthenticated: no credentials, or wrong ones.
    Anonymous,
    /// A local caller at a new site: one that has no token or sign-in proxy, and has never had an account.
    Guest,
    Token,
    /// Authenticated by a sign-in proxy, but without a role.
    Ungranted {
        name: String,
    },
    User {
        name: String,
        role: Permission,
        subjects: SubjectScope,
    },
}

/// The least access that a route requires, in ascending order: a caller who meets one level meets all earlier ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum AccessLevel {
    Nothing,
    /// For routes that show the rules, but no user's question.
    Guest,
    /// For routes that show counts and changes, but no user's question.
    Token,
    Viewer,
    Editor,
    EditorOfAllSubjects,
}

impl Caller {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::User { name, .. } | Self::Ungranted { name } => Some(name),
            Self::Anonymous | Self::Guest | Self::Token => None,
        }
    }

    /// Only a caller with a role may read users' questions.
    pub fn role(&self) -> Option<Permission> {
        match self {
            Self::User { role, .. } => Some(*role),
            _ => None,
        }
    }

    pub fn subjects(&self) -> &SubjectScope {
        match self {
            Self::User { subjects, .. } => subjects,
            _ => &SubjectScope::ALL,
        }
    }

    /// Whether the caller may see text that could be any subject's question, such as a table of tests.
    pub fn reads_everything(&self) -> bool {
        self.role().is_some() && self.subjects().is_all()
    }

    pub fn meets(&self, need: AccessLevel) -> bool {
        let most = match self {
            Self::Anonymous | Self::Ungranted { .. } => AccessLevel::Nothing,
            Self::Guest => AccessLevel::Guest,
            Self::Token => AccessLevel::Token,
            Self::User {
                role: Permission::Viewer,
                ..
            } => AccessLevel::Viewer,
            Self::User { subjects, .. } if subjects.is_all() => AccessLevel::EditorOfAllSubjects,
            Self::User { .. } => AccessLevel::Editor,
        };
        need <= most
    }
}
