//! Buffers request bodies, within limits on each body's size and read time, and on their total memory.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use encoding_rs::Encoding;
use http::header;
use pingora::protocols::http::ServerSession;
use pingora::{Error, ErrorType, Result};

use crate::bounds::{Budget, Share};
use crate::engine::Engine;
use crate::monitoring::PassedOver;

/// The size of Pingora's retry buffer, and the most that one HTTP/1 read returns.
const RETRY_BUFFER_BYTES: usize = 64 << 10;
/// With a larger header, more than [`RETRY_BUFFER_BYTES`] of body can arrive in the same read.
const MAX_ORDINARY_HEADER_BYTES: usize = 16 << 10;
/// A body this small doesn't count against the sum, so that large ones can't starve questions.
/// It is less than a connection's own buffer.
const UNCOUNTED_BYTES: usize = 16 << 10;

/// Why a body can't be buffered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BodyRefusal {
    TooLarge,
    NoRoom,
}

impl From<BodyRefusal> for PassedOver {
    fn from(refusal: BodyRefusal) -> Self {
        match refusal {
            BodyRefusal::TooLarge => Self::TooLarge,
            BodyRefusal::NoRoom => Self::Memory,
        }
    }
}

pub struct BodyLimits<'b> {
    pub max_bytes: usize,
    pub budget: &'b Budget,
    pub max_held_bytes: usize,
    pub timeout: Duration,
}

impl<'b> BodyLimits<'b> {
    /// The limits in the live settings.
    pub fn of(engine: &'b Engine) -> Self {
        let live = engine.live();
        let server = &live.settings().server;
        Self {
            max_bytes: server.max_body_bytes as usize,
            budget: &engine.held_bodies,
            max_held_bytes: server.max_held_bytes as usize,
            timeout: server.client_timeout_ms.get(),
        }
    }

    /// Grows the `memory` reservation to cover a body of this length.
    pub fn reserve(&self, memory: &mut Share, length: usize) -> Result<(), BodyRefusal> {
        if length > self.max_bytes {
            return Err(BodyRefusal::TooLarge);
        }
        if length > UNCOUNTED_BYTES && !self.budget.grow(memory, length, self.max_held_bytes) {
            return Err(BodyRefusal::NoRoom);
        }
        Ok(())
    }

    /// Reads a body that we answer ourselves.
    pub async fn read(
        &self,
        session: &mut ServerSession,
        memory: &mut Share,
    ) -> Result<Result<Bytes, BodyRefusal>> {
        if let Err(refusal) = self.reserve(memory, declared_length(session).unwrap_or(0)) {
            return Ok(Err(refusal));
        }
        self.read_whole(session, |_, length| self.reserve(memory, length))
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
            Ok::<(), Infallible>(())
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
            let mut first = Bytes::new();
            let mut joined = Vec::new();
            loop {
                if let Err(refusal) = before_read(session, first.len() + joined.len()) {
                    return Ok(Err(refusal));
                }
                match session.read_request_body().await? {
                    Some(chunk) if first.is_empty() && joined.is_empty() => first = chunk,
                    Some(chunk) => {
                        // Growing by doubling would take several times the body's size.
                        let declared = declared_length(session).unwrap_or(0);
                        joined.reserve(declared.saturating_sub(joined.len()));
                        joined.extend_from_slice(&std::mem::take(&mut first));
                        joined.extend_from_slice(&chunk);
                    }
                    None if joined.is_empty() => return Ok(Ok(first)),
                    None => return Ok(Ok(joined.into())),
                }
            }
        };
        // Unlike Tokio's, this timeout reads the clock only if the body has to be waited for.
        match pingora::time::timeout(self.timeout, read).await {
            Ok(read) => read.map_err(Error::into_down),
            Err(_) => Err(Error::new_down(ErrorType::ReadTimedout)),
        }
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

/// Whether [`BodyLimits::read_ahead`] is guaranteed to leave the end of this body in the retry buffer.
pub fn can_read_ahead(session: &ServerSession, length: usize) -> bool {
    length <= RETRY_BUFFER_BYTES
        || session
            .as_http1()
            .is_some_and(|h1| h1.get_headers_raw_bytes().len() <= MAX_ORDINARY_HEADER_BYTES)
}

pub fn is_compressed(session: &ServerSession) -> bool {
    let codings = session
        .req_header()
        .headers
        .get_all(header::CONTENT_ENCODING);
    codings
        .iter()
        .any(|coding| !is_plain(coding.as_bytes().trim_ascii()))
}

/// Whether a `Content-Encoding` value means no compression. Java clients often put a charset or a media type there.
fn is_plain(coding: &[u8]) -> bool {
    let is_media_type = coding.contains(&b'/') && !coding.contains(&b',');
    coding.is_empty()
        || coding.eq_ignore_ascii_case(b"identity")
        || Encoding::for_label(coding).is_some()
        || is_media_type
}

/// Answers `Expect: 100-continue`, and removes the header so that the backend doesn't send a second 100.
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
