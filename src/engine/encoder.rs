//! Runs the encoder beside the traffic: with a cache, a bounded queue and a deadline.
//!
//! Whatever goes wrong, the answer is just missing, and the built-in model decides alone.

use std::num::NonZeroUsize;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::anyhow;
use lru::LruCache;
use parking_lot::Mutex;
use tracing::info;

use crate::bounds::{Backlog, Lane, LaneError};
use crate::diagnostics::{Message, messages};
use crate::model::encoder::{Encoder, part_read};
use crate::model::{Scores, generic_text};
use crate::question::{EncoderAnswer, EncoderFault, Question};
use crate::settings;

/// Each takes about 150 bytes, and at most 1 KB.
const CACHE_ENTRIES: NonZeroUsize = NonZeroUsize::new(20_000).unwrap();
/// How long a start or a reload waits for the folder to load. It goes on loading after that.
const LOAD_WAIT: Duration = Duration::from_secs(3);

pub struct EncoderService {
    dir: PathBuf,
    timeout: Duration,
    shared: Arc<Shared>,
    lane: Lane,
    backlog: Arc<Backlog>,
}

/// What the threads that load and run the encoder need.
struct Shared {
    /// Empty while the folder is being loaded.
    encoder: OnceLock<Result<Encoder, String>>,
    /// By the text that was read.
    cache: Mutex<LruCache<String, Scores>>,
}

impl EncoderService {
    /// Starts loading the folder.
    pub fn new(dir: &Path, settings: &settings::Model) -> std::io::Result<Self> {
        let shared = Arc::new(Shared {
            encoder: OnceLock::new(),
            cache: Mutex::new(LruCache::sparse(CACHE_ENTRIES)),
        });
        let threads = usize::from(settings.threads);
        let (loading, folder) = (shared.clone(), dir.to_owned());
        std::thread::Builder::new()
            .name("encoder".into())
            .spawn(move || _ = loading.encoder.set(load(&folder, threads)))?;
        Ok(Self {
            dir: dir.to_owned(),
            timeout: settings.timeout_ms.get(),
            shared,
            lane: Lane::new(threads),
            backlog: Arc::new(Backlog::new(threads, settings.max_queued.into())),
        })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn wait_briefly_until_loaded(&self) {
        let deadline = Instant::now() + LOAD_WAIT;
        while self.shared.encoder.get().is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Or until it proves unusable.
    pub fn wait_until_loaded(&self) {
        self.shared.encoder.wait();
    }

    pub fn is_ready(&self) -> bool {
        self.shared.encoder().is_some()
    }

    /// Why the built-in model is answering alone, if it is.
    pub fn fault(&self) -> Option<Message> {
        let dir = self.dir.display().to_string();
        match self.shared.encoder.get() {
            Some(Ok(_)) => None,
            Some(Err(cause)) => Some(messages::encoder_unusable(dir, cause)),
            None => Some(messages::encoder_still_loading(dir)),
        }
    }

    /// For a thread that has other requests to serve.
    pub async fn ask(&self, question: &Question) -> EncoderAnswer {
        let text = part_read(generic_text(question));
        if let Some(answer) = self.shared.answer_at_once(&text) {
            return answer;
        }
        let Some(ticket) = self.backlog.join(self.timeout) else {
            return EncoderAnswer::Missing(EncoderFault::Busy);
        };
        let shared = self.shared.clone();
        // An answer that comes too late still reaches the cache.
        let running = self.lane.run(self.timeout, move || {
            let cached = shared.answer_at_once(&text);
            cached.unwrap_or_else(|| ticket.run(|| shared.read(text)))
        });
        match tokio::time::timeout(self.timeout, running).await {
            Ok(Ok(answer)) => answer,
            Ok(Err(LaneError::Panicked)) => EncoderAnswer::Missing(EncoderFault::Failed),
            Ok(Err(LaneError::Busy)) | Err(_) => EncoderAnswer::Missing(EncoderFault::Timeout),
        }
    }

    /// For a thread that may take its time.
    pub fn ask_and_wait(&self, question: &Question) -> EncoderAnswer {
        let text = part_read(generic_text(question));
        let cached = self.shared.answer_at_once(&text);
        cached.unwrap_or_else(|| self.shared.read(text))
    }
}

fn load(dir: &Path, threads: usize) -> Result<Encoder, String> {
    let loaded = catch_unwind(|| Encoder::load(dir, threads));
    let loaded = loaded.unwrap_or_else(|_| Err(anyhow!("{}", messages::loading_crashed())));
    if loaded.is_ok() {
        info!(dir = %dir.display(), "the encoder is loaded");
    }
    loaded.map_err(|error| format!("{error:#}"))
}

impl Shared {
    fn encoder(&self) -> Option<&Encoder> {
        self.encoder.get()?.as_ref().ok()
    }

    /// Nothing if the encoder has to run.
    fn answer_at_once(&self, text: &str) -> Option<EncoderAnswer> {
        let Some(encoder) = self.encoder() else {
            return Some(EncoderAnswer::Missing(EncoderFault::Unavailable));
        };
        if !encoder.reads(text) {
            return Some(EncoderAnswer::Off);
        }
        Some(EncoderAnswer::Scores(self.cache.lock().get(text)?.0))
    }

    fn read(&self, text: String) -> EncoderAnswer {
        let Some(Ok(scores)) = self.encoder().map(|encoder| encoder.scores(&text)) else {
            return EncoderAnswer::Missing(EncoderFault::Failed);
        };
        // Rounded as the decision log has them, so that a replay has just what the rules had.
        let scores = scores.0.map(|score| (score * 1000.0).round() / 1000.0);
        self.cache.lock().put(text, Scores(scores));
        EncoderAnswer::Scores(scores)
    }
}
