//! The pretrained model that our adapters were trained on. It is not ours, so it is never shipped.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ring::digest;

pub const NAME: &str = "google-bert/bert-base-chinese";
pub const REVISION: &str = "8f23c25b06e129b6c986331a13d8d025a92cf0ea";

pub struct BaseFile {
    pub name: &'static str,
    pub bytes: u64,
    sha256: &'static str,
}

pub const WEIGHTS: BaseFile = BaseFile {
    name: "model.safetensors",
    bytes: 411_553_788,
    sha256: "3404a1ffd8da507042e8161013ba2a4fc49858b4e3f8fbf5ce5724f94883aec3",
};

pub const TOKENIZER: BaseFile = BaseFile {
    name: "tokenizer.json",
    bytes: 268_943,
    sha256: "55c5edcfb8936895e019b2d8f97dcb547734f25b29f95009155f4c8c15649aae",
};

impl BaseFile {
    /// Fails unless the folder has exactly this file.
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
            "{shown} is damaged, or isn't that of {NAME}: its SHA-256 should be {}, and its size {} bytes",
            self.sha256,
            self.bytes
        );
        Ok(bytes)
    }
}
