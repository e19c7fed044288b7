//! TLS and HTTP/2, on either side.

use std::io::Cursor;
use std::net::TcpStream;
use std::sync::Arc;

use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair,
};
use reqwest::blocking::{Body, Client};
use rustls::crypto::CryptoProvider;

use crate::harness::*;

pub const LISTENER: &str = "server.tls_cert = 'leaf.pem'\nserver.tls_key = 'leaf.key'";

/// A site's own CA, and a certificate from it for 127.0.0.1.
pub struct Pki {
    ca: Certificate,
    leaf: Certificate,
    key: KeyPair,
}

impl Pki {
    pub fn new() -> Self {
        pingora::tls::install_default_crypto_provider();
        let mut ca = CertificateParams::default();
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        ca.distinguished_name.push(DnType::CommonName, "test CA");
        let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let leaf = CertificateParams::new(["127.0.0.1".to_owned()])
            .unwrap()
            .signed_by(&key, &ca)
            .unwrap();
        Self {
            ca: AsRef::<Certificate>::as_ref(&ca).clone(),
            leaf,
            key,
        }
    }

    pub fn site(&self, settings: &str) -> Site {
        let site = Site::with_rule(WHY_RULE).settings(settings);
        site.write("conf/ca.pem", self.ca.pem());
        site.write("conf/leaf.pem", self.leaf.pem());
        site.write("conf/leaf.key", self.key.serialize_pem());
        site
    }

    pub fn client(&self) -> Client {
        Client::builder()
            .no_proxy()
            .tls_certs_only([reqwest::Certificate::from_der(self.ca.der()).unwrap()])
            .build()
            .unwrap()
    }

    fn backend(&self) -> Backend {
        let config = rustls::ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .unwrap();
        let key = self.key.serialize_der().try_into().unwrap();
        let config = Arc::new(
            config
                .with_no_client_auth()
                .with_single_cert(vec![self.leaf.der().clone()], key)
                .unwrap(),
        );
        Backend::at(([127, 0, 0, 1], 0).into(), move |socket| {
            Connection::over(rustls::StreamOwned::new(
                rustls::ServerConnection::new(config.clone()).unwrap(),
                socket,
            ))
        })
    }

    /// A connection that has agreed on HTTP/2, and speaks whatever the test writes.
    fn raw_http2(&self, server: &Server) -> Connection {
        let mut roots = rustls::RootCertStore::empty();
        roots.add(self.ca.der().clone()).unwrap();
        let config = rustls::ClientConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .unwrap();
        let mut config = config.with_root_certificates(roots).with_no_client_auth();
        config.alpn_protocols = vec![b"h2".into()];
        let client =
            rustls::ClientConnection::new(Arc::new(config), server.address.ip().into()).unwrap();
        Connection::over(rustls::StreamOwned::new(
            client,
            Connection::with_timeout(TcpStream::connect(server.address).unwrap()),
        ))
    }
}

fn provider() -> Arc<CryptoProvider> {
    CryptoProvider::get_default().unwrap().clone()
}

#[test]
fn bodies_are_rewritten_over_http2_on_both_sides_of_64_kib() {
    let (pki, backend) = (Pki::new(), Backend::start());
    let site = pki.site(LISTENER);
    let mut server = site.serve(&["--upstream", &backend.url()]);
    let (client, url) = (pki.client(), format!("https://{}", server.address));
    for length in [1024, 65_536, 65_537, 900_000] {
        let (body, rewritten) = sized_chat(length);
        for body in [
            Body::from(body.clone()),
            Body::new(Cursor::new(body.clone())),
        ] {
            let response = client
                .post(format!("{url}{CHAT_PATH}"))
                .body(body)
                .send()
                .unwrap();
            assert_eq!(
                (response.version(), response.status().as_u16()),
                (http::Version::HTTP_2, 200)
            );
            assert!(backend.last().body == rewritten, "{length}");
        }
        assert_has(
            &client
                .post(format!("{url}/preprocess"))
                .body(body)
                .send()
                .unwrap()
                .text()
                .unwrap(),
            &["AnalysisBreak"],
        );
    }
    let big = "h".repeat(100_000);
    client
        .get(&url)
        .header("cookie", "a=1")
        .header("cookie", "b=2")
        .header("x-big", &big)
        .send()
        .unwrap();
    let got = backend.last();
    assert_eq!(
        (got.header("x-forwarded-proto"), got.header("cookie")),
        (Some("https"), Some("a=1; b=2"))
    );
    assert_eq!(
        (got.header("host"), got.header("x-big")),
        (
            Some(server.address.to_string().as_str()),
            Some(big.as_str())
        )
    );
    server.stop();
}

#[test]
fn silent_http2_clients_are_dropped() {
    let (pki, backend) = (Pki::new(), Backend::start());
    let site = pki.site(&format!("{LISTENER}\nserver.client_timeout_ms = 500"));
    let server = site.serve(&["--upstream", &backend.url()]);
    pki.raw_http2(&server).wait_for_close();

    let mut stalled = pki.raw_http2(&server);
    stalled.write(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0");
    // HEADERS for `POST https://a/` on stream 1, without END_STREAM, and then no body.
    stalled.write(b"\0\0\x06\x01\x04\0\0\0\x01\x83\x87\x84\x41\x01a");
    wait_until("the request is in flight", || {
        server.metric("passed_over_total") == 1
    });
    stalled.wait_for_close();
    assert_eq!(server.metric("requests_in_flight"), 0);
}

#[test]
fn an_https_upstream_is_trusted_only_through_the_sites_ca() {
    let pki = Pki::new();
    let backend = pki.backend();
    let upstream = format!("https://{}", backend.address);
    let (body, rewritten) = sized_chat(1000);
    for (site, status) in [
        (Pki::new().site("gateway.ca_file = 'ca.pem'"), 502),
        (pki.site(""), 502),
        (pki.site("gateway.ca_file = 'ca.pem'"), 200),
    ] {
        assert_eq!(
            site.serve(&["--upstream", &upstream])
                .send(&post(CHAT_PATH, &[], &body))
                .status(),
            status
        );
    }
    assert_eq!(
        backend
            .received()
            .into_iter()
            .map(|request| request.body)
            .collect::<Vec<_>>(),
        [rewritten]
    );
}

#[test]
fn a_bad_certificate_stops_the_start() {
    let site = Pki::new().site(LISTENER);
    site.write(
        "conf/leaf.key",
        KeyPair::generate().unwrap().serialize_pem(),
    );
    assert_has(
        &site.failure(&[]),
        &["server.tls_cert and server.tls_key don't go together"],
    );
    site.write("conf/leaf.pem", "not PEM");
    assert_has(&site.failure(&[]), &["server.tls_cert", "leaf.pem"]);
    let site = site.settings("gateway.ca_file = 'missing.pem'");
    assert_has(
        &site.failure(&["--upstream", "https://127.0.0.1:1"]),
        &["gateway.ca_file", "missing.pem"],
    );
}

#[test]
fn a_renewed_certificate_serves_new_connections_and_a_half_renewed_one_never_does() {
    let (old, new) = (Pki::new(), Pki::new());
    let site = old.site(LISTENER);
    let server = site.serve(&[]);
    let url = format!("https://{}/", server.address);
    let connected = old.client();
    connected.get(&url).send().unwrap();

    site.write("conf/leaf.pem", new.leaf.pem());
    wait_until("the pair is refused", || {
        server.alert("settings_refused").is_some()
    });
    old.client().get(&url).send().unwrap();

    site.write(
        "conf/leaf.key",
        format!("\u{feff}{}", new.key.serialize_pem()),
    );
    wait_until("the new one serves", || {
        new.client().get(&url).send().is_ok()
    });
    assert!(old.client().get(&url).send().is_err());
    connected.get(&url).send().unwrap();

    server.reload_settings(&site, "");
    assert_has(
        &server.alert("restart_pending").unwrap(),
        &["server.tls_cert"],
    );
    new.client().get(&url).send().unwrap();
}

#[test]
fn a_certificates_expiry_is_a_metric_and_a_warning_in_its_last_fourteen_days() {
    for (days, is_warned) in [(16, false), (13, true), (-1, true)] {
        let expires = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(24 * days);
        let midnight = expires.as_second() / 86_400 * 86_400;
        let mut params = CertificateParams::default();
        params.not_after =
            rcgen::date_time_ymd(1970, 1, 1) + std::time::Duration::from_secs(midnight as u64);
        let pki = Pki::new();
        let site = pki.site(LISTENER);
        site.write("conf/leaf.pem", params.self_signed(&pki.key).unwrap().pem());

        assert_eq!(site.json(&["check"])["warnings"], usize::from(is_warned));
        let server = site.serve(&[]);
        assert_eq!(
            server.metric("certificate_expiry_timestamp_seconds"),
            midnight as u64
        );
        assert_eq!(server.alert("certificate").is_some(), is_warned);
        assert_eq!(server.log().contains("server.tls_cert"), is_warned);
    }
}

#[test]
fn a_new_ca_file_takes_effect_even_for_pooled_connections() {
    let pki = Pki::new();
    let backend = pki.backend();
    let site = pki.site("gateway.ca_file = 'ca.pem'");
    let server = site.serve(&["--upstream", &format!("https://{}", backend.address)]);
    assert_eq!(server.send(&get("/", &[])).status(), 200);
    site.write("conf/ca.pem", Pki::new().ca.pem());
    wait_until("the upstream is distrusted", || {
        server.send(&get("/", &[])).status() == 502
    });

    site.write("conf/ca.pem", pki.key.serialize_pem() + &pki.ca.pem());
    wait_until("it is trusted again", || {
        server.send(&get("/", &[])).status() == 200
    });
    assert_has(
        &server.alert("trusted_roots").unwrap(),
        &["ca.pem", "private key"],
    );
}

#[test]
fn the_systems_certificates_matter_only_where_something_uses_https() {
    let pki = Pki::new();
    let (plain, secure) = (Backend::start(), pki.backend());
    let secure_url = format!("https://{}", secure.address);
    let site = pki.site("").env("SSL_CERT_FILE", "system.pem");
    let server = site.serve(&["--upstream", &plain.url()]);
    assert_eq!(server.send(&get("/", &[])).status(), 200);
    assert_has(&site.failure(&["--upstream", &secure_url]), &["system.pem"]);

    let damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    site.write("system.pem", damaged.to_owned() + &pki.ca.pem());
    let server = site.serve(&["--upstream", &secure_url]);
    assert_eq!(server.send(&get("/", &[])).status(), 200);
}

#[test]
fn an_http2_body_that_ends_with_an_empty_frame_is_ended_once_upstream() {
    let (pki, backend) = (Pki::new(), Backend::start());
    let site = pki.site(LISTENER);
    let server = site.serve(&["--upstream", &backend.url()]);
    let mut client = pki.raw_http2(&server);
    client.write(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0");
    // `POST https://a/` and `hi` on stream 1. The end follows by itself.
    client.write(b"\0\0\x06\x01\x04\0\0\0\x01\x83\x87\x84\x41\x01a\0\0\x02\0\0\0\0\0\x01hi");
    wait_until("the request is in flight", || {
        server.metric("passed_over_total") == 1
    });
    client.write(b"\0\0\0\0\x01\0\0\0\x01");
    wait_until("it is answered", || {
        server.metric("requests_in_flight") == 0
    });
    // A second end would be read as the start of the next request on that connection.
    assert_eq!(
        pki.client()
            .get(format!("https://{}/next", server.address))
            .send()
            .unwrap()
            .status(),
        200
    );
    let received: Vec<_> = backend
        .received()
        .iter()
        .map(|request| format!("{} {}", request.first_line, request.text()))
        .collect();
    assert_eq!(received, ["POST / HTTP/1.1 hi", "GET /next HTTP/1.1 "]);
}

#[test]
fn an_http2_upload_that_the_backend_is_slow_to_read_holds_up_no_question_and_is_not_reset() {
    let may_read = Arc::new(std::sync::Barrier::new(2));
    let barrier = may_read.clone();
    let backend = Backend::streaming(move |request, connection| {
        barrier.wait();
        let mut request = request.clone();
        connection.read_body(&mut request).unwrap();
        connection.respond(200, &request.body.len().to_string());
        true
    });
    let pki = Pki::new();
    let site = pki.site(&format!("{LISTENER}\nserver.client_timeout_ms = 1000"));
    let server = site.serve(&["--upstream", &backend.url()]);
    let (client, url) = (pki.client(), format!("https://{}", server.address));
    let ask = || {
        client
            .post(format!("{url}/preprocess"))
            .body(sized_chat(2000).0)
            .send()
            .unwrap()
            .status()
    };
    assert_eq!(ask(), 200);
    std::thread::scope(|scope| {
        let upload = scope.spawn(|| {
            client
                .post(format!("{url}/upload"))
                .body(vec![7; 30 << 20])
                .send()
                .unwrap()
                .text()
                .unwrap()
        });
        wait_until("the backend has the header", || {
            backend.received().len() == 1
        });
        std::thread::sleep(std::time::Duration::from_millis(3000));
        assert_eq!(ask(), 200);
        may_read.wait();
        assert_eq!(upload.join().unwrap(), (30 << 20).to_string());
    });
}

#[test]
fn the_real_cause_of_a_failed_handshake_is_in_the_log_the_status_and_the_check() {
    let pki = Pki::new();
    let secure = pki.backend();
    let plain = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let plain_address = plain.local_addr().unwrap();
    std::thread::spawn(move || {
        for socket in plain.incoming().flatten() {
            let mut connection = Connection::over(socket);
            connection.bytes(5);
            connection.respond(400, "");
            _ = std::io::copy(&mut connection.0, &mut std::io::sink());
        }
    });
    for (trusted, upstream, cause) in [
        (
            "leaf.pem",
            format!("https://{}", secure.address),
            "name that CA in gateway.ca_file",
        ),
        (
            "ca.pem",
            format!("https://localhost:{}", secure.address.port()),
            "no subjectAltName for this host",
        ),
        (
            "ca.pem",
            format!("https://{plain_address}"),
            "doesn't speak TLS on this port",
        ),
        (
            "ca.pem",
            format!("http://{}", vacant_address()),
            "Connection refused",
        ),
    ] {
        let site = pki.site(&format!("gateway.ca_file = '{trusted}'\ngateway.upstreams = '{upstream}'\ngateway.health_interval_ms = 50"));
        assert_has(&site.failure(&["check", "--connect"]), &["IG503", cause]);
        if cause.contains("TLS") {
            let chinese = site.failure(&["check", "--connect", "--lang", "zh"]);
            assert_has(&chinese, &["这个端口不支持 TLS"]);
        }
        let server = site.serve(&[]);
        assert_eq!(server.send(&get("/", &[])).status(), 502);
        wait_until(cause, || {
            server.log().contains(cause) && server.status()["upstreams"].to_string().contains(cause)
        });
    }
}
