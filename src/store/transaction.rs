//! The few ways in which queries reach the database.

use std::ops::ControlFlow;

use jiff::Timestamp;
use rusqlite::types::FromSql;
use rusqlite::{Connection, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Result;

pub struct Transaction<'c>(pub(super) &'c Connection);

impl Transaction<'_> {
    /// Returns how many rows it changed.
    pub(super) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    pub(super) fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut each: impl FnMut(&Row<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut statement = self.0.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            if each(row)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    pub(super) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, params, |row| {
            all.push(read(row)?);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(all)
    }

    /// The first column of each row.
    pub(super) fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.all(sql, params, |row| Ok(row.get(0)?))
    }

    /// For a query that has at most one row and one column.
    pub(super) fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.column(sql, params)?.pop().flatten())
    }

    /// The smallest write, to find out whether there can be one.
    pub fn probe(&self) -> Result<()> {
        self.add_to_counter("probes", 1).map(drop)
    }

    pub(super) fn counter(&self, name: &str) -> Result<i64> {
        let value = self.value("SELECT value FROM counters WHERE name = ?1", [name])?;
        Ok(value.unwrap_or(0))
    }

    /// Returns the new value.
    pub(super) fn add_to_counter(&self, name: &str, amount: i64) -> Result<i64> {
        let sql = "INSERT INTO counters (name, value) VALUES (?1, ?2)
                   ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value
                   RETURNING value";
        Ok(self.value(sql, (name, amount))?.unwrap_or(0))
    }

    pub(super) fn set_counter(&self, name: &str, value: i64) -> Result<()> {
        let sql = "INSERT INTO counters (name, value) VALUES (?1, ?2)
                   ON CONFLICT (name) DO UPDATE SET value = excluded.value";
        self.execute(sql, (name, value)).map(drop)
    }
}

pub(super) fn time_in(row: &Row<'_>, column: usize) -> Result<Timestamp> {
    Ok(Timestamp::from_microsecond(row.get(column)?).unwrap_or_default())
}

pub(super) fn text_in<'r>(row: &'r Row<'_>, column: usize) -> Result<&'r [u8]> {
    Ok(row.get_ref(column)?.as_bytes().unwrap_or_default())
}

/// An enum's variant is stored by the name that it has in JSON.
pub(super) fn name_of(variant: impl Serialize) -> Result<String> {
    Ok(serde_json::from_value(serde_json::to_value(variant)?)?)
}

pub(super) fn variant_in<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> Result<T> {
    Ok(serde_json::from_value(
        row.get::<_, String>(column)?.into(),
    )?)
}

/// The first half of the SHA-256.
pub(super) fn hash_of(bytes: &[u8]) -> u128 {
    let digest = ring::digest::digest(&ring::digest::SHA256, bytes);
    let first_half = digest.as_ref().iter().take(16);
    first_half.fold(0, |hash, byte| hash << 8 | u128::from(*byte))
}

pub(super) fn hex(hash: u128) -> String {
    format!("{hash:032x}")
}
