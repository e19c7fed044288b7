//! A template that can't be parsed.

super::messages! {
    unclosed_block(opener) { "this `{opener}` is never closed", "这个 `{opener}` 没有结束" }
    add_closer(closer) { "add `{closer}` after its last branch", "请在最后一个分支之后加上 `{closer}`" }
    stray_directive(directive, opener) {
        "`{directive}` has no open `{opener}`",
        "`{directive}` 前面没有与它配对的 `{opener}`"
    }
    add_opener(opener) {
        "remove it, or add `{opener} (…)` above it",
        "请删掉它，或者在它上面加上 `{opener} (…)`"
    }
    branch_after_last(branch, last) { "`{branch}` comes after `{last}`", "`{branch}` 写在了 `{last}` 后面" }
    one_last_branch(last) {
        "a block has one `{last}`, as its last branch",
        "一个块只能有一个 `{last}`，而且要放在最后"
    }
    text_before_case() {
        "nothing is written between `@switch` and its first `@case`",
        "`@switch` 和第一个 `@case` 之间的内容不会生效"
    }
    start_with_case() {
        "start the branch with `@case(…)` or `@default`",
        "请用 `@case(…)` 或 `@default` 开始这个分支"
    }
    too_deep(limit) { "this nests more than {limit} deep", "这里的嵌套超过了 {limit} 层" }
    check_blocks_are_closed() {
        "check that the blocks above are closed, or join conditions with `and`",
        "请检查上面的块是否都已结束，或者用 `and` 把条件连起来"
    }
    too_many_parts(limit) {
        "the rules have more than {limit} parts (conditions, values and stretches of text)",
        "规则的组成部分（条件、值和文字段）超过了 {limit} 个"
    }
    move_words_to_lists() {
        "keep long runs of words in a list, and single questions in examples/",
        "请把大量词语放进词表，把单个问题放进 examples/"
    }
    unclosed_quote() { "this quote is never closed", "这个引号没有配对" }
    close_quote(quote) { "end the text with {quote} on the same line", "请在同一行用 {quote} 结束这段文字" }

    expected_here(what) { "expected {what} here", "这里缺少{what}" }
    expected_but_found(what, found) { "expected {what}, found `{found}`", "这里应该是{what}，却写了 `{found}`" }
    punctuation(mark) { "`{mark}`", "符号 `{mark}`" }
    a_comparison() { "a comparison", "比较符" }
    a_value() { "a value", "一个值" }
    a_name() { "a name", "一个名称" }
    use_parentheses() { "put the rest of the directive in parentheses", "请把指令的其余部分放在括号里" }
    compare_it(name) {
        "compare it with =, !=, <, >, <= or >=, as in `{name} = value`",
        "请用 =、!=、<、>、<= 或 >= 比较，例如 `{name} = 值`"
    }
    say_what_to_look_for() {
        "say what to look for, as in `contains(wording, 为什么)`",
        "请写明要找什么，例如 `contains(wording, 为什么)`"
    }
    write_null() { "write `null` to test for an empty value", "要判断是否为空，请写 `null`" }
    start_with_a_name() { "start with a name, such as `question`", "请以名称开头，例如 `question`" }
    close_parentheses() {
        "close each `(`, join conditions with `and` or `or`, part keywords with commas, \
         and put a value that has spaces in \"quotes\"",
        "每个 `(` 都要配对；条件之间用 `and` 或 `or`；关键词之间用逗号；带空格的值要加\"引号\""
    }
    bad_setter_number(text) { "`{text}` can't be set here", "这里不能设为 `{text}`" }
    write_a_whole_number() { "write a whole number, such as 200", "请写整数，例如 200" }
    write_a_number() { "write a number, such as 0.7", "请写数字，例如 0.7" }
}
