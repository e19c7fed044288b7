//! The workbench's accounts: a file that `intentgate user` writes and the server reads.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use argon2::{Argon2, PasswordHasher, PasswordVerifier};
use serde::{Deserialize, Serialize};

use super::configuration::read_small_file;
use crate::text::read_text;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Accounts {
    version: u32,
    /// By name.
    pub users: BTreeMap<String, Account>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub role: Permission,
    /// Argon2id, as a PHC string. Missing for a user whom only a proxy signs in.
    pub password: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    Viewer,
    Editor,
}

impl Default for Accounts {
    fn default() -> Self {
        Self {
            version: FORMAT,
            users: BTreeMap::new(),
        }
    }
}

impl Accounts {
    /// Where there is no file, there are no accounts.
    pub fn read(path: &Path) -> Result<Self> {
        let shown = || path.display().to_string();
        let bytes = match read_small_file(path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(Self::default());
            }
            read => read.with_context(shown)?,
        };
        let text = read_text(bytes.as_slice()).with_context(shown)?;
        let accounts: Self = serde_json::from_str(&text).with_context(shown)?;
        ensure!(
            accounts.version <= FORMAT,
            "{}: its format is {}, which takes a newer intentgate",
            shown(),
            accounts.version
        );
        Ok(accounts)
    }
}

impl Account {
    pub fn new(role: Permission, password: Option<&str>) -> Result<Self> {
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
    pub fn random_bytes<const N: usize>() -> Result<[u8; N]> {
        let mut bytes = [0; N];
        ring::rand::SecureRandom::fill(&ring::rand::SystemRandom::new(), &mut bytes)
            .map_err(|_| anyhow!("the system gave no random bytes"))?;
        Ok(bytes)
    }
}
