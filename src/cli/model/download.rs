//! Fetches the base models' files from Hugging Face or a mirror of it.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use http::{StatusCode, header};

use crate::cli::output::Progress;
use crate::diagnostics::{Language, Localize, messages};
use crate::model::encoder::base::{Base, BaseFile};
use crate::settings::tls::{Roots, http_client};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const SILENCE_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_ATTEMPTS: usize = 20;

pub struct Hub {
    endpoint: String,
    client: reqwest::Client,
    language: Language,
}

impl Hub {
    pub fn from_environment(language: Language) -> Result<Self> {
        let mirror = std::env::var("HF_ENDPOINT")
            .ok()
            .filter(|url| !url.is_empty());
        let endpoint = mirror
            .as_deref()
            .unwrap_or(DEFAULT_ENDPOINT)
            .trim_end_matches('/');
        let url =
            url::Url::parse(endpoint).context(messages::mirror_not_a_url().localize(language))?;
        // A plain mirror may still redirect to HTTPS, but needn't.
        let roots = match Roots::new(None, true) {
            Err(_) if url.scheme() == "http" => Roots::default(),
            roots => roots?,
        };
        let client = http_client(&roots)?
            .connect_timeout(SILENCE_TIMEOUT)
            .read_timeout(SILENCE_TIMEOUT);
        Ok(Self {
            endpoint: endpoint.to_owned(),
            client: client.build()?,
            language,
        })
    }

    /// Goes on from what `dir` has of the file, for as long as each attempt gets further.
    pub async fn fetch(&self, base: &Base, wanted: &BaseFile, dir: &Path) -> Result<()> {
        let path = dir.join(wanted.name);
        let mut file = OpenOptions::new().create(true).append(true).open(&path)?;
        for attempt in 1..=MAX_ATTEMPTS {
            let had = file.metadata()?.len();
            if had >= wanted.bytes {
                break;
            }
            let Err(cause) = self.fetch_rest(base, wanted, &mut file, had).await else {
                break;
            };
            if attempt == MAX_ATTEMPTS || file.metadata()?.len() <= had {
                return Err(cause);
            }
            let resuming = messages::download_resumed(cause.to_string());
            eprintln!("{}", resuming.text(self.language));
        }
        if let Err(damaged) = wanted.read(dir) {
            // Resuming it would only fail again.
            fs::remove_file(&path)?;
            return Err(damaged);
        }
        Ok(())
    }

    async fn fetch_rest(
        &self,
        base: &Base,
        wanted: &BaseFile,
        file: &mut File,
        mut have: u64,
    ) -> Result<()> {
        let url = format!(
            "{}/{}/resolve/{}/{}",
            self.endpoint, base.name, base.revision, wanted.name
        );
        let mut request = self.client.get(url);
        if have > 0 {
            request = request.header(header::RANGE, format!("bytes={have}-"));
        }
        let mut response = request.send().await?.error_for_status()?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            file.set_len(0)?;
            have = 0;
        }
        let shown = format!("{}/{}", base.name, wanted.name);
        let fetching = messages::fetching_file(shown, have, wanted.bytes);
        eprintln!("{}", fetching.text(self.language));
        let mut progress = Progress::new(self.language);
        while let Some(chunk) = response.chunk().await? {
            have += chunk.len() as u64;
            ensure!(
                have <= wanted.bytes,
                "{}",
                messages::download_too_long().localize(self.language)
            );
            file.write_all(&chunk)?;
            progress
                .show(|| messages::megabytes_fetched(have / 1_000_000, wanted.bytes / 1_000_000));
        }
        Ok(())
    }
}
