//! Checks the constraints that a setting's type can't express, for both `check` and startup.

use anyhow::{Context, Result, ensure};
use globset::{Glob, GlobSet};
use http::HeaderName;
use url::Url;

use super::{Admin, DEFAULT_USER_NAME, Gateway, History, Llm, Preprocess, Rules, Settings};
use crate::question::header_name;
use crate::rules::{SHIPPED_DIR, is_shipped_dir};

impl Settings {
    pub(super) fn validate(&self) -> Result<()> {
        self.validate_listeners()?;
        self.admin.validate()?;
        self.preprocess.validate()?;
        self.gateway.validate()?;
        self.rules.validate()?;
        self.validate_rollout()?;
        ensure!(self.model.threads > 0, "model.threads must be at least 1");
        self.llm.validate()?;
        self.history.validate()?;
        ensure!(
            self.store.max_bytes >= 1 << 20,
            "store.max_bytes must be at least 1048576; to keep no question, set store.keep_days = 0"
        );
        ensure!(
            self.store.keep_days > 0 || self.log.decisions.is_none(),
            "log.decisions would write the questions that store.keep_days = 0 keeps off the disk; remove one of them"
        );
        self.log
            .level
            .parse::<tracing::Level>()
            .context("log.level")?;
        ensure!(
            self.log.max_file_bytes <= self.log.max_total_bytes,
            "log.max_total_bytes must be at least log.max_file_bytes"
        );
        Ok(())
    }

    fn validate_listeners(&self) -> Result<()> {
        let server = &self.server;
        for (key, address) in [
            ("server.listen", &server.listen),
            ("admin.listen", &self.admin.listen),
        ] {
            let port = address
                .rsplit_once(':')
                .map(|(_, port)| port.parse::<u16>());
            ensure!(
                matches!(port, Some(Ok(_))),
                "{key}: {address:?} is not an address with a port, such as 127.0.0.1:8700"
            );
        }
        ensure!(
            server.tls_cert.is_some() == server.tls_key.is_some(),
            "server.tls_cert and server.tls_key go together"
        );
        ensure!(
            server.threads <= 1024,
            "server.threads must be at most 1024"
        );
        ensure!(
            server.max_body_bytes <= server.max_held_bytes,
            "server.max_held_bytes must be at least server.max_body_bytes"
        );
        Ok(())
    }

    fn validate_rollout(&self) -> Result<()> {
        let rollout = &self.rollout;
        ensure!(
            rollout.percent.is_none_or(|percent| percent <= 100),
            "rollout.percent must be from 0 to 100"
        );
        let user = header_name(&rollout.user);
        let is_mapped = self
            .mapped_headers()?
            .iter()
            .any(|(name, _)| Some(name) == user.as_ref());
        ensure!(
            is_mapped || rollout.user == DEFAULT_USER_NAME,
            "rollout.user: no header is mapped to {:?} under [headers]",
            rollout.user
        );
        Ok(())
    }

    /// Each mapped name in its canonical spelling, with its header.
    pub fn mapped_headers(&self) -> Result<Vec<(String, HeaderName)>> {
        let entry = |(typed, header): (&String, &String)| {
            let name = header_name(typed).with_context(|| {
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

impl Admin {
    fn validate(&self) -> Result<()> {
        ensure!(
            self.tls_cert.is_some() == self.tls_key.is_some(),
            "admin.tls_cert and admin.tls_key go together"
        );
        if let Some(name) = &self.user_header {
            name.parse::<HeaderName>().context("admin.user_header")?;
            ensure!(
                !self.trusted_proxies.is_empty(),
                "admin.user_header needs admin.trusted_proxies, or anyone could send it"
            );
        }
        if let Some(name) = &self.groups_header {
            name.parse::<HeaderName>().context("admin.groups_header")?;
            ensure!(
                self.user_header.is_some(),
                "admin.groups_header needs admin.user_header, to say whose groups they are"
            );
        }
        for host in &self.hosts {
            ensure!(
                !host.is_empty() && !host.contains([':', '/', '*']),
                "admin.hosts: {host:?} is not a name such as router.example.com, with no port"
            );
        }
        Ok(())
    }
}

impl Rules {
    fn validate(&self) -> Result<()> {
        // The first directory is the one that `rollback` writes to.
        ensure!(
            !self.dir.first().is_some_and(|dir| is_shipped_dir(dir)),
            "rules.dir: {SHIPPED_DIR} goes after the site's own directory; to run the shipped rules alone, name none"
        );
        ensure!(
            !self.modes.is_empty(),
            "rules.modes needs at least one type"
        );
        ensure!(
            self.encoding().is_some(),
            "rules.table_encoding: {:?} is not an encoding such as utf-8, gbk or big5",
            self.table_encoding
        );
        ensure!(
            self.trial_questions <= 100_000,
            "rules.trial_questions must be at most 100000"
        );
        ensure!(
            (0.0..=1.0).contains(&self.max_change),
            "rules.max_change is a fraction from 0 to 1, such as 0.05 for 5%"
        );
        Ok(())
    }
}

impl Preprocess {
    fn validate(&self) -> Result<()> {
        let source = match &self.path_file {
            Some(file) => format!("preprocess.path_file: the path in {}", file.display()),
            None => "preprocess.path".to_owned(),
        };
        ensure!(
            is_path(&self.path),
            "{source} must start with /, be ASCII, and have no space, ? or #"
        );
        for origin in &self.cors_origins {
            let is_origin =
                Url::parse(origin).is_ok_and(|url| url.origin().ascii_serialization() == *origin);
            ensure!(
                is_origin || origin == "*",
                "preprocess.cors_origins: {origin:?} is not an origin such as https://bi.example.com, \
             with no / at its end"
            );
        }
        Ok(())
    }
}

impl Llm {
    fn validate(&self) -> Result<()> {
        if let Some(url) = &self.url {
            http_url(url).context("llm.url")?;
            ensure!(self.model.is_some(), "llm.url needs llm.model");
            for field in ["model", "messages", "stream"] {
                ensure!(
                    !self.extra_body.contains_key(field),
                    "llm.extra_body can't set `{field}`"
                );
            }
            if let Some(name) = &self.api_key_header {
                name.parse::<HeaderName>().context("llm.api_key_header")?;
            }
            ensure!(
                self.max_in_flight > 0,
                "llm.max_in_flight must be at least 1"
            );
            ensure!(
                self.labels_per_minute > 0,
                "llm.labels_per_minute must be at least 1"
            );
        }
        Ok(())
    }
}

impl History {
    /// The host and the port of each of `redis_nodes`.
    pub fn other_nodes(&self) -> Result<Vec<(String, u16)>> {
        let mut nodes = Vec::new();
        for (number, node) in (1..).zip(&self.redis_nodes) {
            let parts = node
                .rsplit_once(':')
                .filter(|(host, _)| !host.contains(['/', '@']));
            let parsed = parts.and_then(|(host, port)| {
                Some((host.trim_matches(['[', ']']).to_owned(), port.parse().ok()?))
            });
            // The error doesn't quote the item, which may be a URL with a password.
            nodes.push(
                parsed.with_context(|| {
                    format!("history.redis_nodes: item {number} is not HOST:PORT")
                })?,
            );
        }
        Ok(nodes)
    }

    fn validate(&self) -> Result<()> {
        if let Some(url) = &self.redis_url {
            ensure!(
                redis::Client::open(url.as_str()).is_ok(),
                "history.redis_url is not a URL such as redis://127.0.0.1:6379; in a password, write # as %23, \
                 / as %2F and ? as %3F"
            );
            ensure!(
                self.redis_ca_file.is_none() || url.starts_with("rediss://"),
                "history.redis_ca_file is for a URL that starts with rediss://"
            );
        }
        let has_url = self.redis_url.is_some() || self.redis_url_file.is_some();
        ensure!(
            has_url || (self.redis_nodes.is_empty() && self.redis_master.is_none()),
            "history.redis_nodes and history.redis_master need history.redis_url, for the first server"
        );
        self.other_nodes()?;
        ensure!(
            self.max_conversations > 0,
            "history.max_conversations must be at least 1"
        );
        Ok(())
    }
}

impl Gateway {
    fn validate(&self) -> Result<()> {
        self.upstream_urls()?;
        self.chat_globs()?;
        let health_path = self.health_path.split('?').next().unwrap_or_default();
        ensure!(
            self.health_path.is_empty() || is_path(health_path),
            "gateway.health_path must start with /, or be empty"
        );
        if let Some(host) = &self.host {
            http::uri::Authority::try_from(host.as_str()).context("gateway.host")?;
        }
        Ok(())
    }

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
