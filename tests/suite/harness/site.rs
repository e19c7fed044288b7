use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use super::{EVERY_STORE, Server, in_repository};

/// A folder with `conf/` and `rules/`, in which commands run.
pub struct Site {
    dir: TempDir,
    environment: Vec<(String, String)>,
}

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Site {
    pub fn empty() -> Self {
        let site = Self {
            dir: TempDir::new().unwrap(),
            environment: Vec::new(),
        };
        let schema = format!("site_{:x}", fastrand::u64(..));
        match std::env::var(EVERY_STORE) {
            Ok(url) => site
                .on_postgres(&url)
                .env("INTENTGATE_STORE__SCHEMA", &schema),
            Err(_) => site,
        }
    }

    /// Has this one rule, as `rules/10-site.rule`.
    pub fn with_rule(rule: &str) -> Self {
        let site = Self::empty().settings("");
        site.write("rules/10-site.rule", rule);
        site
    }

    /// Has an empty `rules/` ahead of the shipped rules.
    pub fn ahead_of_shipped() -> Self {
        let site = Self::empty();
        site.write(
            "conf/intentgate.toml",
            "rules.dir = ['../rules', ':shipped']\n",
        );
        fs::create_dir(site.path("rules")).unwrap();
        site
    }

    /// Replaces the settings with these lines, and `rules.dir`.
    pub fn settings(self, toml: &str) -> Self {
        self.save_settings(toml);
        self
    }

    pub fn save_settings(&self, toml: &str) {
        self.write(
            "conf/intentgate.toml",
            format!("rules.dir = '../rules'\n{toml}\n"),
        );
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.environment.push((name.into(), value.into()));
        self
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        let found = self.environment.iter().rfind(|(own, _)| own == name);
        found.map(|(_, value)| value.as_str())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Copies a folder of the repository into this one.
    pub fn copy_in(&self, from: &str, to: &str) {
        let from = PathBuf::from(in_repository(from));
        for entry in walkdir::WalkDir::new(&from) {
            let path = entry.unwrap().into_path();
            if path.is_file() {
                let name = PathBuf::from(to).join(path.strip_prefix(&from).unwrap());
                self.write(name.to_str().unwrap(), fs::read(&path).unwrap());
            }
        }
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The files in a folder, in name order.
    pub fn list(&self, name: &str) -> Vec<PathBuf> {
        let mut paths: Vec<_> = fs::read_dir(self.path(name))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect();
        paths.sort();
        paths
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.dir.path())
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
            .env("INTENTGATE_SERVER__LISTEN", "127.0.0.1:0")
            .env("INTENTGATE_ADMIN__LISTEN", "127.0.0.1:0")
            // An encoder that this user has installed must not be found.
            .env("XDG_DATA_HOME", self.path("data"));
        command.envs(self.environment.clone());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        let output = self
            .command(env!("CARGO_BIN_EXE_intentgate"))
            .args(arguments)
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Runs a command that must succeed, with `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        let ran = self.run(&[arguments, &["--json"]].concat());
        assert_eq!(
            ran.code,
            Some(0),
            "{arguments:?}: {}{}",
            ran.stderr,
            ran.stdout
        );
        serde_json::from_str(&ran.stdout).unwrap()
    }

    /// Runs a command that must exit with 1, and returns its standard error.
    #[track_caller]
    pub fn failure(&self, arguments: &[&str]) -> String {
        let ran = self.run(arguments);
        assert_eq!(
            ran.code,
            Some(1),
            "{arguments:?}: {}{}",
            ran.stderr,
            ran.stdout
        );
        ran.stderr
    }

    /// The type that `explain` gives.
    #[track_caller]
    pub fn decide(&self, question: &str) -> String {
        self.json(&["explain", question])["type"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    #[track_caller]
    pub fn serve(&self, arguments: &[&str]) -> Server {
        Server::start(
            self.command(env!("CARGO_BIN_EXE_intentgate"))
                .args(arguments),
        )
    }
}
