//! Reads request bodies into memory, within the limits on their size, their time and their sum.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header;
use pingora::protocols::http::ServerSession;
use pingora::{Error, ErrorType, Result};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::settings;

/// The size of Pingora's retry buffer, and the most that one HTTP/1 read returns.
const RETRY_BUFFER_BYTES: usize = 64 << 10;
/// With a larger header, more than [`RETRY_BUFFER_BYTES`] of body can arrive in the same read.
const MAX_ORDINARY_HEADER_BYTES: usize = 16 << 10;
/// A body this small doesn't count against the sum, so that large ones can't starve questions.
/// It is less than a connection's own buffer.
const UNCOUNTED_BYTES: usize = 16 << 10;

/// Why a body isn't held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    TooLarge,
    NoRoom,
}

pub struct Limits {
    pub max_bytes: usize,
    timeout: Duration,
    room: Arc<Semaphore>,
}

/// A share of the memory that bodies may take, given back when dropped.
#[derive(Debug, Default)]
pub struct Room(Option<OwnedSemaphorePermit>);

impl Limits {
    pub fn new(settings: &settings::Server) -> Self {
        let room = Arc::new(Semaphore::new(settings.max_held_bytes as usize));
        Self {
            max_bytes: settings.max_body_bytes as usize,
            timeout: settings.client_timeout_ms.get(),
            room,
        }
    }

    /// Grows `room` to hold a body of this length.
    pub fn reserve(&self, room: &mut Room, length: usize) -> Result<(), Refusal> {
        if length > self.max_bytes {
            return Err(Refusal::TooLarge);
        }
        let more =
            length.saturating_sub(room.0.as_ref().map_or(0, OwnedSemaphorePermit::num_permits));
        if length > UNCOUNTED_BYTES && more > 0 {
            let permit = self
                .room
                .clone()
                .try_acquire_many_owned(more as u32)
                .map_err(|_| Refusal::NoRoom)?;
            match &mut room.0 {
                Some(held) => held.merge(permit),
                None => room.0 = Some(permit),
            }
        }
        Ok(())
    }

    /// Reads a body that we answer ourselves.
    pub async fn read(
        &self,
        session: &mut ServerSession,
        room: &mut Room,
    ) -> Result<Result<Bytes, Refusal>> {
        if let Err(refusal) = self.reserve(room, declared_length(session).unwrap_or(0)) {
            return Ok(Err(refusal));
        }
        self.read_whole(session, |_, length| self.reserve(room, length))
            .await
    }

    /// Reads a body that Pingora must still forward, having checked [`can_read_ahead`].
    ///
    /// Pingora forwards a body that was read early only if its retry buffer holds something, and
    /// hangs if that is empty or has overflowed. So the buffer is switched on for the last 64 KiB
    /// alone, and the body filter puts the whole body in its place.
    pub async fn read_ahead(&self, session: &mut ServerSession, length: usize) -> Result<Bytes> {
        let before_read = |session: &mut ServerSession, read: usize| {
            if length.saturating_sub(read) <= RETRY_BUFFER_BYTES {
                session.enable_retry_buffering();
            }
            Ok::<(), std::convert::Infallible>(())
        };
        let Ok(body) = self.read_whole(session, before_read).await?;
        Ok(body)
    }

    /// Calls `before_read` with the length so far before each read, and once more at the end.
    async fn read_whole<E>(
        &self,
        session: &mut ServerSession,
        mut before_read: impl FnMut(&mut ServerSession, usize) -> Result<(), E>,
    ) -> Result<Result<Bytes, E>> {
        let read = async {
            answer_expect(session).await?;
            // The usual body is one chunk, and isn't copied.
            let (mut first, mut joined) = (Bytes::new(), Vec::new());
            loop {
                if let Err(refusal) = before_read(session, first.len() + joined.len()) {
                    return Ok(Err(refusal));
                }
                match session.read_request_body().await? {
                    Some(chunk) if first.is_empty() && joined.is_empty() => first = chunk,
                    Some(chunk) => [std::mem::take(&mut first), chunk]
                        .iter()
                        .for_each(|part| joined.extend_from_slice(part)),
                    None => {
                        return Ok(Ok(if joined.is_empty() {
                            first
                        } else {
                            joined.into()
                        }));
                    }
                }
            }
        };
        let timed_out = |_| Err(Error::new(ErrorType::ReadTimedout));
        tokio::time::timeout(self.timeout, read)
            .await
            .unwrap_or_else(timed_out)
            .map_err(Error::into_down)
    }
}

pub fn declared_length(session: &ServerSession) -> Option<usize> {
    session
        .get_header(header::CONTENT_LENGTH)?
        .to_str()
        .ok()?
        .trim()
        .parse()
        .ok()
}

/// Whether [`Limits::read_ahead`] is sure to leave the end of this body in the retry buffer.
pub fn can_read_ahead(session: &ServerSession, length: usize) -> bool {
    length <= RETRY_BUFFER_BYTES
        || session
            .as_http1()
            .is_some_and(|h1| h1.get_headers_raw_bytes().len() <= MAX_ORDINARY_HEADER_BYTES)
}

pub fn is_compressed(session: &ServerSession) -> bool {
    session
        .get_header(header::CONTENT_ENCODING)
        .is_some_and(|coding| !coding.as_bytes().eq_ignore_ascii_case(b"identity"))
}

/// Tells a waiting client to send its body, and keeps the backend from telling it again.
pub async fn answer_expect(session: &mut ServerSession) -> Result<()> {
    if session
        .get_header_bytes(header::EXPECT)
        .eq_ignore_ascii_case(b"100-continue")
    {
        session.req_header_mut().remove_header(&header::EXPECT);
        // Pingora closes a connection that is answered before its body ends, even with a 100.
        let keepalive = session.get_keepalive();
        session.write_continue_response().await?;
        session.set_keepalive(keepalive);
    }
    Ok(())
}
