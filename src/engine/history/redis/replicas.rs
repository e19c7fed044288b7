//! Tells the replicas that share a Redis which revision of the rules each serves.
//!
//! Each keeps writing its revision and a count under its own field of one hash. A field whose value
//! has stopped changing is a replica that has gone, so no clocks need agree.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use redis::RedisResult;
use redis::aio::ConnectionLike;

/// The last part is the format's version.
const KEY: &str = "intentgate:replicas:1";
const BEAT: Duration = Duration::from_millis(900);
const GONE_AFTER: Duration = Duration::from_secs(10);

pub struct Replicas {
    own_field: String,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    own_revision: Arc<str>,
    beats: u64,
    last_beat: Option<Instant>,
    /// By field, its value and when that last changed.
    others: HashMap<String, (String, Instant)>,
    /// The other revisions being served, and since when there have been any.
    differing: Option<(BTreeSet<String>, Instant)>,
}

impl Default for Replicas {
    fn default() -> Self {
        Self {
            own_field: format!("{:016x}", fastrand::u64(..)),
            known: Mutex::default(),
        }
    }
}

impl Replicas {
    pub fn serve(&self, revision: &Arc<str>) {
        self.known.lock().own_revision = revision.clone();
    }

    /// The revisions other than ours, once some have been served for this long.
    pub fn other_revisions(&self, grace: Duration) -> Option<Vec<String>> {
        let known = self.known.lock();
        let (revisions, since) = known.differing.as_ref()?;
        let is_news = known.last_beat?.elapsed() < GONE_AFTER;
        (is_news && since.elapsed() > grace).then(|| revisions.iter().cloned().collect())
    }

    /// Does nothing if it has only just been done.
    pub async fn compare(&self, connection: &mut impl ConnectionLike) -> RedisResult<()> {
        let Some(value) = self.next_value() else {
            return Ok(());
        };
        redis::cmd("HSET")
            .arg(KEY)
            .arg(&self.own_field)
            .arg(value)
            .exec_async(connection)
            .await?;
        redis::cmd("EXPIRE")
            .arg(KEY)
            .arg(GONE_AFTER.as_secs())
            .exec_async(connection)
            .await?;
        let fields = redis::cmd("HGETALL")
            .arg(KEY)
            .query_async(connection)
            .await?;
        let gone = self.take_in(fields);
        if !gone.is_empty() {
            redis::cmd("HDEL")
                .arg(KEY)
                .arg(gone)
                .exec_async(connection)
                .await?;
        }
        Ok(())
    }

    fn next_value(&self) -> Option<String> {
        let mut known = self.known.lock();
        if known.own_revision.is_empty()
            || known.last_beat.is_some_and(|last| last.elapsed() < BEAT)
        {
            return None;
        }
        known.beats += 1;
        known.last_beat = Some(Instant::now());
        Some(format!("{} {}", known.own_revision, known.beats))
    }

    /// Returns the fields of the replicas that have gone.
    fn take_in(&self, mut fields: HashMap<String, String>) -> Vec<String> {
        fields.remove(&self.own_field);
        let mut known = self.known.lock();
        let mut before = std::mem::take(&mut known.others);
        let mut gone = Vec::new();
        let mut revisions = BTreeSet::new();
        for (field, value) in fields {
            let unchanged = before.remove(&field).filter(|(old, _)| *old == value);
            let changed_at = unchanged.map_or_else(Instant::now, |(_, time)| time);
            if changed_at.elapsed() > GONE_AFTER {
                gone.push(field);
                continue;
            }
            let revision = value.split(' ').next().unwrap_or_default();
            if revision != &*known.own_revision {
                revisions.insert(revision.to_owned());
            }
            known.others.insert(field, (value, changed_at));
        }
        let since = known
            .differing
            .take()
            .map_or_else(Instant::now, |(_, since)| since);
        known.differing = (!revisions.is_empty()).then_some((revisions, since));
        gone
    }
}
