//! Conversations, in memory and in Redis.

use std::net::{SocketAddr, TcpStream};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::harness::*;

pub const RULE: &str = "
    @switch (question)
    @case(k) Knowledge
    @case(a) AnalysisBreak
    @case(second last) {current_result1}
    @case(third last) {current_result2}
    @case(after a?) @if (marker.original_message = a) Knowledge @endif
    @default {current_result0}
    @endswitch";

#[test]
fn rules_see_the_last_three_turns_of_their_own_conversation() {
    let site = Site::with_rule(RULE);
    let server = site.serve(&[]);
    let answers = ["k", "a", "after a?", "second last", "k", "third last"]
        .map(|question| server.route(&turn("one", question)));
    assert_eq!(
        answers,
        [
            "Knowledge",
            "AnalysisBreak",
            "Knowledge",
            "AnalysisBreak",
            "Knowledge",
            "Knowledge"
        ]
    );
    assert_eq!(server.route(&turn("two", "more")), "DataQuery");
}

#[test]
fn an_isolated_request_or_an_empty_id_sees_no_history() {
    let site = Site::with_rule(RULE);
    let server = site.serve(&[]);
    for session in ["", "s"] {
        server.route(&turn(session, "k"));
    }
    assert_eq!(server.route(&turn("", "more")), "DataQuery");
    assert_eq!(
        server.route(
            &json!({"sentence": {"query": "more"}, "sessionId": "s", "isolatedConversation": true})
        ),
        "DataQuery"
    );
}

#[test]
fn a_question_that_comes_inline_and_then_by_url_is_one_turn() {
    let (site, backend) = (Site::with_rule(RULE), Backend::start());
    let server = site.serve(&["--upstream", &backend.url()]);
    server.route(&turn("s", "a"));
    server.send(&post(CHAT_PATH, &[], turn("s", "after a?").to_string()));
    assert_eq!(server.route(&backend.last().json()), "Knowledge");
    assert_eq!(server.route(&turn("s", "second last")), "AnalysisBreak");
}

pub fn start_redis(address: SocketAddr) -> Option<Process> {
    start_redis_with(address, &["--save", ""])
}

/// The first argument may be a file of settings.
pub fn start_redis_with(address: SocketAddr, arguments: &[&str]) -> Option<Process> {
    let mut command = Command::new("redis-server");
    command.args(arguments).args([
        "--bind",
        &address.ip().to_string(),
        "--port",
        &address.port().to_string(),
    ]);
    let Ok(child) = command
        .args(["--protected-mode", "no"])
        .stdout(Stdio::null())
        .spawn()
    else {
        skip("a test of shared history", "redis-server is not installed");
        return None;
    };
    let process = Process(child);
    wait_until("Redis listens", || TcpStream::connect(address).is_ok());
    Some(process)
}

pub fn replica(redis: SocketAddr, settings: &str) -> (Site, Server) {
    let site = Site::with_rule(RULE).settings(&format!(
        "history.redis_url = 'redis://{redis}'\n{settings}"
    ));
    let server = site.serve(&[]);
    (site, server)
}

/// Whether a new conversation that starts on one server carries on at the other.
pub fn share_history(first: &Server, second: &Server) -> bool {
    let session = fastrand::u64(..).to_string();
    assert_eq!(first.route(&turn(&session, "k")), "Knowledge");
    second.route(&turn(&session, "more")) == "Knowledge"
}

#[test]
fn replicas_share_history_and_outlive_a_slow_or_dead_redis() {
    let address = vacant_address();
    let ((_one, one), (_two, two)) = (replica(address, ""), replica(address, ""));
    assert!(!share_history(&one, &two));

    let Some(redis) = start_redis(address) else {
        return;
    };
    wait_until("history is shared", || {
        share_history(&one, &two) && share_history(&two, &one)
    });

    redis.signal("STOP");
    assert!(!share_history(&one, &two));
    let waited_for = || one.metric("redis_calls_total{outcome=\"timeout\"}");
    wait_until("requests stop waiting for it", || {
        let before = waited_for();
        !share_history(&one, &two) && waited_for() == before
    });
    redis.signal("CONT");
    wait_until("history is shared after the stall", || {
        share_history(&one, &two)
    });

    drop(redis);
    assert!(!share_history(&one, &two));
    let _redis = start_redis(address);
    wait_until("history is shared after the restart", || {
        share_history(&one, &two)
    });
}

#[test]
fn redis_keeps_only_so_many_conversations_for_so_long() {
    let address = vacant_address();
    let Some(_redis) = start_redis(address) else {
        return;
    };
    let (_site, server) = replica(
        address,
        "history.max_conversations = 3\nhistory.redis_timeout_ms = 10000",
    );
    wait_until("history works", || share_history(&server, &server));
    (0..10).for_each(|session| _ = server.route(&turn(&session.to_string(), "k")));

    let mut redis = redis::Client::open(format!("redis://{address}"))
        .unwrap()
        .get_connection()
        .unwrap();
    let keys: Vec<String> = redis::cmd("KEYS")
        .arg("intentgate:history:*")
        .query(&mut redis)
        .unwrap();
    assert_eq!(keys.len(), 3);
    let seconds_left: i64 = redis::cmd("TTL").arg(&keys[0]).query(&mut redis).unwrap();
    assert!((1..=1800).contains(&seconds_left));
}

#[test]
fn redis_gets_masked_questions_and_loses_erased_ones() {
    let address = vacant_address();
    let Some(_redis) = start_redis(address) else {
        return;
    };
    let (site, server) = replica(address, "history.redis_timeout_ms = 10000");
    wait_until("history works", || share_history(&server, &server));
    server.route(&turn("s", "张三13812345678"));
    let mut redis = redis::Client::open(format!("redis://{address}"))
        .unwrap()
        .get_connection()
        .unwrap();
    let mut values = || {
        let keys: Vec<String> = redis::cmd("KEYS")
            .arg("intentgate:history:*")
            .query(&mut redis)
            .unwrap();
        redis::cmd("MGET")
            .arg(keys)
            .query::<Vec<String>>(&mut redis)
            .unwrap()
            .concat()
    };
    assert_has(&values(), &["\"张三***\""]);
    assert_has(
        &site.succeed(&["erase", "--text", "张三"]),
        &["open conversations: 1"],
    );
    assert!(!values().contains("张三"));
}
