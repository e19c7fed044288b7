//! The PostgreSQL server that `store.url` names, and how to reach it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustls::ClientConfig;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};

use super::configuration::secret_in_file;
use super::tls::{self, Roots};
use super::{NamedFile, Store};

const DEFAULT_PORT: u16 = 5432;
const KEEPALIVE_TIME: Duration = Duration::from_secs(30);

#[derive(Clone, PartialEq)]
pub struct PostgresServer {
    config: Config,
    /// Validated, so that it is safe in SQL between double quotes without escaping.
    pub schema: String,
    url_file: Option<PathBuf>,
    ca_file: Option<PathBuf>,
}

impl PostgresServer {
    /// Returns `None` for a site that uses SQLite.
    pub(super) fn read(settings: &Store) -> Result<Option<Arc<Self>>> {
        ensure!(
            settings.url.is_none() || settings.url_file.is_none(),
            "set store.url or store.url_file, not both"
        );
        let in_file = secret_in_file("store.url_file", &settings.url_file)?;
        let Some(url) = in_file.as_ref().or(settings.url.as_ref()) else {
            return Ok(None);
        };
        let schema = &settings.schema;
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        ensure!(
            (1..=63).contains(&schema.len()) && schema.chars().all(is_plain),
            "store.schema must be 1 to 63 of a-z, 0-9 and _"
        );
        let setting = if in_file.is_some() {
            "store.url_file"
        } else {
            "store.url"
        };
        let mut config = parse(url).context(setting)?;
        if settings.ca_file.is_some() {
            ensure!(
                config.get_ssl_mode() != SslMode::Disable,
                "store.ca_file asks for TLS, and {setting} has sslmode=disable"
            );
            config.ssl_mode(SslMode::Require);
        }
        Ok(Some(Arc::new(Self {
            config,
            schema: schema.clone(),
            url_file: settings.url_file.clone(),
            ca_file: settings.ca_file.clone(),
        })))
    }

    /// Such as `db.example.com:5432/bi, schema intentgate`.
    pub fn location(&self) -> String {
        let hosts = self.hosts().map(|(host, port)| match host {
            Host::Tcp(name) => format!("{name}:{port}"),
            Host::Unix(path) => format!("{}:{port}", path.display()),
        });
        let database = self.config.get_dbname().or(self.config.get_user());
        let (hosts, database) = (
            Vec::from_iter(hosts).join(","),
            database.unwrap_or_default(),
        );
        format!("{hosts}/{database}, schema {}", self.schema)
    }

    /// Whether `running` needs no restart to match: at most the password in `store.url_file` has changed.
    pub(super) fn matches_running(&self, running: &Self) -> bool {
        let mut expected = running.clone();
        if let (Some(_), Some(password)) = (&self.url_file, self.config.get_password()) {
            expected.config.password(password);
        }
        *self == expected
    }

    /// A client configuration for each host, and the TLS settings. The password and the certificates are read again
    /// each time, so that they can be rotated without a restart.
    pub fn connection_settings(&self) -> Result<(Vec<Config>, ClientConfig)> {
        let latest = secret_in_file("store.url_file", &self.url_file)
            .ok()
            .flatten();
        let latest = latest.and_then(|url| parse(&url).ok());
        let latest = latest.filter(|latest| {
            (latest.get_hosts(), latest.get_user())
                == (self.config.get_hosts(), self.config.get_user())
        });
        let source = latest.as_ref().unwrap_or(&self.config);
        let mut hosts = Vec::new();
        for (host, port) in self.hosts() {
            let mut config = Config::new();
            match host {
                Host::Tcp(name) => config.host(name),
                Host::Unix(path) => config.host_path(path),
            };
            config
                .port(port)
                .ssl_mode(self.config.get_ssl_mode())
                .ssl_negotiation(source.get_ssl_negotiation())
                .channel_binding(source.get_channel_binding())
                .application_name(source.get_application_name().unwrap_or("intentgate"))
                .keepalives_idle(KEEPALIVE_TIME);
            if self.config.get_hosts().len() > 1 {
                config.target_session_attrs(TargetSessionAttrs::ReadWrite);
            }
            if let Some(user) = self.config.get_user() {
                config.user(user);
            }
            if let Some(database) = self.config.get_dbname() {
                config.dbname(database);
            }
            if let Some(password) = source.get_password() {
                config.password(password);
            }
            if let Some(options) = source.get_options() {
                config.options(options);
            }
            hosts.push(config);
        }
        Ok((hosts, self.tls()?))
    }

    /// Verifies the server's certificate if TLS is required. Otherwise TLS is opportunistic, and accepts any.
    pub(super) fn tls(&self) -> Result<ClientConfig> {
        if self.config.get_ssl_mode() != SslMode::Require {
            return tls::client_that_trusts_anyone();
        }
        let own = NamedFile::read("store.ca_file", &self.ca_file)?;
        tls::client_that_trusts(&Roots::new(own.as_ref(), true)?)
    }

    fn hosts(&self) -> impl Iterator<Item = (&Host, u16)> {
        let ports = self.config.get_ports();
        let port = move |index| {
            ports
                .get(index)
                .or(ports.first())
                .copied()
                .unwrap_or(DEFAULT_PORT)
        };
        let hosts = self.config.get_hosts().iter().enumerate();
        hosts.map(move |(index, host)| (host, port(index)))
    }
}

/// Errors never quote the URL, since a badly escaped password can be parsed as any other part of it.
fn parse(url: &str) -> Result<Config> {
    const EXPECTED: &str = "expected a URL such as postgres://USER:PASSWORD@HOST:5432/DATABASE";
    ensure!(
        url.starts_with("postgres://") || url.starts_with("postgresql://"),
        EXPECTED
    );
    // Split at the last `@`, since the client would end the password at its first.
    let (credentials, rest) = url.split_at(url.rfind('@').unwrap_or(0));
    if rest.contains("sslrootcert=") {
        bail!("name the CA's certificate in store.ca_file, and not in sslrootcert");
    }
    // An option without a `?` would become part of the database's name, which messages show.
    ensure!(
        !rest.split('?').next().unwrap_or(rest).contains('='),
        "{EXPECTED}, with a ? before any options"
    );
    // The client doesn't know the `verify-*` modes. Here `require` verifies the certificate anyway.
    let rest = rest
        .replace("sslmode=verify-full", "sslmode=require")
        .replace("sslmode=verify-ca", "sslmode=require");
    let config = (credentials.replace('@', "%40") + &rest)
        .parse::<Config>()
        .ok();
    let config = config.filter(|config| !config.get_hosts().is_empty());
    config.with_context(|| format!("{EXPECTED}, with options such as ?sslmode=require"))
}
