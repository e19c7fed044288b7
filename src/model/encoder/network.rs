//! Runs one language's BERT.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use rten::{Model, ModelOptions, RunOptions, ThreadPool, Value, op_registry};

use super::MAX_TOKENS;
use super::folder::{self, Files};
use super::tokenizer::Tokenizer;
use crate::model::Scores;

pub struct Network {
    model: Model,
    tokenizer: Tokenizer,
    threads: Arc<ThreadPool>,
}

impl Network {
    pub fn load(files: Files, threads: Arc<ThreadPool>) -> Result<Self> {
        let model = threads.run(|| load_graph(files.graph, files.weights));
        Ok(Self {
            model: model.context(folder::GRAPH)?,
            tokenizer: Tokenizer::from_json(&files.tokenizer).context(folder::TOKENIZER)?,
            threads,
        })
    }

    pub fn scores(&self, text: &str) -> Result<Scores> {
        let ids = self.token_ids(text);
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
        let [scores] = self.model.run_n(inputs, [node("scores")?], Some(options))?;
        let (_, scores) = scores.into_shape_vec::<f32, 2>()?;
        Ok(Scores(scores.as_slice().try_into()?))
    }

    fn token_ids(&self, text: &str) -> Vec<i32> {
        let mut ids = self.tokenizer.encode(text);
        if ids.len() > MAX_TOKENS {
            ids.drain(MAX_TOKENS / 2..ids.len() - MAX_TOKENS / 2);
        }
        ids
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
