//! The active health check. Pingora's own has one scheme and one host name for all backends.

use std::time::Duration;

use async_trait::async_trait;
use http::header;
use pingora::connectors::ConnectorOptions;
use pingora::connectors::http::Connector;
use pingora::http::RequestHeader;
use pingora::lb::Backend;
use pingora::lb::health_check::HealthCheck;
use pingora::{Error, ErrorType, Result};
use tracing::{info, warn};

use super::discovery::Target;
use crate::settings;

const TIMEOUT: Duration = Duration::from_secs(3);
const FAILURES_TO_FALL: usize = 2;

pub struct Probe {
    connector: Connector,
    /// If empty, connecting is enough.
    path: String,
    host: Option<String>,
}

impl Probe {
    pub fn new(settings: &settings::Gateway) -> Self {
        let mut options = ConnectorOptions::new(1);
        options.ca_file = settings
            .ca_file
            .as_ref()
            .map(|path| path.to_string_lossy().into_owned());
        Self {
            connector: Connector::new(Some(options)),
            path: settings.health_path.clone(),
            host: settings.host.clone(),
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
            Error::e_explain(ErrorType::HTTPStatus(status), "unhealthy")
        }
    }
}

#[async_trait]
impl HealthCheck for Probe {
    async fn check(&self, backend: &Backend) -> Result<()> {
        let target = Target::of(backend).ok_or_else(|| Error::new(ErrorType::InternalError))?;
        tokio::time::timeout(TIMEOUT, self.probe(target))
            .await
            .unwrap_or_else(|_| Error::err(ErrorType::ReadTimedout))
    }

    async fn health_status_change(&self, backend: &Backend, healthy: bool) {
        if healthy {
            info!(address = %backend.addr, "an upstream is healthy again");
        } else {
            warn!(address = %backend.addr, "an upstream fails its check of gateway.health_path");
        }
    }

    fn health_threshold(&self, success: bool) -> usize {
        if success { 1 } else { FAILURES_TO_FALL }
    }
}
