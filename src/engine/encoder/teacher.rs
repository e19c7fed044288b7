//! The thread that loads the encoder, and then reads the site's examples for its head after each edit.

use std::sync::Arc;
use std::sync::mpsc::Receiver;

use arc_swap::{ArcSwap, Guard};
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;

use super::Shared;
use crate::model::encoder::{Encoder, Head, Reading, part_read};
use crate::revisions::Wake;
use crate::rules::Examples;

/// Each takes the encoder some milliseconds once, and then 3 KB. The last in load order count.
const MAX_EXAMPLES: usize = 3000;

/// Its thread ends when this is dropped.
pub struct Teacher {
    state: Arc<State>,
    wake: Wake,
}

#[derive(Default)]
struct State {
    head: ArcSwap<Head>,
    work: Mutex<Work>,
}

#[derive(Default)]
struct Work {
    /// The examples that the head should have.
    examples: Arc<Examples>,
    /// How many of them are left to read. It is 0 only once the head has them.
    left: usize,
}

impl Teacher {
    pub fn start(
        shared: Arc<Shared>,
        load: impl FnOnce() -> Result<Encoder, String> + Send + 'static,
    ) -> std::io::Result<Self> {
        let (wake, woken) = Wake::channel();
        let state = Arc::<State>::default();
        let teacher = Self {
            state: state.clone(),
            wake,
        };
        let run = move || {
            if let Ok(encoder) = shared.encoder.get_or_init(load) {
                keep_teaching(encoder, &state, &woken);
            }
        };
        std::thread::Builder::new()
            .name("encoder".into())
            .spawn(run)?;
        Ok(teacher)
    }

    pub fn teach(&self, examples: &Arc<Examples>) {
        let mut work = self.state.work.lock();
        if !Arc::ptr_eq(&work.examples, examples) {
            let left = examples.lessons().len().min(MAX_EXAMPLES);
            *work = Work {
                examples: examples.clone(),
                left,
            };
            self.wake.send();
        }
    }

    pub fn head(&self) -> Guard<Arc<Head>> {
        self.state.head.load()
    }

    pub fn examples_to_learn(&self) -> usize {
        self.state.work.lock().left
    }
}

fn keep_teaching(encoder: &Encoder, state: &State, woken: &Receiver<()>) {
    // Kept by text, so that an edit costs only its new rows.
    let mut readings = HashMap::default();
    while woken.recv().is_ok() {
        let examples = state.work.lock().examples.clone();
        if let Some(head) = learn(encoder, &examples, &mut readings, state) {
            state.head.store(Arc::new(head));
            state.report(&examples, 0);
        }
    }
}

/// Gives up, returning nothing, once other examples have come.
fn learn(
    encoder: &Encoder,
    examples: &Arc<Examples>,
    readings: &mut HashMap<String, Arc<Reading>>,
    state: &State,
) -> Option<Head> {
    let lessons = examples.lessons();
    let lessons = &lessons[lessons.len().saturating_sub(MAX_EXAMPLES)..];
    let texts: Vec<_> = lessons.iter().map(|one| part_read(one.generic)).collect();
    let wanted: HashSet<_> = texts.iter().collect();
    readings.retain(|text, _| wanted.contains(text));

    for (done, text) in texts.iter().enumerate() {
        if !state.report(examples, texts.len() - done) {
            return None;
        }
        if !readings.contains_key(text)
            && let Ok(reading) = encoder.read(text)
        {
            readings.insert(text.clone(), Arc::new(reading));
        }
    }
    let pairs = texts.iter().zip(lessons);
    let read = pairs.filter_map(|(text, lesson)| Some((readings.get(text)?.clone(), lesson.class)));
    Some(Head::new(read))
}

impl Drop for Teacher {
    fn drop(&mut self) {
        self.teach(&Arc::default());
    }
}

impl State {
    /// Returns false, and notes nothing, if other examples have come meanwhile.
    fn report(&self, examples: &Arc<Examples>, left: usize) -> bool {
        let mut work = self.work.lock();
        let is_current = Arc::ptr_eq(&work.examples, examples);
        if is_current {
            work.left = left;
        }
        is_current
    }
}
