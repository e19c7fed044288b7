//! What has been seen of the operators' directories, whatever the verdict on it.

use std::collections::BTreeMap;

use super::changes::hash_in;
use super::transaction::hex;
use super::{Key, Result, Transaction};

/// A hash of the paths of the rules directories that a server last read.
const RULES_DIRS: &str = "rules_dirs";
const VERSIONS: &str = "file_versions";

/// A row of `file_versions`.
type Version = (String, String, String, i64);

impl Transaction<'_> {
    /// Nothing until a server has read some.
    pub fn rules_dirs(&self) -> Result<Option<i64>> {
        Ok(Some(self.counter(RULES_DIRS)?).filter(|hash| *hash != 0))
    }

    pub(super) fn set_rules_dirs(&self, hash: Option<i64>) -> Result<()> {
        self.set_counter(RULES_DIRS, hash.unwrap_or(0))
    }

    pub fn seen_files(&self) -> Result<BTreeMap<Key, u128>> {
        let sql = "SELECT kind, name, hash FROM seen_files";
        let files = self.all(sql, [], |row| {
            Ok((Key::read(row)?, hash_in(row, 2)?.unwrap_or(0)))
        })?;
        Ok(files.into_iter().collect())
    }

    pub fn files_building_on_undone(&self) -> Result<Vec<Key>> {
        self.all(
            "SELECT kind, name FROM seen_files WHERE builds_on_undone = 1",
            [],
            Key::read,
        )
    }

    pub fn doubtful_files(&self) -> Result<Vec<Key>> {
        self.all("SELECT kind, name FROM doubtful_files", [], Key::read)
    }

    /// Until another version of it is seen.
    pub fn doubt_seen_file(&self, key: &Key) -> Result<()> {
        let sql = "INSERT INTO doubtful_files (kind, name) VALUES (?1, ?2)";
        self.execute(sql, (String::from(key.kind), &*key.name))
            .map(drop)
    }

    /// With no hash, the file was seen to be gone.
    pub fn set_seen_file(
        &self,
        key: &Key,
        hash: Option<u128>,
        builds_on_undone: bool,
    ) -> Result<()> {
        self.add_version(key, hash)?;
        let kind = String::from(key.kind);
        for table in ["seen_files", "doubtful_files"] {
            let sql = format!("DELETE FROM {table} WHERE kind = ?1 AND name = ?2");
            self.execute(&sql, (&kind, &*key.name))?;
        }
        if let Some(hash) = hash {
            let sql = "INSERT INTO seen_files (kind, name, hash, builds_on_undone) VALUES (?1, ?2, ?3, ?4)";
            self.execute(sql, (&kind, &*key.name, hex(hash), builds_on_undone))?;
        }
        Ok(())
    }

    /// Each replica can have its directories at other paths.
    pub fn has_had_rules_dirs(&self, hash: i64) -> Result<bool> {
        Ok(self.counter(&format!("{RULES_DIRS} {hash:x}"))? > 0)
    }

    pub fn add_rules_dirs(&self, hash: i64) -> Result<()> {
        self.set_counter(&format!("{RULES_DIRS} {hash:x}"), 1)?;
        self.set_rules_dirs(Some(hash))
    }

    /// With no hash, the version is the file's absence. Nothing if it has never been proposed.
    pub fn number_of_version(&self, key: &Key, hash: Option<u128>) -> Result<Option<i64>> {
        let sql = "SELECT number FROM file_versions WHERE kind = ?1 AND name = ?2 AND hash = ?3";
        self.value(
            sql,
            (
                String::from(key.kind),
                &*key.name,
                hash.map(hex).unwrap_or_default(),
            ),
        )
    }

    pub fn last_version_number(&self) -> Result<i64> {
        self.counter(VERSIONS)
    }

    pub fn add_version(&self, key: &Key, hash: Option<u128>) -> Result<()> {
        let number = self.add_to_counter(VERSIONS, 1)?;
        self.set_versions(&[(
            key.kind.into(),
            key.name.to_string(),
            hash.map(hex).unwrap_or_default(),
            number,
        )])
    }

    pub(super) fn versions(&self) -> Result<Vec<Version>> {
        let sql = "SELECT kind, name, hash, number FROM file_versions";
        self.all(sql, [], |row| {
            Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?))
        })
    }

    pub(super) fn set_versions(&self, versions: &[Version]) -> Result<()> {
        let highest = versions
            .iter()
            .map(|(.., number)| *number)
            .max()
            .unwrap_or(0);
        self.set_counter(VERSIONS, highest.max(self.last_version_number()?))?;
        self.insert_all(
            "file_versions (kind, name, hash, number)",
            versions,
            "ON CONFLICT (kind, name, hash) DO UPDATE SET number = excluded.number",
        )
    }
}
