//! The accounts as they are on disk now. They are read for each request, so that a change to one
//! counts at once.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::bounds::Lane;
use crate::diagnostics::{Message, messages};
use crate::settings::{Account, Accounts};

const READ_TIMEOUT: Duration = Duration::from_secs(2);

pub struct AccountsFile {
    lane: Lane,
    /// Whether any reading has found an account.
    has_had_accounts: AtomicBool,
}

/// Accounts that can't be read admit nobody, and still count as being there.
pub struct KnownAccounts(Result<Accounts, Message>);

impl Default for AccountsFile {
    fn default() -> Self {
        Self {
            lane: Lane::new(1),
            has_had_accounts: AtomicBool::new(false),
        }
    }
}

impl AccountsFile {
    pub async fn read(&self, path: Option<PathBuf>) -> KnownAccounts {
        let Some(path) = path else {
            return KnownAccounts(Ok(Accounts::default()));
        };
        let reading = self
            .lane
            .run(READ_TIMEOUT, move || (Accounts::read(&path), path.exists()));
        let (cause, is_there) = match tokio::time::timeout(READ_TIMEOUT, reading).await {
            Ok(Ok((Ok(accounts), _))) => {
                self.has_had_accounts
                    .fetch_or(!accounts.users.is_empty(), Relaxed);
                return KnownAccounts(Ok(accounts));
            }
            Ok(Ok((Err(error), is_there))) => (Message::of_error(&error), is_there),
            _ => (messages::disk_does_not_answer(), false),
        };
        // A `state.dir` that is out of order mustn't shut a page that never had accounts.
        if !is_there && !self.has_had_accounts.load(Relaxed) {
            return KnownAccounts(Ok(Accounts::default()));
        }
        KnownAccounts(Err(messages::accounts_unreadable(cause)))
    }
}

impl KnownAccounts {
    pub fn exist(&self) -> bool {
        !self
            .0
            .as_ref()
            .is_ok_and(|accounts| accounts.users.is_empty())
    }

    pub fn get(&self, name: &str) -> Option<&Account> {
        self.0.as_ref().ok()?.users.get(name)
    }

    pub fn fault(&self) -> Option<&Message> {
        self.0.as_ref().err()
    }
}
