//! The one-time link that makes a site's first editor.

use subtle::ConstantTimeEq;

use crate::credentials::random_key;
use crate::store::{self, Store, Transaction};

/// Its key is only in this process and on its standard output. Replicas share a hash of it.
#[derive(Clone)]
pub struct SetupLink {
    key: String,
    /// It is spent once any account has been made, by it or otherwise, even if that account goes again.
    accounts_made: i64,
}

impl SetupLink {
    /// Nothing if there are accounts, or if that can't be known.
    pub fn new(store: &Store) -> Option<Self> {
        let read = store
            .read(|transaction| Ok((transaction.has_accounts()?, transaction.accounts_made()?)));
        let (_, accounts_made) = read.ok().filter(|(has_accounts, _)| !has_accounts)?;
        let key = random_key::<24>().ok()?;
        if store.database.is_shared() {
            store
                .write(|transaction| transaction.add_setup_link(&key))
                .ok()?;
        }
        Some(Self { key, accounts_made })
    }

    /// The one with this key, whether this process has printed it or another replica.
    pub(super) fn find(
        key: &str,
        own: Option<&Self>,
        store: &Store,
    ) -> store::Result<Option<Self>> {
        if let Some(own) = own.filter(|own| own.key.as_bytes().ct_eq(key.as_bytes()).into()) {
            return Ok(Some(own.clone()));
        }
        let accounts_made = store.read(|transaction| transaction.setup_link(key))?;
        Ok(accounts_made.map(|accounts_made| Self {
            key: key.to_owned(),
            accounts_made,
        }))
    }

    /// A browser never sends the fragment, so no proxy logs the key.
    pub fn url(&self, admin_url: &str) -> String {
        format!("{admin_url}/#setup={}", self.key)
    }

    pub(super) fn is_spent(&self, transaction: &Transaction<'_>) -> store::Result<bool> {
        Ok(transaction.has_accounts()? || transaction.accounts_made()? != self.accounts_made)
    }
}
