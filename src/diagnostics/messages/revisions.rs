//! The commands that list, approve and restore revisions.

super::messages! {
    no_state_dir() { "revisions are kept only where state.dir is set", "只有设置了 state.dir 才会保留各个版本" }
    state_unreadable(directory, cause) { "state.dir ({directory}) can't be read: {cause}", "无法读取 state.dir（{directory}）：{cause}" }
    no_revisions(directory) {
        "state.dir ({directory}) has no revision yet; a server keeps each one that it loads",
        "state.dir（{directory}）里还没有任何版本；服务每加载一个版本就会保留一份"
    }
    no_such_revision(name) { "no revision is named {name}; `intentgate revisions` lists them", "没有 {name} 这个版本；可用 `intentgate revisions` 查看" }
    ambiguous_revision(name) { "several revisions start with {name}", "有多个版本以 {name} 开头" }
    damaged_revision(name) { "revision {name} has been changed or damaged in state.dir", "state.dir 里的版本 {name} 已被改动或损坏" }
    nothing_to_go_back_to() {
        "the site's own directory is the same in every revision that is kept",
        "在保留的各个版本中，本单位的规则目录都和现在一样"
    }
    rules_are_built_in() { "the rules are the built-in ones; name a directory in rules.dir", "当前使用的是内置规则；请在 rules.dir 里指定目录" }
    other_directories(name) {
        "revision {name} was read from another number of directories than rules.dir has now; copy its files from state.dir by hand",
        "版本 {name} 的目录个数与现在的 rules.dir 不同；请从 state.dir 手工复制所需的文件"
    }
    no_longer_loads(name) {
        "revision {name} doesn't load with today's settings and other directories, so nothing was written",
        "版本 {name} 在现在的配置和其他目录下无法加载，因此没有改动任何文件"
    }
    already_there(directory, name) { "{directory} is as it was in revision {name} already", "{directory} 已经和版本 {name} 一致" }
    rolled_back(directory, name, files, undo) {
        "{directory} is as it was in revision {name}: {files}\nTo undo this: {undo}",
        "{directory} 已恢复到版本 {name}：{files}\n如需撤销：{undo}"
    }
    not_on_disk(name, on_disk) {
        "the files on disk are revision {on_disk}, not {name}; `intentgate revisions {on_disk}` shows what they change",
        "磁盘上的文件是版本 {on_disk}，不是 {name}；可用 `intentgate revisions {on_disk}` 查看它的改动"
    }
    approved(name) {
        "revision {name} is approved; a server that holds it makes it live within a second",
        "版本 {name} 已批准；暂缓它的服务会在一秒内让它生效"
    }
    standing_held() { "on disk, and held for approval", "在磁盘上，等待批准" }
    standing_not_live() { "on disk, and not live", "在磁盘上，尚未生效" }
    standing_current() { "current", "当前版本" }
    standing_set_aside() { "never live, and set aside by a rollback", "从未生效，回滚时留存" }
    published_by(user) { "published by {user}", "由 {user} 发布" }
    approved_by(user) { "approved by {user}", "由 {user} 批准" }
    rolled_back_by(user) { "rolled back to by {user}", "由 {user} 回滚至此" }
    nothing_to_compare_with() { "(the revision before it isn't kept)", "（没有保留更早的版本）" }
    no_diff() { "(this file isn't UTF-8 text)", "（这个文件不是 UTF-8 文本）" }
}
