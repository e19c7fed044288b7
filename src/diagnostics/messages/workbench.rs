//! The admin listener, its accounts, and drafts.

super::messages! {
    rows_of_other_subjects(count) {
        "rows that were left out, since their subjects aren't yours: {count}",
        "有 {count} 行不属于你负责的主题，已略过"
    }
    host_not_allowed() {
        "the Host header must be localhost, a loopback address, or a name in admin.hosts",
        "请通过 localhost、本机回环地址或 admin.hosts 里的域名访问"
    }
    from_another_site() {
        "requests from other sites' pages are refused; if this is the workbench's own name, an operator must add it to admin.hosts",
        "不接受来自其他网站页面的请求；如果这就是工作台的域名，请运维人员把它加入 admin.hosts"
    }
    send_the_token() {
        "send the admin token as `Authorization: Bearer TOKEN`, or as a Basic password",
        "管理令牌缺失或不正确；请以 `Authorization: Bearer 令牌` 或 Basic 密码的形式发送"
    }
    sign_in_first() { "sign in first", "请先登录" }
    wrong_password() { "the name or the password is wrong", "用户名或密码不正确" }
    wrong_current_password() { "the current password is wrong", "当前密码不正确" }
    too_many_tries() { "too many tries at once; try again in a few seconds", "尝试过于频繁，请几秒后再试" }
    no_role_yet(name) { "{name} has no role here yet; ask an operator for one", "{name} 在这里还没有任何权限；请联系运维人员开通" }
    token_reads_no_questions() { "the admin token can't do this; sign in with an account", "管理令牌不能进行此操作；请用账号登录" }
    all_subjects_only() { "this takes an account for all subjects", "只有不限主题的账号才能进行此操作" }
    outside_own_subjects() {
        "this account is limited to some subjects: each question, mark, route and name must be limited to one of them, and rule files can't be changed",
        "这个账号仅限部分主题：问题、标注、分流和名称都必须限定在其中某个主题，且不能修改规则文件"
    }
    needs_approval() { "it changes many questions, so it needs approval", "它会改变较多问题的去向，需要审批" }
    link_is_spent() {
        "this link is wrong or has been used; sign in, or restart the server for a new one if there is still no account",
        "这个链接不正确或已经用过；请直接登录；如果仍然没有账号，重启服务会给出新的链接"
    }
    has_no_password() { "this account isn't signed in by a password", "这个账号不是用密码登录的" }
    group_has_no_password() { "a name that starts with @ is a group's, and has no password", "以 @ 开头的名称表示用户组，不能设置密码" }
    only_in_subjects(account, subjects) { "{account}, only in {subjects}", "{account}，仅限 {subjects}" }
    unknown_subject(subject, help) { "{subject:?} is neither a subject's id nor its name; {help}", "{subject:?} 既不是主题的 ID，也不是主题的名称；{help}" }
    ambiguous_subject(name) { "several subjects are named {name:?}; give the id", "有多个主题名为 {name:?}；请改用 ID" }
    editors_only() {
        "only an editor can do this; an operator makes one with `intentgate user set NAME --editor`",
        "只有编辑账号才能进行此操作；请让运维人员运行 `intentgate user set 用户名 --editor` 开通"
    }
    page_header_missing() { "a request that writes needs the header X-Intentgate-Page", "写入请求必须带有 X-Intentgate-Page 请求头" }
    no_such_page() { "there is no such page", "没有这个页面" }
    wrong_method() { "this page doesn't take that method", "这个页面不接受这种请求方法" }
    body_refused(mebibytes) { "the body is too large, or didn't arrive; the limit is {mebibytes} MiB", "内容过大或未能传完；上限为 {mebibytes} MiB" }
    too_busy() { "too much is being asked at once", "同时进行的操作太多，请稍后再试" }
    admin_panicked() { "a bug caused a panic; the log says where", "程序内部出错，详情见日志" }
    bad_parameter(name) { "`{name}` is missing or has a value that can't be used", "参数 `{name}` 缺失或取值不正确" }
    bad_query(cause) { "a parameter is missing or has a value that can't be used: {cause}", "有参数缺失或取值不正确：{cause}" }
    draft_is_full(entries) { "a draft can hold {entries} entries; publish or remove some", "一份草稿最多保存 {entries} 项；请先发布或删除一部分" }
    route_catches_all() { "a word route needs a word or a subject", "按词分流至少需要一个词或一个主题" }
    not_one_line(text) { "{text:?} must be one short line that isn't blank", "{text:?} 必须是一行不太长的非空文字" }
    bad_body(cause) { "the body isn't what this page takes: {cause}", "请求内容的格式不正确：{cause}" }
    decision_gone() { "that decision is no longer kept", "这条判定已不再保留" }
    questions_are_hidden() { "past questions aren't shown, since admin.recent_decisions is 0", "admin.recent_decisions 为 0，不显示以往的问题" }
    table_unreadable() { "the table can't be read", "无法读取这张表格" }

    bad_user_name(most) { "a name has from 1 to {most} characters, on one line", "用户名应为 1 到 {most} 个字符，且不能换行" }
    bad_password(least, most) { "a password has from {least} to {most} characters, on one line", "密码应为 {least} 到 {most} 个字符，且不能换行" }
    no_such_user(name) { "there is no account named {name:?}", "没有名为 {name:?} 的账号" }
    user_removed(name) { "{name} is removed", "已删除账号 {name}" }
    is_an_editor(name) { "{name}: editor", "{name}：可编辑" }
    is_a_viewer(name) { "{name}: viewer", "{name}：仅查看" }
    first_password(password) { "The password, which is shown only now: {password}", "密码（只显示这一次）：{password}" }

    in_file(name, fault) { "{name}: {fault}", "文件 {name}：{fault}" }
    no_such_file(name) { "there is no file named {name:?}", "没有名为 {name:?} 的文件" }
    not_for_the_editor(name, mebibytes) {
        "{name} can't be opened here: the editor takes text files of up to {mebibytes} MiB",
        "无法在这里打开 {name}：编辑器只能打开不超过 {mebibytes} MiB 的文本文件"
    }
    bad_file_name(name) {
        "{name:?} can't be published as a file; use a name such as 07-site.rule, after/site.rule, lists/terms.txt or tests/site.csv",
        "{name:?} 不能作为文件发布；文件名应形如 07-site.rule、after/site.rule、lists/terms.txt 或 tests/site.csv"
    }
    too_many_changes(files, marks) { "a draft can have {files} files and {marks} marks", "一份草稿最多包含 {files} 个文件和 {marks} 条标注" }
    question_fits_no_cell() {
        "this question can't be marked: it is too long for a spreadsheet's cell, or has a NUL",
        "无法标注这个问题：它超出了表格单元格的长度上限，或含有空字符"
    }
    link_leads_out(folder) { "{folder} is a link that leads out of the rules directory", "{folder} 是指向规则目录之外的链接" }
    is_a_folder(name) { "{name} is a folder", "{name} 是一个文件夹" }
    is_no_draft(cause) {
        "this is not a zip that “Download the draft” made: {cause}",
        "这不是“下载草稿”生成的压缩包，请选择原样的 intentgate-draft.zip（{cause}）"
    }
}
