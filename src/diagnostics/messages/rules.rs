//! A template that parses, but can't mean what its writer wanted.

super::messages! {
    unknown_name(name) { "unknown name `{name}`", "没有 `{name}` 这个名称" }
    see_the_names() {
        "the usual names are `question`, `wording`, `queryType`, `subject.name` and `list.NAME`; the manual's page on the language has all",
        "常用的名称有 `question`（问题）、`wording`（措辞）、`queryType`（所选模式）、`subject.name`（主题）和 `list.词表名`；其余见手册的“规则语言”"
    }
    unsupplied_name(name) { "nothing gives `{name}` a value", "`{name}` 没有取值的来源" }
    map_a_header(name) {
        "under [headers] in the settings, add \"{name}\" = \"X-Header-Name\"",
        "请在配置的 [headers] 下添加 \"{name}\" = \"X-Header-Name\""
    }
    forbidden_name(name) { "`{name}` can't be used here", "这里不能使用 `{name}`" }
    llm_type_is_the_answer() { "`llm.type` is the answer to this prompt", "`llm.type` 正是这段提示词的回答" }
    remove_it() { "remove it", "请删掉它" }

    unknown_function(name) { "unknown function `{name}`", "没有 `{name}` 这个函数" }
    the_functions_are(names) { "the functions are {names} and length", "可用的函数有 {names} 和 length" }
    empty_keyword() { "an empty keyword would match every question", "空的关键词会匹配所有问题" }
    remove_it_and_its_comma() { "remove it, along with its comma", "请删掉它和多余的逗号" }
    unknown_list(name) { "unknown list `{name}`", "没有 `{name}` 这个词表" }
    create_list(name) {
        "create lists/{name}.txt, with one keyword a line",
        "请新建 lists/{name}.txt，每行写一个关键词"
    }
    too_many_keywords(mebibytes) {
        "the keywords that rules search for come to more than {mebibytes} MiB",
        "规则要查找的关键词合计超过了 {mebibytes} MiB"
    }
    remove_some() { "remove some of them", "请删掉一部分" }
    regex_too_large() { "this regex is too large", "这个正则表达式太大" }
    regexes_too_large() { "with this one, the regexes are too large together", "加上这一个，正则表达式合计太大" }
    use_smaller_regexes() {
        "use smaller counts in {{…}}, and keep long runs of words in a list",
        "请减小 {{…}} 里的次数，并把大量词语放进词表"
    }
    bad_regex(cause) { "bad regex: {cause}", "正则表达式有误：{cause}" }
    regex_group_unclosed() { "unclosed group", "左括号 ( 没有对应的右括号" }
    regex_group_unopened() { "unopened group", "右括号 ) 没有对应的左括号" }
    regex_class_unclosed() { "unclosed character class", "方括号 [ 没有闭合" }
    regex_bad_range() { "a range in [ ] must go from one character up to another", "[ ] 里的范围应从一个字符到排在它后面的字符" }
    regex_nothing_to_repeat() { "there is nothing before this to repeat", "这个符号前面没有可以重复的内容" }
    regex_bad_count() { "a count is written {{2}} or {{2,5}}, the smaller first", "重复次数应写成 {{2}} 或 {{2,5}}，小的在前" }
    regex_bad_escape() { "this means nothing after \\", "\\ 后面的写法无效" }
    regex_look_around() { "look-ahead and look-behind are not supported", "不支持 (?=…)、(?!…) 这类环视" }
    regex_backreference() { "backreferences are not supported", "不支持 \\1 这类反向引用" }
    regex_not_understood() { "this part can't be read", "无法理解这一部分的写法" }
    escape_regex_marks() {
        "to match one of ( ) [ ] {{ }} ? * + . | as it is, put \\ before it",
        "要按原样匹配 ( ) [ ] {{ }} ? * + . | 这些符号，请在前面加 \\"
    }

    never_equal(name, value) { "`{name}` can never equal `{value}`", "`{name}` 永远不会等于 `{value}`" }
    it_is_one_of(words) { "it is one of {words}", "它只能是 {words} 之一" }
    it_is_a_whole_number() {
        "it is a whole number, written without a sign, decimals or leading zeros",
        "它是整数，不带正负号、小数或前导零"
    }
    it_is_a_whole_number_up_to(most) {
        "it is a whole number from 0 to {most}, written without a sign, decimals or leading zeros",
        "它是 0 到 {most} 的整数，不带正负号、小数或前导零"
    }
    it_is_a_fraction() { "it is a number from 0 to 1; compare it with < or >", "它是 0 到 1 的数，请用 < 或 > 比较" }
    number_against_text(name, value) {
        "`{name}` is a number, but `{value}` is text",
        "`{name}` 是数字，而 `{value}` 是文字"
    }
    use_ascii_digits() {
        "write the number in ASCII digits, such as 12 or 0.8",
        "请用半角数字，例如 12 或 0.8"
    }
    text_against_number(name, value) {
        "`{name}` is text, but `{value}` is a number",
        "`{name}` 是文字，而 `{value}` 是数字"
    }
    use_length(name) { "to count its characters, write `length({name})`", "要比较字数，请写 `length({name})`" }
    name_as_literal(name) {
        "`{name}` is a name, but only a literal can stand here",
        "`{name}` 是名称，但这里只能写具体的值"
    }
    search_with_list(list) {
        "to search with the list, write `contains(NAME, {list})`",
        "要用这个词表查找，请写 `contains(名称, {list})`"
    }
    quote_the_name(name) {
        "write a value here, or \"{name}\" in quotes if you mean those letters",
        "请写一个值；如果指的就是这几个字，请加引号写成 \"{name}\""
    }

    stray_text(text) { "a rule can't write `{text}`", "规则不能输出 `{text}`" }
    elseif_is_one_word() { "write `@elseif` as one word", "`@elseif` 要连写" }
    comments_start_so() { "a comment starts with `@#`", "注释要以 `@#` 开头" }
    a_rule_writes(outputs) {
        "a rule writes one of {outputs}; a comment starts with `@#`",
        "规则只能输出 {outputs} 之一；注释要以 `@#` 开头"
    }
    setter_in_rule() { "a setter does nothing in a rule", "这个设置指令在规则里不起作用" }
    move_to_prompt() { "move it to llm.prompt", "请把它移到 llm.prompt" }

    unreachable() { "this can never be reached", "这里永远不会执行到" }
    always_written_before() {
        "a type is always written before it, and the first type written wins",
        "在它之前总会输出一个类型，而最先输出的类型生效"
    }
    earlier_branch_takes_all() {
        "an earlier branch takes every question that it would",
        "符合它的问题都已被前面的分支拿走"
    }
    two_values_at_once() {
        "one name can't equal two values; `or` may be what you mean",
        "一个名称不可能同时等于两个值；是不是想用 `or`？"
    }
    never_such_a_value() { "the name never has such a value", "这个名称不会有这样的值" }
    change_move_or_remove() { "change it, move it up, or remove it", "请修改它、把它上移，或者删掉它" }

    no_prompt() {
        "the rules read `llm.type` and `llm.url` is set, but there is no prompt",
        "规则读取了 `llm.type`，也配置了 `llm.url`，但没有提示词"
    }
    add_prompt() {
        "add llm.prompt to the rules directory; the shipped rules have one to start from",
        "请在规则目录里添加 llm.prompt；自带的规则里有一份可供参考"
    }

    too_many_lists(limit) { "this regex names a list more than {limit} times", "这个正则表达式引用词表超过了 {limit} 次" }
    word_boundary() {
        "to `\\b` a Chinese character is a letter, so this misses a word that stands next to one, as in 今年GMV多少",
        "`\\b` 把汉字也算作字母，所以紧挨着汉字的词（如“今年GMV多少”）匹配不到"
    }
    use_contains_for_words() {
        "write `contains(question, gmv)`, which finds whole English words there too; or `(?-u:\\b)` in a regex",
        "请改用 `contains(question, gmv)`，它按完整的英文单词查找；或在正则里写 `(?-u:\\b)`"
    }
    searched_as_it_stands(text) {
        "`{text}` is searched for as one keyword, with all its marks and spaces",
        "`{text}` 会连同其中的符号和空格，被当作一个关键词查找"
    }
    marks_are_text(text) { "the marks round `{text}` are no quotes, and count as text", "`{text}` 两边的符号不是引号，会被当作文字" }
    write_instead(text) { "write `{text}`", "请写成 `{text}`" }

    decided_only_after() {
        "`decided` is the type that the rules have settled on, so only a file in after/ can read it",
        "`decided` 是规则定下的类型，只有 after/ 里的文件才能读取"
    }
    add_subjects_table() {
        "add subjects.csv to the rules directory, with the columns `id` and `name` (主题ID, 主题名称)",
        "请在规则目录里添加 subjects.csv，包含“主题ID”和“主题名称”两列"
    }
    name_the_subject() { "no row of the subjects table has this name", "主题表里没有这个名称" }
}
