//! One process after another, with no gap.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Barrier};

use crate::harness::*;

const RULE: &str = "@if (question = k) Knowledge @elseif (question = peek and current_result0 = null) none @endif {current_result0}";
const TAKE_OVER: [&str; 2] = ["serve", "--take-over"];

fn site(settings: &str) -> Site {
    Site::with_rule(RULE).settings(&format!("state.dir = '../state'\n{settings}"))
}

fn is_running(server: &mut Server) -> bool {
    server.process.0.try_wait().unwrap().is_none()
}

#[test]
fn the_new_process_gets_the_ports_and_the_conversations_and_the_old_finishes_its_work() {
    let release = Arc::new(Barrier::new(2));
    let barrier = release.clone();
    let backend = Backend::answering(move |request, connection| {
        if request.path() == "/socket" {
            return crate::proxy::streaming::echo_after_upgrade(request, connection);
        }
        connection.write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n");
        barrier.wait();
        connection.write("1\r\nb\r\n0\r\n\r\n");
        true
    });
    let site = site(&format!("gateway.upstreams = '{}'", backend.url()));
    let mut old = site.serve(&TAKE_OVER);
    old.route(&turn("before", "k"));
    let (mut stream, mut socket) = (old.connect(), old.connect());
    stream.write(get("/events", &[]));
    stream.read_head().unwrap();
    assert_eq!(stream.read_chunk().unwrap(), b"a");
    socket.exchange(&get(
        "/socket",
        &["Connection: Upgrade", "Upgrade: websocket"],
    ));

    let new = site.serve(&TAKE_OVER);
    assert_eq!((new.address, new.admin), (old.address, old.admin));
    wait_until("only the new one accepts", || {
        (0..20).all(|_| new.status()["pid"] == new.process.0.id())
    });
    assert_eq!(new.route(&turn("before", "more")), "Knowledge");

    release.wait();
    assert_eq!(stream.read_chunk().unwrap(), b"b");
    assert_eq!(stream.read_chunk().unwrap(), b"");
    // The connection was promised to stay open, so it takes one more request, whose turn is passed on.
    let late = stream.exchange(&post("/preprocess", &[], turn("late", "k").to_string()));
    assert_eq!(late.header("connection"), Some("close"));
    // Until then the rule writes `none`, so that looking starts no conversation of its own.
    wait_until("the new one has that turn", || {
        new.route(&turn("late", "peek")) == "Knowledge"
    });

    stream.wait_for_close();
    socket.write("ping");
    assert_eq!(socket.bytes(4).unwrap(), b"ping");
    assert!(is_running(&mut old));
    drop(socket);
    old.wait_for_clean_exit();
}

#[test]
fn no_request_is_lost_through_several_hand_overs() {
    let site = site("");
    let mut servers = vec![site.serve(&[])];
    let (address, done) = (servers[0].address, AtomicBool::new(false));
    std::thread::scope(|scope| {
        for keeps_alive in [true, false] {
            let done = &done;
            scope.spawn(move || {
                let deadline = std::time::Instant::now() + 2 * STALL_TIMEOUT;
                let mut connection = Connection::to(address);
                while !done.load(SeqCst) && std::time::Instant::now() < deadline {
                    let reply = connection.exchange(&post(
                        "/preprocess",
                        &[],
                        chat("k", "DataQuery").to_string(),
                    ));
                    assert_eq!(reply.json()["data"], "Knowledge");
                    if !keeps_alive || reply.header("connection") == Some("close") {
                        connection = Connection::to(address);
                    }
                }
            });
        }
        for _ in 0..3 {
            servers.push(site.serve(&TAKE_OVER));
        }
        servers[..3]
            .iter_mut()
            .for_each(Server::wait_for_clean_exit);
        done.store(true, SeqCst);
    });
}

#[test]
fn a_websocket_is_waited_for_only_as_long_as_stated() {
    let site = site("server.handover_timeout_ms = 500");
    let (mut old, mut socket) = crate::proxy::streaming::open_websocket(&site);
    let _new = site.serve(&TAKE_OVER);
    old.wait_for_clean_exit();
    socket.wait_for_close();
    old.wait_for_log(&["server.handover_timeout_ms has passed"]);
}

#[test]
fn the_old_process_serves_on_however_far_a_new_one_gets_before_it_fails() {
    let site = site("");
    let mut old = site.serve(&[]);
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    assert_has(
        &site.failure(&["--take-over", "--admin-listen", &taken]),
        &["in use"],
    );
    wait_until("it says so", || {
        old.alert("hand_over")
            .is_some_and(|message| message.contains("ended before it served"))
    });
    site.failure(&["--take-over", "--upstream", "nonsense"]);
    let mut stranger = UnixStream::connect(site.path("state/private/hand-over.sock")).unwrap();
    stranger.write_all(b"hello\n").unwrap();
    assert_eq!(BufReader::new(stranger).lines().count(), 0);

    assert_eq!(old.ask("k"), "Knowledge");
    let new = site.serve(&TAKE_OVER);
    old.wait_for_clean_exit();
    assert_eq!(new.ask("k"), "Knowledge");
}

#[test]
fn a_plain_restart_keeps_conversations_in_private_unless_told_not_to() {
    let long_name = "x".repeat(120);
    for (keeps, kind) in [(true, "Knowledge"), (false, "DataQuery")] {
        let site = Site::with_rule(RULE).settings(&format!(
            "state.dir = '../{long_name}'\nhistory.keep_across_restarts = {keeps}"
        ));
        let mut server = site.serve(&[]);
        server.route(&turn("s", "k"));
        server.stop();
        let private = site.path(&long_name).join("private");
        assert_eq!(
            private.metadata().unwrap().permissions().mode() & 0o777,
            0o700
        );

        let server = site.serve(&TAKE_OVER);
        assert_eq!(server.route(&turn("s", "more")), kind);
        assert!(!server.log().contains("no new process can take over"));
    }
}

#[test]
fn under_a_service_manager_requests_wait_for_a_start_and_a_signal_brings_a_successor() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let site = site("");
    let manager = UnixDatagram::bind(site.path("notify")).unwrap();
    manager.set_read_timeout(Some(STALL_TIMEOUT)).unwrap();
    let next_main_pid = || loop {
        let mut message = [0; 100];
        let length = manager.recv(&mut message).unwrap();
        let message = String::from_utf8_lossy(&message[..length]).into_owned();
        if let Some(pid) = message.strip_prefix("MAINPID=") {
            return pid
                .strip_suffix("\nREADY=1")
                .unwrap()
                .parse::<u32>()
                .unwrap();
        }
    };
    let mut early = Connection::to(address);
    early.write(post("/preprocess", &[], turn("s", "k").to_string()));

    let mut command = site.command("sh");
    command.args([
        "-c",
        "exec 3<&0 </dev/null; LISTEN_FDS=1 LISTEN_PID=$$ exec \"$0\" --listen $1",
    ]);
    command.args([env!("CARGO_BIN_EXE_intentgate"), &address.to_string()]);
    let mut old = Server::start(
        command
            .env("NOTIFY_SOCKET", site.path("notify"))
            .stdin(OwnedFd::from(listener)),
    );
    assert_eq!(next_main_pid(), old.process.0.id());
    assert_eq!(early.read().json()["data"], "Knowledge");

    old.process.signal("USR2");
    let successor = Stray(next_main_pid());
    old.wait_for_clean_exit();
    assert_eq!(old.status()["pid"], successor.0);
    assert_eq!(old.route(&turn("s", "more")), "Knowledge");
}

/// A process that one of ours started. It is killed when dropped.
struct Stray(u32);

impl Drop for Stray {
    fn drop(&mut self) {
        _ = std::process::Command::new("sh")
            .args(["-c", &format!("kill -KILL {}", self.0)])
            .status();
    }
}

#[test]
fn requests_that_the_kernel_has_accepted_are_answered_before_a_stop() {
    let site = Site::with_rule(RULE);
    let mut server = site.serve(&[]);
    server.process.signal("STOP");
    let mut waiting: Vec<_> = (0..300).map(|_| server.connect()).collect();
    for connection in &mut waiting {
        connection.write(post("/preprocess", &[], chat("k", "DataQuery").to_string()));
    }
    server.process.signal("TERM");
    server.process.signal("CONT");
    for connection in &mut waiting {
        assert_eq!(connection.read().json()["data"], "Knowledge");
    }
    server.wait_for_clean_exit();
    assert!(TcpStream::connect(server.address).is_err());
}

#[test]
fn a_site_that_has_never_had_good_rules_does_not_start_on_some_of_them() {
    let site = Site::empty();
    site.write(
        "conf/intentgate.toml",
        "rules.dir = ['../own', '../base']\nrules.start_on_usable_dirs = true",
    );
    site.write("own/1.rule", "Knowlege");
    site.write("base/1.rule", "AnalysisBreak");
    assert_has(&site.failure(&[]), &["IG210"]);
    site.write("own/1.rule", "Knowledge");
    assert_eq!(
        site.env("INTENTGATE_RULES__START_ON_USABLE_DIRS", "true")
            .serve(&[])
            .ask("q"),
        "Knowledge"
    );
}

#[test]
fn the_old_process_takes_the_listeners_back_from_a_successor_that_dies_at_once() {
    let site = site("");
    let mut old = site.serve(&[]);
    let new = site.serve(&TAKE_OVER);
    old.wait_for_log(&["a new process has taken over"]);
    drop(new);
    assert_eq!(old.ask("k"), "Knowledge");
    assert_has(
        &old.wait_for_alert("hand_over"),
        &["just after it took over"],
    );
    site.write("rules/1.rule", "@if (question = new) AnalysisBreak @endif");
    old.wait_for_change("new", "AnalysisBreak");

    let newer = site.serve(&TAKE_OVER);
    old.wait_for_clean_exit();
    assert_eq!(newer.ask("k"), "Knowledge");
}

#[test]
fn a_signal_starts_the_version_that_a_link_leads_to_now() {
    let site = site("");
    std::fs::create_dir(site.path("1")).unwrap();
    symlink(env!("CARGO_BIN_EXE_intentgate"), site.path("1/intentgate")).unwrap();
    site.write("2/intentgate", "#!/bin/sh\nexit 42\n");
    std::fs::set_permissions(site.path("2/intentgate"), PermissionsExt::from_mode(0o755)).unwrap();
    symlink("1", site.path("current")).unwrap();
    let server = Server::start(&mut site.command(site.path("current/intentgate")));
    std::fs::remove_file(site.path("current")).unwrap();
    symlink("2", site.path("current")).unwrap();
    server.process.signal("USR2");
    assert_has(&server.wait_for_alert("hand_over"), &["42"]);
}

#[test]
fn a_start_that_fails_has_the_service_manager_close_the_ports_unless_another_process_serves() {
    let site = site("server.thraeds = 1");
    let notify = site.path("notify");
    let manager = UnixDatagram::bind(&notify).unwrap();
    manager.set_nonblocking(true).unwrap();
    let site = site.env("NOTIFY_SOCKET", notify.to_str().unwrap());
    let messages = || {
        let mut message = [0; 100];
        Vec::from_iter(std::iter::from_fn(|| {
            let length = manager.recv(&mut message).ok()?;
            Some(String::from_utf8_lossy(&message[..length]).into_owned())
        }))
    };
    site.failure(&TAKE_OVER);
    assert_eq!(messages(), [""; 0]);
    site.failure(&[]);
    assert_eq!(
        messages(),
        ["server", "admin"].map(|name| format!("FDSTOREREMOVE=1\nFDNAME={name}.listen"))
    );
}
