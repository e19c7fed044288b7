//! A simulation test: seeded random sequences of publishes, saves, approvals, undos, crashes and clock changes.
//!
//! Each rule file has its own word, which occurs in a fifth of the stored questions. A rule that routes that word is
//! "harmful": the guard must hold it.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{Content, Draft, Error, Judgement, Result, Revisions, Verdict};
use crate::bounds::Heartbeat;
use crate::migration;
use crate::rules::Snapshot;
use crate::settings::Settings;
use crate::store::{Blob, Key, Kind, NewDecision, Record, State};

const WORDS: [&str; 4] = ["销售", "库存", "回款", "客流"];
const HARMFUL: &str = "Knowledge @endif";
const BROKEN: &str = "@if (";

thread_local! {
    static HOURS_OFF: Cell<i64> = const { Cell::new(0) };
}

struct World {
    chance: Rng,
    settings: Settings,
    /// The first process watches the files, as a server does.
    processes: Vec<Revisions>,
    /// The author of each change that has been acknowledged, and what it was to add.
    acknowledged: BTreeMap<i64, (Option<String>, Vec<Blob>)>,
    /// Each revision that has served, in order.
    served: Vec<Content>,
    /// The versions of files that someone has dropped or taken out.
    undone: BTreeSet<u128>,
    versions: usize,
}

/// The action taken, which determines what it is allowed to have made live.
enum Act {
    Watch,
    Publish(Key),
    Approve,
    GoBack,
    Retry,
}

impl World {
    fn new(seed: u64, dir: &std::path::Path) -> Self {
        let mut settings = Settings::default();
        settings.rules.dir = vec![dir.join("rules")];
        settings.state.dir = dir.join("state");
        std::fs::create_dir(dir.join("rules")).unwrap();
        std::fs::write(dir.join("rules/05-examples.rule"), "{example.type}").unwrap();
        let store = migration::open_store(&settings);
        let on_disk = Snapshot::take(&settings.rules.dir, &Heartbeat::default());
        migration::start_history(&store, &settings, &on_disk)
            .unwrap()
            .unwrap();

        let record = |number: usize| {
            let request = json!({"sentence": {"query": format!("{}{number}", WORDS.get(number % 5).unwrap_or(&"其他"))}});
            let line = json!({
                "version": 1, "id": "1", "time": Timestamp::now(), "revision": "", "incoming": "DataQuery",
                "final": "DataQuery", "observed": false, "request": request, "entry": "preprocess",
                "history": [], "headers": {},
            });
            Record::from_line(line.to_string().as_bytes()).unwrap().0
        };
        let records: Vec<_> = (0..60).map(record).collect();
        let decisions: Vec<_> = records
            .iter()
            .map(|record| NewDecision::parse(record).unwrap())
            .collect();
        store
            .write(|transaction| transaction.add_samples(&decisions, 100))
            .unwrap();

        let mut world = Self {
            chance: Rng::with_seed(seed),
            settings,
            processes: Vec::new(),
            acknowledged: BTreeMap::new(),
            served: Vec::new(),
            undone: BTreeSet::new(),
            versions: 0,
        };
        world.processes = vec![world.start(), world.start()];
        world
            .served
            .push(Content::clone(world.processes[0].content()));
        world
    }

    fn start(&self) -> Revisions {
        let mut process = Revisions::new(
            Arc::new(migration::open_store(&self.settings)),
            &self.settings,
        );
        process.clock = || Timestamp::now() + SignedDuration::from_hours(HOURS_OFF.get());
        process.catch_up().unwrap();
        process
    }

    /// A rule file's name and a unique text for it.
    fn rule_file(&mut self, first_word: usize) -> (String, String) {
        self.versions += 1;
        let word = WORDS[first_word + self.chance.usize(..2)];
        let rule = match self.chance.u8(..4) {
            0 => format!("@if (contains(question, {word})) {HARMFUL}"),
            1 => BROKEN.to_owned(),
            _ => "@# harmless".to_owned(),
        };
        (
            format!("{word}.rule"),
            format!("{rule} @# {}", self.versions),
        )
    }

    /// Takes one random action. Returns the state of the change that it stored, if any.
    fn step(&mut self) -> Option<State> {
        let who = self.chance.usize(..2);
        let name = ["李雷", "韩梅梅"][self.chance.usize(..2)];
        let newest = self.acknowledged.keys().last().copied().unwrap_or(1);
        let id = (newest - self.chance.i64(0..5)).max(1);
        let (act, result) = match self.chance.u8(..14) {
            0..=2 => {
                let (name, text) = self.rule_file(0);
                std::fs::write(self.settings.rules.dir[0].join(name), text).unwrap();
                // The watcher may see several saves at once, or none before a crash.
                return self.chance.bool().then(|| self.watch()).flatten();
            }
            3 | 4 => {
                let (file, text) = self.rule_file(2);
                let key = Key::new(Kind::File, &file);
                let base = self.processes[who].content().get(&key).map(Blob::version);
                let draft = json!({"files": [{"name": file, "base": base, "text": text}]});
                (Act::Publish(key), self.publish(who, draft, name))
            }
            5 => {
                let expected = ["Knowledge", "AnalysisBreak"][self.chance.usize(..2)];
                let question = format!("其他{}", 4 + 5 * self.chance.u8(..3));
                let draft =
                    json!({"marks": [{"cells": {"query": question}, "expected": expected}]});
                (
                    Act::Publish(Key::new(Kind::Mark, "")),
                    self.publish(who, draft, name),
                )
            }
            6 | 7 => (Act::Approve, self.processes[who].approve(id, name)),
            8 => {
                if self.processes[who].drop_change(id, name).is_ok() {
                    self.undone
                        .extend(self.acknowledged[&id].1.iter().map(|blob| blob.hash));
                }
                return None;
            }
            9 => (Act::GoBack, self.processes[who].revert(id, name)),
            10 => (Act::GoBack, self.processes[who].restore(id, name)),
            11 => (Act::Retry, self.processes[who].retry(id, name)),
            12 => {
                self.processes[who] = self.start();
                return self.watch();
            }
            _ => {
                HOURS_OFF.set(self.chance.i64(-48..48));
                return None;
            }
        };
        match result {
            Ok(judgement) => self.note(&act, &judgement),
            Err(Error::Mismatch(_) | Error::Conflicts(_)) => None,
            Err(error) => panic!("{}", error.message()),
        }
    }

    fn publish(&mut self, who: usize, draft: serde_json::Value, author: &str) -> Result<Judgement> {
        let mut draft: Draft = serde_json::from_value(draft).unwrap();
        draft.sign(author, Timestamp::now())?;
        let preview = self.processes[who].preview(&draft, author)?;
        let published = self.processes[who].publish(&draft, author)?;
        assert_eq!(preview.change.state, published.change.state);
        assert_eq!(published.change.author.as_deref(), Some(author));
        if draft.files.is_empty() {
            assert!(
                matches!(published.verdict, Verdict::Live | Verdict::Unchanged),
                "a mark is blocked"
            );
        }
        Ok(published)
    }

    fn watch(&mut self) -> Option<State> {
        let on_disk = Snapshot::take(&self.settings.rules.dir, &Heartbeat::default());
        let judgement = self.processes[0].propose_files(&on_disk).unwrap();
        for file in &on_disk.all {
            let version = Blob::new(file.bytes.clone()).version();
            let kept = self.processes[0]
                .store
                .read(|transaction| transaction.blob_of_version(&version));
            assert!(kept.unwrap().is_some(), "a save is in no change");
        }
        self.note(&Act::Watch, &judgement?)
    }

    fn note(&mut self, act: &Act, judgement: &Judgement) -> Option<State> {
        let change = &judgement.change;
        if judgement.edits.is_empty() {
            return None;
        }
        let added = judgement.edits.iter().filter_map(|edit| edit.new.clone());
        self.acknowledged
            .insert(change.id, (change.author.clone(), added.collect()));
        if !matches!(judgement.verdict, Verdict::Live) {
            return Some(change.state);
        }

        let before = self.served.last().unwrap();
        let after = before.with(&judgement.edits);
        let is_harmful =
            |blob: &Option<Blob>| blob.as_ref().is_some_and(|blob| contains(blob, HARMFUL));
        for edit in &judgement.edits {
            if is_harmful(&edit.new) && !is_harmful(&edit.old) {
                let has_served = matches!(act, Act::GoBack) && self.served.contains(&after);
                assert!(
                    matches!(act, Act::Approve) || has_served,
                    "{edit:?} went live unapproved"
                );
            }
            match act {
                Act::Publish(own) => assert!(
                    edit.key == *own || (edit.key.kind, own.kind) == (Kind::Mark, Kind::Mark)
                ),
                Act::Watch => assert!(
                    !self.undone.contains(&edit.new.as_ref()?.hash),
                    "{edit:?} came back"
                ),
                Act::GoBack => self.undone.extend(edit.old.as_ref().map(|blob| blob.hash)),
                Act::Approve | Act::Retry => {}
            }
        }
        self.served.push(after);
        Some(State::Live)
    }

    fn check_what_serves(&mut self) {
        // Only one process catches up, so that the other can act on a stale history.
        let process = &mut self.processes[self.chance.usize(..2)];
        process.catch_up().unwrap();
        assert_eq!(**process.content(), *self.served.last().unwrap());
        assert_eq!(
            *process.rules().unwrap().revision,
            process.content().snapshot(&[]).revision()
        );
    }

    fn check_history(&self) {
        let check = |transaction: &crate::store::Transaction<'_>| {
            for (position, content) in (1..).zip(&self.served) {
                assert_eq!(Content::at(transaction, position)?, *content);
            }
            for (id, (author, added)) in &self.acknowledged {
                assert_eq!(transaction.change(*id)?.unwrap().author, *author);
                let stored: Vec<_> = transaction
                    .edits(*id)?
                    .into_iter()
                    .filter_map(|edit| edit.new)
                    .collect();
                assert!(
                    added.iter().all(|blob| stored.contains(blob)),
                    "#{id} has lost something"
                );
            }
            Ok(())
        };
        self.start().store.read(check).unwrap();
    }
}

fn contains(blob: &Blob, text: &str) -> bool {
    String::from_utf8_lossy(&blob.bytes).contains(text)
}

#[test]
fn what_serves_was_always_accepted_and_nothing_acknowledged_is_lost() {
    let mut states = Vec::new();
    for seed in 0..40 {
        println!("seed {seed}");
        let dir = tempfile::tempdir().unwrap();
        let mut world = World::new(seed, dir.path());
        for _ in 0..60 {
            states.extend(world.step());
            world.check_what_serves();
        }
        world.check_history();
    }
    for state in [State::Live, State::Held, State::Refused] {
        assert!(
            states.iter().filter(|one| **one == state).count() > 50,
            "{state:?} is hardly reached"
        );
    }
}
