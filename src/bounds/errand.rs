//! Runs a short job that may hang on a disk, and waits for it only so long.

use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

#[derive(Default)]
pub struct Errand {
    /// A job that didn't end in time. No other starts until it has, so hung threads don't pile up.
    overdue: Option<JoinHandle<()>>,
}

impl Errand {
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
        let thread = std::thread::Builder::new().name("errand".into());
        let thread = thread.spawn(move || _ = sender.send(job())).ok()?;
        let result = result.recv_timeout(timeout).ok();
        if result.is_none() {
            self.overdue = Some(thread);
        }
        result
    }
}
