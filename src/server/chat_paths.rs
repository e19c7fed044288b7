//! Which paths may carry chat requests, and which have been seen to.

use std::num::NonZeroUsize;

use globset::GlobSet;
use lru::LruCache;
use parking_lot::Mutex;
use serde::Serialize;

use crate::settings::{Preprocess, Settings};
use crate::text::clip;

const MAX_SEEN: NonZeroUsize = NonZeroUsize::new(50).unwrap();
const MAX_SHOWN_BYTES: usize = 200;

#[derive(Serialize)]
pub struct SeenPath {
    path: String,
    count: u64,
}

pub struct ChatPaths {
    globs: GlobSet,
    /// The endpoint's path, unless it is the well-known one.
    secret: Option<String>,
    seen: Mutex<LruCache<String, u64>>,
}

impl ChatPaths {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let path = &settings.preprocess.path;
        let secret = (*path != Preprocess::default().path && path != "/")
            .then(|| path.trim_end_matches('/').to_owned());
        Ok(Self {
            globs: settings.gateway.chat_globs()?,
            secret,
            seen: Mutex::new(LruCache::new(MAX_SEEN)),
        })
    }

    pub fn matches(&self, path: &str) -> bool {
        self.globs.is_match(path)
    }

    /// As much of a path as may be logged: nothing of `;jsessionid=`, or of the secret path.
    pub fn shown<'p>(&self, path: &'p str) -> Option<&'p str> {
        let has_secret = self
            .secret
            .as_ref()
            .is_some_and(|secret| path.contains(secret));
        path.split(';')
            .next()
            .filter(|_| !has_secret)
            .map(|path| clip(path, MAX_SHOWN_BYTES))
    }

    pub fn saw(&self, shown: &str) {
        *self.seen.lock().get_or_insert_mut_ref(shown, || 0) += 1;
    }

    /// The most lately seen first.
    pub fn seen(&self) -> Vec<SeenPath> {
        self.seen
            .lock()
            .iter()
            .map(|(path, count)| SeenPath {
                path: path.clone(),
                count: *count,
            })
            .collect()
    }
}
