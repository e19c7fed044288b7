//! The kinds of caller, and what each route asks of one.

use crate::store::{Permission, SubjectScope};

#[derive(Clone)]
pub enum Caller {
    /// Has shown nothing, or nothing right.
    Stranger,
    /// On this machine, at a new site: one that has no token or sign-in proxy, and has never had an account.
    Guest,
    Token,
    /// A sign-in proxy names this person, who has no role.
    Ungranted {
        name: String,
    },
    User {
        name: String,
        role: Permission,
        subjects: SubjectScope,
    },
}

/// Whom a route is for. Each admits all that the later ones do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Nothing,
    /// It shows the rules, and no user's question.
    Guest,
    /// It shows counts and changes, and no user's question.
    Token,
    Viewer,
    Editor,
    EditorOfAllSubjects,
}

impl Caller {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::User { name, .. } | Self::Ungranted { name } => Some(name),
            Self::Stranger | Self::Guest | Self::Token => None,
        }
    }

    /// Only someone who has one may read users' questions.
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

    /// Whether it may see text that could be any subject's question, such as a table of tests.
    pub fn reads_everything(&self) -> bool {
        self.role().is_some() && self.subjects().is_all()
    }

    pub fn meets(&self, need: Need) -> bool {
        let most = match self {
            Self::Stranger | Self::Ungranted { .. } => Need::Nothing,
            Self::Guest => Need::Guest,
            Self::Token => Need::Token,
            Self::User {
                role: Permission::Viewer,
                ..
            } => Need::Viewer,
            Self::User { subjects, .. } if subjects.is_all() => Need::EditorOfAllSubjects,
            Self::User { .. } => Need::Editor,
        };
        need <= most
    }
}
