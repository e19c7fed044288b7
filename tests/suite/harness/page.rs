//! The admin listener, called as the workbench calls it.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Message, Server, Site, get, post};

pub const PASSWORD: &str = "正确的 password";

pub struct Page<'s> {
    server: &'s Server,
    pub headers: Vec<String>,
}

impl Site {
    /// With [`PASSWORD`], as a Windows shell would pipe it.
    pub fn add_user(&self, arguments: &[&str]) {
        let mut command = self.command(env!("CARGO_BIN_EXE_intentgate"));
        command
            .args(["user", "add", "--password-stdin"])
            .args(arguments);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        write!(child.stdin.take().unwrap(), "\u{feff}{PASSWORD}\r\n").unwrap();
        assert!(child.wait().unwrap().success());
    }
}

impl<'s> Page<'s> {
    pub fn open(server: &'s Server) -> Self {
        Self {
            server,
            headers: vec!["X-Intentgate-Page: 1".to_owned()],
        }
    }

    #[track_caller]
    pub fn signed_in(server: &'s Server, name: &str) -> Self {
        let page = Self::open(server);
        let reply = page.post("sign-in", &json!({"name": name, "password": PASSWORD}));
        page.with_session(&reply)
    }

    #[track_caller]
    pub fn with_session(&self, signed_in: &Value) -> Self {
        self.with(&format!(
            "X-Intentgate-Session: {}",
            signed_in["session"].as_str().unwrap()
        ))
    }

    /// As a new viewer, 看客.
    pub fn of_viewer(site: &Site, server: &'s Server) -> Self {
        site.add_user(&["看客"]);
        Self::signed_in(server, "看客")
    }

    /// As a new editor, 李雷.
    pub fn of_editor(site: &Site, server: &'s Server) -> Self {
        site.add_user(&["李雷", "--editor"]);
        Self::signed_in(server, "李雷")
    }

    pub fn with(&self, header: &str) -> Self {
        let headers = [&self.headers[..], &[header.to_owned()]].concat();
        Self {
            server: self.server,
            headers,
        }
    }

    /// `path` is what follows `/workbench/`, or `../` and a path outside it. It may have Chinese in it.
    pub fn send(&self, path: &str, body: Option<&[u8]>) -> Message {
        let path = percent_encoding::utf8_percent_encode(path, percent_encoding::CONTROLS);
        let path = format!("/workbench/{path}").replace("/workbench/../", "/");
        let headers: Vec<_> = self.headers.iter().map(String::as_str).collect();
        self.server.send_admin(&match body {
            Some(body) => post(&path, &headers, body),
            None => get(&path, &headers),
        })
    }

    pub fn try_post(&self, path: &str, body: &Value) -> Message {
        self.send(path, Some(body.to_string().as_bytes()))
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        succeeded(&self.send(path, None))
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: &Value) -> Value {
        succeeded(&self.try_post(path, body))
    }
}

#[track_caller]
fn succeeded(reply: &Message) -> Value {
    assert_eq!(reply.status(), 200, "{}", reply.text());
    reply.json()
}
