//! The workbench's accounts, and who is signed in.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::row::Row;
use super::transaction::{hash_of, hex, name_of, variant_in};
use super::{Result, SubjectScope, Transaction};

const ACCOUNTS_MADE: &str = "accounts_made";

#[derive(Clone, PartialEq, Deserialize)]
pub struct Account {
    pub role: Permission,
    /// Argon2id, as a PHC string. Missing for a group, and for a user whom only a proxy signs in.
    pub password: Option<String>,
    #[serde(skip)]
    pub subjects: SubjectScope,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    Viewer,
    Editor,
}

impl Account {
    /// An account whose name starts so gives its role to the members of a sign-in proxy's group.
    pub const GROUP_SIGN: char = '@';
}

impl Permission {
    pub fn name(self) -> &'static str {
        match self {
            Self::Viewer => "viewer",
            Self::Editor => "editor",
        }
    }
}

fn named_account(row: &Row<'_>) -> Result<(String, Account)> {
    let account = Account {
        role: variant_in(row, 1)?,
        password: row.get(2)?,
        subjects: SubjectScope::from_column(row, 3)?,
    };
    Ok((row.get(0)?, account))
}

impl Transaction<'_> {
    /// In the order of their names.
    pub fn accounts(&self) -> Result<Vec<(String, Account)>> {
        let sql = "SELECT name, role, password, subjects FROM accounts ORDER BY name";
        self.all(sql, [], named_account)
    }

    pub fn has_accounts(&self) -> Result<bool> {
        Ok(self.value("SELECT EXISTS (SELECT 1 FROM accounts)", [])? == Some(true))
    }

    /// Rises whenever an account is made or changed. While it is 0, the site is a new one.
    pub fn accounts_made(&self) -> Result<i64> {
        self.counter(ACCOUNTS_MADE)
    }

    /// For a store that takes the place of another.
    pub fn add_accounts_made(&self, count: i64) -> Result<()> {
        self.add_to_counter(ACCOUNTS_MADE, count).map(drop)
    }

    pub fn account(&self, name: &str) -> Result<Option<Account>> {
        let sql = "SELECT name, role, password, subjects FROM accounts WHERE name = ?1";
        Ok(self
            .all(sql, [name], named_account)?
            .pop()
            .map(|(_, account)| account))
    }

    /// What membership of these groups grants: the highest of their roles, in the subjects that have it.
    pub fn account_of_groups(&self, groups: &[String]) -> Result<Option<Account>> {
        let mut grants = Vec::new();
        for group in groups {
            let account = self.account(&format!("{}{group}", Account::GROUP_SIGN))?;
            grants.extend(account.filter(|account| account.password.is_none()));
        }
        let highest = grants.iter().map(|grant| grant.role).max();
        grants.retain(|grant| Some(grant.role) == highest);
        Ok(grants.into_iter().reduce(|one, other| Account {
            subjects: one.subjects.union(other.subjects),
            ..one
        }))
    }

    /// Signs out whoever had this name.
    pub fn set_account(&self, name: &str, account: &Account) -> Result<()> {
        self.remove_account(name)?;
        self.add_accounts_made(1)?;
        self.execute(
            "INSERT INTO accounts (name, role, password, subjects) VALUES (?1, ?2, ?3, ?4)",
            (
                name,
                name_of(account.role)?,
                &account.password,
                account.subjects.to_column()?,
            ),
        )?;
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

    pub fn add_setup_link(&self, key: &str) -> Result<()> {
        let sql = "INSERT INTO setup_links (hash, accounts_made) VALUES (?1, ?2)";
        self.execute(sql, (session_hash(key), self.accounts_made()?))
            .map(drop)
    }

    /// [`accounts_made`](Self::accounts_made) as it was when a replica printed the link with this key.
    pub fn setup_link(&self, key: &str) -> Result<Option<i64>> {
        self.value(
            "SELECT accounts_made FROM setup_links WHERE hash = ?1",
            [session_hash(key)],
        )
    }

    pub fn remove_session(&self, key: &str) -> Result<()> {
        let sql = "DELETE FROM sessions WHERE hash = ?1";
        self.execute(sql, [session_hash(key)]).map(drop)
    }
}

fn session_hash(key: &str) -> String {
    hex(hash_of(key.as_bytes()))
}
