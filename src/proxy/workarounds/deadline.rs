//! Drops an HTTP/2 request whose body stops coming. Pingora has no read timeout for HTTP/2.

use std::os::fd::RawFd;
use std::time::Duration;

use parking_lot::Mutex;
use pingora::protocols::l4::ext::get_tcp_info;
use tokio::time::{Instant, sleep_until};

/// When a client must have sent more.
#[derive(Debug)]
pub struct Deadline {
    timeout: Duration,
    wait: Mutex<Wait>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Wait {
    until: Option<Instant>,
    /// The socket that the body is being passed on to.
    upstream: Option<RawFd>,
}

impl Deadline {
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            wait: Mutex::default(),
        }
    }

    pub fn restart(&self) {
        self.wait.lock().until = Some(Instant::now() + self.timeout);
    }

    pub fn clear(&self) {
        self.wait.lock().until = None;
    }

    /// Time in which this socket takes no more of the body won't count against the client.
    pub fn pass_body_to(&self, upstream: RawFd) {
        self.wait.lock().upstream = Some(upstream);
    }

    /// Resolves once the deadline has passed. A new one is always a whole timeout ahead, so checking at that interval
    /// misses none.
    pub async fn passed(&self) {
        loop {
            let now = Instant::now();
            let wait = *self.wait.lock();
            match wait.until {
                Some(until) if until <= now && self.is_backend_slow(wait) => self.restart(),
                Some(until) if until <= now => return,
                until => sleep_until(until.unwrap_or(now + self.timeout)).await,
            }
        }
    }

    /// Whether the body has stalled from the backend's backpressure, and so not through the client's fault.
    fn is_backend_slow(&self, wait: Wait) -> bool {
        let info = wait.upstream.and_then(|socket| get_tcp_info(socket).ok());
        info.is_some_and(|info| {
            let since_last_sent = Duration::from_millis(info.tcpi_last_data_sent.into());
            info.tcpi_notsent_bytes > 0 || since_last_sent < self.timeout / 10
        })
    }
}
