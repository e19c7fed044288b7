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
/// The first delay of the exponential backoff, used if a busy hub sends no `Retry-After`.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(300);
const MAX_PAUSES: u32 = 6;
const USER_AGENT: &str = concat!("intentgate/", env!("CARGO_PKG_VERSION"));

pub struct Hub {
    endpoint: String,
    client: reqwest::Client,
    token: Option<String>,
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
        // An HTTP mirror may redirect to HTTPS, so load the CA roots if possible, but don't require them.
        let roots = match Roots::new(None, true) {
            Err(_) if url.scheme() == "http" => Roots::default(),
            roots => roots?,
        };
        let client = http_client(&roots)?
            .user_agent(USER_AGENT)
            .connect_timeout(SILENCE_TIMEOUT)
            .read_timeout(SILENCE_TIMEOUT);
        Ok(Self {
            endpoint: endpoint.to_owned(),
            client: client.build()?,
            token: std::env::var("HF_TOKEN")
                .ok()
                .filter(|token| !token.trim().is_empty()),
            language,
        })
    }

    /// Downloads the file, resuming from what `dir` has. Retries for as long as each attempt makes progress.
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
            // Delete the damaged file, since resuming it would only fail again.
            fs::remove_file(&path)?;
            return Err(damaged);
        }
        Ok(())
    }

    /// Retries with backoff on 429 and 5xx.
    async fn get(&self, url: &str, from_byte: u64) -> Result<reqwest::Response> {
        let mut pauses = 0;
        loop {
            let mut request = self.client.get(url);
            if from_byte > 0 {
                request = request.header(header::RANGE, format!("bytes={from_byte}-"));
            }
            // reqwest drops the token on a redirect to another host.
            if let Some(token) = &self.token {
                request = request.bearer_auth(token.trim());
            }
            let response = request.send().await?;
            let status = response.status();
            let is_busy = status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error();
            if !is_busy || pauses == MAX_PAUSES {
                return Ok(response.error_for_status()?);
            }
            let asked = response.headers().get(header::RETRY_AFTER);
            let asked = asked.and_then(|seconds| seconds.to_str().ok()?.parse().ok());
            let pause = asked
                .map_or(FIRST_PAUSE * (1 << pauses), Duration::from_secs)
                .min(MAX_PAUSE);
            let waiting = messages::hub_is_busy(status.to_string(), pause.as_secs());
            eprintln!("{}", waiting.text(self.language));
            tokio::time::sleep(pause).await;
            pauses += 1;
        }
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
        let mut response = self.get(&url, have).await?;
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
