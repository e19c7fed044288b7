//! Makes a model folder: merges our LoRA adapters into the base model's matrices, and quantises those to bytes.
//!
//! The ONNX graph embeds the small weights, and refers to the large ones in `weights.data` by offset.
//! `training/export_encoder.py` computes those offsets for the order in which they are written here.

use std::path::Path;

use anyhow::{Context, Result};
use safetensors::SafeTensors;

use super::MAX_TOKENS;
use super::base::{self, Base};
use super::folder::{self, Files};
use crate::model::tensors::floats;

/// What we trained for one base model.
struct Tuning {
    base: &'static Base,
    graph: &'static [u8],
    adapters: &'static [u8],
    /// The prefix of the base model's tensor names.
    prefix: &'static str,
    width: usize,
}

const CHINESE: Tuning = Tuning {
    base: &base::CHINESE,
    graph: include_bytes!("../../../models/chinese.onnx"),
    adapters: include_bytes!("../../../models/chinese-adapters.safetensors"),
    prefix: "bert.",
    width: 768,
};
const ENGLISH: Tuning = Tuning {
    base: &base::ENGLISH,
    graph: include_bytes!("../../../models/english.onnx"),
    adapters: include_bytes!("../../../models/english-adapters.safetensors"),
    prefix: "",
    width: 384,
};
const LAYERS: usize = 12;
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

/// Nothing is written unless the base models in `bases_dir` pass their checksums. The English one may be absent.
pub fn write_folder(bases_dir: &Path, dir: &Path) -> Result<()> {
    let chinese = CHINESE.files(bases_dir)?;
    let has_english = bases_dir.join(ENGLISH.base.folder).exists();
    let english = has_english.then(|| ENGLISH.files(bases_dir)).transpose()?;
    let write = || {
        folder::create_readable_dir(dir)?;
        if let Some(files) = &english {
            folder::write(&dir.join(folder::ENGLISH), ENGLISH.base.name, files, false)?;
        }
        folder::write(dir, CHINESE.base.name, &chinese, has_english)
    };
    write().with_context(|| dir.display().to_string())
}

impl Tuning {
    fn files(&self, bases_dir: &Path) -> Result<Files> {
        let dir = bases_dir.join(self.base.folder);
        Ok(Files {
            graph: self.graph.to_vec(),
            tokenizer: self.base.tokenizer.read(&dir)?,
            weights: self.weights(&self.base.weights.read(&dir)?)?,
        })
    }

    fn weights(&self, base: &[u8]) -> Result<Vec<u8>> {
        let base = SafeTensors::deserialize(base)?;
        let of_base = |name: &str| floats(&base, &format!("{}{name}.weight", self.prefix));
        let adapters = SafeTensors::deserialize(self.adapters)?;
        let mut out = Vec::new();

        let words = of_base("embeddings.word_embeddings")?;
        let words = Rounded::new(&words, self.width, LARGEST_EMBEDDING);
        out.extend(&words.bytes);
        push_floats(&mut out, &words.scales);

        let mut positions = of_base("embeddings.position_embeddings")?;
        positions.truncate(MAX_TOKENS * self.width);
        // Every token has token type 0, so that embedding is folded into the position embeddings.
        let sentences = of_base("embeddings.token_type_embeddings")?;
        for (value, first) in positions
            .iter_mut()
            .zip(sentences[..self.width].iter().cycle())
        {
            *value += first;
        }
        push_floats(&mut out, &positions);

        for layer in 0..LAYERS {
            for (own_name, base_name) in MATRICES {
                let mut matrix = of_base(&format!("encoder.layer.{layer}.{base_name}"))?;
                let up = floats(&adapters, &format!("layers.{layer}.{own_name}.up"))?;
                let down = floats(&adapters, &format!("layers.{layer}.{own_name}.down"))?;
                let inputs = down.len() / RANK;
                add_product(&mut matrix, &up, &down, inputs);
                let rounded = Rounded::new(&matrix, inputs, LARGEST_WEIGHT);
                // Transpose: the graph multiplies on the right, so it needs one row for each input.
                for input in 0..inputs {
                    out.extend(rounded.bytes.iter().skip(input).step_by(inputs));
                }
                push_floats(&mut out, &rounded.scales);
            }
        }
        Ok(out)
    }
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

/// A matrix quantised to signed bytes, with a scale for each row.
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
