//! Reads a table of questions into its distinct rows, which are kept to be reviewed and labelled.

use std::io::BufRead;
use std::sync::Arc;
use std::time::Instant;

use foldhash::HashMap;
use jiff::Timestamp;

use super::export::{MAX_BYTES, MAX_ROWS};
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::question::{Context, Name, OfflineQuestion, Question, TableConversations};
use crate::rules::{QuestionScope, RuleSet};
use crate::store::{SavedQuestion, SubjectScope, Upload};
use crate::tables::Table;
use crate::text::{Masker, clip};

const MAX_NAME_BYTES: usize = 200;

pub struct UploadReader<'a> {
    pub rules: &'a RuleSet,
    pub masker: &'a Arc<Masker>,
    /// Rows of other subjects are left out.
    pub subjects: &'a SubjectScope,
    pub deadline: Option<Instant>,
}

impl UploadReader<'_> {
    /// Reads the table offline: the encoder and the LLM are left to the traffic.
    pub fn read(
        &self,
        name: &str,
        table: &Table<'_>,
        bytes: impl BufRead,
        diagnostics: &mut Diagnostics,
    ) -> Upload {
        let mut upload = Upload {
            name: self
                .masker
                .mask(clip(name, MAX_NAME_BYTES))
                .replace(char::is_control, " "),
            time: Timestamp::now(),
            is_partial: false,
            rows: Vec::new(),
        };
        let mut positions = HashMap::<_, usize>::default();
        let mut text_bytes = 0;
        let mut of_other_subjects: usize = 0;
        let mut conversations = TableConversations::default();
        table.read_unlabelled(bytes, diagnostics, |row, _| {
            upload.is_partial |= self
                .deadline
                .is_some_and(|deadline| Instant::now() > deadline)
                || upload.rows.len() == MAX_ROWS
                || text_bytes > MAX_BYTES;
            if upload.is_partial {
                return;
            }
            let mut saved = self.masked(row.trial);
            saved.expected = row.expected;
            if !self.admits(&saved) {
                of_other_subjects += 1;
                return;
            }
            conversations.recall(&saved.question, &mut saved.context);
            let outcome = self
                .rules
                .decide_offline(&saved.question, &mut saved.context);
            conversations.remember(&saved.question, outcome.turn());

            let scope = QuestionScope::new(self.rules, &saved.question, &saved.context);
            let circumstances = (
                saved.question.request().incoming_type(),
                scope.subject(),
                scope.previous(),
                saved.context.is_asked_again(),
            );
            let key = (
                saved.question.text().to_owned(),
                circumstances,
                outcome.kind,
                saved.expected,
            );
            let position = *positions.entry(key).or_insert(upload.rows.len());
            match upload.rows.get_mut(position) {
                Some(same) => same.count += 1,
                None => {
                    text_bytes += size_of_texts(&saved.question, &saved.context);
                    upload.rows.push(saved);
                }
            }
        });
        if of_other_subjects > 0 {
            let message = messages::rows_of_other_subjects(of_other_subjects);
            diagnostics.push(Diagnostic::in_file(codes::PASSED_OVER, name, message).warning());
        }
        upload
    }

    pub fn admits(&self, saved: &SavedQuestion) -> bool {
        let subject = QuestionScope::new(self.rules, &saved.question, &saved.context).subject();
        subject.is_none_or(|subject| self.subjects.admits(Some(&subject.id)))
    }

    fn masked(
        &self,
        OfflineQuestion {
            request,
            mut context,
        }: OfflineQuestion,
    ) -> SavedQuestion {
        for (name, value) in &mut context.overrides {
            // As in live traffic, ids, mapped headers and the site's names for its subjects stay as they are.
            let is_kept = match name {
                Name::SubjectId | Name::ModelId | Name::TableId | Name::Header(_) => true,
                Name::SubjectName => self.rules.subjects.has_name(value),
                _ => false,
            };
            if !is_kept {
                self.masker.mask_in_place(value);
            }
        }
        // People often put subjects' names in the id column, so resolve those.
        let subjects = &self.rules.subjects;
        for (_, id) in context
            .overrides
            .iter_mut()
            .filter(|(name, _)| *name == Name::SubjectId)
        {
            *id = subjects.id_or_as_typed(id).to_owned();
        }
        let named = context
            .overridden(&Name::SubjectName)
            .filter(|name| subjects.has_name(name));
        if let Some(id) = named.and_then(|name| subjects.id_of(name).ok())
            && context.overridden(&Name::SubjectId).is_none()
            && request.subject_id.is_none()
        {
            context.overrides.push((Name::SubjectId, id.to_owned()));
        }
        SavedQuestion::new(Question::masked(request, self.masker), context)
    }
}

fn size_of_texts(question: &Question, context: &Context) -> usize {
    let turns = context.history.iter().map(|turn| turn.question.len());
    let cells = context.overrides.iter().map(|(_, value)| value.len());
    let request = question.request();
    request.query.len().max(request.body().len()) + turns.chain(cells).sum::<usize>()
}
