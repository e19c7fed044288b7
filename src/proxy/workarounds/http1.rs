//! Serves an HTTP/1 connection. It reads each request's header itself, and then hands the bytes to Pingora.
//!
//! Pingora would wait for ever for a header that is sent byte by byte (Slowloris), and has no limit on all headers
//! together. It also allocates a request's state before it waits, so that state would have left the CPU's cache by the
//! time the request came.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

use bytes::BytesMut;
use pingora::apps::HttpServerApp;
use pingora::protocols::Stream;
use pingora::protocols::http::ServerSession;
use pingora::server::ShutdownWatch;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, sleep, timeout};

use super::header_memory::HeaderMemory;
use super::websocket::Uncorker;
use crate::bounds::Share;

/// Most requests fit, with their bodies.
const FIRST_READ_BYTES: usize = 4096;
/// The most that Pingora accepts.
const MAX_HEADER_BYTES: usize = (1 << 20) - 1;
/// HTTP allows empty lines before a request.
const MAX_BLANK_BYTES: usize = 1024;
const BAD_REQUEST: &[u8] =
    b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
/// After a shutdown or a hand-over, how long an idle connection stays open for one more request. The response to that
/// request closes the connection, which avoids a race with the client reusing it.
const IDLE_GRACE: Duration = Duration::from_secs(2);

pub struct Http1<'a, A> {
    pub app: &'a Arc<A>,
    pub headers: &'a HeaderMemory,
    pub shutdown: &'a ShutdownWatch,
    /// From the end of one response to the end of the next request's header.
    pub header_timeout: Duration,
    /// From the end of a header to the end of its response. `None` if the app has timeouts of its own.
    pub response_timeout: Option<Duration>,
}

/// The bytes of a request's header, and any of its body that came with them.
struct Header {
    bytes: BytesMut,
    /// Held until the request ends, as the header itself is.
    memory: Share,
}

impl<A: HttpServerApp + Send + Sync + 'static> Http1<'_, A> {
    pub async fn serve(&self, mut stream: Stream) {
        let uncorker = Arc::new(Uncorker::default());
        // Moving one timer costs less than making one for each request.
        let mut deadline = pin!(sleep(self.header_timeout));
        loop {
            let header = tokio::select! {
                biased;
                header = self.read_header(&mut stream) => header,
                () = &mut deadline => None,
            };
            let Some(header) = header else { return };
            match self.respond(stream, header, &uncorker).await {
                Some(reusable) => stream = reusable,
                None => return,
            }
            deadline
                .as_mut()
                .reset(Instant::now() + self.header_timeout);
        }
    }

    /// Returns `None` if the connection must be closed.
    async fn read_header(&self, stream: &mut Stream) -> Option<Header> {
        let mut bytes = tokio::select! {
            biased;
            bytes = first_bytes(stream) => bytes?,
            () = grace_after_stop(self.shutdown.clone()) => return None,
        };
        let mut memory = Share::default();
        let mut searched = 0;
        loop {
            match Progress::of(&bytes, searched) {
                Progress::Whole => return Some(Header { bytes, memory }),
                Progress::Invalid => {
                    stream.write_all(BAD_REQUEST).await.ok()?;
                    AsyncWriteExt::shutdown(stream).await.ok()?;
                    return None;
                }
                Progress::Partial => searched = bytes.len().saturating_sub(b"\n\r".len()),
            }
            let mut rest = stream.take((MAX_HEADER_BYTES - bytes.len()) as u64);
            let count = rest.read_buf(&mut bytes).await.ok()?;
            if count == 0 || !self.headers.grow(&mut memory, bytes.len()) {
                return None;
            }
        }
    }

    /// Returns the stream if it can take another request.
    async fn respond(
        &self,
        stream: Stream,
        header: Header,
        uncorker: &Arc<Uncorker>,
    ) -> Option<Stream> {
        let mut session = ServerSession::new_http1(stream);
        session.set_pipelined_prefix(header.bytes);
        session.set_connection_user_context(Some(Box::new(uncorker.clone())));
        let responding = self.app.process_new_http(session, self.shutdown);
        let reused = match self.response_timeout {
            Some(limit) => timeout(limit, responding).await.ok()?,
            None => uncorker.run(responding).await,
        };
        drop(header.memory);
        let (stream, _) = reused?.consume();
        Some(stream)
    }
}

/// Waits for a request to start, and holds no buffer meanwhile. Returns `None` if the client has gone.
async fn first_bytes(stream: &mut Stream) -> Option<BytesMut> {
    poll_fn(|context| {
        let mut bytes = BytesMut::with_capacity(FIRST_READ_BYTES);
        let read = ready!(pin!(stream.read_buf(&mut bytes)).poll(context));
        Poll::Ready(read.is_ok_and(|count| count > 0).then_some(bytes))
    })
    .await
}

async fn grace_after_stop(mut shutdown: ShutdownWatch) {
    _ = shutdown.wait_for(|is_stopping| *is_stopping).await;
    sleep(IDLE_GRACE).await;
}

/// How much of a header has arrived. Pingora is given only whole ones, so it never waits for more, and does the parsing.
enum Progress {
    Partial,
    Whole,
    /// Too long, or plainly not HTTP/1, as a TLS handshake is.
    Invalid,
}

impl Progress {
    /// The header is known not to end in the first `searched` bytes.
    fn of(bytes: &[u8], searched: usize) -> Self {
        let leading = bytes.iter().take(MAX_BLANK_BYTES);
        let start = leading.take_while(|byte| b"\r\n".contains(byte)).count();
        let request = &bytes[start..];
        if !request.first().is_none_or(u8::is_ascii_graphic) {
            return Self::Invalid;
        }
        if has_empty_line(&bytes[start.max(searched)..]) {
            return Self::Whole;
        }
        let first_line = memchr::memchr(b'\n', request).map(|end| request[..end].trim_ascii_end());
        let is_http1 = |line: &[u8]| line.ends_with(b" HTTP/1.1") || line.ends_with(b" HTTP/1.0");
        if bytes.len() < MAX_HEADER_BYTES && first_line.is_none_or(is_http1) {
            Self::Partial
        } else {
            Self::Invalid
        }
    }
}

/// An empty line ends a header. Like Pingora, this accepts a line break without its carriage return.
fn has_empty_line(bytes: &[u8]) -> bool {
    memchr::memchr_iter(b'\n', bytes)
        .any(|at| matches!(bytes[at + 1..], [b'\n', ..] | [b'\r', b'\n', ..]))
}
