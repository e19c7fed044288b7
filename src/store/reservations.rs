//! Who is working on which items of a list, so that colleagues get different ones.

use jiff::Timestamp;

use super::transaction::time_in;
use super::{Result, Transaction};

/// One that has lapsed still has its owner's place in the list, until someone else takes the item.
pub struct Reservation {
    pub item: u64,
    pub account: String,
    pub until: Timestamp,
}

impl Transaction<'_> {
    /// Each account's are in the order that it was given them.
    pub fn reservations(&self, list: &str) -> Result<Vec<Reservation>> {
        let sql = "SELECT item, account, until FROM reservations WHERE list = ?1 ORDER BY position";
        self.all(sql, [list], |row| {
            Ok(Reservation {
                item: row.get::<i64>(0)?.cast_unsigned(),
                account: row.get(1)?,
                until: time_in(row, 2)?,
            })
        })
    }

    /// In place of those that the account had in this list. The items must be distinct.
    pub fn reserve(
        &self,
        list: &str,
        account: &str,
        items: &[u64],
        until: Timestamp,
    ) -> Result<()> {
        let sql = "DELETE FROM reservations WHERE list = ?1 AND account = ?2";
        self.execute(sql, [list, account])?;
        let row = |(position, item): (i64, &u64)| {
            (
                list,
                item.cast_signed(),
                account,
                position,
                until.as_microsecond(),
            )
        };
        self.insert_all(
            "reservations (list, item, account, position, until)",
            &Vec::from_iter((0..).zip(items).map(row)),
            "ON CONFLICT (list, item) DO UPDATE
             SET account = excluded.account, position = excluded.position, until = excluded.until",
        )
    }

    pub fn renew_reservations(&self, list: &str, account: &str, until: Timestamp) -> Result<()> {
        let sql = "UPDATE reservations SET until = ?3 WHERE list = ?1 AND account = ?2";
        self.execute(sql, (list, account, until.as_microsecond()))
            .map(drop)
    }

    pub fn remove_reservations(&self, account: &str) -> Result<()> {
        self.execute("DELETE FROM reservations WHERE account = ?1", [account])
            .map(drop)
    }
}
