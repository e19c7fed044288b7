//! Checks that a process uses the same rules directories as the server. Otherwise its files would be mistaken for an
//! operator's edits.

use std::os::unix::ffi::OsStrExt;

use xxhash_rust::xxh3::Xxh3Default;

use crate::rules::is_shipped_dir;
use crate::settings::Settings;
use crate::store::{Result, Store};

fn hash_of_dirs(settings: &Settings) -> i64 {
    let mut hasher = Xxh3Default::new();
    for dir in &settings.rules.dir {
        let real = dir.canonicalize().ok().filter(|_| !is_shipped_dir(dir));
        hasher.update(real.as_ref().unwrap_or(dir).as_os_str().as_bytes());
        hasher.update(b"\0");
    }
    hasher.digest() as i64
}

/// Whether these settings name the server's rules directories. Also true if no server has run yet.
pub fn has_servers_dirs(store: &Store, settings: &Settings) -> Result<bool> {
    let own = hash_of_dirs(settings);
    store.read(|transaction| match transaction.rules_dirs()? {
        Some(_) if store.database.is_shared() => transaction.has_had_rules_dirs(own),
        servers => Ok(servers.is_none_or(|hash| hash == own)),
    })
}

pub fn note_servers_dirs(store: &Store, settings: &Settings) -> Result<()> {
    let hash = hash_of_dirs(settings);
    let is_noted = store.read(|transaction| {
        Ok(transaction.rules_dirs()? == Some(hash) && transaction.has_had_rules_dirs(hash)?)
    })?;
    if !is_noted {
        store.write(|transaction| transaction.add_rules_dirs(hash))?;
    }
    Ok(())
}
