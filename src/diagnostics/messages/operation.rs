//! What an operator must know of a running server.

super::messages! {
    see_the_settings() { "docs/settings.md lists every setting", "全部配置项见 docs/settings.md" }
    serves_all_the_same() { "intentgate serves all the same", "intentgate 仍会照常服务" }
    loading_crashed() { "loading crashed; the log says where", "加载时崩溃了，位置见日志" }
    settings_refused(cause) {
        "the saved settings are refused, and the ones from before serve on:\n{cause}",
        "保存的配置被拒绝，仍沿用之前的配置：\n{cause}"
    }
    settings_dropped(settings) {
        "they remove settings that are in use, as a truncated file would: {settings}; if that is meant, send SIGHUP or restart",
        "这份配置去掉了正在使用的项，文件没写完时会这样：{settings}；如果确实要去掉，请发送 SIGHUP 或重启"
    }
    no_new_upstream_is_healthy(cause) {
        "they take effect once one of the new gateway.upstreams is healthy, or on SIGHUP: {cause}",
        "新的 gateway.upstreams 中有一个健康后（或收到 SIGHUP 时）才会生效：{cause}"
    }
    calls_refused() {
        "in the last minute, calls for the preprocessing URL came to another path or from another address, and none got through; check preprocess.path and preprocess.allow",
        "最近一分钟内，发往预处理地址的调用因路径或来源地址不符被拒绝，没有一个成功；请检查 preprocess.path 和 preprocess.allow"
    }
    restart_pending(settings) {
        "these settings have changed, but take effect only at a restart: {settings}",
        "这些配置已修改，但要重启后才生效：{settings}"
    }
    certificate_expires(setting, time) {
        "the certificate in {setting} expires at {time}",
        "{setting} 里的证书将于 {time} 过期"
    }
    certificate_expired(setting, time) {
        "the certificate in {setting} expired at {time}",
        "{setting} 里的证书已于 {time} 过期"
    }
    key_among_roots(setting, file) {
        "{setting}: {file} also holds a private key, which is ignored and doesn't belong there",
        "{setting}：{file} 里还有私钥；它已被忽略，也不应放在这里"
    }
    system_roots_skipped(cause) {
        "some of the system's certificates can't be used: {cause}",
        "系统证书中有一部分无法使用：{cause}"
    }
    decision_log_unwritable(directory, cause) {
        "the decision log can't be written in log.decisions ({directory}), so its lines are dropped: {cause}",
        "无法在 log.decisions（{directory}）写入判定日志，记录会被丢弃：{cause}"
    }
    encoder_unusable(directory, cause) {
        "the encoder in {directory} can't be used, so the built-in model answers alone; \
         `intentgate model install` writes the folder: {cause}",
        "{directory} 里的编码器无法使用，暂由内置模型单独判断；\
         可用 `intentgate model install` 生成该目录：{cause}"
    }
    encoder_still_loading(directory) {
        "the encoder in {directory} is still loading, so the built-in model answers alone",
        "{directory} 里的编码器仍在加载，暂由内置模型单独判断"
    }
    encoder_overloaded() {
        "in the last minute the encoder had no time for some questions, and the built-in model answered them alone; \
         give intentgate more processor time, and raise model.threads",
        "最近一分钟内，编码器来不及处理部分问题，这些问题由内置模型单独判断；请给 intentgate 更多 CPU，并调大 model.threads"
    }
    disk_does_not_answer() { "the disk doesn't answer", "磁盘没有响应" }
    log_stalled() {
        "nothing reads standard error, so log lines are dropped",
        "标准错误输出无人读取，日志会被丢弃"
    }
    questions_left_alone() {
        "in the last minute, questions went on unchanged because the rules took too long on them",
        "最近一分钟内，有问题因规则耗时过长而未作处理"
    }

    unknown_rollout_subjects(names) {
        "rollout.subjects has names that the subjects table lacks, so their questions are only observed: {names}",
        "rollout.subjects 里的这些名称不在主题表中，相应的问题只会被观察：{names}"
    }
    token_may_not_approve() {
        "the admin token can't approve edits unless admin.token_approves is set; run `intentgate approve`",
        "未设置 admin.token_approves 时，不能凭管理令牌批准修改；请运行 `intentgate approve`"
    }

    out_of_files(limit) {
        "in the last minute, connections were refused because the limit of {limit} open files was reached; raise it with `ulimit -Hn` or LimitNOFILE",
        "最近一分钟内，因打开的文件数达到上限 {limit}，有连接被拒绝；请用 `ulimit -Hn` 或 LimitNOFILE 调高上限"
    }
    redis_unusable(cause) {
        "Redis can't be used, so questions are decided without their history: {cause}",
        "Redis 无法使用，判定时没有对话历史：{cause}"
    }
    llm_failing(cause) { "the LLM keeps failing, so llm.type is null: {cause}", "大模型连续出错，判定时暂不使用它：{cause}" }
    access_log_unwritable(file, cause) {
        "the access log can't be written to log.access ({file}), so its lines are dropped: {cause}",
        "无法写入访问日志 log.access（{file}），记录会被丢弃：{cause}"
    }
    no_hand_over(cause) { "no new process can take over from this one: {cause}", "新进程无法从本进程接管：{cause}" }
    successor_failed(cause) { "the new process failed to take over, so this one serves on; its log says why: {cause}", "新进程接管失败，本进程继续服务；原因见它的日志：{cause}" }
    llm_slow(took, timeout) {
        "the LLM took {took} ms, and a question waits only {timeout} ms for it",
        "大模型用了 {took} 毫秒才回答，而每个问题只等它 {timeout} 毫秒"
    }
    try_again_or_wait_longer() {
        "try again, in case it was loading its model; if it stays slow, raise llm.timeout_ms",
        "它可能正在加载模型，请再试一次；如果一直这么慢，请调大 llm.timeout_ms"
    }
}
