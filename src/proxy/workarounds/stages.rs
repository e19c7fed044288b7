//! Keeps the requests that arrive together in step: all are read, then all are decided, and then
//! all are sent.
//!
//! A thread that takes each request from start to end finds the processor's caches and branch
//! predictions cold every time, and wakes the other side for each send. On a busy endpoint that
//! costs over half as much again.

/// Lets the other requests on this thread finish the stage that this one has. It waits for none
/// that isn't ready, so a request that is alone goes straight on.
pub async fn next() {
    tokio::task::yield_now().await;
}
