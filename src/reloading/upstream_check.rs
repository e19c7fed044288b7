//! Health-checks new upstreams before a reload switches to them. The old ones keep serving until a new one is healthy.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::Result;

use crate::diagnostics::{Message, messages};
use crate::engine::Runtime;
use crate::settings::Gateway;
use crate::upstreams::{UpstreamStatus, Upstreams};

/// A reload waits this long for the first check, so that a healthy upstream raises no alert.
const FIRST_WAIT: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_secs(1);

/// Its thread ends when this is dropped.
pub struct UpstreamCheck {
    pub settings: Gateway,
    /// The result of each round of checks: why no upstream is healthy, or `None` if one is.
    rounds: Receiver<Option<Message>>,
    fault: Option<Message>,
}

fn works(status: &UpstreamStatus) -> bool {
    status.cause.is_none()
}

impl UpstreamCheck {
    /// Whether the reload would remove every upstream that currently works.
    pub fn is_needed(running: &Runtime, next: &Runtime) -> Result<bool> {
        let Some(upstreams) = running
            .upstreams
            .as_ref()
            .filter(|_| next.upstreams.is_some())
        else {
            return Ok(false);
        };
        let kept = next.settings().gateway.upstream_urls()?;
        let kept: Vec<_> = kept.iter().map(Upstreams::name_of).collect();
        let working: Vec<_> = upstreams.status().into_iter().filter(works).collect();
        Ok(!working.is_empty() && !working.iter().any(|status| kept.contains(&status.upstream)))
    }

    pub fn start(next: &Runtime) -> Result<Self> {
        let upstreams: Vec<Arc<_>> = Upstreams::new(&next.configuration, None)?
            .into_iter()
            .collect();
        let executor = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let (sender, rounds) = mpsc::channel();
        std::thread::Builder::new()
            .name("upstreams".into())
            .spawn(move || {
                for upstreams in upstreams.iter().cycle() {
                    let all = executor.block_on(upstreams.try_each());
                    let fault = all.iter().find_map(|one| {
                        Some(messages::caused_by(&one.upstream, one.cause.as_ref()?))
                    });
                    if sender
                        .send(fault.filter(|_| !all.iter().any(works)))
                        .is_err()
                    {
                        break;
                    }
                    std::thread::sleep(INTERVAL);
                }
                // Dropping the runtime would block on any DNS lookup that hangs.
                executor.shutdown_background();
            })?;
        let unanswered = || Some(messages::no_answer_within(FIRST_WAIT.as_secs()));
        Ok(Self {
            settings: next.settings().gateway.clone(),
            fault: rounds
                .recv_timeout(FIRST_WAIT)
                .unwrap_or_else(|_| unanswered()),
            rounds,
        })
    }

    /// Why no upstream is healthy yet, or `None` if one is.
    pub fn fault(&mut self) -> Option<&Message> {
        if let Some(latest) = self.rounds.try_iter().last() {
            self.fault = latest;
        }
        self.fault.as_ref()
    }
}
