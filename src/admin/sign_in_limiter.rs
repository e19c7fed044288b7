//! Rate-limits password attempts against brute force, without locking anyone out.
//!
//! Failures count against their source and never against the account, so an attacker can't lock its owner out.

use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use lru::LruCache;
use parking_lot::Mutex;

const MAX_WATCHED: NonZeroUsize = NonZeroUsize::new(50_000).unwrap();
const FREE_TRIES: u32 = 10;
/// The least time between attempts once the free ones are used.
const INTERVAL: Duration = Duration::from_secs(5);
/// Failures are forgotten this long after the last attempt.
const MEMORY: Duration = Duration::from_secs(600);

pub struct SignInLimiter(Mutex<LruCache<AttemptSource, Tries>>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum AttemptSource {
    Address(Option<IpAddr>),
    /// A browser with this account's device token. It has its own limit, so others at its address can't delay it.
    KnownBrowser(String),
}

struct Tries {
    /// Failed attempts, including those still being checked.
    wrong: u32,
    /// When the last attempt was, or will be, checked.
    last: Instant,
}

impl AttemptSource {
    /// Groups IPv6 addresses by their /64, since one host can have that whole network.
    pub fn at(address: Option<IpAddr>) -> Self {
        Self::Address(address.map(|address| match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        }))
    }
}

impl Default for SignInLimiter {
    fn default() -> Self {
        Self(Mutex::new(LruCache::sparse(MAX_WATCHED)))
    }
}

impl SignInLimiter {
    /// Counts an attempt as failed until [`Self::was_right`], and returns how long it must wait. Returns `None` if
    /// another attempt from this source is already waiting.
    pub fn begin_try(&self, guesser: &AttemptSource, now: Instant) -> Option<Duration> {
        let mut all = self.0.lock();
        let tries = all.get_or_insert_mut(guesser.clone(), || Tries {
            wrong: 0,
            last: now,
        });
        if now > tries.last + MEMORY {
            tries.wrong = 0;
        }
        let mut turn = now;
        if tries.wrong >= FREE_TRIES {
            if tries.last > now {
                return None;
            }
            turn = now.max(tries.last + INTERVAL);
        }
        tries.wrong += 1;
        tries.last = turn;
        Some(turn - now)
    }

    /// Uncounts only this attempt. A full reset would let an attacker clear the count by signing in to their own
    /// account.
    pub fn was_right(&self, guesser: &AttemptSource) {
        if let Some(tries) = self.0.lock().get_mut(guesser) {
            tries.wrong = tries.wrong.saturating_sub(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_free_tries_one_is_checked_each_interval() {
        let sign_in_limiter = SignInLimiter::default();
        let [one, same_network, other] = ["2001:db8::1", "2001:db8::2", "10.0.0.1"]
            .map(|address| AttemptSource::at(address.parse().ok()));
        let start = Instant::now();
        for _ in 0..FREE_TRIES {
            assert_eq!(sign_in_limiter.begin_try(&one, start), Some(Duration::ZERO));
        }
        assert_eq!(sign_in_limiter.begin_try(&one, start), Some(INTERVAL));
        assert_eq!(sign_in_limiter.begin_try(&same_network, start), None);
        assert_eq!(
            sign_in_limiter.begin_try(&other, start),
            Some(Duration::ZERO)
        );
        assert_eq!(
            sign_in_limiter.begin_try(&one, start + INTERVAL),
            Some(INTERVAL)
        );
        let later = start + 3 * INTERVAL + MEMORY;
        for _ in 0..2 * FREE_TRIES {
            assert_eq!(sign_in_limiter.begin_try(&one, later), Some(Duration::ZERO));
            sign_in_limiter.was_right(&one);
        }
    }
}
