//! Changes to the rules: their verdicts, and the commands that act on them.

super::messages! {
    change_has_errors() { "the change has errors, so the rules stay as they are", "这次修改有错误，规则保持不变" }
    change_is_live(change, revision) { "change #{change} is live, as revision {revision}", "修改 #{change} 已生效，版本为 {revision}" }
    change_is_held(change, cause, flags) {
        "change #{change} is held: {cause}\nIf it is meant: intentgate{flags} approve {change}",
        "修改 #{change} 正在等待批准：{cause}\n如果确实要这样：intentgate{flags} approve {change}"
    }
    change_is_dropped(change) { "change #{change} is dropped, and stays in the history", "修改 #{change} 已放弃，仍保留在历史记录中" }
    nothing_changes() { "that is how the rules are already", "规则已经是这样，无需修改" }
    items_changed(marks, routes, subjects) {
        "marks: {marks}; word routes: {routes}; subjects' names: {subjects}",
        "标注 {marks} 条；按词分流 {routes} 条；主题名称 {subjects} 个"
    }
    items_skipped(count) { "{count} items are left as they are, since someone has changed them later", "有 {count} 项后来被别人改过，因此保持不变" }
    same_lines_changed(files) { "someone has since changed the same lines of {files}, so nothing was done", "{files} 的同一处后来被别人改过，因此没有做任何改动" }
    rules_refused(faults) { "the rules don't load with these settings\n{faults}", "规则在这份配置下无法加载\n{faults}" }

    edit_held(revision, cause) { "revision {revision} is held: {cause}", "版本 {revision} 正在等待批准：{cause}" }
    changes_too_many(share, limit) {
        "it changes {share} of the distinct questions, and rules.max_change allows {limit}",
        "它改变了 {share} 的不同问题，而 rules.max_change 只允许 {limit}"
    }
    changes_too_much_traffic(share, limit) {
        "the questions that it changes are {share} of the traffic, and rules.max_change allows {limit}",
        "它改变的问题占提问总量的 {share}，而 rules.max_change 只允许 {limit}"
    }
    changes_too_many_wordings(share, limit) {
        "it changes {share} of the questions that differ in more than their numbers, and rules.max_change allows {limit}",
        "只有数字不同的问题算作一个，它改变了其中的 {share}，而 rules.max_change 只允许 {limit}"
    }
    changes_too_many_of_oldest(share, limit) {
        "it changes {share} of the questions that the site has had the longest, and rules.max_change allows {limit}",
        "在保存时间最长的那些问题中，它改变了 {share}，而 rules.max_change 只允许 {limit}"
    }
    changes_too_many_in(changed, questions, subject, limit) {
        "it changes {changed} of the {questions} distinct questions in the subject {subject}, and rules.max_change allows {limit}",
        "它改变了主题 {subject} 的 {questions} 个不同问题中的 {changed} 个，而 rules.max_change 只允许 {limit}"
    }
    with_earlier_changes(excess) { "together with the changes since the last approval, {excess}", "连同上次批准以来的各次修改，{excess}" }
    too_few_questions_left(count, needed) {
        "only {count} of the site's questions are at hand to try it on, and it takes {needed}; the others have expired, or store.keep_days is 0",
        "现在只有 {count} 个问题可供试算，而至少需要 {needed} 个；其余的已过保留期，或 store.keep_days 为 0"
    }
    trial_too_slow(seconds) { "it couldn't be tried on the stored questions within {seconds} s", "未能在 {seconds} 秒内用已保存的问题完成试算" }
    directory_emptied(directory) {
        "{directory} had files and now has none, as after a deletion or a failed mount",
        "{directory} 原来有文件，现在一个也没有了；误删或挂载失败时会这样"
    }
    builds_on_undone(file) {
        "it builds on a version of {file} that was dropped or undone, and may bring that back",
        "它是在 {file} 已被放弃或撤销的版本上改的，可能会把那次修改带回来"
    }
    was_waiting_at_upgrade() { "it hadn't gone live before the upgrade", "它在升级之前尚未生效" }
    edited_files(files) { "the files are {files}", "涉及的文件：{files}" }
    changes_nothing(questions) { "none of {questions} distinct recent questions changes", "近期 {questions} 个不同的问题都没有变化" }
    changes_questions(changed, questions, share, changes) {
        "{changed} of {questions} distinct recent questions change ({share}): {changes}",
        "近期 {questions} 个不同的问题中有 {changed} 个改变（{share}）：{changes}"
    }
    apart_from_marked(marked, others) { "apart from {marked} that follow their own marks, {others}", "除了随自己的标注改变的 {marked} 个，{others}" }
    approve_or_undo(revision) {
        "if this is meant, run `intentgate approve {revision}` or approve it in the workbench; if not, mend the files or run `intentgate rollback`",
        "如果确实要这样，请在工作台批准，或运行 `intentgate approve {revision}`；否则请改回文件，或运行 `intentgate rollback`"
    }
    files_were_undone() {
        "these files are not the ones that serve, since their change was dropped or undone, or a backup was restored",
        "磁盘上的这些文件与生效的不同：相应的修改已被放弃或撤销，或者恢复过备份"
    }
    write_files_back() {
        "`intentgate rollback` writes the ones that serve into the site's own directory; to make these live, propose their change again in the workbench, or edit them and save again",
        "运行 `intentgate rollback` 可把生效的文件写回本单位的规则目录；如果要让磁盘上的文件生效，请在工作台重新提交那次修改，或改动后再次保存"
    }

    no_revisions(location) {
        "the store ({location}) has no revision yet; is this the server's --config?",
        "存储库（{location}）里还没有任何版本；请确认 --config 与服务所用的一致"
    }
    no_site_here() {
        "there is no site in this folder; add the server's --config FILE",
        "当前文件夹里没有站点；请加上服务所用的 --config 文件"
    }
    server_without_store(directory) {
        "a server is running on state.dir ({directory}), which has no store yet; upgrade that server first, with `serve --take-over` or a restart",
        "有一个服务正在使用 state.dir（{directory}），而其中还没有存储库；请先用 `serve --take-over` 或重启来升级该服务"
    }
    server_with_other_dirs(directory) {
        "a server with other rules directories is running on state.dir ({directory}); give this one a state.dir of its own, or add --take-over",
        "另一个服务正在使用 state.dir（{directory}），且规则目录不同；请为本服务单独指定 state.dir，或加上 --take-over"
    }
    other_dirs() {
        "the server last ran with other rules directories; give this command the server's --config and --rules",
        "服务上次运行时用的是别的规则目录；请为本命令指定与服务一致的 --config 和 --rules"
    }
    other_number_of_dirs() {
        "that revision had another number of rules directories, so its files don't belong in these; revert single changes, or export it and serve the export",
        "那个版本的规则目录个数与现在不同，其文件不能写入现在的目录；请逐项撤销修改，或导出该版本后单独使用"
    }
    no_such_revision(name) { "no change or revision is named {name}; `intentgate revisions` lists them", "没有 {name} 这个修改或版本；可用 `intentgate revisions` 查看" }
    ambiguous_revision(name) { "several revisions start with {name}", "有多个版本以 {name} 开头" }
    not_held(change) { "change #{change} is not waiting for approval", "修改 #{change} 并没有在等待批准" }
    first_revision() { "the first revision can't be undone, since there is none before it", "最初的版本之前没有别的版本，无法撤销" }
    never_live(change) { "change #{change} has never been live", "修改 #{change} 从未生效" }
    not_set_aside(change) { "change #{change} is live or still waiting, so it can't be proposed again", "修改 #{change} 已生效或仍在等待，不能重新提交" }
    nothing_to_go_back_to() { "the site's own rules are as they were in its first revision", "本单位的规则已经和最初的版本一样" }
    rolled_back(directory, files) { "written to {directory}: {files}", "已写入 {directory}：{files}" }
    to_undo(command) { "To undo this: {command}", "如需撤销：{command}" }
    files_not_written(directory) { "the files that serve can't be written to {directory}", "无法把生效的文件写入 {directory}" }

    standing_current() { "current", "当前版本" }
    standing_reverted() { "reverted", "已撤销" }
    standing_held() { "held for approval", "等待批准" }
    standing_refused() { "refused", "已拒绝" }
    standing_dropped(user) { "dropped by {user}", "由 {user} 放弃" }
    standing_replaced() { "never live, and written over", "从未生效，已被后来的修改取代" }
    published_by(user) { "published by {user}", "由 {user} 发布" }
    imported_by(user) { "imported by {user}", "由 {user} 导入" }
    approved_by(user) { "approved by {user}", "由 {user} 批准" }
    reverts(change, user) { "#{change} undone by {user}", "由 {user} 撤销 #{change}" }
    rolled_back_by(user) { "rolled back to by {user}", "由 {user} 回滚至此" }
    moved_to_the_store() { "moved to the store by an upgrade", "升级时迁入存储库" }
    no_diff() { "(this file isn't UTF-8 text)", "（这个文件不是 UTF-8 文本）" }

    exported(revision, directory, files, marks) {
        "revision {revision} is in {directory}: {files} files, with {marks} marks",
        "版本 {revision} 已导出到 {directory}：共 {files} 个文件，含 {marks} 条标注"
    }
    export_into_rules(directory) { "{directory} is in one of the site's rules directories; export somewhere else", "{directory} 位于本单位的规则目录中；请导出到别处" }
    export_over_other_rules(directory, file) {
        "{directory} has rules that no export wrote, such as {file}; move them, or name another directory",
        "{directory} 里有不是导出得到的规则，如 {file}；请移走它们，或另选一个目录"
    }
    nothing_to_import(directory, marks, items) { "{directory} has neither {marks} nor {items}", "{directory} 里既没有 {marks}，也没有 {items}" }
    column_no_mark_has(header) { "a mark can't have the column {header}", "标注不能带有 {header} 这一列" }
    marked_twice(question) { "two rows give different types for {question}", "有两行给“{question}”标了不同的类型" }
    format_too_new(file, version) { "{file}: its format is {version}, which takes a newer intentgate", "{file} 的格式版本是 {version}，需要更新的 intentgate" }
}
