//! The store, and its backups.

super::messages! {
    store_unusable(cause) { "the store in state.dir can't be used: {cause}", "state.dir 里的存储库无法使用：{cause}" }
    store_failing(file, cause) {
        "the store in state.dir ({file}) is failing, so the rules that serve stay as they are, and decisions that don't fit its queue are dropped: {cause}",
        "state.dir 里的存储库（{file}）出现故障，当前规则保持不变，队列放不下的判定记录会被丢弃：{cause}"
    }
    store_full() { "its disk is full; nothing is deleted to make room", "磁盘已满；不会为腾出空间而删除任何内容" }
    store_locked() { "another program keeps it locked", "它被其他程序长时间锁定" }
    store_damaged(detail) {
        "it is damaged ({detail}), and is left as it is; `intentgate restore FILE` brings back a backup",
        "它已损坏（{detail}），文件保持原样；可用 `intentgate restore 文件` 恢复备份"
    }
    store_gone() {
        "its file has gone; `intentgate restore FILE` brings back a backup",
        "它的文件不见了；可用 `intentgate restore 文件` 恢复备份"
    }
    store_too_new(version) { "its schema is version {version}, which takes a newer intentgate", "它的结构版本是 {version}，需要更新的 intentgate" }
    store_too_slow() { "in the last minute, decisions came faster than it took them", "最近一分钟内，判定记录来得比它写入得快" }
    no_questions_kept() { "this takes stored questions, and store.keep_days is 0", "这需要已保存的问题，而 store.keep_days 为 0" }

    backed_up(file) { "the store is copied to {file}, with any questions that it holds", "存储库已备份到 {file}，其中可能含有用户的问题" }
    is_no_earlier_backup() { "it exists, and is no earlier backup, so it isn't written over", "该文件已存在，且不是以前的备份，因此不会被覆盖" }
    is_the_store() { "it is the store itself", "它就是存储库本身" }
    not_a_backup(file, cause) { "{file} is no backup that can be restored: {cause}", "{file} 不是可以恢复的备份：{cause}" }
    restored(file) { "the store now holds what {file} does", "存储库已恢复为 {file} 的内容" }
    earlier_store_kept(file) { "what it held before is in {file}; delete that once it isn't needed", "原有内容保存在 {file}；不再需要时请删除" }
    restored_other_files(flags) {
        "the backup's rule files serve, and differ from those on disk; to write them there: intentgate{flags} rollback",
        "现在生效的是备份里的规则文件，与磁盘上的不同；如需写入磁盘：intentgate{flags} rollback"
    }
}
