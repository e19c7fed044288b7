//! What an operator must know of a running server.

super::messages! {
    see_the_settings() { "docs/settings.md lists every setting", "全部配置项见 docs/settings.md" }
    serves_all_the_same() { "intentgate serves all the same", "intentgate 仍会照常服务" }
    loading_crashed() { "loading crashed; the log says where", "加载时崩溃了，位置见日志" }
    settings_refused(cause) {
        "the saved settings are refused, and the ones from before serve on\n{cause}",
        "保存的配置被拒绝，仍沿用之前的配置\n{cause}"
    }
    restart_pending(settings) {
        "these settings have changed, but take effect only at a restart: {settings}",
        "这些配置已修改，但要重启后才生效：{settings}"
    }
    certificate_expires(time) {
        "the certificate in server.tls_cert expires at {time}",
        "server.tls_cert 里的证书将于 {time} 过期"
    }
    certificate_expired(time) {
        "the certificate in server.tls_cert expired at {time}",
        "server.tls_cert 里的证书已于 {time} 过期"
    }
    key_among_roots(setting, file) {
        "{setting}: {file} also holds a private key, which is ignored and doesn't belong there",
        "{setting}：{file} 里还有私钥；它已被忽略，也不应放在这里"
    }
    system_roots_skipped(cause) {
        "some of the system's certificates can't be used: {cause}",
        "系统证书中有一部分无法使用：{cause}"
    }
    state_not_kept(directory, cause) {
        "the rules that serve could not be kept in state.dir ({directory}), \
         so a start with broken rules would go back to older ones; this is being retried: {cause}",
        "当前规则未能保存到 state.dir（{directory}），若启动时规则有误，会退回更早的版本；正在重试：{cause}"
    }
    decision_log_unwritable(directory, cause) {
        "the decision log can't be written in log.decisions ({directory}), so its lines are dropped: {cause}",
        "无法在 log.decisions（{directory}）写入决策日志，记录会被丢弃：{cause}"
    }
    encoder_unusable(directory, cause) {
        "the encoder in model.dir ({directory}) can't be used, so the built-in model answers alone; \
         `intentgate model install` writes the folder: {cause}",
        "model.dir（{directory}）里的编码器无法使用，暂由内置模型单独判断；\
         可用 `intentgate model install` 生成该目录：{cause}"
    }
    encoder_still_loading(directory) {
        "the encoder in model.dir ({directory}) is still loading, so the built-in model answers alone",
        "model.dir（{directory}）里的编码器仍在加载，暂由内置模型单独判断"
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
}
