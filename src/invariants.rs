//! What must hold for any input at all. The property tests and the fuzzers both assert these.

use serde_json::Value as Json;

use crate::protocol::{ChatRequest, QueryType};
use crate::rules::{Name, Names};
use crate::template::{Diagnostics, Event, Prompt, Rules, Scope, Source, Suspended, Value, fold};

/// Reading a body never panics, and a splice changes the top-level type and nothing else.
pub fn of_body(body: &[u8]) {
    let Ok(request) = ChatRequest::parse(body) else {
        return;
    };
    let logged = serde_json::to_vec(&request).expect("a request serialises");
    assert_eq!(
        ChatRequest::parse(&logged)
            .expect("a logged request reads back")
            .wording(),
        request.wording()
    );

    let Some(spliced) = request.splice(QueryType::Knowledge) else {
        return;
    };
    assert_eq!(
        ChatRequest::parse(&spliced)
            .expect("a splice still parses")
            .incoming_type(),
        QueryType::Knowledge
    );
    let same_start = body
        .iter()
        .zip(&spliced)
        .take_while(|(a, b)| a == b)
        .count();
    let tail = spliced[same_start..]
        .strip_prefix(b"Knowledge")
        .expect("the first change is the value");
    let replaced = body[same_start..]
        .strip_suffix(tail)
        .expect("all after the value is kept");
    assert!(!replaced.contains(&b'"'));
    if let Ok(mut expected) = serde_json::from_slice::<Json>(body) {
        expected["queryType"] = "Knowledge".into();
        assert_eq!(
            serde_json::from_slice::<Json>(&spliced).ok(),
            Some(expected)
        );
    }
}

/// Compiling, reporting, running and explaining never panic, folding is idempotent, and line ends
/// don't matter to a rule.
pub fn of_template(text: &str) {
    assert_eq!(fold(&fold(text)), fold(text));

    let lists = [("a".to_owned(), vec!["a".to_owned(), "为".to_owned()])].into();
    let names = |in_prompt| Names {
        lists: &lists,
        headers: &[],
        in_prompt,
    };
    let mut diagnostics = Diagnostics::default();
    if let Some(prompt) =
        Prompt::compile(Source::new("prompt", text), &names(true), &mut diagnostics)
    {
        assert!(prompt.render(&Constant).is_ok());
    }
    assert_eq!(diagnostics.is_empty(), diagnostics.to_string().is_empty());

    let line_that_decides = |text: &str| {
        let mut diagnostics = Diagnostics::default();
        let rules = Rules::compile(
            vec![Source::new("rule", text)],
            &names(false),
            &mut diagnostics,
        );
        assert_eq!(rules.is_none(), diagnostics.errors() > 0, "{diagnostics}");
        assert_eq!(diagnostics.is_empty(), diagnostics.to_string().is_empty());
        let rules = rules?;
        let explain = |event| {
            if let Event::Tested(test, true) = event {
                rules.program().find(test, &QUESTION.into());
            }
        };
        let written = rules
            .first_written(&Constant, explain, |output| Ok(Some(format!("{output:?}"))))
            .ok()?;
        Some(
            written
                .map(|(output, site)| (output, rules.program().sources()[0].line(site.span.start))),
        )
    };
    line_that_decides(text);
    let lf = text.replace('\r', "");
    assert_eq!(
        line_that_decides(&lf),
        line_that_decides(&lf.replace('\n', "\r\n"))
    );
}

const QUESTION: &str = " A 為什麼℃？";

struct Constant;

impl Scope<Name> for Constant {
    fn value(&self, _: &Name) -> Result<Value<'_>, Suspended> {
        Ok(QUESTION.into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: &str = "@if|@elseif|@else|@endif|@switch|@case|@default|@endswitch|@setTokens|@setTemperature|@#|@|(|)|（|）|,|、|\"|“|”|\\|\
        =|!=|＜|>=|&&|not | and | or |length|contains|matches|question|bucket|queryType|list.a|null|7|为|😀|\u{301}|{|}|{role}|{/role}|\
        {question}|{guess.type}|Knowledge|问数据| |\t|\n|\r|\u{3000}";

    fn condition() -> impl Strategy<Value = String> {
        let test = prop_oneof![
            "(length\\(question\\)|bucket) ?(=|!=|<|>=) ?[0-9]",
            "question = (a|null|\"a b\")",
            "(contains|startsWith|endsWith)\\(question,[ \n]?(a|为什么|list\\.a|\\?)\n?\\)",
            "matches\\(question, \"[a为℃？.|]{1,4}\"\\)",
        ];
        test.prop_recursive(3, 8, 2, |inner| {
            prop_oneof![
                (inner.clone(), "( and |\nor | @# c\n&&)", inner.clone())
                    .prop_map(|(a, join, b)| format!("({a}{join}{b})")),
                inner.prop_map(|a| format!("not {a}")),
            ]
        })
    }

    fn rule() -> impl Strategy<Value = String> {
        "(\n|@# note\n|Knowledge\n|问数据 |\\{guess\\.type\\})".prop_recursive(4, 16, 3, |inner| {
            prop_oneof![
                (condition(), inner.clone(), inner.clone())
                    .prop_map(|(c, a, b)| format!("@if ({c})\n{a}@else\n{b}@endif\n")),
                (inner.clone(), inner).prop_map(|(a, b)| format!(
                    "@switch (question)\n@case(a,\nb)\n{a}@endswitch\n{b}"
                )),
            ]
        })
    }

    fn json() -> impl Strategy<Value = String> {
        let leaf = r#"(null|1\.10|12345678901234567|"DataQuery"|"METRIC"|"[a为😀]{0,3}(\\ud83d|\\"|\\u0041)?"|[0-4])"#;
        let key = r#"(queryType|query|sentence|text|type|startIndex|similarList|\\udc00)"#;
        leaf.prop_recursive(3, 20, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4)
                    .prop_map(|items| format!("[{}]", items.join(", "))),
                prop::collection::vec(
                    (key, inner).prop_map(|(key, value)| format!("\"{key}\" :{value}")),
                    0..5
                )
                .prop_map(|members| format!("{{{}}}", members.join(",\n"))),
            ]
        })
    }

    fn body() -> impl Strategy<Value = String> {
        (json(), json(), json()).prop_map(|(before, tokens, after)| {
            format!(r#"{{"a":{before},"queryType": "DataQuery","sentence":{{"query":"a为😀a","tokens":[{tokens}]}},"z":{after}}}"#)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_jumble_of_syntax_is_handled(pieces in prop::collection::vec(prop::sample::select(PIECES.split('|').collect::<Vec<_>>()), 0..30)) {
            of_template(&pieces.concat());
        }

        #[test]
        fn a_sound_rule_compiles_and_any_part_of_it_is_handled(text in rule(), cut in any::<prop::sample::Index>()) {
            let names = Names { lists: &[("a".to_owned(), Vec::new())].into(), headers: &[], in_prompt: false };
            prop_assert!(Rules::compile(vec![Source::new("rule", &text)], &names, &mut Diagnostics::default()).is_some());
            of_template(&text);
            of_template(&text[..text.floor_char_boundary(cut.index(text.len()))]);
        }

        #[test]
        fn a_sound_body_is_spliced_and_a_damaged_one_is_handled(text in body(), at in any::<prop::sample::Index>(), byte: u8) {
            let mut bytes = text.into_bytes();
            prop_assert!(ChatRequest::parse(&bytes).unwrap().splice(QueryType::Knowledge).is_some());
            of_body(&bytes);
            *at.get_mut(&mut bytes) = byte;
            of_body(&bytes);
        }
    }

    #[test]
    fn folding_is_idempotent_for_every_character() {
        let all: String = (char::MIN..=char::MAX).collect();
        assert!(fold(&fold(&all)) == fold(&all));
    }
}
