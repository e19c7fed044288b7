//! Java's own client, through us, to a real Tomcat.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::harness::*;
use crate::proxy::tls::{LISTENER, Pki};

const JARS: [&str; 3] = [
    "/usr/share/java/tomcat10-embed-core.jar",
    "/usr/share/java/tomcat10-embed-websocket.jar",
    "/usr/share/java/jakarta-annotation-api.jar",
];
/// Less than the client's slow upload takes, and more than we hold a body back.
const READ_TIMEOUT_MS: &str = "8000";

fn java(program: &str) -> Command {
    let mut command = Command::new("java");
    command.args([
        "-XX:TieredStopAtLevel=1",
        "-cp",
        &JARS.join(":"),
        &in_repository(&format!("tests/java/{program}.java")),
    ]);
    command
}

fn run_client(arguments: &[&str]) -> String {
    let output = java("Client")
        .args(arguments)
        .stderr(Stdio::inherit())
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn chat_uploads_redirects_events_and_websockets_come_out_as_they_do_direct() {
    let has_java = Command::new("javac").arg("-version").output().is_ok();
    if !has_java || !JARS.iter().all(|jar| Path::new(jar).exists()) {
        return skip(
            "the tests with Tomcat",
            "a JDK, libtomcat10-embed-java or libjakarta-annotation-api-java is not installed",
        );
    }
    let pki = Pki::new();
    let site = pki.site("");
    let mut command = java("Backend");
    command
        .arg(site.path("tomcat"))
        .arg(READ_TIMEOUT_MS)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut tomcat = Process(command.spawn().unwrap());
    let port = BufReader::new(tomcat.0.stdout.take().unwrap())
        .lines()
        .next()
        .unwrap()
        .unwrap();
    let upstream = format!("http://127.0.0.1:{port}");

    let direct = run_client(&[&upstream]);
    assert!(
        direct.lines().count() == 12 && !direct.contains("FAILED"),
        "{direct}"
    );
    assert_eq!(direct.matches("DataQuery").count(), 4);
    let expected = direct.replace("DataQuery", "AnalysisBreak");

    let plain = site.serve(&["--upstream", &upstream]);
    assert_eq!(
        run_client(&[&format!("http://{}", plain.address)]),
        expected
    );
    drop(plain);
    let ca = site.path("conf/ca.pem");
    let over_tls = |settings: &str, more_arguments: &[&str]| {
        site.save_settings(&format!(
            "{LISTENER}\ngateway.host = 'finebi.internal:8080'\n{settings}"
        ));
        let server = site.serve(&["--upstream", &upstream]);
        let base = format!("https://{}", server.address);
        run_client(&[&[&base, ca.to_str().unwrap()], more_arguments].concat())
    };
    assert_eq!(over_tls("server.http2 = false", &[]), expected);
    // Pingora can't send `100 Continue` over HTTP/2, and this client would wait for it.
    assert_eq!(over_tls("", &["no-expect"]), expected);
}
