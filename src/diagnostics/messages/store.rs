//! The store, and its backups.

super::messages! {
    store_unusable(cause) { "the store can't be used: {cause}", "存储库无法使用：{cause}" }
    store_failing(location, cause) {
        "the store ({location}) is failing, so the workbench is read-only, the rules that serve stay as they are, and decisions that don't fit its queue are dropped: {cause}",
        "存储库（{location}）出现故障，工作台暂时只读，当前规则保持不变，队列放不下的判定记录会被丢弃：{cause}"
    }
    no_revision_serves(cause) {
        "this replica has no revision yet, so it leaves each question in the mode that its user picked; {cause}",
        "本副本还没有取得任何版本，所有问题都沿用用户所选的模式；{cause}"
    }
    store_does_not_answer() { "it doesn't answer", "它没有响应" }
    store_full() { "its disk is full; nothing is deleted to make room", "磁盘已满；不会为腾出空间而删除任何内容" }
    store_locked() { "another program keeps it locked", "它被其他程序长时间锁定" }
    store_damaged(detail) {
        "it is damaged ({detail}), and is left as it is; `intentgate restore FILE` brings back a backup",
        "它已损坏（{detail}），文件保持原样；可用 `intentgate restore 文件` 恢复备份"
    }
    store_gone() {
        "it has gone; `intentgate restore FILE` brings back a backup",
        "它不见了；可用 `intentgate restore 文件` 恢复备份"
    }
    store_too_new(version) { "its schema is version {version}, which takes a newer intentgate", "它的结构版本是 {version}，需要更新的 intentgate" }
    store_too_old(version) {
        "its schema is version {version}, which a server of this release migrates when it starts",
        "它的结构版本是 {version}，本版本的服务启动时会迁移它"
    }
    store_is_not_moved(file) {
        "it is empty, and this site's data is in {file}; without store.url, run `intentgate backup FILE`, and then with it `intentgate restore FILE`",
        "它是空的，而本站的数据还在 {file} 里；请先去掉 store.url 运行 `intentgate backup 文件`，再加上它运行 `intentgate restore 文件`"
    }
    postgres_is_out_of_reach(causes) { "there is no connection to PostgreSQL: {causes}", "连不上 PostgreSQL：{causes}" }
    postgres_says(refusal) { "PostgreSQL says: {refusal}", "PostgreSQL 报告：{refusal}" }
    no_answer_from_postgres(seconds) { "PostgreSQL doesn't answer within {seconds} s", "PostgreSQL 在 {seconds} 秒内没有响应" }
    database_is_not_utf8(encoding) {
        "the database's encoding is {encoding}; make one with ENCODING 'UTF8'",
        "数据库的编码是 {encoding}；请用 ENCODING 'UTF8' 创建数据库"
    }
    schema_is_not_ours(schema) {
        "the schema {schema} has another program's tables; name an empty or a new one in store.schema",
        "模式 {schema} 里有其他程序的表；请在 store.schema 中指定一个空的或新的模式"
    }
    check_postgres() {
        "check the address, the user and the password; a private CA goes in store.ca_file; the user must own store.schema, or may create it",
        "请检查地址、用户和密码；私有 CA 的证书写在 store.ca_file；该用户须拥有 store.schema，或有权创建它"
    }
    checked_without_store(cause) {
        "the files were checked without what analysts have published, since the store can't be read: {cause}",
        "存储库无法读取，因此检查时没有包含分析师发布的内容：{cause}"
    }
    conversations_missed() {
        "in the last minute, PostgreSQL was down, or slower than history.store_timeout_ms, so some questions were decided without their earlier turns",
        "最近一分钟内，PostgreSQL 不可用，或响应慢于 history.store_timeout_ms，部分问题判定时没有参考前几轮"
    }
    revisions_differ(revision, replicas) {
        "the site's revision is {revision}, and these replicas lag, or can't reach the store: {replicas}",
        "本站当前的版本是 {revision}，以下副本已落后，或连不上存储库：{replicas}"
    }
    files_are_late() {
        "the site has had other versions of these files since, so those here change nothing",
        "本站后来有过这些文件的其他版本，因此这里的不起作用"
    }
    wait_or_restore() {
        "give every replica the same files; to go back to these on purpose, restore their revision in History",
        "请让每个副本都拿到相同的文件；如果确实要退回这些文件，请在“历史”中恢复相应的版本"
    }
    replica_has_outdated_file(file) {
        "a replica started with it, and it deletes {file} or takes it back to how it once was",
        "它来自一个刚启动的副本，并且会删除 {file}，或把它退回以前的状态"
    }
    old_transaction_is_open() {
        "the rows are deleted, but an older transaction in PostgreSQL, such as a dump's, still keeps their bytes; run this again once it has ended",
        "记录已删除，但 PostgreSQL 里有一个更早的事务（如正在进行的导出）仍保留着它们的字节；请在它结束后再运行一次"
    }
    left_with_replicas() {
        "left: PostgreSQL's own write-ahead log and backups; and on other replicas, their decision logs, earlier stores and what store.keep_days = 0 keeps in memory. Where they have those, run this on each",
        "未擦除：PostgreSQL 自身的预写日志和备份；以及其他副本上的判定日志、以前的存储库和 store.keep_days = 0 时留在内存里的内容。如有这些内容，请在每个副本上运行本命令"
    }
    no_temporary_file(folder) {
        "no temporary file can be made in {folder}; name a writable folder in TMPDIR",
        "无法在 {folder} 中创建临时文件；请用 TMPDIR 指定一个可写的文件夹"
    }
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
