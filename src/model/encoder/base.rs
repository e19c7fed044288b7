//! The pretrained models that our LoRA adapters were trained on. They are downloaded, and not shipped.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ring::digest;

pub struct Base {
    /// The model's name on Hugging Face.
    pub name: &'static str,
    pub revision: &'static str,
    /// Where its files are, within a folder of base models.
    pub folder: &'static str,
    pub weights: BaseFile,
    pub tokenizer: BaseFile,
}

pub struct BaseFile {
    pub name: &'static str,
    pub bytes: u64,
    sha256: &'static str,
}

pub const CHINESE: Base = Base {
    name: "google-bert/bert-base-chinese",
    revision: "8f23c25b06e129b6c986331a13d8d025a92cf0ea",
    folder: "",
    weights: BaseFile {
        name: "model.safetensors",
        bytes: 411_553_788,
        sha256: "3404a1ffd8da507042e8161013ba2a4fc49858b4e3f8fbf5ce5724f94883aec3",
    },
    tokenizer: BaseFile {
        name: "tokenizer.json",
        bytes: 268_943,
        sha256: "55c5edcfb8936895e019b2d8f97dcb547734f25b29f95009155f4c8c15649aae",
    },
};

pub const ENGLISH: Base = Base {
    name: "intfloat/e5-small-v2",
    revision: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    folder: "english",
    weights: BaseFile {
        name: "model.safetensors",
        bytes: 133_466_304,
        sha256: "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
    },
    tokenizer: BaseFile {
        name: "tokenizer.json",
        bytes: 711_396,
        sha256: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
    },
};

pub const ALL: [&Base; 2] = [&CHINESE, &ENGLISH];

impl BaseFile {
    /// Reads the file from `dir`, and fails unless its SHA-256 matches.
    pub fn read(&self, dir: &Path) -> Result<Vec<u8>> {
        let path = dir.join(self.name);
        let shown = path.display();
        let read = || -> io::Result<Vec<u8>> {
            let mut bytes = Vec::with_capacity(self.bytes as usize + 1);
            File::open(&path)?
                .take(self.bytes + 1)
                .read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        let bytes = read().with_context(|| shown.to_string())?;
        let sum = digest::digest(&digest::SHA256, &bytes);
        let sum: String = sum
            .as_ref()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        ensure!(
            sum == self.sha256,
            "{shown} is damaged, or is another model's: its SHA-256 should be {}, and its size {} bytes",
            self.sha256,
            self.bytes
        );
        Ok(bytes)
    }
}
