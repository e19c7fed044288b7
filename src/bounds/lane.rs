//! Runs heavy work on other threads, a few jobs at a time and in order of arrival.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

pub struct Lane {
    places: Arc<Semaphore>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneError {
    /// The job's turn didn't come in time, so it never ran.
    Busy,
    Panicked,
}

impl Lane {
    pub fn new(jobs_at_once: usize) -> Self {
        Self {
            places: Arc::new(Semaphore::new(jobs_at_once)),
        }
    }

    /// A job keeps its place until it ends, even if the caller has gone.
    pub async fn run<T: Send + 'static>(
        &self,
        max_wait: Duration,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, LaneError> {
        let turn = self.places.clone().acquire_owned();
        let Ok(Ok(place)) = tokio::time::timeout(max_wait, turn).await else {
            return Err(LaneError::Busy);
        };
        let running = tokio::task::spawn_blocking(move || {
            let _place = place;
            job()
        });
        running.await.map_err(|_| LaneError::Panicked)
    }
}
