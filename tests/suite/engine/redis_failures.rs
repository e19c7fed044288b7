//! Real Redis servers that refuse, fail over, and form a cluster.

use std::net::SocketAddr;
use std::sync::{Arc, Barrier};

use crate::engine::conversations::{RULE, replica, share_history, start_redis, start_redis_with};
use crate::harness::*;

const PATIENT: &str = "history.redis_timeout_ms = 1000";

/// The settings' line for the user that the manual describes.
fn user_of_the_manual() -> String {
    let manual = std::fs::read_to_string(in_repository("docs/replicas.md")).unwrap();
    let line = manual
        .lines()
        .find_map(|line| line.strip_prefix("ACL SETUSER "));
    format!("user {}", line.unwrap().replace("PASSWORD", "hunter2"))
}

/// It connects as that user.
fn limited_replica(address: SocketAddr, database: u8, settings: &str) -> (Site, Server) {
    let url = format!("redis://intentgate:hunter2@{address}/{database}");
    let site = Site::with_rule(RULE).settings(&format!("history.redis_url = '{url}'\n{settings}"));
    let server = site.serve(&[]);
    (site, server)
}

/// The reply or the error. During a failover, Sentinel closes a node's connections.
fn say(address: SocketAddr, command: &str) -> String {
    let client = redis::Client::open(format!("redis://{address}")).unwrap();
    let words: Vec<_> = command.split(' ').collect();
    let reply = client.get_connection().and_then(|mut connection| {
        redis::cmd(words[0])
            .arg(&words[1..])
            .query::<redis::Value>(&mut connection)
    });
    format!("{reply:?}")
}

fn wait_for_history(server: &Server) {
    wait_until("history works", || {
        (0..10).all(|_| share_history(server, server)) && server.alert("redis").is_none()
    });
    assert_eq!(server.status()["redis"]["state"], "ok");
}

/// A server with its files in the site's folder.
fn start_node(
    folder: &Site,
    address: SocketAddr,
    settings: &str,
    flags: &[&str],
) -> Option<Process> {
    let name = format!("{}/redis.conf", address.ip());
    let path = folder.path(&name);
    let dir = path.parent().unwrap().display();
    folder.write(
        &name,
        format!(
            "dir {dir}\nsave \"\"\nbind-source-addr {}\nrepl-diskless-sync-delay 0\n{}\n{settings}",
            address.ip(),
            // A Sentinel knows none of those commands.
            if flags.is_empty() {
                user_of_the_manual()
            } else {
                String::new()
            }
        ),
    );
    start_redis_with(address, &[&[path.to_str().unwrap()], flags].concat())
}

fn start_replica(folder: &Site, address: SocketAddr, master: SocketAddr) -> Option<Process> {
    let process = start_node(
        folder,
        address,
        &format!("replicaof {} {}", master.ip(), master.port()),
        &[],
    );
    wait_until("it is in step", || {
        say(address, "ROLE").contains("\"connected")
    });
    process
}

#[test]
fn a_full_redis_is_named_and_used_again_when_it_has_room() {
    let address = vacant_address();
    let Some(_redis) = start_redis(address) else {
        return;
    };
    let (site, server) = replica(address, PATIENT);
    wait_for_history(&server);
    say(address, "CONFIG SET maxmemory 1");
    wait_until("that is said", || {
        server
            .alert("redis")
            .is_some_and(|message| message.contains("maxmemory"))
    });
    server.wait_for_log(&["maxmemory"]);
    assert_has(
        &site.failure(&["check", "--connect"]),
        &["IG503", "maxmemory"],
    );
    say(address, "CONFIG SET maxmemory 0");
    wait_for_history(&server);
}

#[test]
fn an_acl_without_scripting_or_transactions_is_enough_and_a_narrower_one_is_named() {
    let address = vacant_address();
    let Some(_redis) = start_redis(address) else {
        return;
    };
    say(
        address,
        "ACL SETUSER app on >hunter2 ~intentgate:* +@all -@scripting -@transaction -@admin -@dangerous",
    );
    let url = format!("redis://app:hunter2@{address}");
    let site = replica(address, PATIENT)
        .0
        .env("INTENTGATE_HISTORY__REDIS_URL", &url);
    let server = site.serve(&[]);
    wait_for_history(&server);
    say(address, "ACL SETUSER app -zadd");
    wait_until("that is said", || {
        share_history(&server, &server);
        server
            .alert("redis")
            .is_some_and(|message| message.contains("zadd"))
    });
    assert!(!server.log().contains("hunter2"));
}

#[test]
fn a_server_that_has_become_a_replica_leads_to_its_master() {
    let (folder, old, new) = (Site::empty(), vacant_address(), vacant_address());
    let Some(_old) = start_node(&folder, old, "", &[]) else {
        return;
    };
    let _new = start_replica(&folder, new, old);
    let (_site, server) = limited_replica(old, 3, PATIENT);
    wait_for_history(&server);
    say(new, "REPLICAOF NO ONE");
    say(old, &format!("REPLICAOF {} {}", new.ip(), new.port()));
    wait_for_history(&server);
}

#[test]
fn a_replica_whose_master_is_down_is_not_blamed() {
    let (folder, address, master) = (Site::empty(), vacant_address(), vacant_address());
    let settings = format!("replicaof {} {}", master.ip(), master.port());
    let Some(_replica) = start_node(&folder, address, &settings, &[]) else {
        return;
    };
    let (site, _server) = replica(address, PATIENT);
    assert_has(
        &site.failure(&["check", "--connect"]),
        &[&format!("its master {master} fails")],
    );
}

#[test]
fn conversations_outlive_a_failover_by_sentinel() {
    let (folder, master, standby, sentinel) = (
        Site::empty(),
        vacant_address(),
        vacant_address(),
        vacant_address(),
    );
    let Some(doomed) = start_node(&folder, master, "", &[]) else {
        return;
    };
    let _standby = start_replica(&folder, standby, master);
    let watch = format!(
        "requirepass hunter2\nsentinel monitor bi {} {} 1\nsentinel down-after-milliseconds bi 1500\nsentinel failover-timeout bi 3000",
        master.ip(),
        master.port()
    );
    let _sentinel = start_node(&folder, sentinel, &watch, &["--sentinel"]);
    folder.write("password", "hunter2");
    let settings = format!(
        "{PATIENT}\nhistory.redis_master = 'bi'\nhistory.redis_nodes = '{sentinel}'\nhistory.redis_sentinel_password_file = '{}'",
        folder.path("password").display()
    );
    // The first Sentinel is down.
    let (site, server) = limited_replica(vacant_address(), 0, &settings);
    wait_for_history(&server);
    assert_has(&site.run(&["check", "--connect"]).stdout, &["works: Redis"]);
    server.route(&turn("kept", "k"));
    wait_until("the standby has it", || {
        say(standby, "ZCARD intentgate:conversations")
            == say(master, "ZCARD intentgate:conversations")
    });

    drop(doomed);
    wait_until("the standby is master", || {
        say(standby, "ROLE").contains("master")
    });
    wait_for_history(&server);
    assert_eq!(server.route(&turn("kept", "more")), "Knowledge");
}

#[test]
fn one_node_leads_to_its_cluster_and_conversations_outlive_a_failover_there() {
    let folder = Site::empty();
    let nodes = [(); 4].map(|()| vacant_address());
    let mut processes = Vec::new();
    for node in nodes {
        let settings = format!(
            "cluster-enabled yes\ncluster-node-timeout 1500\ncluster-port 7000\ncluster-announce-ip {}",
            node.ip()
        );
        let Some(process) = start_node(&folder, node, &settings, &[]) else {
            return;
        };
        processes.push(process);
    }
    for (node, slots) in nodes.iter().zip(["0 5000", "5001 11000", "11001 16383"]) {
        say(*node, &format!("CLUSTER ADDSLOTSRANGE {slots}"));
    }
    for node in &nodes[1..] {
        say(
            nodes[0],
            &format!("CLUSTER MEET {} {} 7000", node.ip(), node.port()),
        );
    }
    let first_id = say(nodes[0], "CLUSTER MYID");
    let first_id = first_id.split('"').nth(1).unwrap().trim_end_matches('\\');
    wait_until("the standby has its master", || {
        say(nodes[3], &format!("CLUSTER REPLICATE {first_id}")).starts_with("Ok(ok")
    });
    wait_until("all know it", || {
        nodes
            .iter()
            .all(|node| say(*node, "CLUSTER NODES").contains("slave"))
    });
    wait_until("it is in step", || {
        say(nodes[3], "ROLE").contains("\"connected")
    });

    let (_site, server) = limited_replica(
        nodes[0],
        0,
        &format!("{PATIENT}\nhistory.redis_nodes = '{}'", nodes[1]),
    );
    wait_for_history(&server);
    for session in 0..20 {
        server.route(&turn(&session.to_string(), "k"));
    }
    wait_until("the standby has them", || {
        say(nodes[3], "KEYS intentgate:history:*").len()
            == say(nodes[0], "KEYS intentgate:history:*").len()
    });
    processes.remove(0);
    wait_until("the standby is master", || {
        say(nodes[3], "ROLE").contains("master")
    });
    wait_for_history(&server);
    for session in 0..20 {
        assert_eq!(
            server.route(&turn(&session.to_string(), "more")),
            "Knowledge"
        );
    }
}

#[test]
fn two_turns_at_once_are_both_kept_in_memory_and_in_redis() {
    let address = vacant_address();
    let Some(_redis) = start_redis(address) else {
        return;
    };
    for store in [
        String::new(),
        format!("history.redis_url = 'redis://{address}'\n{PATIENT}"),
    ] {
        // Both have read the conversation by the time that the LLM answers either.
        let both_asked = Arc::new(Barrier::new(2));
        let llm = Backend::answering(move |_, connection| {
            both_asked.wait();
            connection.respond(200, &crate::engine::llm::completion("Knowledge"));
            true
        });
        let site =
            Site::with_rule("@if (question = count) {current_result1} @else {llm.type} @endif")
                .settings(&format!(
                    "{}llm.timeout_ms = 20000\n{store}",
                    crate::engine::llm::llm_settings(&llm)
                ));
        site.write("rules/llm.prompt", "{question}");
        let server = site.serve(&[]);
        wait_until("Redis is there", || {
            store.is_empty() || server.status()["redis"]["state"] == "ok"
        });
        std::thread::scope(|scope| {
            let server = &server;
            for question in ["one", "two"] {
                scope.spawn(move || assert_eq!(server.route(&turn("s", question)), "Knowledge"));
            }
        });
        assert_eq!(server.route(&turn("s", "count")), "Knowledge", "{store}");
    }
}

#[test]
fn twemproxy_can_stand_before_it() {
    let (folder, address, proxy) = (Site::empty(), vacant_address(), vacant_address());
    let Some(_redis) = start_redis(address) else {
        return;
    };
    folder.write(
        "pool.yml",
        format!("pool:\n  listen: {proxy}\n  redis: true\n  servers:\n    - {address}:1\n"),
    );
    let statistics = vacant_address();
    let mut twemproxy = folder.command("/usr/sbin/nutcracker");
    twemproxy.args([
        "-c",
        "pool.yml",
        "-o",
        "log",
        "-a",
        &statistics.ip().to_string(),
    ]);
    let Ok(_twemproxy) = twemproxy.spawn().map(Process) else {
        return skip(
            "the test of a proxy for Redis",
            "nutcracker is not installed",
        );
    };
    wait_for_history(&replica(proxy, PATIENT).1);
}

#[test]
fn it_can_have_its_own_ca_and_a_password_that_a_url_must_escape() {
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let site = crate::proxy::tls::Pki::new().site("");
    site.write("rules/10-site.rule", RULE);
    let [certificate, key] =
        ["conf/leaf.pem", "conf/leaf.key"].map(|name| site.path(name).display().to_string());
    let flags = [
        "--save",
        "",
        "--tls-port",
        &port.to_string(),
        "--tls-cert-file",
        &certificate,
        "--tls-key-file",
        &key,
        "--tls-auth-clients",
        "no",
        "--requirepass",
        "hunter#2",
    ];
    let plain = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let Some(_redis) = start_redis_with(plain, &flags) else {
        return;
    };
    let settings = |password: &str, more: &str| {
        site.save_settings(&format!(
            "{PATIENT}\nhistory.redis_url = 'rediss://:{password}@127.0.0.1:{port}'\n{more}"
        ));
    };
    settings("hunter#2", "");
    let refusal = site.failure(&["check"]);
    assert!(
        refusal.contains("%23") && !refusal.contains("hunter"),
        "{refusal}"
    );
    settings("hunter%232", "");
    assert_has(&site.failure(&["check", "--connect"]), &["certificate"]);
    settings("hunter%232", "history.redis_ca_file = 'ca.pem'");
    wait_for_history(&site.serve(&[]));
}
