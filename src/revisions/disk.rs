//! Turns the operators' saves into changes.
//!
//! The store remembers each file as it was last proposed. A change consists only of the files that differ from that, so
//! a held, broken, dropped or reverted file can stay on disk without becoming part of the next save.

use std::collections::BTreeSet;

use super::arrivals::{Arrivals, SavedFiles, sort_at_start};
use super::judge::ApprovalStatus;
use super::marks_table::without_adopted;
use super::merge::Rebased;
use super::seen_files::{SeenFiles, hash_of};
use super::{Comparison, Content, FileChange, Judgement, Result, Revisions, Verdict};
use crate::diagnostics::{Diagnostic, Diagnostics, codes, messages};
use crate::rules::{MARKS_FILE, Options, Snapshot};
use crate::store::{self, Blob, Change, Edit, Key, Kind, Origin, State, Transaction};

/// What this process knows of the files.
#[derive(Default)]
pub(super) struct DiskState {
    /// The files as this process last proposed them.
    files: Option<Content>,
    arrivals: Arrivals,
    /// The diagnostics of the saves that are refused.
    faults: Option<Diagnostics>,
}

/// A snapshot's files, without the rows of `marks.csv` that have become marks in the store.
pub fn files_of(
    snapshot: &Snapshot,
    options: &Options,
    transaction: &Transaction<'_>,
) -> store::Result<Content> {
    let mut files = Content::default();
    for file in &snapshot.all {
        let mut bytes = file.bytes.clone();
        if (file.layer, file.name.as_str()) == (0, MARKS_FILE) {
            match without_adopted(
                &bytes,
                options.table_encoding,
                &transaction.adopted_marks()?,
            ) {
                Some(rest) if rest.is_empty() => continue,
                Some(rest) => bytes = rest.into(),
                None => {}
            }
        }
        files.set(
            Key::new(Kind::Directory(file.layer), &file.name),
            Some(Blob::new(bytes)),
        );
    }
    Ok(files)
}

impl Revisions {
    /// Proposes the files saved since the last call, and retries the refused saves. Returns `None` if that changes
    /// nothing. The snapshot must have no errors.
    pub fn propose_files(&mut self, snapshot: &Snapshot) -> Result<Option<Judgement>> {
        let judgement = self.retry_on_conflict(|this| this.try_to_propose_files(snapshot))?;
        Ok(Some(judgement).filter(|judgement| !judgement.edits.is_empty()))
    }

    /// Returns `None` if another process has stored a change meanwhile.
    fn try_to_propose_files(&mut self, snapshot: &Snapshot) -> Result<Option<Judgement>> {
        let (files, mut known) = self.read_files(snapshot)?;
        let serving = self.head.content.clone();
        let saved = self.newly_saved(&files, &mut known)?;

        let is_written_over = |(_, keys): &&(Change, BTreeSet<Key>)| !keys.is_disjoint(&saved);
        let (mut replaced, mut refused): (Vec<_>, Vec<_>) =
            known.open.iter().partition(is_written_over);
        refused.retain(|(change, keys)| {
            change.state == State::Refused && keys.iter().all(|key| known.has(key, &files))
        });
        // A save can fix an earlier refused one, as by adding a list that it names, so try them together.
        let together = [&replaced[..], &refused].concat();
        let mut judgement = self.judge_files(&files, &saved, &together, &known)?;
        let faults = match &judgement.verdict {
            Verdict::Refused(faults) => Some(faults.clone()),
            _ => None,
        };
        if faults.is_some() && !refused.is_empty() {
            judgement = self.judge_files(&files, &saved, &replaced, &known)?;
        } else {
            replaced = together;
        }

        let is_shared = self.store.database.is_shared();
        let mut not_yet_here =
            BTreeSet::from_iter(replaced.iter().flat_map(|(_, keys)| keys).cloned());
        not_yet_here.retain(|key| is_shared && !saved.contains(key) && !known.has(key, &files));
        let ended = Vec::from_iter(replaced.iter().map(|(change, _)| Change {
            state: State::Replaced,
            ..change.clone()
        }));
        if !saved.is_empty() || !ended.is_empty() {
            let stored = self.commit(judgement, |transaction| {
                known.settle(transaction, &files, &saved, &serving, &ended)?;
                // These files haven't reached this replica yet. Reset them so that they don't count as undone.
                for key in &not_yet_here {
                    transaction.set_seen_file(key, hash_of(serving.get(key)), false)?;
                }
                known.last_version = transaction.last_version_number()?;
                Ok(())
            })?;
            let Some(stored) = stored else {
                return Ok(None);
            };
            judgement = stored;
        }
        let disk = &mut self.disk;
        disk.arrivals
            .note(disk.files.as_ref(), &files, known.last_version);
        (disk.files, disk.faults) = (Some(files), faults);
        Ok(Some(judgement))
    }

    /// The files that someone has saved, as opposed to those that reach a replica late.
    fn newly_saved(&self, files: &Content, known: &mut SeenFiles) -> Result<BTreeSet<Key>> {
        let mut saved = known.saved(files);
        // Propose only what changed for this process. During a hand-over the two releases have different shipped
        // rules, and would otherwise keep overwriting each other's.
        if let Some(earlier) = &self.disk.files {
            saved.retain(|key| earlier.get(key) != files.get(key));
            let was_serving = |key: &&Key| earlier.get(key) == self.head.content.get(key);
            known.were_serving = saved.iter().filter(was_serving).cloned().collect();
        }
        if self.store.database.is_shared() {
            let sorted = self.sort_arrivals(&saved, files, known)?;
            saved = sorted.saved;
            known.doubtful = &(&known.doubtful - &saved) | &sorted.doubtful;
        }
        Ok(saved)
    }

    pub fn has_refused_saves(&self) -> bool {
        self.disk.faults.is_some()
    }

    fn sort_arrivals(
        &self,
        differing: &BTreeSet<Key>,
        files: &Content,
        known: &SeenFiles,
    ) -> Result<SavedFiles> {
        Ok(self.store.read(|transaction| match &self.disk.files {
            Some(earlier) => {
                let was_up_to_date =
                    |key: &Key| known.has(key, earlier) || known.were_serving.contains(key);
                self.disk
                    .arrivals
                    .sort_changed(differing, files, was_up_to_date, transaction)
            }
            None => sort_at_start(differing, files, transaction),
        })?)
    }

    fn read_files(&self, snapshot: &Snapshot) -> Result<(Content, SeenFiles)> {
        let options = self.settings.rule_options();
        Ok(self.store.read(|transaction| {
            Ok((
                files_of(snapshot, &options, transaction)?,
                SeenFiles::read(transaction)?,
            ))
        })?)
    }

    /// Judges the saved files and those of the `earlier` saves together, as one change.
    fn judge_files(
        &mut self,
        files: &Content,
        saved: &BTreeSet<Key>,
        earlier: &[&(Change, BTreeSet<Key>)],
        known: &SeenFiles,
    ) -> Result<Judgement> {
        let serving = &self.head.content;
        let of_earlier = earlier.iter().flat_map(|(_, keys)| keys);
        let keys: BTreeSet<_> = saved
            .iter()
            .chain(of_earlier.filter(|key| known.has(key, files)))
            .collect();
        let edits: Vec<_> = keys
            .into_iter()
            .filter_map(|key| serving.edit(key, files.get(key)))
            .collect();

        let has_files =
            |content: &Content, index| content.named(Kind::Directory(index), "").next().is_some();
        let is_emptied = |(index, _): &(usize, _)| {
            let is_edited = edits
                .iter()
                .any(|edit| edit.key.kind == Kind::Directory(*index));
            is_edited && has_files(serving, *index) && !has_files(files, *index)
        };
        let mut consent = ApprovalStatus::None;
        if let Some((_, dir)) = self.settings.rules.dir.iter().enumerate().find(is_emptied) {
            consent =
                ApprovalStatus::Wanted(messages::directory_emptied(dir.display().to_string()));
        } else if let Some(edit) = edits.iter().find(|edit| known.doubtful.contains(&edit.key)) {
            consent = ApprovalStatus::Wanted(messages::replica_has_outdated_file(&*edit.key.name));
        } else if let Some(edit) = edits
            .iter()
            .find(|edit| known.brings_back_undone(&edit.key, files, serving))
        {
            consent = ApprovalStatus::Wanted(messages::builds_on_undone(&*edit.key.name));
        }
        let change = Change::new(Origin::Disk, None, (self.clock)());
        self.judge(change, Rebased { edits, skipped: 0 }, consent)
    }

    /// Call before writing `to_write` to disk. Records the saves that it would overwrite and that aren't live as
    /// dropped changes, so that the history keeps them. Returns those changes, oldest first.
    pub fn set_aside(
        &mut self,
        snapshot: &Snapshot,
        to_write: &[Edit],
        by: &str,
    ) -> Result<Vec<Change>> {
        self.retry_on_conflict(|this| {
            let (files, known) = this.read_files(snapshot)?;
            let is_written = |key: &Key| to_write.iter().any(|edit| edit.key == *key);
            let serving = this.head.content.clone();
            let mut saved = known.saved(&files);
            saved.retain(is_written);
            let is_shared = this.store.database.is_shared();
            if is_shared {
                saved = this.sort_arrivals(&saved, &files, &known)?.saved;
            }
            let edits: Vec<_> = saved
                .iter()
                .filter_map(|key| serving.edit(key, files.get(key)))
                .collect();

            let dropped = |change| Change {
                state: State::Dropped,
                decided_by: Some(by.to_owned()),
                ..change
            };
            let open = known
                .open
                .iter()
                .filter(|(_, keys)| keys.iter().any(is_written));
            let mut ended: Vec<_> = open.map(|(change, _)| dropped(change.clone())).collect();
            let mut unseen = dropped(Change::new(Origin::Disk, None, (this.clock)()));
            unseen.revision = serving.with(&edits).snapshot(&[]).revision();
            let source = this.requester.source.clone();
            this.write(|transaction| {
                known.settle(transaction, &files, &saved, &serving, &ended)?;
                // Mark these as seen, or a replica that gets them after the next change would take them for a save.
                for edit in to_write
                    .iter()
                    .filter(|edit| is_shared && edit.new.as_ref() == serving.get(&edit.key))
                {
                    transaction.set_seen_file(&edit.key, hash_of(edit.new.as_ref()), false)?;
                }
                if !edits.is_empty() {
                    unseen.id = transaction.save_change(&unseen)?;
                    transaction.save_edits(unseen.id, &edits)?;
                    ended.push(unseen);
                }
                for change in &ended {
                    transaction.add_to_trail(&change.trail_entry(&source))?;
                }
                Ok(ended)
            })
        })
    }

    /// The edits that would make the files on disk match the live revision.
    pub fn edits_to_disk(&self, snapshot: &Snapshot) -> Result<Vec<Edit>> {
        let (files, _) = self.read_files(snapshot)?;
        let mut edits = files.edits_to(&self.head.content);
        edits.retain(|edit| matches!(edit.key.kind, Kind::Directory(_)));
        Ok(edits)
    }

    /// The files on this replica's disk that are outdated: the store has newer versions.
    pub fn late_keys(&self, snapshot: &Snapshot) -> Result<BTreeSet<Key>> {
        if !self.store.database.is_shared() {
            return Ok(BTreeSet::new());
        }
        let (files, known) = self.read_files(snapshot)?;
        let differing = known.saved(&files);
        Ok(&differing - &self.sort_arrivals(&differing, &files, &known)?.saved)
    }

    /// A warning if another replica has proposed newer files than this one has.
    pub fn late_files(&self) -> Result<Option<Diagnostic>> {
        let Some(files) = self
            .disk
            .files
            .as_ref()
            .filter(|_| self.store.database.is_shared())
        else {
            return Ok(None);
        };
        let known = self.store.read(SeenFiles::read)?;
        let mut differences = self.head.content.edits_to(files);
        differences.retain(|edit| {
            matches!(edit.key.kind, Kind::Directory(_)) && !known.has(&edit.key, files)
        });
        if differences.is_empty() {
            return Ok(None);
        }
        let dirs = Snapshot::describe(&self.settings.rules.dir);
        let names = FileChange::list(&FileChange::of_edits(&differences, false));
        let late = Diagnostic::in_file(codes::UNDONE, &dirs, messages::files_are_late()).warning();
        Ok(Some(
            late.note(messages::edited_files(names))
                .help(messages::wait_or_restore()),
        ))
    }

    /// Why the last proposed files differ from the live ones (refused, held or undone), if they do.
    pub fn disk_fault(&self) -> Result<Option<Diagnostics>> {
        let Some(files) = &self.disk.files else {
            return Ok(None);
        };
        let known = self.store.read(SeenFiles::read)?;
        let mut differences = self.head.content.edits_to(files);
        let is_late = |key: &Key| self.store.database.is_shared() && !known.has(key, files);
        differences
            .retain(|edit| matches!(edit.key.kind, Kind::Directory(_)) && !is_late(&edit.key));
        let names = |keep: &dyn Fn(&Key) -> bool| {
            let edits: Vec<_> = differences
                .iter()
                .filter(|edit| keep(&edit.key))
                .cloned()
                .collect();
            (!edits.is_empty()).then(|| {
                messages::edited_files(FileChange::list(&FileChange::of_edits(&edits, false)))
            })
        };

        let dirs = Snapshot::describe(&self.settings.rules.dir);
        let mut faults = Diagnostics::default();
        if known
            .open
            .iter()
            .any(|(change, _)| change.state == State::Refused)
        {
            faults = self.disk.faults.clone().unwrap_or_default();
        }
        for (change, keys) in known
            .open
            .iter()
            .filter(|(change, _)| change.state == State::Held)
        {
            if let Some((why, names)) = change.reason.as_ref().zip(names(&|key| keys.contains(key)))
            {
                let mut held = Diagnostic::in_file(
                    codes::HELD,
                    &dirs,
                    messages::edit_held(&change.revision, why),
                )
                .note(names);
                if let Some(comparison) = Comparison::of(change) {
                    held = held.note(comparison.summary());
                }
                faults.push(held.help(messages::approve_or_undo(&change.revision)));
            }
        }
        if let Some(names) = names(&|key| !known.is_open(key)) {
            let undone = Diagnostic::in_file(codes::UNDONE, &dirs, messages::files_were_undone());
            faults.push(undone.note(names).help(messages::write_files_back()));
        }
        Ok((faults.errors() > 0).then_some(faults))
    }
}
