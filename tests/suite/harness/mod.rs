//! A site's folder, the server run in it, and backends for it to talk to.

mod backend;
mod development;
mod edits;
mod link;
mod page;
mod postgres;
mod server;
mod site;
mod wire;

use std::time::{Duration, Instant};

pub use backend::Backend;
pub use development::{development_rows, json_lines};
pub use edits::{HARMFUL, about, file_draft, marks, new_file};
pub use link::Link;
pub use page::{PASSWORD, Page};
pub use postgres::{DATABASE_PASSWORD, EVERY_STORE, Postgres, url_at};
use serde_json::{Value, json};
pub use server::{Process, Server};
pub use site::Site;
pub use wire::{Connection, Message, chunked, get, head, post};

pub const CHAT_PATH: &str = "/webroot/decision/v5/api/ai/conversation/ask";
pub const TYPES: [&str; 3] = ["DataQuery", "AnalysisBreak", "Knowledge"];
/// A rule for the tests that aren't about rules.
pub const WHY_RULE: &str = "@if (contains(question, 为什么)) AnalysisBreak @else DataQuery @endif";
/// How long anything may take before a test calls it a stall. It is no measure of speed.
pub const STALL_TIMEOUT: Duration = Duration::from_secs(30);

pub fn chat(question: &str, incoming: &str) -> Value {
    json!({"sentence": {"query": question}, "queryType": incoming})
}

pub fn turn(session: &str, question: &str) -> Value {
    json!({"sentence": {"query": question}, "queryType": "DataQuery", "sessionId": session})
}

pub fn asking(session: &str, question: &str, incoming: &str) -> Value {
    json!({"sentence": {"query": question}, "queryType": incoming, "sessionId": session})
}

/// A line of the decision log. Its id is its age.
pub fn log_line(days_ago: i64, question: &str) -> Value {
    let time = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(24 * days_ago);
    json!({
        "version": 1, "id": format!("{days_ago:x}"), "time": time,
        "revision": "", "incoming": "DataQuery", "final": "DataQuery", "observed": false,
        "request": chat(question, "DataQuery"), "entry": "preprocess", "history": [], "headers": {},
    })
}

/// A chat body of exactly this length, which [`WHY_RULE`] rewrites, and what it should become.
pub fn sized_chat(length: usize) -> (Vec<u8>, Vec<u8>) {
    let body = |padding: usize, kind: &str| {
        format!(
            r#"{{"sentence":{{"query":"为什么"}},"padding":"{}","queryType":"{kind}"}}"#,
            "x".repeat(padding)
        )
        .into_bytes()
    };
    let padding = length - body(0, "DataQuery").len();
    (body(padding, "DataQuery"), body(padding, "AnalysisBreak"))
}

/// Says that a test can't run here, straight to the terminal. In CI, it must be able to.
pub fn skip(what: &str, why: &str) {
    assert!(
        std::env::var_os("CI").is_none(),
        "CI can't run {what}: {why}"
    );
    std::io::Write::write_all(
        &mut std::io::stderr(),
        format!("SKIPPED {what}: {why}\n").as_bytes(),
    )
    .unwrap();
}

pub fn in_repository(path: &str) -> String {
    format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))
}

pub fn vendor_request() -> Value {
    serde_json::from_str(include_str!("../../fixtures/request.json")).unwrap()
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + STALL_TIMEOUT;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(15));
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is missing from:\n{text}");
    }
}

/// A loopback address with nothing on it, for a server that comes later or never. No other test
/// has its host, so none can take the port meanwhile.
pub fn vacant_address() -> std::net::SocketAddr {
    let host = std::net::Ipv4Addr::new(
        127,
        fastrand::u8(1..),
        fastrand::u8(..),
        fastrand::u8(1..255),
    );
    std::net::TcpListener::bind((host, 0))
        .unwrap()
        .local_addr()
        .unwrap()
}

/// One field of each object in a list.
#[track_caller]
pub fn each(list: &Value, field: &str) -> Value {
    let items = list
        .as_array()
        .unwrap_or_else(|| panic!("{list} is no list"));
    items.iter().map(|item| item[field].clone()).collect()
}
