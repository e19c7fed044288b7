//! Files and directories.

use std::io::{self, ErrorKind};

use crate::diagnostics::{Language, Localize};

/// The operating system's errors are in English, so the common ones are translated here.
impl Localize for io::Error {
    fn localize(&self, language: Language) -> String {
        if language == Language::English || self.raw_os_error().is_none() {
            return self.to_string();
        }
        let chinese = match self.kind() {
            ErrorKind::NotFound => "文件或目录不存在",
            ErrorKind::PermissionDenied => "没有权限",
            ErrorKind::AlreadyExists => "已有同名的文件",
            ErrorKind::IsADirectory => "这是目录，不是文件",
            ErrorKind::NotADirectory => "路径中有一段不是目录",
            ErrorKind::ReadOnlyFilesystem => "文件系统是只读的",
            ErrorKind::StorageFull => "磁盘已满",
            ErrorKind::QuotaExceeded => "超出了磁盘配额",
            ErrorKind::FileTooLarge => "文件太大",
            ErrorKind::ConnectionRefused => "连接被拒绝",
            ErrorKind::ConnectionReset => "连接被对方中断",
            ErrorKind::TimedOut => "超时",
            _ => return self.to_string(),
        };
        chinese.to_owned()
    }
}

impl Localize for serde_json::Error {
    fn localize(&self, language: Language) -> String {
        match language {
            Language::English => self.to_string(),
            Language::Chinese if self.is_eof() => "内容不完整".to_owned(),
            Language::Chinese => format!(
                "第 {} 行第 {} 个字节附近写法有误",
                self.line(),
                self.column()
            ),
        }
    }
}

super::messages! {
    same_file_twice(other) { "this stands for {other}, which is there too", "它代表 {other}，而那个文件也存在" }
    keep_one_of_them() { "keep one of the two", "请只保留其中一个" }
    unreadable(cause) { "this can't be read: {cause}", "无法读取：{cause}" }
    check_access() {
        "check that it exists, and that intentgate's user may read it",
        "请确认它存在，并且运行 intentgate 的用户有权读取"
    }
    no_answer_from_disk(seconds) {
        "reading this has hung for {seconds} s, as it does when a network share is lost",
        "读取已卡住 {seconds} 秒，网络共享断开时会这样"
    }
    check_the_mount() {
        "check the disk or the mount; edits load again as soon as it answers",
        "请检查磁盘或挂载；一旦恢复，修改会自动加载"
    }
    not_text(line, encoding) { "line {line} is not {encoding} text", "第 {line} 行不是 {encoding} 编码的文字" }
    save_as_utf8() {
        "save the file as UTF-8; from Excel, save a table as \"CSV UTF-8\" or as xlsx",
        "请以 UTF-8 编码保存；在 Excel 里请另存为“CSV UTF-8”或 xlsx"
    }
    empty_file() {
        "this file is empty, as a half-finished save leaves it",
        "这个文件是空的，保存到一半时会这样"
    }
    save_again() { "save it again, or delete it", "请重新保存，或者删除它" }
    file_too_large(mebibytes) { "this file is larger than {mebibytes} MiB", "这个文件超过了 {mebibytes} MiB" }
    split_it() { "split it, or take it out", "请拆分它，或者把它移走" }
    directory_too_large(files, mebibytes) {
        "this holds more than {files} files or {mebibytes} MiB",
        "这个目录超过了 {files} 个文件或 {mebibytes} MiB"
    }
    name_a_rules_directory() { "name a directory that has only rules", "请指定一个只存放规则的目录" }
    too_many_lines(limit) {
        "with this file, the rules and lists have more than {limit} lines",
        "加上这个文件，规则和词表合计超过了 {limit} 行"
    }
    no_rule_file() { "there is no .rule file", "没有任何 .rule 文件" }
    add_a_rule_file() {
        "add one, or put \":shipped\" last in rules.dir for the shipped rules",
        "请添加一个；要用自带的规则，就在 rules.dir 的最后加上 \":shipped\""
    }

    not_loaded() { "this file is not loaded", "这个文件不会被加载" }
    how_to_name_a_rule() {
        "a rule's name ends in .rule, and it stands in the rules directory itself or in after/; \
         Notepad adds .txt unless you save as \"All files\"",
        "规则文件要以 .rule 结尾，并直接放在规则目录或 after/ 下；记事本保存时若不选“所有文件”，会自动加上 .txt"
    }
    how_to_name_the_prompt() {
        "the prompt is named llm.prompt, and stands in the rules directory itself",
        "提示词要命名为 llm.prompt，并直接放在规则目录下"
    }
    how_to_name_a_list() {
        "a list is lists/NAME.txt, with one .txt and no subfolder, or a spreadsheet such as lists/NAME.xlsx",
        "词表应为 lists/名称.txt，只有一个 .txt，也不能放在子文件夹里；也可以是 lists/名称.xlsx 等表格"
    }
    how_to_name_a_table() {
        "save a table as .csv, .tsv, .xlsx or .jsonl",
        "表格请保存为 .csv、.tsv、.xlsx 或 .jsonl"
    }
    where_files_go() {
        "rules end in .rule, lists go in lists/, tables of questions in examples/ or tests/, and the subjects in subjects.csv",
        "规则以 .rule 结尾，词表放在 lists/，问题表放在 examples/ 或 tests/，主题表是 subjects.csv"
    }
    backup_copy() { "this looks like a backup copy, so it is skipped", "这像是备份副本，已跳过" }
    move_or_rename() {
        "move it out of the rules directory, or rename it if it should load",
        "请把它移出规则目录；如果需要加载，请改名"
    }

    whole_line_is_one_keyword() { "this whole line is one keyword", "这一整行会被当作一个关键词" }
    comment_on_own_line() { "put a comment on a line of its own, starting with #", "注释请单独写一行，以 # 开头" }
    keyword_on_own_line() { "put each keyword on a line of its own", "请每行只写一个关键词" }
    leave_quotes_out() { "leave the quotes out", "请去掉引号" }

    looks_like_a_copy(copy, original) { "{copy} looks like a copy of {original}, so it is not loaded", "{copy} 像是 {original} 的副本，因此没有加载" }
    remove_the_stale_one() {
        "move it out of the rules directory; or rename it, in place of the other or so that both load",
        "请把它移出规则目录；如果要用它替换原文件，或两个都需要，请改名"
    }
}
