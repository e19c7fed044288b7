//! What must hold for any input at all. The property tests and the fuzzers both assert these.

use bytes::Bytes;
use serde_json::Value as Json;

use crate::diagnostics::Diagnostics;
use crate::protocol::{ChatRequest, QueryType, Unreadable};
use crate::question::{Name, Question};
use crate::rules::{FileKind, Names, Subjects};
use crate::tables::Table;
use crate::template::{
    Event, Meter, Prompt, Rules, Scope, SearchCache, Stage, Stop, Value, WorkLimit,
};
use crate::text::{Source, fold};

fn parse(body: &[u8]) -> Result<ChatRequest, Unreadable> {
    ChatRequest::parse(&Bytes::copy_from_slice(body))
}

/// Reading a table never panics, and every row has a question. The first byte picks the format.
pub fn of_table(input: &[u8]) {
    let Some((choice, bytes)) = input.split_first() else {
        return;
    };
    let name = ["t.csv", "t.jsonl", "t.xlsx", "sheet"][usize::from(*choice) % 4];
    if name == "sheet" {
        read_table("t.xlsx", &workbook_around(bytes));
    } else {
        read_table(name, bytes);
    }
}

fn read_table(name: &str, bytes: &[u8]) {
    let table = Table {
        warn_of_ignored_columns: true,
        ..Table::new(name)
    };
    let mut diagnostics = Diagnostics::default();
    table.read(bytes, &mut diagnostics, |row, _| {
        let request = row.trial.request;
        assert!(!request.query.trim().is_empty() || !request.body().is_empty());
        assert!(row.place.row > 0);
        Question::from(request).folded_wording();
    });
    assert_eq!(diagnostics.is_empty(), diagnostics.to_string().is_empty());
}

/// A valid workbook whose one sheet is this XML, since random bytes seldom get past a zip's checksums.
fn workbook_around(sheet: &[u8]) -> Vec<u8> {
    use std::io::{Cursor, Write};

    let mut blank = rust_xlsxwriter::Workbook::new();
    blank
        .add_worksheet()
        .write_row(0, 0, ["query", "expected", "Knowledge"])
        .expect("one row fits");
    let blank = Cursor::new(blank.save_to_buffer().expect("it is in memory"));
    let mut parts = zip::ZipArchive::new(blank).expect("a workbook is a zip");
    let mut out = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let sheet_name = "xl/worksheets/sheet1.xml";
    let sheet_index = parts.index_for_name(sheet_name);
    for index in (0..parts.len()).filter(|index| Some(*index) != sheet_index) {
        out.raw_copy_file(parts.by_index_raw(index).expect("it is listed"))
            .expect("it is in memory");
    }
    out.start_file(sheet_name, zip::write::SimpleFileOptions::default())
        .expect("it is in memory");
    out.write_all(sheet).expect("it is in memory");
    out.finish().expect("it is in memory").into_inner()
}

/// Reading a body never panics, and a splice changes the top-level type and nothing else.
pub fn of_body(body: &[u8]) {
    let Ok(request) = parse(body) else {
        return;
    };
    let question = Question::from(request);
    let request = question.request();
    let logged = serde_json::to_vec(request).expect("a request serialises");
    let read_back = Question::from(parse(&logged).expect("a logged request reads back"));
    assert_eq!(read_back.wording(), question.wording());
    assert_eq!(
        question.offset_in_text(question.wording().len()),
        question.text().len()
    );

    let Some(spliced) = request.splice(QueryType::Knowledge) else {
        return;
    };
    assert_eq!(
        parse(&spliced)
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
    let subjects = Subjects::default();
    let names = |file| Names {
        lists: &lists,
        subjects: &subjects,
        headers: &[],
        file,
    };
    let mut diagnostics = Diagnostics::default();
    if let Some(prompt) = Prompt::compile(
        Source::new("prompt", text),
        &names(FileKind::Prompt),
        &mut diagnostics,
    ) {
        assert!(prompt.render(&Constant, WorkLimit::FULL).is_ok());
    }
    assert_eq!(diagnostics.is_empty(), diagnostics.to_string().is_empty());

    let line_that_decides = |text: &str| {
        let mut diagnostics = Diagnostics::default();
        let rules = Rules::compile(
            vec![Stage {
                sources: vec![Source::new("rule", text)],
                vocabulary: &names(FileKind::Rule),
            }],
            &mut SearchCache::default(),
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
            .first_written(
                0,
                &Constant,
                &mut Meter::new(WorkLimit::FULL),
                explain,
                |output| Ok(Some(format!("{output:?}"))),
            )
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
    fn value(&self, _: &Name) -> Result<Value<'_>, Stop> {
        Ok(QUESTION.into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: &str = "@if|@elseif|@else|@endif|@switch|@case|@default|@endswitch|@setTokens|@setTemperature|@#|@|(|)|（|）|,|、|\"|“|”|\\|\
        =|!=|＜|>=|&&|not | and | or |length|contains|matches|question|bucket|queryType|list.a|{list.a}|null|7|为|😀|\u{301}|{|}|{role}|{/role}|\
        {question}|{guess.type}|Knowledge|问数据| |\t|\n|\r|\u{3000}";

    const SHEET: &str = r#"<worksheet><sheetData>
        <row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c></row>
        <row r="2"><c r="A2"><v>1.5</v></c><c r="B2" t="s"><v>2</v></c></row>
        </sheetData></worksheet>"#;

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
            let names = Names { lists: &[("a".to_owned(), Vec::new())].into(), subjects: &Subjects::default(), headers: &[], file: FileKind::Rule };
            let stages = vec![Stage { sources: vec![Source::new("rule", &text)], vocabulary: &names }];
            prop_assert!(Rules::compile(stages, &mut SearchCache::default(), &mut Diagnostics::default()).is_some());
            of_template(&text);
            of_template(&text[..text.floor_char_boundary(cut.index(text.len()))]);
        }

        #[test]
        fn a_damaged_table_is_handled(choice in 0..4_u8, at in any::<prop::sample::Index>(), byte: u8) {
            let mut bytes = match choice {
                0 => "问题;类型;tokens.METRIC\r\n\"a;\n为\";问知识;为\r\n".into(),
                1 => r#"{"request": {"sentence": {"query": "a"}}, "label": "Knowledge"}"#.into(),
                2 => workbook_around(SHEET.as_bytes()),
                _ => Vec::from(SHEET),
            };
            *at.get_mut(&mut bytes) = byte;
            bytes.insert(0, choice);
            of_table(&bytes);
        }

        #[test]
        fn a_sound_body_is_spliced_and_a_damaged_one_is_handled(text in body(), at in any::<prop::sample::Index>(), byte: u8) {
            let mut bytes = text.into_bytes();
            prop_assert!(parse(&bytes).unwrap().splice(QueryType::Knowledge).is_some());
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
