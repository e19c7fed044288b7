//! Makes a model folder: merges our adapters into the base model's matrices, and rounds those to
//! bytes.
//!
//! The graph has all the small weights in it, and finds the large ones in `weights.data` by their
//! offsets. `training/export_encoder.py` lays them out in the order that they are written here.

use std::path::Path;

use anyhow::{Context, Result};
use safetensors::SafeTensors;

use super::folder::{self, Files};
use super::{MAX_TOKENS, WIDTH, base};
use crate::model::tensors::floats;

const GRAPH: &[u8] = include_bytes!("../../../models/encoder.onnx");
const ADAPTERS: &[u8] = include_bytes!("../../../models/adapters.safetensors");
const LAYERS: usize = 6;
const RANK: usize = 16;
/// Each matrix of a layer: its name among the adapters, and in the base model.
const MATRICES: [(&str, &str); 6] = [
    ("query", "attention.self.query"),
    ("key", "attention.self.key"),
    ("value", "attention.self.value"),
    ("mix", "attention.output.dense"),
    ("widen", "intermediate.dense"),
    ("narrow", "output.dense"),
];
/// Weights use seven bits, since x86 processors without VNNI can overflow on eight.
const LARGEST_WEIGHT: f32 = 63.0;
const LARGEST_EMBEDDING: f32 = 127.0;

pub fn write_folder(base_dir: &Path, dir: &Path) -> Result<()> {
    let tokenizer = base::TOKENIZER.read(base_dir)?;
    let weights = weights(&base::WEIGHTS.read(base_dir)?)?;
    let files = Files {
        graph: GRAPH.to_vec(),
        weights,
        tokenizer,
    };
    folder::write(dir, &files).with_context(|| dir.display().to_string())
}

fn weights(base: &[u8]) -> Result<Vec<u8>> {
    let base = SafeTensors::deserialize(base)?;
    let adapters = SafeTensors::deserialize(ADAPTERS)?;
    let mut out = Vec::new();

    let words = floats(&base, "bert.embeddings.word_embeddings.weight")?;
    let words = Rounded::new(&words, WIDTH, LARGEST_EMBEDDING);
    out.extend(&words.bytes);
    push_floats(&mut out, &words.scales);
    push_floats(&mut out, &positions(&base)?);

    for layer in 0..LAYERS {
        for (own_name, base_name) in MATRICES {
            let mut matrix = floats(
                &base,
                &format!("bert.encoder.layer.{layer}.{base_name}.weight"),
            )?;
            let up = floats(&adapters, &format!("layers.{layer}.{own_name}.up"))?;
            let down = floats(&adapters, &format!("layers.{layer}.{own_name}.down"))?;
            let inputs = down.len() / RANK;
            add_product(&mut matrix, &up, &down, inputs);
            let rounded = Rounded::new(&matrix, inputs, LARGEST_WEIGHT);
            // The graph multiplies on the right, so it wants one row for each input.
            for input in 0..inputs {
                out.extend(rounded.bytes.iter().skip(input).step_by(inputs));
            }
            push_floats(&mut out, &rounded.scales);
        }
    }
    Ok(out)
}

/// Every token is of the first sentence, so that sentence's vector is added here once.
fn positions(base: &SafeTensors<'_>) -> Result<Vec<f32>> {
    let mut positions = floats(base, "bert.embeddings.position_embeddings.weight")?;
    positions.truncate(MAX_TOKENS * WIDTH);
    let sentences = floats(base, "bert.embeddings.token_type_embeddings.weight")?;
    for (value, first) in positions.iter_mut().zip(sentences[..WIDTH].iter().cycle()) {
        *value += first;
    }
    Ok(positions)
}

fn add_product(matrix: &mut [f32], up: &[f32], down: &[f32], inputs: usize) {
    for (row, factors) in matrix.chunks_exact_mut(inputs).zip(up.chunks_exact(RANK)) {
        for (factor, change) in factors.iter().zip(down.chunks_exact(inputs)) {
            for (value, change) in row.iter_mut().zip(change) {
                *value += factor * change;
            }
        }
    }
}

/// A matrix as signed bytes, with what each row's must be multiplied by.
struct Rounded {
    bytes: Vec<u8>,
    scales: Vec<f32>,
}

impl Rounded {
    fn new(matrix: &[f32], width: usize, largest_byte: f32) -> Self {
        let mut bytes = Vec::with_capacity(matrix.len());
        let mut scales = Vec::new();
        for row in matrix.chunks_exact(width) {
            let largest = row
                .iter()
                .fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()));
            let scale = largest / largest_byte;
            bytes.extend(row.iter().map(|value| (value / scale).round() as i8 as u8));
            scales.push(scale);
        }
        Self { bytes, scales }
    }
}

fn push_floats(out: &mut Vec<u8>, values: &[f32]) {
    out.extend(values.iter().flat_map(|value| value.to_le_bytes()));
}
