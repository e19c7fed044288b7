//! The server's background tasks: labelling by the LLM, and measuring the routing's quality.

use std::mem::take;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::analysis::{Period, Quality};
use crate::diagnostics::{Message, messages};
use crate::reloading::{BackgroundThreads, PeriodicTask, Service};
use crate::store::StoreError;
use crate::teacher::{Worker, WorkerContext};

const QUALITY_INTERVAL: Duration = Duration::from_secs(60);

pub fn start(service: &Arc<Service>, reloads: &mut BackgroundThreads) -> std::io::Result<()> {
    let labelling = LabellingTask {
        service: service.clone(),
        worker: Worker::default(),
    };
    reloads.add("labelling", labelling)?;
    let quality = QualityMonitor {
        service: service.clone(),
        last_measured: None,
    };
    reloads.add("quality", quality)
}

struct LabellingTask {
    service: Arc<Service>,
    worker: Worker,
}

struct QualityMonitor {
    service: Arc<Service>,
    last_measured: Option<Instant>,
}

impl PeriodicTask for LabellingTask {
    fn step(&mut self, _: bool) {
        let engine = &self.service.engine;
        let runtime = engine.runtime();
        let stepped = self.worker.step(&WorkerContext {
            database: self.service.store.questions(runtime.settings()),
            configuration: &runtime.configuration,
            rules: &runtime.rules,
            live_llm: runtime.evaluator.llm.as_ref(),
        });
        engine
            .metrics
            .llm_labelled("labelled", take(&mut self.worker.labelled));
        engine
            .metrics
            .llm_labelled("failed", take(&mut self.worker.failed));
        *self.service.labelling_fault.lock() = match stepped {
            // Store errors raise their own alert.
            Err(error) if !error.is::<StoreError>() => {
                Some(messages::labelling_fails(Message::of_error(&error)))
            }
            _ => self.worker.lasting_fault(),
        };
    }
}

impl Drop for LabellingTask {
    fn drop(&mut self) {
        let runtime = self.service.engine.runtime();
        // If releasing fails, the lease expires by itself in a few seconds.
        _ = self
            .worker
            .release(self.service.store.questions(runtime.settings()));
    }
}

impl PeriodicTask for QualityMonitor {
    fn step(&mut self, read_again: bool) {
        let store = &self.service.store;
        let is_due = self
            .last_measured
            .is_none_or(|last| last.elapsed() > QUALITY_INTERVAL);
        if !(is_due || read_again) || store.database.fault().is_some() {
            return;
        }
        self.last_measured = Some(Instant::now());
        let Ok(quality) = store.read(|transaction| Quality::measure(transaction, Period::today()))
        else {
            return;
        };
        for (measure, share) in quality.shares {
            self.service.engine.metrics.set_quality(measure, share);
        }
        *self.service.decline.lock() = quality.decline;
    }
}
