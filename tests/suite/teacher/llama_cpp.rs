//! The protocol, on a real llama.cpp server. Its model is too small to be right, so a grammar keeps it to the types.

use std::process::Command;

use super::*;

const GRAMMAR: &str =
    r#"llm.extra_body = { grammar = 'root ::= "DataQuery" | "AnalysisBreak" | "Knowledge"' }"#;

/// With its URL.
fn start_llama(site: &Site) -> Option<(Process, String)> {
    let variables = [
        "INTENTGATE_TEST_LLAMA_SERVER",
        "INTENTGATE_TEST_LLAMA_MODEL",
    ];
    let [Some(program), Some(model)] = variables.map(std::env::var_os) else {
        skip(
            "the test on llama.cpp",
            &format!("{} are not both set", variables.join(" and ")),
        );
        return None;
    };
    let log = std::fs::File::create(site.path("llama.log")).unwrap();
    let child = Command::new(program)
        .args("--host 127.0.0.1 --port 0 --api-key right --threads 1 --parallel 1 --ctx-size 1024 --model".split(' '))
        .arg(model)
        .stdout(log.try_clone().unwrap())
        .stderr(log)
        .spawn();
    let process = Process(child.unwrap());
    let url = || {
        let log = site.read("llama.log");
        let (_, rest) = log.split_once("server is listening on ")?;
        Some(rest.split_once('\n')?.0.trim().to_owned())
    };
    wait_until("llama.cpp listens", || url().is_some());
    Some((process, url()?))
}

#[test]
fn it_labels_and_its_refusals_are_understood() {
    let site = Site::ahead_of_shipped();
    let Some((_llama, url)) = start_llama(&site) else {
        return;
    };
    let settings = format!(
        "rules.dir = ['../rules', ':shipped']\nllm.url = '{url}/v1'\nllm.model = 'small'\nllm.api_key_file = 'key'\n\
         llm.background_timeout_ms = 300000\n{FAST}{GRAMMAR}"
    );
    site.write("conf/intentgate.toml", settings);
    site.write("rules/examples/site.csv", "问题,类型\n返点怎么算,问知识");
    site.write(
        "t.csv",
        format!(
            "问题\n上个月的销售额\n为什么利润下降\n{}\n",
            "超长的问题".repeat(130)
        ),
    );

    site.write("conf/key", "wrong");
    assert_has(
        &site.failure(&["label", "t.csv"]),
        &["401", "Invalid API Key"],
    );

    site.write("conf/key", "right");
    let ran = site.run(&["label", "--json"]);
    let result: Value =
        serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{}", ran.stderr));
    assert_eq!(
        [&result["run"]["total"], &result["run"]["failed"]],
        [4, 1],
        "the long one exceeds the context"
    );
    assert_eq!(
        [
            &result["agreement"]["asked"],
            &result["labels"]["acceptable"]
        ],
        [1, 2]
    );
}
