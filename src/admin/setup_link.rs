//! The one-time link that makes a site's first editor.

use subtle::ConstantTimeEq;

use crate::credentials::random_key;
use crate::store::{self, Store, Transaction};

/// The key exists only in this process and on its standard output. Replicas share a hash of it through the store.
#[derive(Clone)]
pub struct SetupLink {
    key: String,
    /// How many accounts had ever been made when the link was created. The link is spent once this count rises, even if
    /// the new account is later removed.
    accounts_made: i64,
}

impl SetupLink {
    /// Returns `None` if there are accounts, or if the store can't be read.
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

    /// The link with this key, whether this process or another replica printed it.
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

    /// The key goes in the URL's fragment, which a browser never sends, so no proxy logs it.
    pub fn url(&self, admin_url: &str) -> String {
        format!("{admin_url}/#setup={}", self.key)
    }

    pub(super) fn is_spent(&self, transaction: &Transaction<'_>) -> store::Result<bool> {
        Ok(transaction.has_accounts()? || transaction.accounts_made()? != self.accounts_made)
    }
}
