//! Reports and audits.

super::messages! {
    report_title() { "Routing report", "问题路由报表" }
    by_day() { "By day", "按日期" }
    by_subject() { "By subject", "按主题" }
    column_day() { "Day", "日期" }
    column_subject() { "Subject", "主题" }
    column_questions() { "Questions", "问题数" }
    column_rerouted() { "Rerouted", "改判" }
    column_asked_again() { "Asked again", "重复提问" }
    column_share_rerouted() { "Share rerouted", "改判占比" }
    no_subject() { "(no subject)", "（无主题）" }
    questions_in(count, first, last, zone) { "{count} questions from {first} to {last} ({zone})", "{first} 至 {last}（{zone}）共 {count} 个问题" }
    rerouted_and_asked_again(rerouted, share, again) {
        "{rerouted} were rerouted ({share}), and {again} were asked again after a rerouting",
        "改判 {rerouted} 个（{share}），改判后用户重复提问 {again} 个"
    }
    went_to(count, kind) { "{count} went to {kind}", "判定为{kind}：{count} 个" }
    only_observed(count) {
        "{count} were only observed: they count as decided, but went on as the user chose",
        "其中 {count} 个只做观察：按判定结果计数，实际仍按用户所选处理"
    }
    trend(days, questions, rerouted, again) {
        "The last {days} day(s) against as many before: questions {questions}, rerouted {rerouted}, asked again {again}",
        "最近 {days} 天与此前同样天数相比：问题数 {questions}，改判占比 {rerouted}，重复提问占比 {again}"
    }
    accuracy_not_measured(least) {
        "Accuracy: not measured. Draw an audit of this period on the workbench, and mark at least {least} of its questions",
        "准确率：尚未测量。请在工作台对这段时间做一次抽检，并至少标注 {least} 个问题"
    }
    accuracy_is(rate) { "Accuracy: {rate}", "准确率：{rate}" }
    had_we_left_the_choice(rate) { "Had we left the user's choice: {rate}", "若沿用用户所选：{rate}" }
    with_interval(share, low, high) { "{share} (95% interval: {low} to {high})", "{share}（95% 置信区间：{low} 至 {high}）" }
    from_an_audit(marked, population, first, last, unclear) {
        "From {marked} marked questions, drawn at random from the {population} of {first} to {last}; {unclear} more were unclear",
        "依据：从 {first} 至 {last} 的 {population} 个问题中随机抽取并标注的 {marked} 个；另有 {unclear} 个说不清，未计入"
    }
    log_lines_unreadable(count) { "{count} lines of the log can't be read, and are left out", "日志中有 {count} 行无法读取，未计入" }
    report_endings(path) { "{path}: a report's name ends in .xlsx or .html", "{path}：报表的文件名应以 .xlsx 或 .html 结尾" }
    subjects_go_by_id() {
        "warning: the rules don't load, so subjects go by their ids; `intentgate check` says why",
        "警告：规则无法加载，主题只能以 ID 显示；可用 `intentgate check` 查看原因"
    }
    period_backwards() { "the first day is after the last", "开始日期晚于结束日期" }
    period_too_long() { "that period has too many decisions to read in time; choose a shorter one", "这段时间的判定太多，来不及读完；请缩短时间范围" }
    no_decisions_then() { "The log has no question in that period", "日志里没有这段时间的问题" }
    log_unreadable(cause) { "the decision log can't be read: {cause}", "无法读取判定日志：{cause}" }
    audit_size(least, most) { "an audit has from {least} to {most} questions", "一次抽检的问题数应在 {least} 到 {most} 之间" }
    no_such_audit(name) { "there is no audit named {name:?}", "没有名为 {name:?} 的抽检" }
    not_in_the_audit() { "that question isn't in this audit", "这次抽检里没有这个问题" }
    no_log_file_here() { "there is no decisions-*.jsonl here", "这里没有 decisions-*.jsonl 文件" }
    already_marked_by(name) { "{name} has marked this question already", "{name} 已经标注过这个问题" }

    opening(marked, with_us, without_us, overruled) {
        "Of {marked} questions that were checked at random, {with_us} got the right mode with intentgate, and {without_us} would have without it. Right picks that it overruled: {overruled}.",
        "随机抽检的 {marked} 个问题中，有 intentgate 时 {with_us} 个用对了模式，没有它则是 {without_us} 个；用户选对却被改掉的有 {overruled} 个。"
    }
    right_with_us() { "Right with intentgate", "有 intentgate 时正确" }
    right_without_us() { "Right without it", "没有它时正确" }
    right_but_overruled() { "Right picks overruled", "选对却被改掉" }
    accuracy_by_subject() { "Accuracy by subject", "各主题的准确率" }
    column_marked() { "Audited", "抽检数" }
    column_readiness() { "Ready to enforce", "可否启用" }
    is_ready() { "yes", "可以" }
    is_not_ready() { "no", "还不行" }
    needs_more_marks() { "audit more", "需更多抽检" }

    accuracy_fell(from, to) { "the audited accuracy has fallen from {from} to {to}", "抽检准确率从 {from} 降到了 {to}" }
    unsure_share_rose(from, to) {
        "the share of questions that the model is unsure of has risen from {from} to {to}, for three days",
        "模型没把握的问题占比已连续三天偏高，从 {from} 升到了 {to}"
    }
    overruled_share_rose(from, to) {
        "the share of picks that are overruled has risen from {from} to {to}, for three days",
        "用户所选被改判的占比已连续三天偏高，从 {from} 升到了 {to}"
    }
    both_declines(one, other) { "{one}; {other}", "{one}；{other}" }
}
