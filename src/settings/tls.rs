//! Certificates and keys. They are validated up front, since Pingora panics on a bad one when it is first used.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use jiff::{SignedDuration, Timestamp};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::sign::CertifiedKey;
use rustls::{
    ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore, SignatureScheme,
    WantsVerifier,
};
use x509_parser::parse_x509_certificate;

use super::NamedFile;
use crate::diagnostics::{Message, messages};

/// Chooses `ring` for the process, unless a program that embeds us has chosen already.
pub use pingora::tls::install_default_crypto_provider as install_provider;

const EXPIRY_WARNING: SignedDuration = SignedDuration::from_hours(14 * 24);

/// A listener's certificate chain and private key.
#[derive(Clone)]
pub struct Identity {
    pub key: Arc<CertifiedKey>,
    pub expires: Timestamp,
    setting: &'static str,
}

impl Identity {
    pub fn new(chain: &NamedFile, key: &NamedFile) -> Result<Self> {
        install_provider();
        let certificates = certificates_in(chain)?;
        let parsed = parse_x509_certificate(&certificates[0]);
        let (_, leaf) = parsed.with_context(|| chain.describe())?;
        let expires = leaf.validity().not_after.timestamp();

        let private_key = PrivateKeyDer::from_pem_slice(&pem_text(key));
        let private_key = private_key.with_context(|| key.describe())?;
        let provider = CryptoProvider::get_default().context("no TLS provider is installed")?;
        let key = CertifiedKey::from_der(certificates, private_key, provider)
            .with_context(|| format!("{} and {} don't go together", chain.setting, key.setting))?;
        Ok(Self {
            key: Arc::new(key),
            setting: chain.setting,
            // A certificate that is meant never to expire has a date beyond `Timestamp::MAX`.
            expires: Timestamp::from_second(expires).unwrap_or(Timestamp::MAX),
        })
    }

    /// A warning if the certificate expires soon, or has expired.
    pub fn expiry_warning(&self) -> Option<Message> {
        let left = self.expires.duration_since(Timestamp::now());
        if left.is_negative() {
            return Some(messages::certificate_expired(
                self.setting,
                self.expires.to_string(),
            ));
        }
        (left <= EXPIRY_WARNING)
            .then(|| messages::certificate_expires(self.setting, self.expires.to_string()))
    }
}

/// The trusted CA certificates, for verifying servers.
#[derive(Clone, Default, PartialEq)]
pub struct Roots {
    /// Each is known to parse.
    pub certificates: Vec<CertificateDer<'static>>,
    pub warning: Option<Message>,
}

impl Roots {
    /// The site's own CA file, or else the system's roots if anything uses HTTPS.
    pub fn new(own: Option<&NamedFile>, uses_https: bool) -> Result<Self> {
        match own {
            Some(file) => Self::in_file(file),
            None if uses_https => Self::of_the_system(),
            None => Ok(Self::default()),
        }
    }

    fn in_file(file: &NamedFile) -> Result<Self> {
        let certificates = certificates_in(file)?;
        for certificate in &certificates {
            check_root(certificate).with_context(|| file.describe())?;
        }
        let has_key = PrivateKeyDer::from_pem_slice(&pem_text(file)).is_ok();
        let warning = has_key.then(|| messages::key_among_roots(file.setting, &file.path));
        Ok(Self {
            certificates,
            warning,
        })
    }

    fn of_the_system() -> Result<Self> {
        let found = rustls_native_certs::load_native_certs();
        let mut certificates = found.certs;
        certificates.retain(|certificate| check_root(certificate).is_ok());
        let fault = found.errors.first().map(ToString::to_string);
        if certificates.is_empty() {
            let mut cause = fault.unwrap_or_else(|| "there are none".to_owned());
            if let Some(file) = std::env::var_os("SSL_CERT_FILE") {
                cause += &format!(" (SSL_CERT_FILE is {})", file.display());
            }
            return Err(anyhow!(
                "HTTPS needs a ca_file or the system's certificates: {cause}"
            ));
        }
        Ok(Self {
            certificates,
            warning: fault.map(messages::system_roots_skipped),
        })
    }
}

fn check_root(certificate: &CertificateDer<'static>) -> Result<()> {
    RootCertStore::empty().add(certificate.clone())?;
    parse_x509_certificate(certificate)?;
    Ok(())
}

/// The certificates in a PEM file. It fails if there are none.
fn certificates_in(file: &NamedFile) -> Result<Vec<CertificateDer<'static>>> {
    let text = pem_text(file);
    let certificates: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&text).collect();
    let certificates = certificates.with_context(|| file.describe())?;
    ensure!(
        !certificates.is_empty(),
        "{} has no PEM certificate",
        file.describe()
    );
    Ok(certificates)
}

/// Decodes leniently: Notepad adds a byte-order mark, and the comments between PEM blocks can be in any encoding.
pub fn pem_text(file: &NamedFile) -> Vec<u8> {
    let (text, _, _) = encoding_rs::UTF_8.decode(&file.bytes);
    text.into_owned().into_bytes()
}

/// An HTTP client that trusts these roots and no others.
pub fn http_client(roots: &Roots) -> Result<reqwest::ClientBuilder> {
    install_provider();
    let mut trusted = Vec::new();
    for root in &roots.certificates {
        trusted.push(reqwest::Certificate::from_der(root)?);
    }
    Ok(reqwest::Client::builder().tls_certs_only(trusted))
}

pub fn client_that_trusts(roots: &Roots) -> Result<ClientConfig> {
    let mut trusted = RootCertStore::empty();
    trusted.add_parsable_certificates(roots.certificates.iter().cloned());
    Ok(client_builder()?
        .with_root_certificates(trusted)
        .with_no_client_auth())
}

/// Opportunistic TLS: it encrypts, but doesn't verify the server's certificate.
pub fn client_that_trusts_anyone() -> Result<ClientConfig> {
    let builder = client_builder()?;
    let verifier = Arc::new(AnyCertificate(
        builder.crypto_provider().signature_verification_algorithms,
    ));
    Ok(builder
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth())
}

fn client_builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>> {
    install_provider();
    let provider = CryptoProvider::get_default().context("no TLS provider is installed")?;
    Ok(ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()?)
}

#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
