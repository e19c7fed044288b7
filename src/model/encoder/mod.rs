//! The encoder: the first layers of a pretrained BERT, with our adapters merged in.
//!
//! [`convert`] makes a model [`folder`] from the [`base`] model, [`Encoder`] runs one, and a
//! [`Head`] adds what a site's own examples teach.

pub mod base;
mod convert;
mod folder;
mod head;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use rten::{Model, ModelOptions, RunOptions, ThreadPool, Value, op_registry};
use tokenizers::Tokenizer;

pub use self::convert::write_folder;
pub use self::folder::stamp;
pub use self::head::Head;
use super::Scores;
use crate::text::less_end_punctuation;

const WIDTH: usize = 768;
/// Of a longer question, the encoder reads the first and the last half of this.
const MAX_TOKENS: usize = 64;
/// Far more than half of that many tokens, so that the rest needn't be tokenised.
const END_BYTES: usize = 512;

pub struct Encoder {
    model: Model,
    tokenizer: Tokenizer,
    threads: Arc<ThreadPool>,
}

/// What the encoder makes of one question.
pub struct Reading {
    pub scores: Scores,
    /// The question as a vector of length 1.
    embedding: Vec<f32>,
}

impl Encoder {
    pub fn load(dir: &Path, threads: usize) -> Result<Self> {
        let files = folder::read(dir)?;
        let threads = Arc::new(ThreadPool::with_num_threads(threads));
        let model = threads.run(|| load_graph(files.graph, files.weights));
        Ok(Self {
            model: model.context(folder::GRAPH)?,
            tokenizer: Tokenizer::from_bytes(files.tokenizer).map_err(|error| anyhow!(error))?,
            threads,
        })
    }

    /// Takes a question's [generic](crate::question::Question::generic) text.
    pub fn read(&self, text: &str) -> Result<Reading> {
        let ids = self.token_ids(text)?;
        let count = ids.len();
        let positions = (0..count as i32).collect();
        let node = |name| self.model.node_id(name);
        let inputs = vec![
            (node("ids")?, Value::from_shape([count], ids)?.into()),
            (
                node("positions")?,
                Value::from_shape([count], positions)?.into(),
            ),
        ];
        let options = RunOptions::default().with_thread_pool(Some(self.threads.clone()));
        let outputs = [node("scores")?, node("embedding")?];
        let [scores, embedding] = self.model.run_n(inputs, outputs, Some(options))?;

        let (_, scores) = scores.into_shape_vec::<f32, 2>()?;
        let (_, mut embedding) = embedding.into_shape_vec::<f32, 2>()?;
        let length = super::tensors::dot(&embedding, &embedding).sqrt();
        for value in &mut embedding {
            *value /= length;
        }
        Ok(Reading {
            scores: Scores(scores.as_slice().try_into()?),
            embedding,
        })
    }

    fn token_ids(&self, text: &str) -> Result<Vec<i32>> {
        let encoding = self.tokenizer.encode_fast(part_read(text), true);
        let encoding = encoding.map_err(|error| anyhow!(error))?;
        let mut ids: Vec<_> = encoding.get_ids().iter().map(|id| *id as i32).collect();
        if ids.len() > MAX_TOKENS {
            ids.drain(MAX_TOKENS / 2..ids.len() - MAX_TOKENS / 2);
        }
        Ok(ids)
    }
}

fn load_graph(graph: Vec<u8>, weights: Vec<u8>) -> Result<Model> {
    let operators = op_registry!(
        Abs,
        Add,
        Cast,
        Div,
        DynamicQuantizeLinear,
        Gather,
        Gelu,
        LayerNormalization,
        MatMul,
        MatMulInteger,
        Mul,
        ReduceMax,
        ReduceMean,
        Reshape,
        Softmax,
        Transpose
    );
    let mut options = ModelOptions::with_ops(operators);
    options.external_data(folder::WEIGHTS, weights);
    options.prepack_weights(true);
    options.load(graph).map_err(|error| anyhow!("{error}"))
}

/// As much of a text as can bear on its reading.
pub fn part_read(text: &str) -> String {
    let text = less_end_punctuation(text);
    if text.len() <= 2 * END_BYTES + 1 {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(END_BYTES)];
    let tail = &text[text.ceil_char_boundary(text.len() - END_BYTES)..];
    format!("{head} {tail}")
}
