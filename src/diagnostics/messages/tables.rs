//! Question tables, and the examples and tests in them.

super::messages! {
    row(number) { "row {number}", "第 {number} 行" }
    row_of_sheet(number, sheet) { "row {number} of sheet \"{sheet}\"", "工作表“{sheet}”第 {number} 行" }
    at_row(place, fault) { "{place}: {fault}", "{place}：{fault}" }
    mend_the_row() { "mend the row, or delete it", "请修改或删除这一行" }

    no_header() { "no header names both a question and an expected type", "找不到同时包含问题和期望类型的表头" }
    start_with_header() {
        "start with the columns `query` and `expected` (问题, 类型); `query_type` is the user's choice, not a label",
        "表头应包含“问题”和“类型”（query、expected）；`query_type` 是用户所选的模式，不是标注"
    }
    row_has(place, cells) { "{place} has: {cells}", "{place}的内容是：{cells}" }
    question_above_header() { "a question stands above the header", "表头上方有一个问题" }
    move_header_up() { "move the header to the top", "请把表头移到最上面" }
    two_names_for_column(first, second) {
        "`{first}` and `{second}` are two names for one column",
        "`{first}` 和 `{second}` 指的是同一列"
    }
    rename_one() { "rename one of them, or delete it", "请给其中一列改名，或者删除它" }
    too_many_columns(limit) { "more than {limit} columns set a name", "给名称赋值的列超过了 {limit} 个" }
    ignored_column(header) { "the column `{header}` is ignored", "`{header}` 这一列会被忽略" }
    columns_of_a_test() {
        "a test reads query, expected, incoming, previous and the names that rules use",
        "测试只读取问题、类型、原类型、上一轮，以及规则里可用的名称"
    }
    not_a_column(header, advice) { "`{header}` is not a name: {advice}", "没有 `{header}` 这个名称：{advice}" }

    question_missing() { "the question is missing", "缺少问题" }
    expected_type_missing() { "the expected type is missing", "缺少期望的类型" }
    query_and_request() { "there is both a `query` and a `request`", "`query` 和 `request` 不能同时给出" }
    bad_request(cause) { "in `request`, {cause}", "`request` 有误：{cause}" }
    token_not_in_question(kind, word) {
        "tokens.{kind} has {word:?}, which is not in the question",
        "tokens.{kind} 里的 {word:?} 不在问题中"
    }
    not_a_type(text) {
        "{text:?} is not a type: write one of DataQuery, AnalysisBreak, Knowledge, or 问数据, 问思路, 问知识",
        "{text:?} 不是类型：请写 问数据、问思路、问知识，或 DataQuery、AnalysisBreak、Knowledge"
    }
    not_a_label(text) {
        "{text:?} is not a type: write one of DataQuery, AnalysisBreak, Knowledge, or 问数据, 问思路, 问知识; \
         or none, to leave the user's choice",
        "{text:?} 不是类型：请写 问数据、问思路、问知识；要沿用用户所选，请写 不改"
    }
    not_one_of(text, words) { "{text:?} is not one of {words}", "{text:?} 不是 {words} 之一" }
    not_a_count(text, most) { "{text:?} is not a whole number from 0 to {most}", "{text:?} 不是 0 到 {most} 的整数" }
    not_a_fraction(text) { "{text:?} is not a number from 0 to 1", "{text:?} 不是 0 到 1 的数" }
    more_cells_than_headers() {
        "there are more cells than headers; put a question that has a comma in \"quotes\"",
        "单元格比表头多；含有逗号的问题请加上\"引号\""
    }
    quote_runs_on() {
        "a quote (\") opens here and runs on over the rows below",
        "这里的引号（\"）没有配对，把下面几行也包了进去"
    }
    not_an_object() { "this is not a JSON object", "这不是 JSON 对象" }
    not_json(cause) { "this is not JSON ({cause})", "这不是 JSON（{cause}）" }
    one_object_a_line(fault) {
        "{fault}; JSON Lines has one object on each line",
        "{fault}；JSON Lines 每行应是一个对象"
    }
    cell_holds_error(error) { "a cell holds the error {error}", "有单元格是错误值 {error}" }
    not_a_workbook(cause) { "this can't be read as an xlsx workbook: {cause}", "无法作为 xlsx 工作簿读取：{cause}" }
    save_as_xlsx() { "open it, and save it as .xlsx without a password", "请打开它，另存为不带密码的 .xlsx" }
    workbook_too_large(mebibytes) {
        "unpacked, this workbook is larger than {mebibytes} MiB",
        "这个工作簿解压后超过了 {mebibytes} MiB"
    }

    too_many_examples(rows, mebibytes) {
        "with this file, the examples come to more than {rows} rows or {mebibytes} MiB of questions",
        "加上这个文件，示例合计超过了 {rows} 行或 {mebibytes} MiB"
    }
    examples_disagree(question, later, first, place) {
        "\"{question}\" is {later} here, but {first} at {place}",
        "“{question}”在这里是{later}，在 {place} 却是{first}"
    }
    first_example_counts() {
        "the first in load order counts, so this row does nothing; delete the wrong one",
        "先加载的那一行生效，这一行不起作用；请删掉错的那一行"
    }

    test_failed(place, expected, got) {
        "test failed in {place}: expected {expected}, but the rules give {got}",
        "{place}的测试没有通过：应为{expected}，规则给出的是{got}"
    }
    the_question_is(question) { "the question is \"{question}\"", "问题是“{question}”" }
    decided_by_writing(place, written) {
        "decided by {place}, which writes `{written}`",
        "由 {place} 决定，它输出 `{written}`"
    }
    an_example_may_be_the_cause() {
        "the model learns from your rows in examples/, so one that is like this question may have the wrong type",
        "模型会学习 examples/ 里你添加的行，请检查与这个问题相似的行是否标错了类型"
    }
    incoming_type_stood() {
        "no rule wrote a type, so the incoming one stood",
        "没有规则输出类型，所以沿用了原类型"
    }
    mend_rule_or_allow_failures() {
        "mend the rule or the row, or set `rules.require_tests = false` to load in spite of failing tests",
        "请修改规则或这一行；如需忽略失败的测试照常加载，可设置 `rules.require_tests = false`"
    }
    mend_rule_or_be_refused() {
        "mend the rule or the row; a server refuses these rules unless `rules.require_tests = false`",
        "请修改规则或这一行；除非设置 `rules.require_tests = false`，服务会拒绝这套规则"
    }
    tests_too_slow(seconds) { "the tests take more than {seconds} s", "测试用时超过了 {seconds} 秒" }
}
