//! The column `only`, which limits an example to its row's subject, its previous turn's type, or both.

use crate::diagnostics::{Message, messages};
use crate::question::{Limits, Name, OfflineQuestion};
use crate::text::fold;

#[derive(Clone, Copy, Default)]
pub struct Only {
    subject: bool,
    previous: bool,
}

impl Only {
    pub fn parse(cell: &str) -> Result<Self, Message> {
        let mut only = Self::default();
        for word in fold(cell).split(|c: char| !c.is_alphanumeric()) {
            match word {
                "" | "无" => {}
                "both" => (only.subject, only.previous) = (true, true),
                "subject" | "主题" => only.subject = true,
                "previous" | "上一轮" => only.previous = true,
                _ => return Err(messages::not_a_limit(cell)),
            }
        }
        Ok(only)
    }

    /// Fails if the row lacks the subject or the previous turn that it is to be limited to.
    pub fn limits_of(self, trial: &OfflineQuestion) -> Result<Limits, Message> {
        let mut limits = Limits::default();
        if self.subject {
            let context = &trial.context;
            let subject = context
                .overridden(&Name::SubjectId)
                .or(trial.request.subject_id.as_deref())
                .or(context.overridden(&Name::SubjectName));
            limits.subject = Some(subject.ok_or_else(messages::limit_without_subject)?.into());
        }
        if self.previous {
            let turn = trial.context.history.first();
            limits.previous = Some(turn.ok_or_else(messages::limit_without_previous)?.kind);
        }
        Ok(limits)
    }
}
