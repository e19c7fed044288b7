//! Files as Windows, spreadsheets and people save them.

use rust_xlsxwriter::Workbook;
use serde_json::json;

use crate::harness::*;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(bytes)
        .collect()
}

fn notepad_forms(text: &str) -> [Vec<u8>; 6] {
    let crlf = text.replace('\n', "\r\n");
    let padded = format!("\n{}\n\n", text.replace('\n', " \t\n\n"));
    [
        format!("\u{feff}{text}").into(),
        text.trim_end().into(),
        padded.into(),
        utf16(&crlf, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
        crlf.into(),
    ]
}

fn workbook(sheets: &[&[&[&str]]]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    for rows in sheets {
        let sheet = workbook.add_worksheet();
        (0..)
            .zip(*rows)
            .for_each(|(row, cells)| _ = sheet.write_row(row, 0, cells.iter().copied()).unwrap());
    }
    workbook.save_to_buffer().unwrap()
}

#[test]
fn a_rule_a_list_and_the_settings_read_alike_in_each_of_notepads_forms() {
    let rules = notepad_forms(
        "@# 注释\n@if (contains(question, list.why))\n问思路\n@else\n问知识\n@endif\n",
    );
    let lists = notepad_forms("为什么\n# 注释\nwhy\n");
    let settings = notepad_forms("[rules]\n# 注释\ndir = \"../规则\"\n");
    for ((rule, list), settings) in rules.iter().zip(lists).zip(settings) {
        let site = Site::empty();
        site.write("conf/intentgate.toml", settings);
        site.write("规则/1.RULE", rule);
        site.write("规则/Lists/Why.TXT", list);
        assert_eq!(
            ["为什么", "why", "# 注释"].map(|question| site.decide(question)),
            ["AnalysisBreak", "AnalysisBreak", "Knowledge"]
        );
        assert_eq!(site.json(&["check"])["warnings"], 0);
    }
}

#[test]
fn one_table_reads_alike_in_every_form() {
    let clean = "query,expected\n\"为什么, \"\"差\"\"\",AnalysisBreak\n口径,Knowledge\n";
    let question = "为什么, \"差\"";
    let mut forms: Vec<(&str, Vec<u8>)> = vec![
        ("t.csv", clean.into()),
        ("t.csv", clean.replace('\n', "\r").into()),
        ("t.CSV", "sep=;\n问题清单 2026;;\n\n 問題 ;備註;類型\n为什么, \"差\";\"a\nb\";问思路\n;;\n口径;; KNOWLEDGE \n".into()),
        ("t.csv", ",Label,QUESTION,\n,analysis_break,\"为什么, \"\"差\"\"\",\n,Label,QUESTION,\n,問知識,口径\n".into()),
        ("t.txt", utf16("query\ttype\r\n为什么, \"差\"\tAnalysisBreak\r\n口径\tKnowledge\r\n", u16::to_le_bytes)),
        ("t.tsv", "query\texpected\tquery_type\n为什么, \"差\"\tAnalysisBreak\t问知识\n口径\tKnowledge\t\n".into()),
        ("t.xlsx", workbook(&[&[&["请勿改表头"]], &[&["标题"], &[], &["", "问题", "类型"], &["", question, "问思路", "a note"]], &[&["query", "label"], &["口径", "Knowledge"]]])),
        ("t.jsonl", format!("\u{feff}{}\r\n\r\n{}", json!({"request": chat(question, "DataQuery"), "Label": "问思路"}), json!({"问题": "口径", "type": "Knowledge", "previous": null})).into()),
    ];
    forms.extend(notepad_forms(clean).map(|bytes| ("t.csv", bytes)));
    let site = Site::with_rule("DataQuery");
    for (name, bytes) in forms {
        site.write(name, &bytes);
        let report = site.json(&["eval", name]);
        let read: Vec<_> = report["misses"]
            .as_array()
            .unwrap()
            .iter()
            .map(|miss| json!([miss["question"], miss["expected"]]))
            .collect();
        assert_eq!(
            json!([report["rows"], read]),
            json!([2, [[question, "AnalysisBreak"], ["口径", "Knowledge"]]]),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn gbk_is_refused_with_its_line_unless_it_is_named() {
    let site = Site::with_rule(WHY_RULE);
    site.write(
        "t.csv",
        encoding_rs::GBK
            .encode("query,expected\nq,DataQuery\n为什么,问思路\n")
            .0,
    );
    assert_has(
        &site.failure(&["eval", "t.csv"]),
        &["t.csv:3", "not UTF-8", "xlsx"],
    );
    assert_eq!(
        site.json(&["eval", "t.csv", "--encoding", "gbk"])["correct"],
        2
    );
}

#[test]
fn an_ambiguous_table_is_refused_with_its_row_and_cause() {
    let site = Site::with_rule(WHY_RULE);
    let cases: [(&str, Vec<u8>, &str); 15] = [
        (
            "t.csv",
            "query,query_type\na,DataQuery".into(),
            "`query_type` is the user's choice",
        ),
        (
            "t.csv",
            "query,label,type\na,DataQuery,Knowledge".into(),
            "`label` and `type`",
        ),
        (
            "t.csv",
            "a,DataQuery\nquery,expected\nb,DataQuery".into(),
            "row 1: a question stands above the header",
        ),
        (
            "t.csv",
            "expected,query\r\n\r\nDataQuery,a, b\r\n".into(),
            "row 3: there are more cells than headers",
        ),
        (
            "t.csv",
            "query,expected,note\na,DataQuery,\"5 inch\nb,DataQuery,\n".into(),
            "row 2: a quote",
        ),
        (
            "t.csv",
            "query,expected\n\"a\nb\",DataQuery\nc,x\n".into(),
            "row 4: \"x\" is not a type",
        ),
        (
            "t.csv",
            "query,expected\n,DataQuery".into(),
            "row 2: the question is missing",
        ),
        (
            "t.csv",
            "query,expected,bucket\na,DataQuery,100".into(),
            "from 0 to 99",
        ),
        (
            "t.csv",
            "query,expected,tokens.METRIC\na,DataQuery,b".into(),
            "not in the question",
        ),
        ("t.csv", "query,expected\n".into(), "has no rows"),
        (
            "t.jsonl",
            "[\n{\"query\": \"a\"}\n]".into(),
            "one object on each line",
        ),
        ("t.xlsx", "query,expected".into(), "save it as .xlsx"),
        (
            "t.csv",
            "问题，类型\n口径，问知识".into(),
            "Chinese punctuation",
        ),
        (
            "t.csv",
            "问题,类型\n口径，问知识".into(),
            "row 2: the columns are parted by Chinese punctuation",
        ),
        (
            "t.csv",
            "问题,分类,标签\n口径,问知识,问数据".into(),
            "`分类` and `标签`",
        ),
    ];
    for (name, bytes, cause) in cases {
        site.write(name, bytes);
        assert_has(&site.failure(&["eval", name]), &[name, cause]);
    }
}

#[test]
fn a_column_sets_the_rule_name_that_heads_it() {
    let rule = "@if (sentence.subjectId = s and bucket = 7 and author.department = 财务 and wording = \"的\" and length(tokens.METRIC) = 2
        and current_result0 = Knowledge and queryType = AnalysisBreak and preview = true) Knowledge @endif";
    let site = Site::with_rule(rule).settings("[headers]\n'author.department' = 'X-D'");
    site.write("rules/tests/t.csv", "query,expected,Sentence.SubjectId,bucket,author.department,tokens.METRIC,上一轮,原类型,preview\n收入的成本,Knowledge,s,7.0,财务,收入、成本,问知识,问思路,TRUE");
    let report = site.json(&["check"]);
    assert_eq!([&report["tests"], &report["warnings"]], [1, 0]);
}

const EXAMPLES: &str = "{example.type} @if (contains(question, list.words)) AnalysisBreak @endif";

/// It has one more file, and an empty list unless that is the one.
fn site_with(name: &str, bytes: impl AsRef<[u8]>) -> Site {
    let site = Site::with_rule(EXAMPLES);
    site.write("rules/lists/words.txt", "# none\n");
    site.write(&format!("rules/{name}"), bytes);
    site
}

#[test]
fn totals_and_signatures_under_a_table_are_no_rows_of_it() {
    for footer in [
        "合计,1",
        "汇总,,1",
        "华东 汇总,1",
        "总 计：,\"1,200\"",
        "制表人：某某",
        "制表：甲,审核：乙",
        "共 1 条",
        "Total,1",
        "合计,",
    ] {
        let table = format!("query,expected\n合计,Knowledge\n{footer}\n");
        let site = site_with("examples/a.csv", &table);
        site.write(
            "rules/lists/words.csv",
            format!("术语,次数\n盘点,1\n{footer}\n"),
        );
        assert_eq!(
            ["合计", "盘点", "合计汇总制表人：某某 total"].map(|question| site.decide(question)),
            ["Knowledge", "AnalysisBreak", "DataQuery"],
            "{footer}"
        );
        assert_eq!(
            site.json(&["classify", "rules/examples/a.csv"])["rows"],
            1,
            "{footer}"
        );
    }
    let site = site_with(
        "examples/a.xlsx",
        workbook(&[&[&["问题", "类型"], &["坪效", "问知识"], &["汇总", "1"]]]),
    );
    site.write("rules/lists/words.csv", "术语\n合计\n");
    assert_eq!(
        [site.decide("坪效"), site.decide("合计")],
        ["Knowledge", "AnalysisBreak"]
    );
}

#[test]
fn a_table_is_read_by_what_it_is_whatever_its_ending_and_its_labels_spelling() {
    let tabs = "问题\t类型\r\n本月销量\t问知识\r\n";
    let sheet = || workbook(&[&[&["问题", "类型"], &["本月销量", "问知识"]]]);
    for (name, bytes) in [
        ("a.txt", utf16(tabs, u16::to_le_bytes)),
        ("a.xls", tabs.into()),
        ("a.csv", sheet()),
        (
            "a.csv",
            "query,expected\n=\"本月销量\",问知识（Knowledge）\n".into(),
        ),
        (
            "a.csv",
            "query,expected\n本月销量,Knowledge / 问知识\n".into(),
        ),
    ] {
        assert_eq!(
            site_with(&format!("examples/{name}"), bytes).decide("本月销量"),
            "Knowledge",
            "{name}"
        );
    }
    let site = site_with(
        "examples/a.xlsx",
        workbook(&[&[&["问题", "类型"], &["本月\r\n销量", "问知识"]]]),
    );
    assert_eq!(
        [site.decide("本月\n销量"), site.decide("本月\r\n销量")],
        ["Knowledge"; 2]
    );
}

#[test]
fn two_terms_in_one_line_or_cell_are_two_keywords() {
    for (name, bytes) in [
        ("words.txt", "盘点/损耗\n".into()),
        ("words.csv", "术语,备注\n\"盘点\r\n损耗\",甲\n".into()),
        ("words.xlsx", workbook(&[&[&["术语"], &["盘点\n损耗"]]])),
    ] {
        let site = site_with(&format!("lists/{name}"), bytes);
        assert_eq!(
            [site.decide("何时盘点"), site.decide("损耗率")],
            ["AnalysisBreak"; 2],
            "{name}"
        );
    }
}

#[test]
fn an_id_that_a_spreadsheet_has_rounded_gets_a_warning_in_every_format() {
    for (name, table) in [
        (
            "a.csv",
            "query,expected,sentence.subjectId\n甲,Knowledge,1.001E+03",
        ),
        (
            "a.jsonl",
            r#"{"query":"甲","expected":"Knowledge","sentence.subjectId":1.001E+03}"#,
        ),
        (
            "a.jsonl",
            r#"{"query":"甲","expected":"Knowledge","sessionId":"1.001E+03"}"#,
        ),
    ] {
        let site = Site::with_marks();
        site.write(&format!("rules/examples/{name}"), table);
        assert_has(
            &site.json(&["check"]).to_string(),
            &["IG406", "lost digits"],
        );
    }
}

#[test]
fn a_file_that_can_not_be_read_rightly_is_refused_with_its_cause() {
    let mut numbers = Workbook::new();
    let sheet = numbers.add_worksheet();
    sheet.write_row(0, 0, ["id", "name"]).unwrap();
    sheet
        .write(1, 0, 1.834567890123456e18)
        .unwrap()
        .write(1, 1, "销售")
        .unwrap();
    for (name, bytes, cause) in [
        (
            "subjects.csv",
            "id,name\n1.83457E+18,销售\n".into(),
            "lost digits",
        ),
        (
            "subjects.xlsx",
            numbers.save_to_buffer().unwrap(),
            "lost digits",
        ),
        (
            "examples/a.xls",
            "\u{feff}\n<html><table>".into(),
            "web page",
        ),
        (
            "examples/a.csv",
            "query,expected\nq,问思路（Knowledge）\n".into(),
            "not a type",
        ),
        (
            "examples/a.csv",
            ",".repeat(20_000).into_bytes(),
            "16384 cells",
        ),
    ] {
        assert_has(&site_with(name, bytes).failure(&["check"]), &[cause]);
    }
    let table = "query,expected\n门店坪效,Knowledge\n";
    let site = site_with("examples/a.csv", table).settings("rules.table_encoding = 'gbk'");
    assert_has(
        &site.failure(&["check"]),
        &["is UTF-8, but is to be read as GBK"],
    );
    for bytes in [
        format!("\u{feff}{table}").as_bytes(),
        &encoding_rs::GBK.encode(table).0,
    ] {
        site.write("rules/examples/a.csv", bytes);
        assert_eq!(site.decide("门店坪效"), "Knowledge");
    }
}

#[test]
fn an_upload_of_nothing_but_commas_is_refused_in_little_memory() {
    let site = Site::with_marks();
    let server = site.serve(&[]);
    let page = Page::of_viewer(&site, &server);
    let before = server.peak_memory_mb();
    let reply = page.send("classify?name=a.csv", Some(&vec![b','; 30 << 20]));
    assert_eq!(reply.status(), 422);
    assert_has(&reply.text(), &["16384 cells"]);
    assert!(
        server.peak_memory_mb() < before + 150,
        "{} MB",
        server.peak_memory_mb()
    );
}
