use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::NamedTempFile;

use super::{Connection, Message, Site, chat, get, post, wait_until};

/// A child that is killed when dropped.
pub struct Process(pub Child);

impl Process {
    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.0.id())])
                .status()
                .unwrap()
                .success()
        );
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Server {
    pub process: Process,
    pub address: SocketAddr,
    pub admin: SocketAddr,
    /// Of the link that makes the first editor, if it printed one.
    pub setup_key: Option<String>,
    log: NamedTempFile,
}

impl Server {
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        Self::spawn(command.stderr(log.reopen().unwrap()), log)
    }

    /// Its standard error is a pipe that nothing reads.
    #[track_caller]
    pub fn start_with_unread_log(command: &mut Command) -> Self {
        Self::spawn(
            command.stderr(Stdio::piped()),
            NamedTempFile::new().unwrap(),
        )
    }

    #[track_caller]
    fn spawn(command: &mut Command, log: NamedTempFile) -> Self {
        let mut process = Process(command.stdout(Stdio::piped()).spawn().unwrap());
        let mut output = BufReader::new(process.0.stdout.take().unwrap());
        let lines = (&mut output).lines().take(2);
        let addresses: Vec<SocketAddr> = lines
            .map(|line| line.unwrap().split_once("://").unwrap().1.parse().unwrap())
            .collect();
        let [address, admin] = addresses[..] else {
            panic!(
                "the server didn't start: {}",
                std::fs::read_to_string(&log).unwrap()
            );
        };
        // All its lines come in one write.
        let rest = String::from_utf8_lossy(output.buffer());
        let link_start = format!("://{admin}/#setup=");
        Self {
            setup_key: rest
                .trim()
                .split_once(&link_start)
                .map(|(_, key)| key.to_owned()),
            process,
            address,
            admin,
            log,
        }
    }

    pub fn connect(&self) -> Connection {
        Connection::to(self.address)
    }

    pub fn send(&self, request: &[u8]) -> Message {
        self.connect().exchange(request)
    }

    pub fn send_admin(&self, request: &[u8]) -> Message {
        Connection::to(self.admin).exchange(request)
    }

    /// The type that the endpoint gives this request.
    #[track_caller]
    pub fn route(&self, request: &Value) -> String {
        let reply = self
            .send(&post("/preprocess", &[], request.to_string()))
            .json();
        reply["data"]
            .as_str()
            .unwrap_or_else(|| panic!("{reply}"))
            .to_owned()
    }

    #[track_caller]
    pub fn ask(&self, question: &str) -> String {
        self.route(&chat(question, "DataQuery"))
    }

    #[track_caller]
    pub fn wait_for_answer(&self, question: &str, kind: &str) {
        wait_until(&format!("{question} is {kind}"), || {
            self.ask(question) == kind
        });
    }

    pub fn status(&self) -> Value {
        self.send_admin(&get("/status", &[])).json()
    }

    #[track_caller]
    pub fn wait_for_refusal(&self, code: &str) -> String {
        let error = || {
            self.status()["error"]
                .as_str()
                .unwrap_or_default()
                .to_owned()
        };
        wait_until(&format!("a reload is refused with {code}"), || {
            error().contains(code)
        });
        error()
    }

    /// The message of an alert, if it is raised.
    pub fn alert(&self, kind: &str) -> Option<String> {
        let status = self.status();
        let alerts = status["alerts"].as_array().unwrap();
        let alert = alerts.iter().find(|alert| alert["kind"] == kind)?;
        Some(alert["message"].as_str().unwrap().to_owned())
    }

    /// Saves settings that differ from those before, and waits until they serve.
    #[track_caller]
    pub fn reload_settings(&self, site: &Site, toml: &str) {
        let loaded_at = || self.status()["settings"]["loadedAt"].clone();
        let before = loaded_at();
        site.save_settings(toml);
        wait_until(&format!("{toml:?} is loaded"), || loaded_at() != before);
    }

    /// The same with SIGHUP, for settings that drop something in use.
    #[track_caller]
    pub fn force_settings(&self, site: &Site, toml: &str) {
        let loaded_at = || self.status()["settings"]["loadedAt"].clone();
        let before = loaded_at();
        site.save_settings(toml);
        self.process.signal("HUP");
        wait_until(&format!("{toml:?} is loaded"), || loaded_at() != before);
    }

    /// The sum of the series that start with this, after `intentgate_`.
    pub fn metric(&self, series: &str) -> u64 {
        let text = self.send_admin(&get("/metrics", &[])).text();
        let lines = text
            .lines()
            .filter(|line| line.starts_with(&format!("intentgate_{series}")));
        lines
            .map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap())
            .sum()
    }

    pub fn passed_over(&self, reason: &str) -> u64 {
        self.metric(&format!("passed_over_total{{reason=\"{reason}\"}}"))
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap()
    }

    /// A thread of its own writes the log, so a line may come after the reply that caused it.
    #[track_caller]
    pub fn wait_for_log(&self, parts: &[&str]) {
        wait_until(&format!("the log has {parts:?}"), || {
            let log = self.log();
            parts.iter().all(|part| log.contains(part))
        });
    }

    /// From files and sockets, since it started.
    pub fn bytes_read(&self) -> u64 {
        let counts = std::fs::read_to_string(format!("/proc/{}/io", self.process.0.id())).unwrap();
        counts.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    pub fn peak_memory_mb(&self) -> u64 {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", self.process.0.id())).unwrap();
        let line = status
            .lines()
            .find(|line| line.starts_with("VmHWM"))
            .unwrap();
        line.split_whitespace()
            .nth(1)
            .unwrap()
            .parse::<u64>()
            .unwrap()
            / 1024
    }

    #[track_caller]
    pub fn wait_for_clean_exit(&mut self) {
        wait_until("the server exits", || {
            self.process.0.try_wait().unwrap().is_some()
        });
        assert!(self.process.0.wait().unwrap().success(), "{}", self.log());
    }

    #[track_caller]
    pub fn stop(&mut self) {
        self.process.signal("TERM");
        self.wait_for_clean_exit();
    }
}
