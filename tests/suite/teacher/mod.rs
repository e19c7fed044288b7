//! The LLM as a teacher.

mod labels;
mod llama_cpp;
mod runs;

use serde_json::{Value, json};

use crate::engine::llm::{completion, llm_settings};
use crate::harness::*;

const FAST: &str = "llm.labels_per_minute = 60000\n";

fn prompt_of(call: &Message) -> String {
    call.json()["messages"][1]["content"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn question_of(call: &Message) -> String {
    prompt_of(call)
        .rsplit("问题：")
        .next()
        .unwrap()
        .trim()
        .to_owned()
}

fn teacher(answer: impl Fn(&str) -> &'static str + Send + Sync + 'static) -> Backend {
    Backend::answering(move |call, connection| {
        connection.respond(200, &completion(answer(&question_of(call))));
        true
    })
}

/// All that no mark decides is a data question. Only 急问 asks the LLM while its user waits.
fn site_with(llm: &Backend, settings: &str) -> Site {
    let site = Site::with_marks().settings(&(llm_settings(llm) + settings));
    site.write(
        "rules/07-live.rule",
        "@if (question = 急问) {llm.type} @endif",
    );
    site.write(
        "rules/llm.prompt",
        include_str!("../../../rules/llm.prompt"),
    );
    site
}

impl Page<'_> {
    #[track_caller]
    fn start_labelling(&self) -> Value {
        self.post("labelling/start", &json!({"source": "traffic"}))
    }

    #[track_caller]
    fn wait_for_labels(&self) -> Value {
        wait_until("the run has finished", || {
            self.get("labelling")["run"]["state"] == "finished"
        });
        self.get("labelling")
    }
}
