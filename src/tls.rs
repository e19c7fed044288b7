//! Certificates and keys, checked up front: Pingora panics on bad ones, and later.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;

/// Chooses `ring` for the process, unless a program that embeds us has chosen already.
pub use pingora::tls::install_default_crypto_provider as install_provider;

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let certificates: Result<Vec<_>, _> =
        CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    let certificates = certificates.with_context(|| path.display().to_string())?;
    ensure!(
        !certificates.is_empty(),
        "{} has no PEM certificate",
        path.display()
    );
    Ok(certificates)
}

/// The certificates of a site's own CA.
pub fn read_roots(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let roots = read_certificates(path)?;
    let mut store = rustls::RootCertStore::empty();
    roots
        .iter()
        .try_for_each(|root| store.add(root.clone()))
        .with_context(|| path.display().to_string())?;
    Ok(roots)
}

/// Checks that a listener could serve with this chain and key.
pub fn check_identity(chain: &Path, key: &Path) -> Result<()> {
    install_provider();
    let chain = read_certificates(chain).context("server.tls_cert")?;
    let key = PrivateKeyDer::from_pem_file(key)
        .with_context(|| format!("server.tls_key: {}", key.display()))?;
    let provider = CryptoProvider::get_default().context("no TLS provider is installed")?;
    CertifiedKey::from_der(chain, key, provider)
        .map(drop)
        .context("server.tls_cert and server.tls_key don't go together")
}
