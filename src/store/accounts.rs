//! The workbench's accounts, and who is signed in.

use anyhow::anyhow;
use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use jiff::Timestamp;
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::transaction::{hash_of, hex, name_of, variant_in};
use super::{Result, Transaction};

#[derive(Clone, PartialEq, Deserialize)]
pub struct Account {
    pub role: Permission,
    /// Argon2id, as a PHC string. Missing for a user whom only a proxy signs in.
    pub password: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    Viewer,
    Editor,
}

impl Account {
    pub fn new(role: Permission, password: Option<&str>) -> anyhow::Result<Self> {
        let mut account = Self {
            role,
            password: None,
        };
        if let Some(password) = password {
            let hash = Argon2::default()
                .hash_password_with_salt(password.as_bytes(), &Self::random_bytes::<16>()?);
            account.password = Some(hash.map_err(|error| anyhow!("{error}"))?.to_string());
        }
        Ok(account)
    }

    /// Takes as long where there is no such account, so that the time gives no name away.
    pub fn accepts(account: Option<&Self>, password: &str) -> bool {
        let Some(hash) = account.and_then(|account| account.password.as_deref()) else {
            _ = Self::new(Permission::Viewer, Some(password));
            return false;
        };
        Argon2::default()
            .verify_password(password.as_bytes(), hash)
            .is_ok()
    }

    /// For salts, sessions and first passwords.
    pub fn random_bytes<const N: usize>() -> anyhow::Result<[u8; N]> {
        let mut bytes = [0; N];
        ring::rand::SecureRandom::fill(&ring::rand::SystemRandom::new(), &mut bytes)
            .map_err(|_| anyhow!("the system gave no random bytes"))?;
        Ok(bytes)
    }
}

fn named_account(row: &Row<'_>) -> Result<(String, Account)> {
    let account = Account {
        role: variant_in(row, 1)?,
        password: row.get(2)?,
    };
    Ok((row.get(0)?, account))
}

impl Transaction<'_> {
    /// In the order of their names.
    pub fn accounts(&self) -> Result<Vec<(String, Account)>> {
        self.all(
            "SELECT name, role, password FROM accounts ORDER BY name",
            [],
            named_account,
        )
    }

    pub fn has_accounts(&self) -> Result<bool> {
        Ok(self.value("SELECT EXISTS (SELECT 1 FROM accounts)", [])? == Some(true))
    }

    pub fn account(&self, name: &str) -> Result<Option<Account>> {
        let sql = "SELECT name, role, password FROM accounts WHERE name = ?1";
        Ok(self
            .all(sql, [name], named_account)?
            .pop()
            .map(|(_, account)| account))
    }

    /// Signs out whoever had this name.
    pub fn set_account(&self, name: &str, account: &Account) -> Result<()> {
        self.remove_account(name)?;
        let sql = "INSERT INTO accounts (name, role, password) VALUES (?1, ?2, ?3)";
        self.execute(sql, (name, name_of(account.role)?, &account.password))?;
        Ok(())
    }

    /// Returns whether there was one.
    pub fn remove_account(&self, name: &str) -> Result<bool> {
        self.execute("DELETE FROM sessions WHERE account = ?1", [name])?;
        Ok(self.execute("DELETE FROM accounts WHERE name = ?1", [name])? > 0)
    }

    pub fn add_session(
        &self,
        key: &str,
        account: &str,
        now: Timestamp,
        expires: Timestamp,
    ) -> Result<()> {
        self.execute(
            "DELETE FROM sessions WHERE expires < ?1",
            [now.as_microsecond()],
        )?;
        let sql = "INSERT INTO sessions (hash, account, expires) VALUES (?1, ?2, ?3)";
        self.execute(sql, (session_hash(key), account, expires.as_microsecond()))?;
        Ok(())
    }

    /// The name of the user whose session this is.
    pub fn signed_in(&self, key: &str, now: Timestamp) -> Result<Option<String>> {
        let sql = "SELECT account FROM sessions WHERE hash = ?1 AND expires > ?2";
        self.value(sql, (session_hash(key), now.as_microsecond()))
    }

    pub fn remove_session(&self, key: &str) -> Result<()> {
        let sql = "DELETE FROM sessions WHERE hash = ?1";
        self.execute(sql, [session_hash(key)]).map(drop)
    }
}

fn session_hash(key: &str) -> String {
    hex(hash_of(key.as_bytes()))
}
