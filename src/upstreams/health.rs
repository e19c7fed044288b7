//! The active health check. Pingora's own allows only one scheme and one host name for all backends.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use http::header;
use parking_lot::Mutex;
use pingora::connectors::ConnectorOptions;
use pingora::connectors::http::Connector;
use pingora::http::RequestHeader;
use pingora::{Error, ErrorType, Result};
use tracing::{info, warn};

use super::discovery::Target;
use super::{NO_ROOTS, cause};
use crate::diagnostics::{Message, messages};
use crate::settings;

const TIMEOUT: Duration = Duration::from_secs(3);
const FAILURES_TO_FALL: usize = 2;

/// Clones share one count, so an address keeps its health when the settings change.
#[derive(Clone, Default)]
pub struct Health {
    failures_in_a_row: Arc<AtomicUsize>,
    /// Why the last check failed, if it did.
    cause: Arc<Mutex<Option<Message>>>,
}

impl Health {
    pub fn cause(&self) -> Option<Message> {
        self.cause.lock().clone()
    }

    pub fn is_good(&self) -> bool {
        self.failures_in_a_row.load(Relaxed) < FAILURES_TO_FALL
    }
}

pub struct Probe {
    connector: Connector,
    /// If empty, the check only opens a connection.
    path: String,
    host: Option<String>,
}

impl Probe {
    pub fn new(settings: &settings::Gateway) -> Self {
        let mut options = ConnectorOptions::new(1);
        options.ca_file = Some(NO_ROOTS.to_owned());
        Self {
            connector: Connector::new(Some(options)),
            path: settings.health_path.clone(),
            host: settings.host.clone(),
        }
    }

    pub async fn check(&self, target: &Target) {
        let was_good = target.health.is_good();
        let failures = &target.health.failures_in_a_row;
        let cause = match tokio::time::timeout(TIMEOUT, self.probe(target)).await {
            Ok(probed) => probed.err().map(|error| cause(&error)),
            Err(_) => Some(messages::no_answer_within(TIMEOUT.as_secs())),
        };
        target.health.cause.lock().clone_from(&cause);
        match cause {
            None => failures.store(0, Relaxed),
            Some(_) => _ = failures.fetch_add(1, Relaxed),
        }
        let address = target.address;
        match (was_good, target.health.is_good()) {
            (false, true) => info!(%address, "an upstream is healthy again"),
            (true, false) => {
                let cause = cause.map(|cause| cause.to_string());
                warn!(%address, cause, "an upstream fails its check of gateway.health_path")
            }
            _ => {}
        }
    }

    async fn probe(&self, target: &Target) -> Result<()> {
        let (mut session, _) = self.connector.get_http_session(&target.peer).await?;
        if self.path.is_empty() {
            return Ok(());
        }
        let mut request = RequestHeader::build("GET", self.path.as_bytes(), None)?;
        request.insert_header(
            header::HOST,
            self.host.as_ref().unwrap_or(&target.authority),
        )?;
        request.insert_header(header::CONNECTION, "close")?;
        session.write_request_header(Box::new(request)).await?;
        session.finish_request_body().await?;
        session.read_response_header().await?;
        let status = session
            .response_header()
            .map_or(0, |response| response.status.as_u16());
        while session.read_response_body().await?.is_some() {}
        if (200..400).contains(&status) {
            Ok(())
        } else {
            Error::err(ErrorType::HTTPStatus(status))
        }
    }
}
