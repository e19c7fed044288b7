//! The few ways in which queries reach the database.

use std::ops::ControlFlow;

use jiff::Timestamp;
use rusqlite::params_from_iter;
use rusqlite::types::FromSql;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::row::{Params, Row};
use super::{Result, postgres};

pub struct Transaction<'c>(pub(super) Connection<'c>);

#[derive(Clone, Copy)]
pub(super) enum Connection<'c> {
    Sqlite(&'c rusqlite::Connection),
    Postgres(&'c postgres::Connection),
}

impl<'c> Transaction<'c> {
    pub(super) fn on_sqlite(connection: &'c rusqlite::Connection) -> Self {
        Self(Connection::Sqlite(connection))
    }

    /// Returns how many rows it changed.
    pub(super) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        match self.0 {
            Connection::Sqlite(sqlite) => Ok(sqlite
                .prepare_cached(sql)?
                .execute(params_from_iter(params.values()))?),
            Connection::Postgres(postgres) => postgres.execute(sql, params.owned_values()?),
        }
    }

    /// `into` is a table with its columns, and `ending` is what follows the values. No two rows may have one key.
    pub(super) fn insert_all(&self, into: &str, rows: &[impl Params], ending: &str) -> Result<()> {
        let Some(first) = rows.first() else {
            return Ok(());
        };
        let width = first.values().len();
        let statement = |count: usize| {
            let row = |row: usize| {
                let places = (1..=width).map(|column| format!("?{}", row * width + column));
                format!("({})", Vec::from_iter(places).join(", "))
            };
            let values = Vec::from_iter((0..count).map(row)).join(", ");
            format!("INSERT INTO {into} VALUES {values} {ending}")
        };
        match self.0 {
            Connection::Sqlite(sqlite) => {
                let mut insert = sqlite.prepare_cached(&statement(1))?;
                for row in rows {
                    insert.execute(params_from_iter(row.values()))?;
                }
            }
            Connection::Postgres(postgres) => {
                for chunk in rows.chunks(postgres::ROWS_AT_ONCE) {
                    let values = chunk
                        .iter()
                        .map(Params::owned_values)
                        .collect::<Result<Vec<_>>>()?;
                    postgres.execute(&statement(chunk.len()), values.concat())?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn delete_all(&self, table: &str, column: &str, keys: &[i64]) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        let keys = Vec::from_iter(keys.iter().map(i64::to_string)).join(", ");
        self.run_script(&format!("DELETE FROM {table} WHERE {column} IN ({keys})"))
    }

    /// Statements with no parameters, which aren't worth keeping prepared.
    pub(super) fn run_script(&self, script: &str) -> Result<()> {
        match self.0 {
            Connection::Sqlite(sqlite) => Ok(sqlite.execute_batch(script)?),
            Connection::Postgres(postgres) => postgres.run_script(script).map(drop),
        }
    }

    /// PostgreSQL sends all the rows first. Where they may be many, [`scan`](Self::scan).
    pub(super) fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut each: impl FnMut(&Row<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        self.visit_rows(sql, &params, &mut each)
    }

    /// Not generic, so that it is compiled once.
    fn visit_rows(
        &self,
        sql: &str,
        params: &dyn Params,
        each: &mut dyn FnMut(&Row<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        match self.0 {
            Connection::Sqlite(sqlite) => {
                let mut statement = sqlite.prepare_cached(sql)?;
                let mut rows = statement.query(params_from_iter(params.values()))?;
                while let Some(row) = rows.next()? {
                    if each(&Row::Sqlite(row))?.is_break() {
                        break;
                    }
                }
            }
            Connection::Postgres(postgres) => {
                for row in postgres.query(sql, params.owned_values()?)? {
                    if each(&Row::Postgres(&row))?.is_break() {
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// The same, with only a few rows in memory at a time.
    pub(super) fn scan(
        &self,
        sql: &str,
        params: impl Params,
        mut each: impl FnMut(&Row<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        match self.0 {
            Connection::Sqlite(_) => self.each(sql, params, each),
            Connection::Postgres(postgres) => {
                postgres.scan(sql, params.owned_values()?, |row| each(&Row::Postgres(row)))
            }
        }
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
        self.all(sql, params, |row| row.get(0))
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
    Ok(row.value(column)?.as_bytes().unwrap_or_default())
}

/// An enum's variant is stored by the name that it has in JSON.
pub(super) fn name_of(variant: impl Serialize) -> Result<String> {
    Ok(serde_json::from_value(serde_json::to_value(variant)?)?)
}

pub(super) fn variant_in<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> Result<T> {
    Ok(serde_json::from_value(row.get::<String>(column)?.into())?)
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
