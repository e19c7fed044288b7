//! Masking, erasing and expiry.

super::messages! {
    route_by_masked_word() {
        "a word route can't have a phone number or other personal data, since that is masked before any rule reads it",
        "按词分流不能使用电话号码等个人信息：规则读到问题之前，这些内容已被脱敏"
    }
    text_too_short(least) { "--text takes at least {least} characters", "--text 至少需要 {least} 个字符" }
    nothing_named_to_erase() { "the conversation or the user is blank", "会话或用户不能为空" }
    users_are_unknown() {
        "no stored question says whose it is, since [headers] maps no header to author.id; use --conversation or --text",
        "[headers] 没有把任何请求头映射为 author.id，已保存的问题不带用户信息；请改用 --conversation 或 --text"
    }
    server_did_not_forget() {
        "the running server hasn't forgotten it, so nothing on disk is erased yet; run this again",
        "正在运行的服务未能清除内存中的内容，磁盘上的内容也尚未擦除；请重新运行本命令"
    }
    redis_did_not_forget() {
        "Redis can't be reached, so nothing is erased yet; run this again",
        "无法连接 Redis，尚未擦除任何内容；请重新运行本命令"
    }
    journal_is_in_use() {
        "a long read keeps erased text in its journal; run this again",
        "有长时间的读取操作，已擦除的文字仍留在它的日志文件里；请重新运行本命令"
    }
    would_erase(questions, conversations) {
        "stored questions that would be erased: {questions}; their conversations: {conversations}",
        "将被擦除的已保存问题：{questions} 个；涉及会话：{conversations} 个"
    }
    erased_decisions(count) { "erased: questions: {count}", "已擦除：问题 {count} 个" }
    erased_earlier_turns(count) { "erased: copies in later turns: {count}", "已擦除：后续轮次里的副本 {count} 处" }
    erased_samples(count) { "erased: the guard's samples: {count}", "已擦除：用于试算的样本 {count} 个" }
    erased_conversations(count) { "erased: open conversations: {count}", "已擦除：进行中的会话 {count} 个" }
    erased_audit_questions(count) { "erased: questions in audits: {count}", "已擦除：抽检里的问题 {count} 个" }
    erased_saved_questions(count) { "erased: questions in uploads or given to the LLM to label: {count}", "已擦除：上传表格里的或交给大模型标注的问题 {count} 个" }
    erased_marks(count) { "erased: marks in drafts or no longer serving: {count}", "已擦除：草稿里的或已不再生效的标注 {count} 条" }
    erased_searches(count) { "erased: searched words in the trail: {count}", "已擦除：操作记录里的搜索词 {count} 处" }
    erased_log_lines(count) { "erased: lines of the decision log: {count}", "已擦除：判定日志 {count} 行" }
    left_mark(question, author) {
        "left: the mark on {question:?} by {author}, which serves; remove it in the workbench, and run this again",
        "未擦除：{author} 对 {question:?} 的标注，它仍在生效；请先在工作台删除，再重新运行本命令"
    }
    erased_in_earlier_store(file, count) { "erased: questions in the earlier store {file}: {count}", "已擦除：以前的存储库 {file} 里的问题 {count} 个" }
    text_is_masked() {
        "such a value is masked before it is stored, so the questions that had it can't be found by it; use --conversation, --user or their other words",
        "这类内容在保存之前已被脱敏，因此无法用它找到相关的问题；请改用 --conversation、--user 或问题里的其他文字"
    }
    left_from_before_the_store(path) {
        "left: {path}, which an earlier release wrote and may have it; delete that unless you may go back",
        "未擦除：旧版本写下的 {path}，其中可能含有这些内容；如果不再回退到旧版本，请删除它"
    }
    left_in_draft(account) { "left: a file or a route in the draft of {account}", "未擦除：{account} 的草稿里的文件或分流" }
    left_in_history(kind, name) { "left: {name} ({kind}) in the history of the rules", "未擦除：规则历史里的 {name}（{kind}）" }
    left_in_file(file) { "left: the file {file}", "未擦除：文件 {file}" }
    left_unreadable(file, cause) { "left: the earlier store {file}, since {cause}", "未擦除：以前的存储库 {file}，因为{cause}" }
    left_in_backup(file, time) {
        "left: the backup {file} of {time}, and any copy of it",
        "未擦除：{time} 的备份 {file} 及其副本"
    }
    reason_erased() { "its text has been erased", "相关文字已被擦除" }
    expiry_failing(cause) {
        "questions past store.keep_days can't be deleted: {cause}",
        "无法删除超过 store.keep_days 的问题：{cause}"
    }
    details_are_hidden() {
        "the details may quote a question; sign in with an account for all subjects, or run `intentgate check`",
        "详情可能含有用户的问题；请用不限主题的账号登录查看，或运行 `intentgate check`"
    }
}
