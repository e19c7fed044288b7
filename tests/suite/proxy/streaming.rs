//! Long, large and slow exchanges.

use std::io::{Read, Write};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use crate::harness::*;

const UPGRADE: [&str; 2] = ["Connection: Upgrade", "Upgrade: websocket"];

/// Accepts an upgrade, and then echoes.
pub fn echo_after_upgrade(_: &Message, connection: &mut Connection) -> bool {
    connection.write(
        "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n",
    );
    while let Some(bytes) = connection.bytes(4) {
        connection.write(bytes);
    }
    false
}

pub fn open_websocket(site: &Site) -> (Server, Connection) {
    let server = site.serve(&["--upstream", &Backend::answering(echo_after_upgrade).url()]);
    let mut socket = server.connect();
    assert_eq!(
        socket.exchange(&get("/any/chat/path", &UPGRADE)).status(),
        101
    );
    (server, socket)
}

#[test]
fn two_hundred_megabytes_stream_both_ways_in_flat_memory() {
    const SIZE: u64 = 200 << 20;
    fn pour(connection: &mut Connection) {
        let megabyte = vec![7; 1 << 20];
        (0..SIZE >> 20).for_each(|_| connection.write(&megabyte));
    }
    fn drain(connection: &mut Connection) -> u64 {
        std::io::copy(&mut connection.0.by_ref().take(SIZE), &mut std::io::sink()).unwrap()
    }
    let backend = Backend::streaming(|_, connection| {
        let received = drain(connection);
        connection.write(format!(
            "HTTP/1.1 200 OK\r\nX-Received: {received}\r\nContent-Length: {SIZE}\r\n\r\n"
        ));
        pour(connection);
        true
    });
    let site = Site::with_rule(WHY_RULE);
    let server = site.serve(&["--upstream", &backend.url()]);
    let before = server.peak_memory_mb();

    let mut connection = server.connect();
    connection.write(head(
        "POST",
        CHAT_PATH,
        &[&format!("Content-Length: {SIZE}")],
    ));
    pour(&mut connection);
    assert_eq!(
        connection.read_head().unwrap().header("x-received"),
        Some(SIZE.to_string().as_str())
    );
    assert_eq!(drain(&mut connection), SIZE);
    assert!(
        server.peak_memory_mb() < before + 30,
        "from {before} to {} MB",
        server.peak_memory_mb()
    );
}

#[test]
fn the_first_event_arrives_before_the_second_is_written() {
    let first_seen = Arc::new(Barrier::new(2));
    let barrier = first_seen.clone();
    let backend = Backend::answering(move |_, connection| {
        connection.write("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n7\r\ndata: 1\r\n");
        barrier.wait();
        connection.write("7\r\ndata: 2\r\n0\r\n\r\n");
        true
    });
    let site = Site::with_rule(WHY_RULE);
    let server = site.serve(&["--upstream", &backend.url()]);
    let mut connection = server.connect();
    connection.write(post(
        CHAT_PATH,
        &["Accept-Encoding: gzip"],
        sized_chat(1000).0,
    ));
    assert_eq!(
        connection.read_head().unwrap().header("content-encoding"),
        None
    );
    assert_eq!(connection.read_chunk().unwrap(), b"data: 1");
    first_seen.wait();
    assert_eq!(connection.read_chunk().unwrap(), b"data: 2");
}

#[test]
fn an_idle_websocket_outlives_every_timeout() {
    let site = Site::with_rule(WHY_RULE).settings(
        "server.client_timeout_ms = 500\ngateway.read_timeout_ms = 500\ngateway.idle_timeout_ms = 500",
    );
    let (_server, mut socket) = open_websocket(&site);
    for silence in [0, 1500] {
        std::thread::sleep(Duration::from_millis(silence));
        socket.write("ping");
        assert_eq!(socket.bytes(4).unwrap(), b"ping");
    }
}

/// Unless the handshake is held back, a few in a thousand are closed as soon as they open.
#[test]
fn no_websocket_is_closed_because_the_backend_accepted_it_at_once() {
    let site = Site::with_rule(WHY_RULE).settings("server.threads = 2");
    let server = site.serve(&["--upstream", &Backend::answering(echo_after_upgrade).url()]);
    for number in 0..3000 {
        let mut socket = server.connect();
        assert_eq!(socket.exchange(&get("/socket", &UPGRADE)).status(), 101);
        socket.write("ping");
        assert_eq!(socket.bytes(4), Some(b"ping".to_vec()), "number {number}");
    }
}

#[test]
fn a_refused_websocket_gets_the_refusal_and_the_connection_serves_on() {
    let backend = Backend::answering(|_, connection| {
        connection.respond(403, "sign in first");
        true
    });
    let site = Site::with_rule(WHY_RULE);
    let server = site.serve(&["--upstream", &backend.url()]);
    let mut connection = server.connect();
    for headers in [&UPGRADE[..], &[], &UPGRADE] {
        assert_eq!(connection.exchange(&get("/socket", headers)).status(), 403);
    }
}

/// Java's client offers HTTP/2 in this way with each request.
#[test]
fn an_offer_of_another_upgrade_is_still_bound_by_the_read_timeout() {
    let backend = Backend::answering(|_, connection| connection.bytes(1).is_some());
    let site = Site::with_rule(WHY_RULE).settings("gateway.read_timeout_ms = 100");
    let server = site.serve(&["--upstream", &backend.url()]);
    let offer = get("/report", &["Connection: Upgrade", "Upgrade: h2c"]);
    assert_eq!(server.send(&offer).status(), 504);
}

#[test]
fn a_slow_report_is_bound_by_the_read_timeout_and_not_by_the_clients() {
    let backend = Backend::answering(|_, connection| {
        std::thread::sleep(Duration::from_millis(1500));
        connection.respond(200, "report");
        true
    });
    for (setting, status) in [
        ("server.client_timeout_ms = 500", 200),
        ("gateway.read_timeout_ms = 100", 504),
    ] {
        let site = Site::with_rule(WHY_RULE).settings(setting);
        assert_eq!(
            site.serve(&["--upstream", &backend.url()])
                .send(&post("/report", &[], "{}"))
                .status(),
            status
        );
    }
}

#[test]
fn silent_and_dripping_clients_are_dropped() {
    let (_site, server, _backend) =
        crate::proxy::gateway::gateway("server.client_timeout_ms = 500");
    server.connect().wait_for_close();

    let mut kept_alive = server.connect();
    kept_alive.exchange(&get("/", &[]));
    kept_alive.wait_for_close();

    for path in ["/preprocess", CHAT_PATH, "/upload"] {
        assert_eq!(
            server
                .send(&head("POST", path, &["Content-Length: 10"]))
                .status(),
            408,
            "{path}"
        );
    }

    let mut dripping = server.connect();
    dripping.write("GET / HTTP/1.1\r\nX-Drip: ");
    wait_until("a header that never ends is cut off", || {
        dripping.0.get_mut().write_all(b"x").is_err()
    });
}
