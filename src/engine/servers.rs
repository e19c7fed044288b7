//! The servers that we depend on: how each stands, and trying them for `check --connect`.

use std::time::Instant;

use serde::Serialize;

use super::Runtime;
use super::llm::Failure;
use crate::diagnostics::{Diagnostic, Diagnostics, Message, codes, messages};
use crate::protocol::{ChatRequest, QueryType};
use crate::question::{Context, NoAnswer, Question};
use crate::store::Database;
use crate::template::{Rendered, WorkLimit};

const TRIAL_QUESTION: &str = "毛利率的计算公式是什么";

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum ServerState {
    Untried,
    Ok,
    Failing { cause: String },
}

/// What trying one server came to.
#[derive(Serialize)]
pub struct Tried {
    pub setting: &'static str,
    pub server: String,
    #[serde(flatten)]
    pub state: ServerState,
}

impl Runtime {
    pub fn llm_state(&self) -> Option<ServerState> {
        Some(self.evaluator.llm.as_ref()?.condition.state())
    }

    pub fn redis_state(&self) -> Option<ServerState> {
        self.conversations.redis_state()
    }

    /// For a runtime that is never started. Each failure is also an error in `diagnostics`.
    pub async fn try_servers(&self, diagnostics: &mut Diagnostics) -> Vec<Tried> {
        let llm = self.try_llm(diagnostics).await;
        let mut all = Vec::new();
        let mut note = |setting, server: String, fault: Option<(Message, Message)>| {
            let mut state = ServerState::Ok;
            if let Some((cause, help)) = fault {
                let message = messages::cannot_connect(&server, &cause);
                let error = Diagnostic::in_file(codes::UNREACHABLE_SERVER, setting, message);
                diagnostics.push(error.help(help));
                let cause = cause.to_string();
                state = ServerState::Failing { cause };
            }
            all.push(Tried {
                setting,
                server,
                state,
            });
        };

        let database = Database::of_site(self.settings(), None);
        if database.is_shared() {
            let fault = database
                .try_out()
                .err()
                .map(|fault| (fault.cause(), messages::check_postgres()));
            note(
                "store.url",
                format!("PostgreSQL ({})", database.location()),
                fault,
            );
        }
        if let Some(result) = llm {
            let fault = result.err().map(|failure| {
                let cause = Message::verbatim(&failure.to_string());
                (cause, help_with_llm(failure.kind))
            });
            note("llm.url", "LLM".to_owned(), fault);
        }
        if let Some(result) = self.conversations.try_redis().await {
            let fault = result
                .err()
                .map(|cause| (Message::verbatim(&cause), messages::check_redis()));
            note("history.redis_url", "Redis".to_owned(), fault);
        }
        if let Some(upstreams) = &self.upstreams {
            for status in upstreams.try_each().await {
                let address = status.address.map(|address| format!(" ({address})"));
                let server = status.upstream + &address.unwrap_or_default();
                let fault = status
                    .cause
                    .map(|cause| (cause, messages::check_the_connection()));
                note("gateway.upstreams", server, fault);
            }
        }
        all
    }

    /// Asks one question with the site's own prompt, since a server may refuse just that.
    async fn try_llm(&self, diagnostics: &mut Diagnostics) -> Option<Result<(), Failure>> {
        let llm = self.evaluator.llm.as_ref()?;
        let question = Question::from(ChatRequest::new(TRIAL_QUESTION, QueryType::DataQuery));
        let context = Context {
            engine_code: self.settings().rule_options().engine_code,
            ..Context::default()
        };
        let prompt = self
            .rules
            .render_prompt(&question, &context, WorkLimit::FULL)
            .ok()
            .flatten();
        let prompt = prompt.unwrap_or_else(|| Rendered {
            text: "Answer with the one word Knowledge.".into(),
            ..Rendered::default()
        });

        let started = Instant::now();
        let answer = llm.try_once(prompt, TRIAL_QUESTION).await;
        if answer.is_ok() && started.elapsed() > llm.timeout {
            let message = messages::llm_slow(
                started.elapsed().as_millis() as u64,
                llm.timeout.as_millis() as u64,
            );
            let warning = Diagnostic::in_file(codes::NEEDS_ATTENTION, "llm.timeout_ms", message);
            diagnostics.push(warning.help(messages::try_again_or_wait_longer()).warning());
        }
        Some(answer.map(drop))
    }
}

fn help_with_llm(failure: NoAnswer) -> Message {
    match failure {
        NoAnswer::Rejected => messages::check_llm_call(),
        NoAnswer::Malformed | NoAnswer::ReplyTooLarge => messages::check_llm_protocol(),
        NoAnswer::NoType | NoAnswer::SeveralTypes => messages::check_llm_answer(),
        NoAnswer::RateLimited | NoAnswer::ServerError => messages::check_llm_server(),
        _ => messages::check_llm_address(),
    }
}
