//! Makes a site's store, and fills it from whatever the site had before there was one.
//!
//! This is the only code that reads those formats. Each step is one transaction, so a kill leaves it done
//! or not begun, and the next start goes on from there. The old files stay, so the old release can still run.

mod logs;
mod revisions;

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::{fs, fs::File};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tracing::warn;

pub use self::logs::import_logs;
use self::revisions::History;
use crate::diagnostics::{Diagnostics, messages};
use crate::question::{ConversationKey, StoredConversation};
use crate::revisions::last_good;
use crate::rules::Snapshot;
use crate::settings::Settings;
use crate::store::{self, Account, Audit, Store, Transaction, Variety};
use crate::text::read_text;

/// The format version of every JSON file that is read here.
const FORMAT: u32 = 1;
/// These two files in `state.dir` have users' questions, so they are deleted once imported.
const CONVERSATIONS: &str = "private/conversations.jsonl";
const SAMPLES: &str = "private/trial.jsonl";

/// Opens the store. A new one is created with its accounts, so that the site never looks like a new, open one.
pub fn open_store(settings: &Settings) -> Store {
    let path = accounts_file(settings);
    let state_dir = settings.state.dir.clone();
    let populate = move |transaction: &Transaction<'_>| {
        #[derive(Deserialize)]
        struct Accounts {
            users: BTreeMap<String, Account>,
        }

        if last_good::read(&state_dir).is_some() {
            // An earlier store was lost. Don't import the old file, which could bring back removed accounts.
            transaction.add_accounts_made(1)?;
        } else if path.exists() {
            for (name, account) in read_json::<Accounts>(&path)?.users {
                transaction.set_account(&name, &account)?;
            }
        }
        Ok(())
    };
    Store::new(settings, Box::new(populate))
}

fn accounts_file(settings: &Settings) -> PathBuf {
    let named = settings.admin.users_file.clone();
    named.unwrap_or_else(|| settings.state.dir.join("users.json"))
}

/// Gives the store its first revisions, unless it has some. The inner error has the diagnostics of a new site whose
/// rules don't load.
pub fn start_history(
    store: &Store,
    settings: &Settings,
    on_disk: &Snapshot,
) -> store::Result<Result<(), Diagnostics>> {
    let (version, newest) = store.read(|transaction| {
        Ok((
            transaction.history_version()?,
            transaction.live_change_before(i64::MAX)?,
        ))
    })?;
    if newest.is_none() {
        let history = match History::gather(settings, on_disk) {
            Ok(history) => history,
            Err(faults) => return Ok(Err(faults)),
        };
        store.write(|transaction| {
            if transaction.advance_history(version)?.is_some() {
                history.save(transaction)?;
                import_audits(settings, transaction)?;
                import_conversations(settings, transaction)?;
                logs::start(settings, transaction)?;
                if history.follows_lost_store {
                    let questions = settings.rules.min_questions;
                    transaction.note_variety(Variety {
                        questions,
                        wordings: 0,
                    })?;
                }
            }
            Ok(())
        })?;
    }
    remove_private_files(settings);
    Ok(Ok(()))
}

/// Imports what a process of the old release has written since the store was created, as during a hand-over. Call
/// [`import_logs`] afterwards.
pub fn catch_up(store: &Store, settings: &Settings) -> store::Result<()> {
    store.write(|transaction| {
        logs::note_lengths(settings, transaction)?;
        let saved = (settings.state.dir.join(SAMPLES), 0..u64::MAX);
        logs::add_samples(&[saved], settings, transaction)
    })?;
    remove_private_files(settings);
    Ok(())
}

fn remove_private_files(settings: &Settings) {
    for name in [CONVERSATIONS, SAMPLES] {
        _ = fs::remove_file(settings.state.dir.join(name));
    }
}

fn import_audits(settings: &Settings, transaction: &Transaction<'_>) -> store::Result<()> {
    let folder = settings.rules.dir.first().map(|dir| dir.join("audits"));
    for entry in folder.into_iter().flat_map(fs::read_dir).flatten() {
        let path = entry?.path();
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let Some(name) = file_name.strip_suffix(".json").map(str::to_owned) else {
            continue;
        };
        match read_json::<Audit>(&path) {
            Ok(mut audit) => {
                for item in &mut audit.items {
                    let texts = item.history.iter_mut().chain([&mut item.question]);
                    texts.for_each(|text| settings.masking.mask_in_place(text));
                }
                transaction.add_audit(&Audit { name, ..audit })?;
            }
            Err(cause) => warn!("an audit can't be read, so it stays where it is: {cause:#}"),
        }
    }
    Ok(())
}

fn import_conversations(settings: &Settings, transaction: &Transaction<'_>) -> store::Result<()> {
    let Ok(file) = File::open(settings.state.dir.join(CONVERSATIONS)) else {
        return Ok(());
    };
    let mut conversations = Vec::new();
    read_conversations(&mut BufReader::new(file), |key, turns| {
        conversations.push((key, turns))
    })?;
    for (key, mut turns) in conversations {
        turns.mask(&settings.masking);
        if settings.store.keep_days == 0 {
            turns.forget_text();
        }
        transaction.save_conversation(key, &turns, Timestamp::now())?;
    }
    Ok(())
}

/// Reads lines of JSON up to an empty line, and returns whether there was one. An unreadable line is skipped.
pub fn read_conversations(
    lines: &mut impl BufRead,
    mut each: impl FnMut(ConversationKey, StoredConversation),
) -> io::Result<bool> {
    #[derive(Deserialize)]
    struct Line {
        key: String,
        conversation: StoredConversation,
    }

    for line in lines.split(b'\n') {
        let line = line?;
        if line.is_empty() {
            return Ok(true);
        }
        if let Ok(Line { key, conversation }) = serde_json::from_slice(&line)
            && let Ok(key) = ConversationKey::from_str_radix(&key, 16)
        {
            each(key, conversation);
        }
    }
    Ok(false)
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let shown = || path.display().to_string();
    ensure!(path.is_file(), "{} is not a file", shown());
    let text = fs::read(path)
        .and_then(|bytes| read_text(bytes.as_slice()))
        .with_context(shown)?;
    let Versioned { version } = serde_json::from_str(&text).with_context(shown)?;
    ensure!(
        version <= FORMAT,
        messages::format_too_new(shown(), version)
    );
    serde_json::from_str(&text).with_context(shown)
}
