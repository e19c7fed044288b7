//! How an HTTP/1 request's header may arrive.

use std::time::Duration;

use crate::harness::*;
use crate::proxy::gateway::gateway;

fn with_bare_line_feeds(request: &[u8]) -> Vec<u8> {
    let text = String::from_utf8(request.to_vec()).unwrap();
    text.replace("\r\n", "\n").into()
}

#[test]
fn a_request_is_routed_wherever_its_header_is_split() {
    let (_site, server, backend) = gateway("");
    let (body, rewritten) = sized_chat(200);
    let usual = post(CHAT_PATH, &[], &body);
    let mut connection = server.connect();
    for request in [with_bare_line_feeds(&usual), usual] {
        for at in 1..=request.len() - body.len() {
            connection.write(&request[..at]);
            // So that the server reads the two parts apart.
            std::thread::sleep(Duration::from_millis(2));
            assert_eq!(connection.exchange(&request[at..]).status(), 200, "{at}");
            assert_eq!(backend.last().body, rewritten, "{at}");
        }
    }
}

#[test]
fn empty_lines_before_a_request_are_skipped_and_dont_end_its_header() {
    let (_site, server, _backend) = gateway("server.client_timeout_ms = 500");
    let request = post("/preprocess", &[], sized_chat(200).0);
    let mut connection = server.connect();
    for blank in ["\r\n".to_owned(), "\n\n".to_owned(), "\r\n".repeat(500)] {
        let reply = connection.exchange(&[blank.as_bytes(), &request].concat());
        assert_eq!(reply.json()["data"], "AnalysisBreak");
    }
    connection.write("\r\n\r\nGET / HTTP/1.1\r\n");
    connection.wait_for_close();
}

#[test]
fn a_body_that_follows_a_header_of_nearly_a_mebibyte_is_whole() {
    let (_site, server, backend) = gateway("");
    let (body, rewritten) = sized_chat(600_000);
    for length in [4000, 20_000, 600_000, 1_040_000] {
        let padding = format!("X-Big: {}", "h".repeat(length));
        let reply = server.send(&post(CHAT_PATH, &[&padding], &body));
        assert_eq!(reply.status(), 200, "{length}");
        assert!(backend.last().body == rewritten, "{length}");
    }
}

#[test]
fn what_can_never_become_a_header_is_refused_without_waiting_for_more() {
    let (_site, server, _backend) = gateway("server.client_timeout_ms = 3600000");
    let mut too_long = b"GET / HTTP/1.1\r\nX: ".to_vec();
    too_long.resize((1 << 20) - 1, b'a');
    let starts: [&[u8]; 7] = [
        b"\x16\x03\x01\x02\x00\x01",
        b"\x80\x2e\x01",
        b"hello\r\n",
        b"GET /\r\n",
        b"PROXY TCP4 1 2 3 4\r\n",
        &b"\r\n".repeat(513),
        &too_long,
    ];
    for (number, start) in starts.into_iter().enumerate() {
        assert_eq!(server.send(start).status(), 400, "{number}");
    }
}
