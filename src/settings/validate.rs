//! Checks what a setting's type can't, so that `check` and a start fail alike.

use anyhow::{Context, Result, ensure};
use globset::{Glob, GlobSet};
use http::HeaderName;
use url::Url;

use super::{Gateway, Settings};
use crate::rules;

impl Settings {
    pub(super) fn validate(&self) -> Result<()> {
        let Self {
            server,
            admin,
            preprocess,
            gateway,
            llm,
            history,
            log,
            ..
        } = self;
        for (key, address) in [
            ("server.listen", &server.listen),
            ("admin.listen", &admin.listen),
        ] {
            let has_port = address
                .rsplit_once(':')
                .is_some_and(|(_, port)| port.parse::<u16>().is_ok());
            ensure!(
                has_port,
                "{key}: {address:?} is not an address with a port, such as 127.0.0.1:8700"
            );
        }
        ensure!(
            server.tls_cert.is_some() == server.tls_key.is_some(),
            "server.tls_cert and server.tls_key go together"
        );
        ensure!(server.threads <= 1024, "server.threads is at most 1024");
        ensure!(
            server.max_body_bytes <= server.max_held_bytes,
            "server.max_held_bytes is at least server.max_body_bytes"
        );
        ensure!(
            is_path(&preprocess.path),
            "preprocess.path starts with /, is ASCII, and has no space, ? or #"
        );
        for origin in &preprocess.cors_origins {
            let is_origin = origin == "*"
                || Url::parse(origin)
                    .is_ok_and(|url| url.origin().ascii_serialization() == *origin);
            ensure!(
                is_origin,
                "preprocess.cors_origins: {origin:?} is not an origin such as https://bi.example.com, with no / at its end"
            );
        }
        gateway.upstream_urls()?;
        gateway.chat_globs()?;
        let health_path = gateway.health_path.split('?').next().unwrap_or_default();
        ensure!(
            gateway.health_path.is_empty() || is_path(health_path),
            "gateway.health_path starts with /, or is empty"
        );
        gateway
            .host
            .as_deref()
            .map(http::uri::Authority::try_from)
            .transpose()
            .context("gateway.host")?;
        ensure!(
            !self.rules.modes.is_empty(),
            "rules.modes needs at least one type"
        );
        self.mapped_headers()?;
        if let Some(url) = &llm.url {
            http_url(url).context("llm.url")?;
            ensure!(llm.model.is_some(), "llm.url needs llm.model");
            ensure!(llm.max_in_flight > 0, "llm.max_in_flight is at least 1");
        }
        if let Some(url) = &history.redis_url {
            ensure!(
                redis::Client::open(url.as_str()).is_ok(),
                "history.redis_url is not a URL such as redis://127.0.0.1:6379"
            );
        }
        ensure!(
            history.max_conversations > 0,
            "history.max_conversations is at least 1"
        );
        log.level.parse::<tracing::Level>().context("log.level")?;
        ensure!(
            log.max_file_bytes <= log.max_total_bytes,
            "log.max_total_bytes is at least log.max_file_bytes"
        );
        Ok(())
    }

    /// Each mapped name in its one spelling, with its header.
    pub fn mapped_headers(&self) -> Result<Vec<(String, HeaderName)>> {
        let entry = |(typed, header): (&String, &String)| {
            let name = rules::header_name(typed).with_context(|| {
                format!("[headers]: `{typed}` is not a free author.* or marker.* name")
            })?;
            Ok((
                name,
                header
                    .parse()
                    .with_context(|| format!("[headers]: {header:?}"))?,
            ))
        };
        self.headers.iter().map(entry).collect()
    }
}

impl Gateway {
    pub fn upstream_urls(&self) -> Result<Vec<Url>> {
        let origin = |text: &String| {
            let url = http_url(text)?;
            let is_bare = url.path() == "/"
                && url.query().is_none()
                && url.username().is_empty()
                && url.password().is_none();
            ensure!(
                is_bare,
                "write only {}, since requests keep their own paths",
                url.origin().ascii_serialization()
            );
            Ok(url)
        };
        self.upstreams
            .iter()
            .map(origin)
            .collect::<Result<_>>()
            .context("gateway.upstreams")
    }

    pub fn chat_globs(&self) -> Result<GlobSet> {
        let globs: Result<Vec<_>, _> = self.chat_paths.iter().map(|glob| Glob::new(glob)).collect();
        globs.and_then(GlobSet::new).context("gateway.chat_paths")
    }
}

fn http_url(text: &str) -> Result<Url> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    url.context(
        "expected a URL that starts with http:// or https://, such as http://bi.example.com:8080",
    )
}

fn is_path(text: &str) -> bool {
    text.starts_with('/')
        && text
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && !b"?#".contains(&byte))
}
