//! The processes that share a store: which there are, and what each has stored.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::{Result, Transaction};

/// Only PostgreSQL has replicas.
const NOW: &str = "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)";
/// A replica that was killed is listed for so long.
const FORGOTTEN_AFTER: Duration = Duration::from_secs(300);
/// No batch waits longer to be sent again.
const RECEIPT_TIME: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Replica {
    /// The same after a restart.
    pub id: String,
    pub host: String,
    pub pid: u32,
    pub version: String,
    pub revision: String,
    /// Since it last reported.
    pub silent_seconds: u32,
}

impl Transaction<'_> {
    pub fn report_replica(&self, replica: &Replica) -> Result<()> {
        let sql = format!("DELETE FROM replicas WHERE id = ?1 OR seen_at < {NOW} - ?2");
        self.execute(&sql, (&replica.id, FORGOTTEN_AFTER.as_micros() as i64))?;
        let sql = format!(
            "INSERT INTO replicas (id, host, pid, version, revision, seen_at) VALUES (?1, ?2, ?3, ?4, ?5, {NOW})"
        );
        let Replica {
            id,
            host,
            pid,
            version,
            revision,
            ..
        } = replica;
        self.execute(&sql, (id, host, pid, version, revision))
            .map(drop)
    }

    /// Its successor has the same id, and stays.
    pub fn remove_replica(&self, replica: &Replica) -> Result<()> {
        let sql = "DELETE FROM replicas WHERE id = ?1 AND pid = ?2";
        self.execute(sql, (&replica.id, replica.pid)).map(drop)
    }

    pub fn replicas(&self) -> Result<Vec<Replica>> {
        let sql = format!(
            "SELECT id, host, pid, version, revision, GREATEST({NOW} - seen_at, 0) / 1000000 FROM replicas
             WHERE seen_at >= {NOW} - ?1 ORDER BY host, id"
        );
        self.all(&sql, [FORGOTTEN_AFTER.as_micros() as i64], |row| {
            Ok(Replica {
                id: row.get(0)?,
                host: row.get(1)?,
                pid: row.get(2)?,
                version: row.get(3)?,
                revision: row.get(4)?,
                silent_seconds: row.get(5)?,
            })
        })
    }

    /// Returns false if this writer has stored this batch already. Its batches' numbers must rise.
    pub fn add_receipt(&self, writer: &str, batch: i64) -> Result<bool> {
        let sql = "INSERT INTO receipts (writer, batch, time) VALUES (?1, ?2, ?3)
                   ON CONFLICT (writer) DO UPDATE SET batch = ?2, time = ?3 WHERE receipts.batch < ?2";
        Ok(self.execute(sql, (writer, batch, Timestamp::now().as_microsecond()))? > 0)
    }

    pub fn expire_receipts(&self, now: Timestamp) -> Result<()> {
        let cutoff = (now - RECEIPT_TIME).as_microsecond();
        self.execute("DELETE FROM receipts WHERE time < ?1", [cutoff])
            .map(drop)
    }
}
