//! Conversations in memory on their way to another process, through a file or a socket.
//!
//! Each is a line of JSON, and an empty line ends a batch. With Redis there is nothing to send.

use std::io::{self, BufRead, BufWriter, Write};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::memory::{Memory, is_alive};
use super::{History, Key, Store, Stored};
use crate::bounds::{Spool, SpoolLimits};

const FORMAT: u32 = 1;
const QUEUE: SpoolLimits = SpoolLimits {
    items: 50_000,
    bytes: 50_000,
};
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    /// In hex.
    key: String,
    conversation: Stored,
}

impl History {
    pub fn is_in_memory(&self) -> bool {
        self.memory().is_some()
    }

    /// Writes one batch.
    pub fn write_all(&self, out: impl Write) -> io::Result<()> {
        let now_millis = Timestamp::now().as_millisecond();
        let all = self.memory().into_iter().flat_map(|memory| memory.all());
        write_batch(
            out,
            all.filter(|(_, stored)| is_alive(stored.last_millis, now_millis, &self.settings)),
        )
    }

    /// Writes one batch with all of them, and then more with each new turn until [`Self::stop_sending`].
    pub fn keep_sending(&self, out: impl Write + Send + 'static) -> io::Result<()> {
        let out = Arc::new(Mutex::new(out));
        let mut first_use = out.lock();
        if let Some(memory) = self.memory() {
            let out = out.clone();
            let send = move |turns: Vec<_>| _ = write_batch(&mut *out.lock(), turns.into_iter());
            memory.set_successor(Some(Spool::start("hand-over", &QUEUE, send)?));
        }
        self.write_all(&mut *first_use)
    }

    pub fn stop_sending(&self) {
        if let Some(successor) = self.memory().and_then(|memory| memory.set_successor(None)) {
            successor.flush(FLUSH_TIMEOUT);
        }
    }

    /// Reads one batch, and returns whether it was whole. A line that can't be read is one
    /// conversation forgotten.
    pub fn read_batch(&self, lines: &mut impl BufRead) -> io::Result<bool> {
        let now_millis = Timestamp::now().as_millisecond();
        for line in lines.split(b'\n') {
            let line = line?;
            if line.is_empty() {
                return Ok(true);
            }
            if let Ok(Line {
                version: FORMAT,
                key,
                conversation,
            }) = serde_json::from_slice(&line)
                && let (Ok(key), Some(memory)) = (Key::from_str_radix(&key, 16), self.memory())
                && is_alive(conversation.last_millis, now_millis, &self.settings)
            {
                memory.adopt(key, conversation, &self.settings);
            }
        }
        Ok(false)
    }

    fn memory(&self) -> Option<&Memory> {
        match &self.store {
            Store::Memory(memory) => Some(memory),
            Store::Redis(_) => None,
        }
    }
}

fn write_batch(
    out: impl Write,
    conversations: impl Iterator<Item = (Key, Stored)>,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    for (key, conversation) in conversations {
        serde_json::to_writer(
            &mut out,
            &Line {
                version: FORMAT,
                key: format!("{key:032x}"),
                conversation,
            },
        )?;
        out.write_all(b"\n")?;
    }
    out.write_all(b"\n")?;
    out.flush()
}
