//! Tables as their authors see them.

use std::io::{Cursor, Read, Write};

use rust_xlsxwriter::{Format, Workbook, Worksheet};
use serde_json::{Value, json};

use crate::harness::*;

/// Rows are parted by line breaks, and cells by commas.
fn add_sheet<'w>(workbook: &'w mut Workbook, text: &str) -> &'w mut Worksheet {
    let sheet = workbook.add_worksheet();
    for (row, line) in (0..).zip(text.lines()) {
        sheet.write_row(row, 0, line.split(',')).unwrap();
    }
    sheet
}

fn workbook(sheets: &[&str]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    for text in sheets {
        add_sheet(&mut workbook, text);
    }
    workbook.save_to_buffer().unwrap()
}

/// The same zip with a text replaced in one part.
fn edited(zip: &[u8], name: &str, old: &str, new: &str) -> Vec<u8> {
    let mut parts = zip::ZipArchive::new(Cursor::new(zip)).unwrap();
    let mut out = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..parts.len() {
        let mut part = parts.by_index(index).unwrap();
        let path = part.name().unwrap().to_string();
        let mut text = String::new();
        part.read_to_string(&mut text).unwrap();
        if path == name {
            assert_has(&text, &[old]);
            text = text.replacen(old, new, 1);
        }
        out.start_file(path, zip::write::SimpleFileOptions::default())
            .unwrap();
        out.write_all(text.as_bytes()).unwrap();
    }
    out.finish().unwrap().into_inner()
}

/// Each row that isn't a data question, as its question, its label and the user's choice; and the warnings.
fn read(name: &str, bytes: impl AsRef<[u8]>) -> (Value, String) {
    let site = Site::with_rule("{queryType}");
    site.write(name, bytes);
    let ran = site.run(&["eval", name, "--json"]);
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let misses = report["misses"].as_array().unwrap().iter();
    let rows = misses.map(|miss| {
        format!("{} {} {}", miss["question"], miss["expected"], miss["got"]).replace('"', "")
    });
    (rows.collect(), ran.stderr)
}

#[test]
fn what_stands_round_the_questions_is_no_question() {
    let expected = (json!(["口径 Knowledge DataQuery"]), String::new());
    for text in [
        "序号,问题,类型\n1,口径,问知识\n2,,\n3,,",
        "基本信息,,标注\n序号,问题,类型\n1,口径,问知识",
        "问题,标注,\n,类型,备注\n口径,问知识,",
        "问题,类型\nquery,expected\n口径,问知识",
        "问题（必填）,类型 *\n用户的原话,请选择\n口径,问知识",
        "问数据,查具体的数\n问思路,找原因\n问题,类型\n口径,问知识",
        "问句,意图\n口径,问知识",
        "问题,问题类型\n口径,问知识",
        "问题,类型,分类\n口径,问知识,财务",
    ] {
        assert_eq!(read("t.csv", text), expected, "{text}");
        assert_eq!(read("t.xlsx", workbook(&[text])), expected, "{text}");
    }
    for beside in [
        "类型,说明\n问数据,查具体的数\n问思路,找原因\n问知识,查制度",
        "类型\n问数据\n问思路\n问知识",
        "行标签,计数项:问题\n问数据,12\n问知识,1\n总计,13",
    ] {
        assert_eq!(
            read("t.xlsx", workbook(&["问题,类型\n口径,问知识", beside])),
            expected,
            "{beside}"
        );
    }
}

#[test]
fn a_merged_cell_counts_for_each_of_its_rows_in_every_kind_of_workbook() {
    let mut book = Workbook::new();
    let sheet = add_sheet(&mut book, "问题,类型,原类型\n\n甲\n乙");
    for (top, left, bottom, right, text) in [
        (1, 0, 1, 2, "财务类"),
        (2, 1, 3, 1, "问思路"),
        (2, 2, 3, 2, "问知识"),
    ] {
        sheet
            .merge_range(top, left, bottom, right, text, &Format::new())
            .unwrap();
    }
    let expected = json!(["甲 AnalysisBreak Knowledge", "乙 AnalysisBreak Knowledge"]);
    assert_eq!(
        read("t.xlsx", book.save_to_buffer().unwrap()),
        (expected, String::new())
    );

    for name in ["merged.xls", "merged.xlsb", "merged.ods"] {
        let bytes =
            std::fs::read(in_repository(&format!("tests/fixtures/workbooks/{name}"))).unwrap();
        let expected = json!([
            "为什么下降 AnalysisBreak DataQuery",
            "为什么上升 AnalysisBreak DataQuery",
            "口径 Knowledge DataQuery"
        ]);
        assert_eq!(read(name, &bytes), (expected, String::new()), "{name}");
        let site = Site::with_rule("{example.type}");
        site.write(&format!("rules/examples/{name}"), bytes);
        assert_eq!(site.decide("为什么上升"), "AnalysisBreak");
    }
}

#[test]
fn what_is_not_read_is_named() {
    let first = "问题,类型\n口径,问知识";
    assert_eq!(
        read("t.xlsx", workbook(&[first, "问句,意图\n为何,问思路"])).0[1],
        "为何 AnalysisBreak DataQuery"
    );
    for second in [
        "为何,问思路",
        "问句,意图\n为何,分析",
        "问题,谁问的\n为何,销售部",
    ] {
        assert_has(
            &read("t.xlsx", workbook(&[first, second])).1,
            &["warning", "Sheet2"],
        );
    }
    assert_has(
        &read("t.csv", format!("查数,问数据\n找原因,问思路\n{first}")).1,
        &["row 1", "legend"],
    );
    assert_has(
        &read("t.csv", "问题,类型,查询类型\n口径,问知识,7").1,
        &["row 2: a cell is ignored"],
    );

    let uncalculated =
        r#"<row r="3"><c r="A3"><f>A2</f><v></v></c><c r="B3"><f>B2</f></c></row></sheetData>"#;
    let bytes = edited(
        &workbook(&[first]),
        "xl/worksheets/sheet1.xml",
        "</sheetData>",
        uncalculated,
    );
    assert_has(
        &read("t.xlsx", bytes).1,
        &["row 3 of sheet \"Sheet1\": a formula"],
    );
}

#[test]
fn an_ods_that_repeats_a_cell_without_end_is_refused() {
    let bytes = std::fs::read(in_repository("tests/fixtures/workbooks/merged.ods")).unwrap();
    let far_cell = r#"<table:table-row table:number-rows-repeated="5000"><table:table-cell/></table:table-row>
        <table:table-row><table:table-cell table:number-columns-repeated="16000"/>
        <table:table-cell office:value-type="float" office:value="1"/></table:table-row></table:table>"#;
    let site = Site::with_rule("DataQuery");
    site.write(
        "rules/examples/t.ods",
        edited(&bytes, "content.xml", "</table:table>", far_cell),
    );
    assert_has(&site.failure(&["check"]), &["IG305"]);
}

#[test]
fn the_vendors_export_is_read_and_its_type_is_never_the_label() {
    for header in [
        "查询语句,查询类型,主题ID,查询时间",
        "query,query_type,subject_id,query_time",
    ] {
        let site =
            Site::with_rule("@if (sentence.subjectId = s1 and queryType = 问知识) 问思路 @endif");
        site.write(
            "rules/tests/t.csv",
            format!("{header},类型\n为何,问知识,s1,2026-01-01 10:00,问思路"),
        );
        let report = site.json(&["check"]);
        assert_eq!([&report["tests"], &report["warnings"]], [1, 0]);
        site.write(
            "t.csv",
            format!("{header}\n为何,问知识,s1,2026-01-01 10:00"),
        );
        assert_has(
            &site.failure(&["eval", "t.csv"]),
            &["no column of expected types"],
        );

        let survey = site.json(&["classify", "t.csv", "--export", "out.xlsx"]);
        assert_eq!(
            survey["subjects"],
            json!([{"id": "s1", "name": null, "rows": 1, "rerouted": 1}])
        );
        assert_eq!(survey["questions"][0]["expected"], Value::Null);
        assert_eq!(site.json(&["classify", "out.xlsx"]), survey);
        assert_has(
            &site.failure(&["eval", "out.xlsx"]),
            &["out.xlsx has no labelled row"],
        );
    }
}

#[test]
fn a_setting_names_the_encoding_of_tables_without_a_mark() {
    let site = Site::ahead_of_shipped();
    site.write(
        "rules/examples/excel.csv",
        encoding_rs::GBK.encode("问题,类型\n蓝单数量,问知识\n").0,
    );
    site.write("rules/1.rule", "@if (question = 红包) 问思路 @endif");
    assert_has(
        &site.failure(&["check"]),
        &["IG304", "rules.table_encoding"],
    );
    let site = site.env("INTENTGATE_RULES__TABLE_ENCODING", "gbk");
    assert_eq!(site.json(&["check"])["warnings"], 0);
    assert_eq!(
        ["蓝单数量", "红包"].map(|question| site.decide(question)),
        ["Knowledge", "AnalysisBreak"]
    );
}

#[test]
fn the_rows_of_one_conversation_run_in_order() {
    let site = Site::with_rule("@if (question = k) Knowledge @endif {current_result0}");
    for header in ["sessionId", "会话"] {
        let table = format!("{header},问题,类型\na,k,问知识\nb,呢,问数据\na,呢,问知识");
        site.write("rules/tests/t.csv", &table);
        assert_eq!(site.json(&["eval", "rules/tests/t.csv"])["accuracy"], 1.0);
        assert_eq!(site.json(&["check"])["warnings"], 0);
    }
    site.write(
        "rules/tests/t.csv",
        "sessionId,问题,类型\na,k,问知识\na,呢,问数据",
    );
    assert_eq!(
        site.json(&["check"])["diagnostics"][0]["severity"],
        "warning"
    );
}

#[test]
fn an_export_cuts_what_no_cell_can_hold_and_a_failed_one_leaves_the_old_file() {
    let site = Site::with_rule("Knowledge").settings("log.decisions = '../log'");
    let mut server = site.serve(&[]);
    for question in ["😀".repeat(17_000), "长".repeat(33_000), "a\0b".into()] {
        server.ask(&question);
    }
    server.stop();
    for name in ["out.xlsx", "out.csv"] {
        assert_has(
            &site.run(&["replay", "log", "--export", name]).stderr,
            &["3 cells were cut"],
        );
        assert_eq!(site.json(&["eval", name])["correct"], 3);
    }
    site.write("out.csv", "earlier");
    let mut with_tiny_files = site.command("sh");
    with_tiny_files.args([
        "-c",
        "trap '' XFSZ; ulimit -f 8; exec \"$0\" replay log --export out.csv",
        env!("CARGO_BIN_EXE_intentgate"),
    ]);
    assert_eq!(with_tiny_files.output().unwrap().status.code(), Some(1));
    assert_eq!(site.read("out.csv"), "earlier");
}
