//! Carries out an [`Erasure`] in a database.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use foldhash::HashSet;
use jiff::Timestamp;
use serde::Deserialize;

use super::decisions::BLOCK_LENGTH;
use super::erasure::{Erasure, Fate};
use super::transaction::{hex, text_in};
use super::{Database, Kind, Record, Result, SavedQuestion, Transaction};
use crate::diagnostics::{Language, Message, messages};
use crate::rules::Mark;

/// What was removed, and what had to be left.
#[derive(Default)]
pub struct Erased {
    pub decisions: usize,
    /// Later decisions that quoted one as an earlier turn.
    pub quoting_decisions: usize,
    pub samples: usize,
    pub conversations: usize,
    pub audit_questions: usize,
    /// Those in uploads, and those that were given to the LLM to label.
    pub saved_questions: usize,
    /// Those in drafts, and those in the history that don't serve.
    pub marks: usize,
    pub searches: usize,
    pub marks_left: Vec<Mark>,
    /// Rule files and other items, in the history or in a draft.
    pub others_left: Vec<Message>,
}

/// The marks in an entry of the workbench's draft.
#[derive(Deserialize)]
struct DraftMarks {
    mark: Option<Mark>,
    removed: Option<Mark>,
}

impl Database {
    /// Only looks. A read for each block lets checkpoints go on meanwhile.
    pub fn survey(&self, erasure: &mut Erasure) -> Result<()> {
        for block in self.read(|transaction| transaction.block_ids())? {
            self.read(|transaction| transaction.fates_in(block, erasure))?;
        }
        for sample in self.read(|transaction| transaction.samples())? {
            erasure.note(&sample.record, &sample.question);
        }
        Ok(())
    }

    /// In many short transactions, so that a server records on. If it is cut short, running it again finishes it.
    pub fn erase(&self, erasure: &mut Erasure) -> Result<Erased> {
        let mut erased = Erased::default();
        // These are found through the decisions, so they go first.
        self.write(|transaction| {
            transaction.erase_samples(erasure, &mut erased)?;
            transaction.erase_conversations(erasure, &mut erased)?;
            transaction.erase_audit_questions(erasure, &mut erased)?;
            transaction.erase_saved_questions(erasure, &mut erased)?;
            transaction.erase_searches(erasure, &mut erased)?;
            transaction.erase_drafts(erasure, &mut erased)?;
            transaction.erase_from_history(erasure, &mut erased)
        })?;
        for block in self.read(|transaction| transaction.block_ids())? {
            let fates = self.read(|transaction| transaction.fates_in(block, erasure))?;
            if !fates.is_empty() {
                self.write(|transaction| transaction.erase_decisions(block, &fates, &mut erased))?;
            }
        }
        Ok(erased)
    }
}

impl Transaction<'_> {
    fn block_ids(&self) -> Result<Vec<i64>> {
        self.column("SELECT id FROM decision_blocks ORDER BY id", [])
    }

    /// Of the rows that this query gives as an id and a line, those that don't stay as they are.
    fn fates(&self, sql: &str, ids: [i64; 2], erasure: &mut Erasure) -> Result<Vec<(i64, Fate)>> {
        let mut fates = Vec::new();
        self.each(sql, ids, |row| {
            let (record, question) = Record::from_line(text_in(row, 1)?)?;
            match erasure.fate_of(record, &question)? {
                Fate::Kept => {}
                fate => fates.push((row.get(0)?, fate)),
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(fates)
    }

    fn fates_in(&self, block: i64, erasure: &mut Erasure) -> Result<Vec<(i64, Fate)>> {
        let sql = "SELECT position, line FROM decisions WHERE position BETWEEN ?1 AND ?2 ORDER BY position";
        let first = block * BLOCK_LENGTH;
        self.fates(sql, [first, first + BLOCK_LENGTH - 1], erasure)
    }

    fn erase_decisions(
        &self,
        block: i64,
        fates: &[(i64, Fate)],
        erased: &mut Erased,
    ) -> Result<()> {
        let sql = "SELECT entries FROM decision_blocks WHERE id = ?1";
        let entries: String = self.value(sql, [block])?.unwrap_or_default();
        let mut entries: Vec<_> = entries.split('\n').collect();
        for (position, fate) in fates {
            if let Fate::Redacted(line) = fate {
                let sql = "UPDATE decisions SET line = ?2 WHERE position = ?1";
                erased.quoting_decisions += self.execute(sql, (position, line))?;
                continue;
            }
            erased.decisions +=
                self.execute("DELETE FROM decisions WHERE position = ?1", [position])?;
            // An empty entry keeps the others in their places.
            if let Some(entry) = entries.get_mut((position % BLOCK_LENGTH) as usize) {
                *entry = "";
            }
        }
        let sql = "UPDATE decision_blocks SET entries = ?2 WHERE id = ?1";
        self.execute(sql, (block, entries.join("\n"))).map(drop)
    }

    fn erase_samples(&self, erasure: &mut Erasure, erased: &mut Erased) -> Result<()> {
        let sql = "SELECT id, line FROM samples WHERE id BETWEEN ?1 AND ?2 ORDER BY first_asked";
        for (id, _) in self.fates(sql, [i64::MIN, i64::MAX], erasure)? {
            erased.samples += self.execute("DELETE FROM samples WHERE id = ?1", [id])?;
        }
        Ok(())
    }

    fn erase_conversations(&self, erasure: &Erasure, erased: &mut Erased) -> Result<()> {
        let mut keys = erasure.conversations();
        self.conversations_since(Timestamp::MIN, |key, turns| {
            keys.extend(erasure.is_in_turns(&turns).then_some(key));
        })?;
        for key in keys {
            erased.conversations +=
                self.execute("DELETE FROM conversations WHERE id = ?1", [hex(key)])?;
        }
        Ok(())
    }

    /// A person's mark on one stays, and counts on.
    fn erase_audit_questions(&self, erasure: &Erasure, erased: &mut Erased) -> Result<()> {
        for (audit, position, mut item) in self.audit_items_before(Timestamp::MAX)? {
            if erasure.has_turn(item.id, &item.question) {
                item.forget_text();
            } else if item.history.iter().any(|turn| erasure.has_question(turn)) {
                item.history.retain(|turn| !erasure.has_question(turn));
            } else {
                continue;
            }
            self.save_audit_item(&audit, position, &item)?;
            erased.audit_questions += 1;
        }
        Ok(())
    }

    fn erase_saved_questions(&self, erasure: &Erasure, erased: &mut Erased) -> Result<()> {
        for table in ["upload_rows", "llm_labels"] {
            let mut positions = Vec::new();
            self.scan(&format!("SELECT position, saved FROM {table}"), [], |row| {
                if erasure.has_saved(&SavedQuestion::read(row, 1)?) {
                    positions.push(row.get(0)?);
                }
                Ok(ControlFlow::Continue(()))
            })?;
            self.delete_all(table, "position", &positions)?;
            erased.saved_questions += positions.len();
        }
        for name in self.column::<String>("SELECT name FROM uploads", [])? {
            if erasure.is_in(&name) {
                self.execute("UPDATE uploads SET name = '…' WHERE name = ?1", [name])?;
            }
        }
        Ok(())
    }

    fn erase_searches(&self, erasure: &Erasure, erased: &mut Erased) -> Result<()> {
        let sql = "SELECT entry, quoted FROM trail_quotes";
        for (entry, quoted) in self.all(sql, [], |row| {
            Ok((row.get::<i64>(0)?, row.get::<String>(1)?))
        })? {
            if erasure.is_in_search(&quoted) {
                erased.searches +=
                    self.execute("DELETE FROM trail_quotes WHERE entry = ?1", [entry])?;
            }
        }
        Ok(())
    }

    fn erase_drafts(&self, erasure: &Erasure, erased: &mut Erased) -> Result<()> {
        for account in self.column::<String>("SELECT DISTINCT account FROM draft_entries", [])? {
            let mut is_left = false;
            for (name, entry) in self.draft(&account)? {
                let marks = serde_json::from_str::<DraftMarks>(entry.get());
                let mut marks = marks
                    .into_iter()
                    .flat_map(|one| one.mark.into_iter().chain(one.removed));
                if marks.any(|mark| erasure.has_mark(&mark)) {
                    self.set_draft_entry(&account, &name, None)?;
                    erased.marks += 1;
                } else {
                    is_left |= erasure.is_in(entry.get());
                }
            }
            erased
                .others_left
                .extend(is_left.then(|| messages::left_in_draft(&account)));
        }
        Ok(())
    }

    /// A mark that serves stays, since only a change may alter how questions are routed.
    fn erase_from_history(&self, erasure: &Erasure, erased: &mut Erased) -> Result<()> {
        // What a change had before it was approved on top of later ones.
        let sql = "DELETE FROM blobs WHERE hash NOT IN (SELECT old_hash FROM edits WHERE old_hash IS NOT NULL)
                                       AND hash NOT IN (SELECT new_hash FROM edits WHERE new_hash IS NOT NULL)";
        self.execute(sql, [])?;
        let serving = self.edited_between(0, i64::MAX)?.into_iter();
        let serving: HashSet<_> = serving
            .filter_map(|(_, blob)| Some(blob?.version()))
            .collect();
        let left_earlier: HashSet<String> =
            HashSet::from_iter(self.column("SELECT question FROM marks_to_erase", [])?);
        let mut left_now = BTreeSet::new();
        let mut unused = Vec::new();
        let mut others = BTreeSet::new();
        let sql = "SELECT kind, name, hash, content FROM (
                       SELECT kind, name, old_hash AS used FROM edits UNION SELECT kind, name, new_hash FROM edits
                   ) AS versions JOIN blobs ON hash = used";
        self.scan(sql, [], |row| {
            let (kind, name, hash): (String, String, String) =
                (row.get(0)?, row.get(1)?, row.get(2)?);
            let content = text_in(row, 3)?;
            if kind == String::from(Kind::Mark) {
                let question = name.split('/').next().unwrap_or_default();
                match serde_json::from_slice(content)? {
                    mark if !erasure.has_mark(&mark) && !left_earlier.contains(question) => {}
                    mark if serving.contains(&hash) => {
                        left_now.insert(question.to_owned());
                        erased.marks_left.push(mark);
                    }
                    _ => unused.push(hash),
                }
            } else if erasure.is_in_file(content) {
                others.insert((kind, name));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        let others = others
            .iter()
            .map(|(kind, name)| messages::left_in_history(kind, name));
        erased.others_left.extend(others);

        self.execute("DELETE FROM marks_to_erase", [])?;
        for question in left_now {
            self.execute(
                "INSERT INTO marks_to_erase (question) VALUES (?1)",
                [question],
            )?;
        }
        for hash in &unused {
            self.execute("DELETE FROM blobs WHERE hash = ?1", [hash])?;
        }
        let is_gone =
            |column| format!("{column} IS NOT NULL AND {column} NOT IN (SELECT hash FROM blobs)");
        self.execute(
            &format!(
                "UPDATE edits SET old_hash = NULL WHERE {}",
                is_gone("old_hash")
            ),
            [],
        )?;
        let sql = format!(
            "DELETE FROM edits WHERE ({}) OR (old_hash IS NULL AND new_hash IS NULL)",
            is_gone("new_hash")
        );
        self.execute(&sql, [])?;
        erased.marks += unused.len();

        let mut is_rewritten = !unused.is_empty();
        for mut change in self.changes_before(i64::MAX, i64::MAX)? {
            if change
                .reason
                .as_ref()
                .is_some_and(|why| erasure.is_in(why.text(Language::English)))
            {
                change.reason = Some(messages::reason_erased());
                self.save_change(&change)?;
                is_rewritten = true;
            }
        }
        if is_rewritten {
            self.start_new_history()?;
        }
        Ok(())
    }
}
