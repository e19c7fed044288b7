//! What the commands report.

super::messages! {
    level_error() { "error", "错误" }
    level_warning() { "warning", "警告" }
    level_note() { "note", "说明" }
    level_help() { "help", "建议" }
    as_error(text) { "error: {text}", "错误：{text}" }
    as_warning(text) { "warning: {text}", "警告：{text}" }
    caused_by(effect, cause) { "{effect}: {cause}", "{effect}：{cause}" }
    by_no_rule() { "no rule", "没有规则命中" }
    rows_so_far(count) { "{count} rows so far", "已处理 {count} 行" }
    decisions_so_far(count) { "{count} decisions so far", "已处理 {count} 条决策" }

    settings_at_fault(cause) { "{cause}", "配置有误：{cause}" }
    server_works(server) { "works: {server}", "连接正常：{server}" }
    check_refused(errors) { "refused: {errors}", "检查未通过：{errors}" }
    branches_unreached() { "No test reaches these branches:", "以下分支还没有测试覆盖：" }
    marks_in_doubt(count) {
        "Doubtful marks: {count}. Each holds for its own question, but goes against a sure model with no \
         other mark to support it, and so teaches nothing. Mark a similar question the same way if it is right.",
        "存疑的标注：{count} 条。它们对各自的问题仍然生效，但与模型很有把握的判断相反，又没有别的标注佐证，所以不会影响其他问题。\
         如果没有标错，请再标注一两个相似的问题。"
    }
    doubtful_mark(place, question, label, guess) {
        "  {place}  {question:?} is marked {label}, and the built-in model says {guess}",
        "  {place}  {question:?} 标为{label}，内置模型判断为{guess}"
    }
    contradicted_mark(place, question, label) {
        "    it contradicts {place}  {question:?}, which is marked {label}",
        "    与 {place}  {question:?} 矛盾，那一条标为{label}"
    }
    more_doubtful_marks(count) { "  and {count} more", "  另有 {count} 条" }
    check_passed(revision, files, examples, passed, tests) {
        "ok: revision {revision}, {files}, {examples}, {passed} of {tests} passed",
        "检查通过：版本 {revision}，{files}，{examples}，{tests}中有 {passed} 个通过"
    }
    unit_error() { "error", "个错误" }
    unit_rule_file() { "rule file", "个规则文件" }
    unit_example() { "example", "个示例" }
    unit_test() { "test", "个测试" }

    table_has_no_rows(path) { "{path} has no rows", "{path} 里没有任何问题" }
    table_has_no_labels(path, rows) {
        "{path} has no labelled row among its {rows}, so there is nothing to score; \
         fill in the column `expected`, or run `intentgate classify` to see what the rules would do",
        "{path} 共 {rows} 行，都还没有标注，无法评分；请先填写“类型”（expected）列，或者用 `intentgate classify` 查看规则会怎样判定"
    }
    scored_on_own_answers(path) {
        "in every labelled row of {path}, `expected` is intentgate's own answer in `routedTo`; \
         unless a person has checked those rows, this score says nothing about accuracy",
        "{path} 里每个已标注的行，`expected` 都与 intentgate 自己给出的 `routedTo` 相同；如果这些行没有经过人工核对，这个得分不能代表准确率"
    }
    misses_not_spooled() { "the misses can't be kept in a temporary file", "无法把判错的行写入临时文件" }
    missed_row(place, question, expected, got, rule) {
        "{place}: {question:?} expected {expected}, got {got} by {rule}",
        "{place}：{question:?} 应为{expected}，判成了{got}（{rule}）"
    }
    heading_expected_got() { "expected \\ got", "应为 \\ 判成" }
    heading_precision() { "precision", "精确率" }
    heading_recall() { "recall", "召回率" }
    export_is_input(path) {
        "--export would write over {path}, which is being read; name another file",
        "--export 会覆盖正在读取的 {path}，请换一个文件名"
    }
    hub_is_busy(status, seconds) { "the hub answers {status}; trying again in {seconds} s", "模型站点返回 {status}；{seconds} 秒后重试" }
    no_users() { "there are no accounts; `intentgate user add NAME` makes one", "还没有账号，可用 `intentgate user add 名字` 创建" }
    heading_confidence() { "guess.confidence", "模型的把握" }
    heading_rows() { "rows", "行数" }
    heading_guess_right() { "guess right", "模型判对的比例" }
    confidence_band(from, to) { "{from} to {to}", "{from} 至 {to}" }
    none_rows_left_alone(left_alone, rows) {
        "none: {left_alone} of {rows} rows were left alone",
        "不改：{rows} 行中有 {left_alone} 行沿用了用户所选"
    }
    right_picks_overruled(overruled, picks) {
        "Right picks that we overruled: {overruled} of {picks}",
        "用户选对却被改掉：{picks} 个中有 {overruled} 个"
    }
    wrong_picks_mended(mended, picks) {
        "Wrong picks that we mended: {mended} of {picks}",
        "用户选错而被纠正：{picks} 个中有 {mended} 个"
    }
    unlabelled_rows_skipped(rows) { "rows skipped for having no label: {rows}", "有 {rows} 行没有标注，未计入评分" }
    accuracy_and_f1(accuracy, correct, rows, f1) {
        "accuracy {accuracy} ({correct} of {rows} rows)\nmacro-F1 {f1}",
        "准确率 {accuracy}（{rows} 行中判对 {correct} 行）\n宏平均 F1 {f1}"
    }

    heading_from_to() { "from \\ to", "原来 \\ 现在" }
    replayed_change(from, old, to, new) { "{from} ({old}) → {to} ({new})", "{from}（{old}）→ {to}（{new}）" }
    decisions_would_change(changed, decisions) {
        "{changed} of {decisions} decisions would change",
        "{decisions} 条决策中有 {changed} 条会改变"
    }
    changes_unlisted(count) {
        "{count} of them are not listed, since there are too many distinct questions",
        "不同的问题太多，其中 {count} 条没有列出"
    }
    log_lines_skipped(torn, damaged) {
        "lines skipped: {torn} torn, {damaged} damaged",
        "跳过的行：{torn} 行不完整，{damaged} 行已损坏"
    }
    truncated_decisions_skipped(count) {
        "{count} decisions were logged with their request cut short, and were skipped",
        "有 {count} 条决策的请求在记录时被截断，已跳过"
    }
    lacked_llm_answer(count) {
        "{count} wanted an LLM answer that wasn't recorded, and had null for it",
        "有 {count} 条需要大模型的回答，但日志里没有记录，按空值处理"
    }
    lacked_encoder_answer(count) {
        "{count} had no recorded answer from the encoder, so the built-in model guessed alone",
        "有 {count} 条没有记录编码器的结果，由内置模型单独判断"
    }
    followed_changed_turn(count) {
        "{count} followed up an earlier turn that changed, and saw its new type",
        "有 {count} 条是追问，前面某一轮的类型变了，已按新的类型判定"
    }
    log_file_gone(place) { "{place} was deleted meanwhile, and was skipped", "{place} 在读取期间被删除，已跳过" }
    log_line_torn(place) { "{place}: the last line is torn, and was skipped", "{place}：最后一行不完整，已跳过" }
    log_line_damaged(place, cause) {
        "{place}: this is no line of a decision log: {cause}",
        "{place}：这一行不是判定日志：{cause}"
    }
    bad_export_ending(path) {
        "{path}: a table's name ends in .csv, .tsv, .xlsx or .jsonl",
        "{path}：表格的文件名要以 .csv、.tsv、.xlsx 或 .jsonl 结尾"
    }

    context_not_an_object(path) { "{path} is not a JSON object", "{path} 不是 JSON 对象" }
    rendering_too_costly() { "this takes too long, or writes too much", "这个模板耗时过长，或者输出太多" }

    wrote_file(path) { "wrote {path}", "已写入 {path}" }
    kept_file(path) { "kept  {path}", "已保留 {path}" }
    how_to_serve(settings) { "To serve: intentgate --config {settings}", "启动服务：intentgate --config {settings}" }

    model_not_written(cause) { "{cause}", "无法生成模型目录：{cause}" }
    model_does_not_work(directory) { "{directory} was written, but doesn't work", "{directory} 已写入，但无法使用" }
    how_to_use_the_model() { "To use it, add this to the settings:", "要使用它，请在配置里加上：" }
    model_is_in_use() {
        "intentgate uses it from now on. A server that runs as this user, or with this folder as model.dir, takes it up within seconds.",
        "intentgate 从现在起会使用它，以当前用户运行或者 model.dir 指向该目录的服务，几秒内即可生效。"
    }
    model_is_switched_off() { "It isn't used while model.enabled is false.", "model.enabled 为 false 时不会使用它。" }
    no_place_for_the_model() {
        "this user has no home directory, so name a folder, or set model.dir",
        "当前用户没有主目录，请指定一个目录，或者设置 model.dir"
    }
    model_lacks_english(base) {
        "the folder has no english/ with the files of {base}, so the encoder will read Chinese only",
        "目录里没有存放 {base} 文件的 english/，编码器将只处理中文"
    }
    converting_the_model() { "checking and converting the base models", "正在校验并转换基础模型" }
    download_failed(file, model) {
        "{file} could not be downloaded. Run this again to resume, name a mirror in HF_ENDPOINT, \
         or fetch {model} elsewhere and use --from",
        "{file} 下载失败。可以重新运行以继续下载，用 HF_ENDPOINT 指定镜像，或者在别处下载 {model} 后用 --from 指定"
    }
    mirror_not_a_url() { "HF_ENDPOINT is not a URL", "HF_ENDPOINT 不是有效的网址" }
    download_resumed(cause) { "the download broke off, and is being resumed: {cause}", "下载中断，正在续传：{cause}" }
    fetching_file(file, from, bytes) {
        "fetching {file} from byte {from} of {bytes}",
        "正在下载 {file}，共 {bytes} 字节，已有 {from} 字节"
    }
    download_too_long() { "the server sends more than the file has", "服务器发来的数据超过了文件应有的大小" }
    megabytes_fetched(fetched, all) { "{fetched} of {all} MB", "已下载 {fetched} MB，共 {all} MB" }
}
