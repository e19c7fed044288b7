//! Question tables, and the examples and tests in them.

super::messages! {
    row(number) { "row {number}", "第 {number} 行" }
    row_of_sheet(number, sheet) { "row {number} of sheet \"{sheet}\"", "工作表“{sheet}”第 {number} 行" }
    at_row(place, fault) { "{place}: {fault}", "{place}：{fault}" }
    mend_the_row() { "mend the row, or delete it", "请修改或删除这一行" }

    no_header() { "no header names both a question and an expected type", "找不到同时包含问题和期望类型的表头" }
    no_question_column() { "no header names a column of questions", "找不到问题所在列的表头" }
    start_with_question_header() { "write `query` (问题) above the questions", "请在问题的上方写上表头“问题”（query）" }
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
    not_a_limit(text) {
        "{text:?} is no limit: write subject, previous or both",
        "{text:?} 不是可用的范围：请填“主题”“上一轮”，或者两者都填"
    }
    limit_without_subject() {
        "this row is limited to its subject, but has none in sentence.subjectId or subject.name",
        "这一行仅限本主题，却没有填写主题ID或主题名称"
    }
    limit_without_previous() {
        "this row is limited to its turn before, but has no type in previous",
        "这一行仅限上一轮相同时生效，却没有填写“上一轮”"
    }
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
    is_a_web_page() { "this is a web page or XML with a workbook's ending, as some systems export", "这其实是网页或 XML 文件，只是用了工作簿的扩展名；有些系统会这样导出" }
    is_utf8_and_not(encoding) { "this file is UTF-8, but is to be read as {encoding}", "这个文件是 UTF-8 编码，却被设置为按 {encoding} 读取" }
    save_with_a_mark() {
        "save it from Excel or WPS as xlsx or \"CSV UTF-8\", which are read whatever `rules.table_encoding` says",
        "请用 Excel 或 WPS 另存为 xlsx 或“CSV UTF-8”；这两种格式不受 `rules.table_encoding` 影响"
    }
    row_too_long(columns, mebibytes) {
        "a row can have {columns} cells and {mebibytes} MiB; this has more, or a quote (\") that never closes",
        "一行最多 {columns} 个单元格、{mebibytes} MiB；这一行超出了上限，或者有没配对的引号（\"）"
    }
    id_is_rounded(id) {
        "the id {id} has lost digits, since Excel took it for a number; format the column as text, and paste the id again",
        "ID {id} 被 Excel 当成数字，已丢失位数；请把这一列设为文本格式，再重新粘贴 ID"
    }
    id_has_line_break() { "the id has a line break in it", "ID 中间有换行" }
    not_a_workbook(cause) { "this can't be read as a workbook: {cause}", "无法作为工作簿读取：{cause}" }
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
    caused_by_words(words, kind) { "the word route for {words} sends it to {kind}", "关键词分流 {words} 把它判为{kind}" }
    caused_by_subjects_route(kind) { "the route for its whole subject sends it to {kind}", "整个主题的分流把它判为{kind}" }
    caused_by_marks(questions, label) { "it follows the marks of {label} on {questions}", "它跟随了这些标为{label}的问题：{questions}" }
    narrow_it_or_go_on() {
        "if the new answer is wrong, remove that or limit it to a subject; this test blocks nothing, and marking its question settles it",
        "如果新的结果不对，请删除它，或者限定到某个主题。这个测试不影响发布；如果新的结果是对的，标注一下这个问题即可"
    }
    narrow_it_or_mend_the_test() {
        "remove that or limit it to a subject; if it is the test that is wrong, change this row, or ask whoever keeps its file",
        "请删除它，或者限定到某个主题；如果是测试写错了，请修改这一行，或联系维护这个文件的人"
    }
    an_example_may_be_the_cause() {
        "the model learns from your rows in examples/, so one that is like this question may have the wrong type",
        "模型会学习 examples/ 里你添加的行，请检查与这个问题相似的行是否标错了类型"
    }
    incoming_type_stood() {
        "no rule wrote a type, so the incoming one stood",
        "没有规则输出类型，所以沿用了原类型"
    }
    mend_deciding_rule(place) {
        "mend the rule at {place}, which decided this, or mend this row if the test is wrong",
        "请修改作出这个判定的规则 {place}；如果是测试写错了，请修改这一行"
    }
    example_against_test(place) {
        "your mark or example at {place} gives this question another type; change or remove that, or mend this row if the test is wrong",
        "你的标注或示例（{place}）给了这个问题另一个类型；请修改或取消它，如果是测试写错了，请修改这一行"
    }
    add_deciding_rule() {
        "mend or add the rule that should decide this, or mend this row if the test is wrong",
        "请修改或添加本应判定这个问题的规则；如果是测试写错了，请修改这一行"
    }
    or_allow_failures(remedy) {
        "{remedy}; as a last resort, `rules.require_tests = false` loads in spite of failing tests",
        "{remedy}。万不得已时，可设置 `rules.require_tests = false`，忽略失败的测试照常加载"
    }
    or_be_refused(remedy) {
        "{remedy}; a server refuses these rules unless `rules.require_tests = false`",
        "{remedy}。除非设置 `rules.require_tests = false`，否则服务会拒绝这套规则"
    }
    check_deciding_rule(place, otherwise) {
        "if the new answer is wrong, mend the rule at {place}; {otherwise}",
        "如果新的结果不对，请修改规则 {place}。{otherwise}"
    }
    tests_too_slow(seconds) { "the tests take more than {seconds} s", "测试用时超过了 {seconds} 秒" }

    name_the_encoding() {
        "if your CSV files are GBK, as Chinese Excel and WPS save them, set `rules.table_encoding = \"gbk\"`; for a command's table, `--encoding gbk` will do",
        "中文版 Excel 和 WPS 保存的 CSV 是 GBK 编码；如果都用这种文件，可设置 `rules.table_encoding = \"gbk\"`；命令直接读取的表格也可以加 `--encoding gbk`"
    }
    chinese_separator() {
        "the columns are parted by Chinese punctuation such as ，, which a table takes for text",
        "各列之间用了“，”等中文标点，表格会把它当作文字"
    }
    replace_chinese_separator() { "part the columns with the ASCII comma, or save from Excel", "请改用英文逗号分隔各列，或者用 Excel 保存" }
    no_label_column() { "the header names the questions, but no column of expected types", "表头里有问题，但没有期望类型这一列" }
    add_label_column() {
        "add a column `expected` (类型) and label the rows; `query_type` is the user's choice, as 查询类型 is, and not a label. `intentgate classify` reads a table without labels",
        "请添加“类型”列并逐行标注；“查询类型”（query_type）是用户所选的模式，不是标注。未标注的表格可用 `intentgate classify` 读取"
    }
    taken_for_legend() { "the rows above the header are taken for a legend, and are not read", "表头上方的几行被当作图例，不会读取" }
    move_header_up_if_questions() { "if they are questions, move the header above them", "如果它们是问题，请把表头移到它们上面" }
    sheet_not_read() { "this sheet has no header that is known, so it is not read", "这个工作表没有可识别的表头，不会读取" }
    row_without_question() { "this row has neither a question nor a type, so it is not read", "这一行既没有问题也没有类型，不会读取" }
    formula_without_result() { "a formula was saved without its result, so it counts as empty", "有公式保存时没有带上计算结果，被当作空白" }
    save_from_excel() { "open the file in Excel or WPS, and save it again", "请用 Excel 或 WPS 打开文件，再保存一次" }
    cell_ignored(fault) { "a cell is ignored: {fault}", "有一个单元格被忽略：{fault}" }
    mend_or_rename_column() { "mend the cell, or give its column another header", "请修改这个单元格，或者给这一列换个表头" }
    which_column() { "no header says which columns to read", "没有表头说明该读取哪一列" }
    head_the_columns(headers) { "give the table the header {headers}", "请给表格加上表头：{headers}" }
    lost_characters(place, question) {
        "{place}: the question is \"{question}\", as Chinese becomes when it is saved in an encoding that lacks it",
        "{place}：问题是“{question}”；用不支持中文的编码保存时，汉字就会变成问号"
    }
    save_the_original_again() {
        "the characters are lost; save the original again, as xlsx or \"CSV UTF-8\"",
        "这些汉字已经丢失；请把原始文件重新另存为 xlsx 或“CSV UTF-8”"
    }
    subject_needs_both() { "a subject needs both an id and a name", "主题的 ID 和名称都要填写" }
    subject_named_twice(id, first) { "the subject {id} is named \"{first}\" already", "主题 {id} 已经叫“{first}”了" }
    override_shipped_test() {
        "this test comes with a later rules directory, so it refuses nothing; if the new answer is right for you, \
         add the question to your own tests/ or examples/",
        "这个测试来自靠后的规则目录，不会导致修改被拒绝；如果新的结果符合本单位的需要，请把这个问题加入自己的 tests/ 或 examples/"
    }
    passes_without_history() {
        "it passes by itself, and fails after the earlier rows of its conversation",
        "单独提问时能通过，接在同一会话的前几行之后则不能"
    }
}
