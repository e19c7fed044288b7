//! Bounds the memory that large request headers take together.
//!
//! Pingora lets each grow to 1 MiB and tells us nothing until it is whole. So an HTTP/1 connection's
//! bytes are counted as they are read, for as long as a header is awaited.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use async_trait::async_trait;
use parking_lot::Mutex;
use pingora::http::RequestHeader;
use pingora::protocols::raw_connect::ProxyDigest;
use pingora::protocols::tls::{SslDigest, TlsRef};
use pingora::protocols::{
    ALPN, GetProxyDigest, GetSocketDigest, GetTimingDigest, Peek, Shutdown, SocketDigest, Ssl,
    Stream, TimingDigest, UniqueID, UniqueIDType,
};
use prometheus_client::metrics::counter::Counter;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::bounds::{Budget, Share};

/// A header this small isn't counted, so that large ones can't keep questions out.
const UNCOUNTED_BYTES: usize = 16 << 10;
const MAX_TOTAL_BYTES: usize = 32 << 20;

/// The header of the request that an HTTP/1 connection is on.
#[derive(Debug, Default)]
struct Header {
    is_awaited: bool,
    bytes: usize,
    /// Held until the request ends, as the header itself is.
    share: Share,
}

#[derive(Clone, Debug)]
pub struct HeaderMemory {
    budget: Budget,
    refusals: Counter,
}

impl HeaderMemory {
    pub fn new(refusals: Counter) -> Self {
        Self {
            budget: Budget::default(),
            refusals,
        }
    }

    /// Reserves memory for an HTTP/2 header, which we see only when complete. Returns `None` if over the budget.
    pub fn admit(&self, request: &RequestHeader) -> Option<Share> {
        let fields = request.headers.iter();
        let field_bytes: usize = fields
            .map(|(name, value)| name.as_str().len() + value.len())
            .sum();
        let mut share = Share::default();
        self.grow(&mut share, request.raw_path().len() + field_bytes)
            .then_some(share)
    }

    fn grow(&self, share: &mut Share, bytes: usize) -> bool {
        let has_room = bytes <= UNCOUNTED_BYTES || self.budget.grow(share, bytes, MAX_TOTAL_BYTES);
        if !has_room {
            self.refusals.inc();
        }
        has_room
    }
}

/// Counts the header bytes of one HTTP/1 connection.
#[derive(Debug)]
pub struct HeaderMeter {
    memory: HeaderMemory,
    current: Mutex<Header>,
}

impl HeaderMeter {
    pub fn new(memory: HeaderMemory) -> Self {
        Self {
            memory,
            current: Mutex::default(),
        }
    }

    pub fn wrap(self: &Arc<Self>, stream: Stream) -> Stream {
        Box::new(Metered {
            stream,
            meter: self.clone(),
        })
    }

    /// Starts counting for the next request's header, and releases the previous request's share.
    pub fn restart(&self) {
        *self.current.lock() = Header {
            is_awaited: true,
            ..Header::default()
        };
    }

    pub fn stop(&self) {
        self.current.lock().is_awaited = false;
    }

    /// Whether the connection is idle: no byte of the next request has arrived.
    pub fn is_between_requests(&self) -> bool {
        let header = self.current.lock();
        header.is_awaited && header.bytes == 0
    }

    /// Returns whether there is room for bytes that were just read.
    fn count(&self, bytes: usize) -> bool {
        let header = &mut *self.current.lock();
        if !header.is_awaited {
            return true;
        }
        header.bytes += bytes;
        self.memory.grow(&mut header.share, header.bytes)
    }
}

/// A stream that fails a read if its header bytes exceed the budget. Everything else is delegated.
#[derive(Debug)]
struct Metered {
    stream: Stream,
    meter: Arc<HeaderMeter>,
}

impl AsyncRead for Metered {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        ready!(Pin::new(&mut self.stream).poll_read(context, buffer))?;
        if !self.meter.count(buffer.filled().len() - before) {
            buffer.set_filled(before);
            return Poll::Ready(Err(io::ErrorKind::OutOfMemory.into()));
        }
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Metered {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[async_trait]
impl Shutdown for Metered {
    async fn shutdown(&mut self) {
        Shutdown::shutdown(&mut *self.stream).await;
    }
}

impl UniqueID for Metered {
    fn id(&self) -> UniqueIDType {
        self.stream.id()
    }
}

impl Ssl for Metered {
    fn get_ssl(&self) -> Option<&TlsRef> {
        self.stream.get_ssl()
    }

    fn get_ssl_digest(&self) -> Option<Arc<SslDigest>> {
        self.stream.get_ssl_digest()
    }

    fn selected_alpn_proto(&self) -> Option<ALPN> {
        self.stream.selected_alpn_proto()
    }
}

impl GetTimingDigest for Metered {
    fn get_timing_digest(&self) -> Vec<Option<TimingDigest>> {
        self.stream.get_timing_digest()
    }
}

impl GetProxyDigest for Metered {
    fn get_proxy_digest(&self) -> Option<Arc<ProxyDigest>> {
        self.stream.get_proxy_digest()
    }
}

impl GetSocketDigest for Metered {
    fn get_socket_digest(&self) -> Option<Arc<SocketDigest>> {
        self.stream.get_socket_digest()
    }
}

/// Pingora peeks only to find HTTP/2 without TLS, which we don't offer.
impl Peek for Metered {}
