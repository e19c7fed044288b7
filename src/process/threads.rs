//! The threads that serve traffic.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;

const HEAVY_WORK_THREAD: &str = "heavy-work";

pub fn traffic_runtime(threads: usize) -> std::io::Result<Runtime> {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = if threads == 0 { cores() } else { threads };
    if threads == 1 {
        return Builder::new_current_thread()
            .thread_name(HEAVY_WORK_THREAD)
            .enable_all()
            .build();
    }
    // Tokio starts its workers first. Any later thread belongs to the blocking pool, where lanes run their jobs.
    let started = AtomicUsize::new(0);
    let name = move || {
        let is_worker = started.fetch_add(1, Relaxed) < threads;
        let name = if is_worker {
            "traffic"
        } else {
            HEAVY_WORK_THREAD
        };
        name.to_owned()
    };
    Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_name_fn(name)
        .enable_all()
        .build()
}

/// The returned receiver resolves when `work` ends or panics. Tasks that `work` spawned keep running.
pub fn run_on_own_thread(
    runtime: Runtime,
    work: impl Future<Output = ()> + Send + 'static,
) -> Result<oneshot::Receiver<()>> {
    let (running, ended) = oneshot::channel();
    std::thread::Builder::new()
        .name("traffic".into())
        .spawn(move || {
            runtime.block_on(async {
                work.await;
                drop(running);
                std::future::pending::<()>().await;
            });
        })?;
    Ok(ended)
}
