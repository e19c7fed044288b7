//! Runs heavy jobs on Tokio's blocking pool. A semaphore limits their concurrency and keeps them in arrival order.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

pub struct Lane {
    places: Arc<Semaphore>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneError {
    /// The job timed out waiting for a permit, and never ran.
    Busy,
    Panicked,
}

impl Lane {
    pub fn new(jobs_at_once: usize) -> Self {
        Self {
            places: Arc::new(Semaphore::new(jobs_at_once)),
        }
    }

    /// A job keeps its permit until it ends, even if the caller is cancelled.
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
