//! The first revisions of a store: those in the folders of `state.dir`, or else the files on disk.
//!
//! A folder is `revisions/<sequence>-<revision>/<n>/…`, where `n` counts the rules directories from 1.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use jiff::Timestamp;
use serde::Deserialize;

use super::read_json;
use crate::bounds::Heartbeat;
use crate::diagnostics::{Diagnostics, Message, messages};
use crate::revisions::{Content, Draft, adoption_hash, compile, last_good, read_marks};
use crate::rules::{File, Loader, MARKS_FILE, Mark, Options, Role, Snapshot, Subjects};
use crate::settings::Settings;
use crate::store::{self, Blob, Change, Edit, Key, Kind, Origin, State, Transaction};

#[derive(Default)]
pub struct History {
    /// In the order of their ids, which count from 1.
    changes: Vec<(Change, Vec<Edit>)>,
    serving: Content,
    /// The files that count as proposed.
    seen: Content,
    adopted_marks: Vec<i64>,
    /// Whether an earlier store was lost. The guard must then assume that the site had enough questions.
    pub follows_lost_store: bool,
}

struct Folder {
    revision: String,
    note: Note,
    content: Content,
}

#[derive(Default, Deserialize)]
struct Note {
    time: Timestamp,
    author: Option<String>,
    approval: Option<Approval>,
}

#[derive(Deserialize)]
struct Approval {
    action: String,
    by: Option<String>,
}

#[derive(Deserialize)]
struct Holds {
    revision: Option<String>,
}

impl History {
    pub fn gather(settings: &Settings, on_disk: &Snapshot) -> Result<Self, Diagnostics> {
        let options = settings.rule_options();
        let is_readable = on_disk.diagnostics.errors() == 0;
        let disk = content_of(on_disk, &options);
        let now = Timestamp::now();
        let mut history = Self::default();
        history.adopt_rows_of(on_disk, &options);

        // A last good revision without a history means that the store has been deleted.
        if let Some(content) = last_good::read(&settings.state.dir) {
            history.add_live(Change::new(Origin::Restore, None, now), content);
            // Treat the files on disk as seen: any that differ must have been held or refused.
            history.seen = disk;
            history.follows_lost_store = true;
            return Ok(history);
        }
        let state = &settings.state.dir;
        let mut served = read_folders(&state.join("revisions"), &options);
        if served.is_empty() {
            if !is_readable {
                return Err(on_disk.diagnostics.clone());
            }
            compile(
                &mut Loader::default(),
                &disk.snapshot(&options.dirs),
                &options,
            )?;
            history.add_live(Change::new(Origin::Disk, None, now), disk.clone());
            history.seen = disk;
            return Ok(history);
        }

        let mut loader = Loader::default();
        let mut broken = Vec::new();
        for folder in &mut served {
            broken = take_out_broken_tables(&mut folder.content, &mut loader, &options);
        }
        history.add_folders(served, read_folders(&state.join("set-aside"), &options));
        history.adopt_marks_of(&history.serving.clone());
        history.add_upgrade(broken);
        if is_readable {
            let holds = read_json::<Holds>(&state.join("revisions/held.json"));
            history.hold_what_was_waiting(&disk, holds.ok().and_then(|holds| holds.revision));
        }
        Ok(history)
    }

    pub fn save(&self, transaction: &Transaction<'_>) -> store::Result<()> {
        for (change, edits) in &self.changes {
            transaction.save_edits(transaction.save_change(change)?, edits)?;
        }
        for (key, blob) in self.seen.0.iter().filter(|(key, _)| key.kind != Kind::Mark) {
            transaction.set_seen_file(key, Some(blob.hash), false)?;
        }
        self.adopted_marks
            .iter()
            .try_for_each(|hash| transaction.adopt_mark(*hash))
    }

    /// Notes the rows of `marks.csv` as adopted, by their text in the file.
    fn adopt_rows_of(&mut self, on_disk: &Snapshot, options: &Options) {
        let table = on_disk.all.iter().find(|file| is_marks_table(file));
        let marks = table.and_then(|file| read_marks(&file.bytes, options.table_encoding).ok());
        self.adopted_marks
            .extend(marks.iter().flatten().map(adoption_hash));
    }

    fn adopt_marks_of(&mut self, content: &Content) {
        let marks = content.items::<Mark>(Kind::Mark, "");
        self.adopted_marks
            .extend(marks.map(|(_, mark)| adoption_hash(&mark)));
    }

    /// Adds a change, and computes its revision's name if it has none.
    fn add(&mut self, state: State, mut change: Change, edits: Vec<Edit>) {
        if change.revision.is_empty() {
            change.revision = self.serving.with(&edits).snapshot(&[]).revision();
        }
        self.changes.push((Change { state, ..change }, edits));
    }

    fn add_live(&mut self, change: Change, content: Content) {
        let position = Some(self.changes.len() as i64 + 1);
        let edits = self.serving.edits_to(&content);
        self.add(
            State::Live,
            Change {
                position,
                baseline: position,
                ..change
            },
            edits,
        );
        self.serving = content;
    }

    fn add_folders(&mut self, served: Vec<Folder>, set_aside: Vec<Folder>) {
        let mut set_aside = set_aside.into_iter().peekable();
        for folder in served {
            while let Some(dropped) = set_aside.next_if(|one| one.note.time < folder.note.time) {
                self.add_dropped(&dropped);
            }
            let mut change = folder.change();
            if change.origin == Origin::Restore {
                let mut earlier = self.changes.iter().map(|(earlier, _)| earlier);
                change.target = earlier
                    .find(|one| one.revision == folder.revision)
                    .and_then(|one| one.position);
            }
            self.add_live(change, folder.content);
        }
        set_aside.for_each(|dropped| self.add_dropped(&dropped));
    }

    fn add_dropped(&mut self, folder: &Folder) {
        self.add(
            State::Dropped,
            folder.change(),
            self.serving.edits_to(&folder.content),
        );
    }

    /// Adds an upgrade change if the last revision's hash differs in this release, and a refused change for each table
    /// in `broken`.
    fn add_upgrade(&mut self, broken: Vec<(Edit, Message)>) {
        let revision = self.serving.snapshot(&[]).revision();
        let mut changes = self.changes.iter().map(|(change, _)| change);
        if changes
            .rfind(|change| change.state == State::Live)
            .is_some_and(|last| last.revision != revision)
        {
            self.add_live(
                Change::new(Origin::Upgrade, None, Timestamp::now()),
                self.serving.clone(),
            );
        }
        self.seen = self.serving.clone();
        for (edit, reason) in broken {
            self.seen.set(edit.key.clone(), edit.new.clone());
            let change = Change {
                reason: Some(reason),
                ..Change::new(Origin::Disk, None, Timestamp::now())
            };
            self.add(State::Refused, change, vec![edit]);
        }
    }

    /// Carries over as held changes what was waiting at the upgrade. `held` names the held revision, if any. Marks that
    /// hadn't gone live are always held, since no watcher will propose them.
    fn hold_what_was_waiting(&mut self, disk: &Content, mut held: Option<String>) {
        let (mut marks, mut files): (Vec<_>, Vec<_>) = self
            .seen
            .edits_to(disk)
            .into_iter()
            .partition(|edit| edit.key.kind == Kind::Mark);
        files.retain(|edit| held.is_some() && edit.key.kind == Kind::Directory(0));
        // If the table no longer parses as marks, don't mistake that for the removal of every mark.
        marks.retain(|_| {
            disk.get(&Key::new(Kind::Directory(0), MARKS_FILE))
                .is_none()
        });
        let author_of = |edit: &Edit| {
            serde_json::from_slice::<Mark>(&edit.new.as_ref()?.bytes)
                .ok()?
                .marked_by
        };
        let author = marks.iter().find_map(author_of);

        self.seen = self.seen.with(&files);
        for edit in &mut files {
            edit.old = self.serving.get(&edit.key).cloned();
        }
        for (origin, author, edits) in [
            (Origin::Disk, None, files),
            (Origin::Workbench, author, marks),
        ] {
            if !edits.is_empty() {
                let change = Change {
                    revision: held.take().unwrap_or_default(),
                    reason: Some(messages::was_waiting_at_upgrade()),
                    ..Change::new(origin, author.as_deref(), Timestamp::now())
                };
                self.add(State::Held, change, edits);
            }
        }
    }
}

impl Folder {
    /// Returns `None` if the folder has been edited or damaged, so that it no longer matches its revision's hash.
    fn read(dir: &Path, revision: &str, options: &Options) -> Option<Self> {
        let number = |entry: fs::DirEntry| entry.file_name().to_str()?.parse::<u8>().ok();
        let layers = fs::read_dir(dir).ok()?.flatten().filter_map(number).max()?;
        let layers: Vec<_> = (1..=layers)
            .map(|layer| dir.join(layer.to_string()))
            .collect();
        let snapshot = Snapshot::take(&layers, &Heartbeat::default());
        // Tolerate a mismatch if there are warnings: a copy that loaded then is skipped now, which changes the hash.
        if snapshot.revision() != revision && snapshot.diagnostics.warnings() == 0 {
            return None;
        }
        let written = || dir.metadata().ok()?.modified().ok()?.try_into().ok();
        let without_note = |_| Note {
            time: written().unwrap_or_default(),
            ..Note::default()
        };
        Some(Self {
            revision: revision.to_owned(),
            note: read_json(&dir.join("revision.json")).unwrap_or_else(without_note),
            content: content_of(&snapshot, options),
        })
    }

    fn change(&self) -> Change {
        let Note {
            time,
            author,
            approval,
        } = &self.note;
        let origin = if author.is_some() {
            Origin::Workbench
        } else {
            Origin::Disk
        };
        let change = match approval {
            Some(Approval { action, by }) if action == "rolledBack" => {
                Change::new(Origin::Restore, by.as_deref(), *time)
            }
            _ => Change {
                decided_by: approval.as_ref().and_then(|approval| approval.by.clone()),
                ..Change::new(origin, author.as_deref(), *time)
            },
        };
        Change {
            revision: self.revision.clone(),
            ..change
        }
    }
}

/// Removes the tables with errors that earlier releases tolerated. Returns each one as an edit, with its errors.
fn take_out_broken_tables(
    content: &mut Content,
    loader: &mut Loader,
    options: &Options,
) -> Vec<(Edit, Message)> {
    let as_accepted = Options {
        require_tests: false,
        ..options.clone()
    };
    let is_table = |file: &&File| match file.role {
        Role::Subjects | Role::Example | Role::Test => true,
        Role::List => !file.name.to_lowercase().ends_with(".txt"),
        Role::Rule | Role::After | Role::Prompt => false,
    };
    let mut broken = Vec::new();
    loop {
        let snapshot = content.snapshot(&options.dirs);
        let mut tables = snapshot.all.iter().filter(is_table).peekable();
        let faults = tables
            .peek()
            .and_then(|_| compile(loader, &snapshot, &as_accepted).err())
            .unwrap_or_default();
        let Some(file) = tables.find(|file| faults.has_error_in(&file.path)) else {
            return broken;
        };
        let key = Key::new(Kind::Directory(file.layer), &file.name);
        let new = content.0.remove(&key);
        broken.push((
            Edit {
                key,
                old: None,
                new,
            },
            Message::new(|language| faults.to_text(language)),
        ));
    }
}

/// Oldest first.
fn read_folders(dir: &Path, options: &Options) -> Vec<Folder> {
    let read = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (sequence, revision) = name.split_once('-')?;
        Some((
            sequence.parse::<u64>().ok()?,
            Folder::read(&entry.path(), revision, options)?,
        ))
    };
    let folders: BTreeMap<_, _> = fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(read)
        .collect();
    folders.into_values().collect()
}

fn is_marks_table(file: &File) -> bool {
    (file.layer, file.name.as_str()) == (0, MARKS_FILE)
}

/// A snapshot as content. The first directory's `examples/marks.csv` becomes marks, unless it can't be parsed as such.
fn content_of(snapshot: &Snapshot, options: &Options) -> Content {
    let as_marks = |bytes: &[u8]| {
        let mut marks = read_marks(bytes, options.table_encoding).ok()?;
        // Reverse, since of two rows for one mark the first wins in a table, and the last in a draft.
        marks.reverse();
        let mut items = BTreeMap::new();
        let draft = Draft {
            marks,
            ..Draft::default()
        };
        draft
            .add_marks(
                &Content::default(),
                &Subjects::default(),
                &options.masker,
                &mut items,
            )
            .ok()?;
        Some(items)
    };
    let mut content = Content::default();
    for file in &snapshot.all {
        match is_marks_table(file)
            .then(|| as_marks(&file.bytes))
            .flatten()
        {
            Some(marks) => marks
                .into_iter()
                .for_each(|(key, mark)| content.set(key, mark)),
            None => content.set(
                Key::new(Kind::Directory(file.layer), &file.name),
                Some(Blob::new(file.bytes.clone())),
            ),
        }
    }
    content
}
