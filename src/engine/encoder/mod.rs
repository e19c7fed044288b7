//! Runs the encoder beside the traffic: with a cache, a bounded queue and a deadline.
//!
//! Whatever goes wrong, the answer is just missing, and the built-in model decides alone.

mod teacher;

use std::num::NonZeroUsize;
use std::panic::catch_unwind;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use lru::LruCache;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tracing::info;

use self::teacher::Teacher;
use crate::bounds::{Lane, LaneError};
use crate::diagnostics::{Message, messages};
use crate::model::encoder::{Encoder, Reading, part_read};
use crate::model::{Classifier, Scores};
use crate::question::{EncoderAnswer, EncoderFault, Question};
use crate::rules::Examples;
use crate::settings;

/// Each takes about 3 KB.
const CACHE_ENTRIES: NonZeroUsize = NonZeroUsize::new(2000).unwrap();
/// How long a start or a reload waits for the folder to load. It goes on loading after that.
const LOAD_WAIT: Duration = Duration::from_millis(1200);

pub struct EncoderService {
    settings: settings::Model,
    shared: Arc<Shared>,
    teacher: Teacher,
    lane: Lane,
    /// For the questions being read and those that wait.
    places: Semaphore,
}

/// What the threads that read questions and the one that teaches have in common.
struct Shared {
    /// Empty while the folder is being loaded.
    encoder: OnceLock<Result<Encoder, String>>,
    /// By the text that was read.
    cache: Mutex<LruCache<String, Arc<Reading>>>,
}

impl EncoderService {
    /// Starts loading the folder that the settings name, if they name one.
    pub fn new(settings: &settings::Model) -> std::io::Result<Option<Self>> {
        let Some(dir) = settings.dir.clone() else {
            return Ok(None);
        };
        let shared = Arc::new(Shared {
            encoder: OnceLock::new(),
            cache: Mutex::new(LruCache::sparse(CACHE_ENTRIES)),
        });
        let threads = usize::from(settings.threads);
        let load = move || {
            let loaded = catch_unwind(|| Encoder::load(&dir, threads));
            let loaded = loaded.unwrap_or_else(|_| Err(anyhow!("{}", messages::loading_crashed())));
            if loaded.is_ok() {
                info!(dir = %dir.display(), "the encoder is loaded");
            }
            loaded.map_err(|error| format!("{error:#}"))
        };
        Ok(Some(Self {
            teacher: Teacher::start(shared.clone(), load)?,
            shared,
            lane: Lane::new(threads),
            places: Semaphore::new(threads + usize::from(settings.max_queued)),
            settings: settings.clone(),
        }))
    }

    /// Has the encoder learn the site's own examples, in the background.
    pub fn teach(&self, examples: &Arc<Examples>) {
        self.teacher.teach(examples);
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

    /// How many of the site's examples it has yet to learn.
    pub fn examples_to_learn(&self) -> usize {
        self.teacher.examples_to_learn()
    }

    pub fn is_ready(&self) -> bool {
        self.shared.encoder().is_some()
    }

    /// Why the built-in model is answering alone, if it is.
    pub fn fault(&self) -> Option<Message> {
        let dir = self.settings.dir.as_ref()?.display().to_string();
        match self.shared.encoder.get() {
            Some(Ok(_)) => None,
            Some(Err(cause)) => Some(messages::encoder_unusable(dir, cause)),
            None => Some(messages::encoder_still_loading(dir)),
        }
    }

    /// For a thread that has other requests to serve.
    pub async fn ask(&self, question: &Question) -> EncoderAnswer {
        let reading = self.read_in_lane(part_read(question.generic())).await;
        self.answer(reading)
    }

    /// For a thread that may take its time.
    pub fn ask_and_wait(&self, question: &Question) -> EncoderAnswer {
        self.answer(self.shared.read(part_read(question.generic())))
    }

    async fn read_in_lane(&self, text: String) -> Result<Arc<Reading>, EncoderFault> {
        self.shared.encoder().ok_or(EncoderFault::Unavailable)?;
        if let Some(reading) = self.shared.cached(&text) {
            return Ok(reading);
        }
        let _place = self.places.try_acquire().map_err(|_| EncoderFault::Busy)?;
        let timeout = self.settings.timeout_ms.get();
        let shared = self.shared.clone();
        // A reading that comes too late still reaches the cache.
        let reading = self.lane.run(timeout, move || shared.read(text));
        match tokio::time::timeout(timeout, reading).await {
            Ok(Ok(reading)) => reading,
            Ok(Err(LaneError::Panicked)) => Err(EncoderFault::Failed),
            Ok(Err(LaneError::Busy)) | Err(_) => Err(EncoderFault::Timeout),
        }
    }

    fn answer(&self, reading: Result<Arc<Reading>, EncoderFault>) -> EncoderAnswer {
        match reading {
            // Rounded as the decision log has them, so that a replay has just what the rules had.
            Ok(reading) => {
                let scores = self.teacher.head().scores(&reading);
                EncoderAnswer::Scores(scores.0.map(|score| (score * 1000.0).round() / 1000.0))
            }
            Err(fault) => EncoderAnswer::Missing(fault),
        }
    }
}

/// It has no opinion where it has no answer.
impl Classifier for EncoderService {
    fn scores(&self, question: &Question) -> Scores {
        self.ask_and_wait(question)
            .scores()
            .map(Scores)
            .unwrap_or_default()
    }
}

impl Shared {
    fn encoder(&self) -> Option<&Encoder> {
        self.encoder.get()?.as_ref().ok()
    }

    fn cached(&self, text: &str) -> Option<Arc<Reading>> {
        self.cache.lock().get(text).cloned()
    }

    fn read(&self, text: String) -> Result<Arc<Reading>, EncoderFault> {
        if let Some(reading) = self.cached(&text) {
            return Ok(reading);
        }
        let encoder = self.encoder().ok_or(EncoderFault::Unavailable)?;
        let reading = Arc::new(encoder.read(&text).map_err(|_| EncoderFault::Failed)?);
        self.cache.lock().put(text, reading.clone());
        Ok(reading)
    }
}
