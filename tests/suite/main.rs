//! Tests of the real binary, over real sockets and files.

mod access;
mod commands;
mod decision_log;
mod diagnostics;
mod endpoint;
mod file_forms;
mod gateway;
mod harness;
mod history;
mod language;
mod lifecycle;
mod limits;
mod llm;
mod manual;
mod releases;
mod reload;
mod render;
mod replay;
mod routing;
mod settings_reload;
mod stalls;
mod streaming;
mod tls;
mod upstreams;
