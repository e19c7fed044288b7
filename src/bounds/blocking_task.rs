//! Runs a short blocking job on its own thread with a timeout, in case the disk hangs.

use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

#[derive(Default)]
pub struct BlockingTask {
    /// The thread of a job that timed out. No new job starts until it ends, so hung threads don't pile up.
    overdue: Option<JoinHandle<()>>,
}

impl BlockingTask {
    pub fn run<T: Send + 'static>(
        &mut self,
        timeout: Duration,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        self.overdue.take_if(|thread| thread.is_finished());
        if self.overdue.is_some() {
            return None;
        }
        let (sender, result) = mpsc::channel();
        let thread = std::thread::Builder::new().name("blocking-task".into());
        let thread = thread.spawn(move || _ = sender.send(job())).ok()?;
        let result = result.recv_timeout(timeout).ok();
        if result.is_none() {
            self.overdue = Some(thread);
        }
        result
    }
}
