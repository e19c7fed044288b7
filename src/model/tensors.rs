//! Reads numbers out of a `.safetensors` file.

use anyhow::{Context, Result, bail};
use safetensors::{Dtype, SafeTensors};

/// A tensor's numbers, row by row.
pub fn floats(file: &SafeTensors<'_>, name: &str) -> Result<Vec<f32>> {
    let tensor = file.tensor(name).context(name.to_owned())?;
    let bytes = tensor.data();
    match tensor.dtype() {
        Dtype::F32 => Ok(bytes
            .as_chunks()
            .0
            .iter()
            .map(|four| f32::from_le_bytes(*four))
            .collect()),
        // A bfloat16 is the upper half of an `f32`.
        Dtype::BF16 => {
            let widen = |[low, high]: &[u8; 2]| f32::from_le_bytes([0, 0, *low, *high]);
            Ok(bytes.as_chunks().0.iter().map(widen).collect())
        }
        other => bail!("{name} holds {other:?}, and not floating-point numbers"),
    }
}

/// The dot product, in eight partial sums so that the compiler can vectorise it.
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let (a_chunks, a_rest) = a.as_chunks::<8>();
    let (b_chunks, b_rest) = b.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for part in 0..8 {
            sums[part] += a[part] * b[part];
        }
    }
    let rest: f32 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    sums.iter().sum::<f32>() + rest
}
