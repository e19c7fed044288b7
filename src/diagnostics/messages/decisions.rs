//! Why a question got its type, or couldn't be read.

super::messages! {
    decided_by(place) { "decided by {place}", "由 {place} 决定" }
    nothing_written() {
        "no rule wrote a type, so the user's choice stands",
        "没有规则输出类型，沿用用户所选"
    }
    mode_off(place) {
        "{place} wrote a type that rules.modes leaves out, so the user's choice stands",
        "{place} 输出的类型不在 rules.modes 里，沿用用户所选"
    }
    not_routable() {
        "the question is blank or its mode is unknown, so the user's choice stands",
        "问题是空的，或者模式无法识别，沿用用户所选"
    }
    too_costly() {
        "the rules would take too long on this question, so the user's choice stands",
        "规则处理这个问题耗时过长，沿用用户所选"
    }
    pick_was_changed() {
        "The user's pick decided: they had just changed it.",
        "按用户所选：用户刚刚切换了模式。"
    }
    pick_was_insisted_on() {
        "The user's pick decided: they asked again after we had sent the question to another mode.",
        "按用户所选：这个问题被改写过模式，用户仍然坚持再问。"
    }
    retry_keeps_its_mode() {
        "This question was asked a moment ago, so it keeps the mode that it got then.",
        "这个问题刚刚问过，沿用当时的模式。"
    }
    pick_stands_for_bare_term() {
        "The user's pick decided: a bare term could be meant for any mode.",
        "按用户所选：问题只是一个词语，看不出要问什么。"
    }
    pick_stands_unless_plain(kind) {
        "The user's pick decided: the words lean towards {kind}, but not plainly enough to overrule it.",
        "按用户所选：从措辞看更像{kind}，但还不够明显，不足以改掉用户的选择。"
    }

    question_line(question) { "question  {question:?}", "问题      {question:?}" }
    wording_line(wording) { "wording   {wording:?}", "措辞      {wording:?}" }
    incoming_line(kind) { "incoming  {kind}", "用户所选  {kind}" }
    subject_line(subject) { "subject   {subject:?}", "主题      {subject:?}" }
    overruled_line(kind, place) { "decided   {kind} by {place}, before after/ ran", "原判      {kind}，由 {place} 决定，后被 after/ 改写" }
    overruled_choice_line(kind) { "decided   {kind}, the user's choice, before after/ ran", "原判      {kind}，即用户所选，后被 after/ 改写" }
    example_line(place) { "example   {place}", "示例      {place}" }
    doubtful_example_line() {
        "          It is doubtful: the model is sure of another type, and no other mark supports it.",
        "          这条标注存疑：模型对另一个类型很有把握，也没有别的标注佐证。"
    }
    guess_line(kind, confidence, features) {
        "guess     {kind} at {confidence}, from {features}",
        "模型判断  {kind}，把握 {confidence}，依据 {features}"
    }
    other_guesses_line(none, follow_up) {
        "          none at {none}, a follow-up at {follow_up}",
        "          不改的可能 {none}，追问的可能 {follow_up}"
    }
    model_line(model) { "model     {model}", "所用模型  {model}" }
    built_in_model() { "the built-in one", "内置模型" }
    encoder_model() { "the encoder, with the built-in one", "编码器与内置模型" }
    built_in_model_since(cause) { "the built-in one, since {cause}", "内置模型，因为{cause}" }
    encoder_unavailable() { "the encoder isn't loaded", "编码器没有加载" }
    encoder_busy() { "the encoder had no time for it", "编码器来不及处理" }
    encoder_late() { "the encoder was late", "编码器超时" }
    encoder_failed() { "the encoder failed", "编码器出错" }
    llm_line(cause) { "llm       no answer: {cause}", "大模型    没有回答：{cause}" }
    llm_is_off() { "off", "没有启用" }
    llm_was_busy() { "busy", "同时进行的请求太多" }
    llm_breaker_was_open() { "breaker_open", "连续出错，已暂停调用" }
    llm_prompt_was_too_large() { "prompt_too_large", "提示词太长" }
    llm_timed_out() { "timeout", "超时" }
    llm_was_unreachable() { "unreachable", "无法连接" }
    llm_was_rate_limited() { "rate_limited", "被限流" }
    llm_had_server_error() { "server_error", "对方服务器出错" }
    llm_rejected_request() { "rejected", "请求被拒绝" }
    llm_reply_was_too_large() { "reply_too_large", "回复太长" }
    llm_reply_was_malformed() { "malformed", "回复的格式有误" }
    llm_named_no_type() { "no_type", "回复里没有类型" }
    llm_named_several_types() { "several_types", "回复里有多个类型" }
    llm_cause_line(cause) { "          {cause:?}", "          {cause:?}" }
    step_writes(source, kind) { "{source} writes {kind}", "{source} 输出{kind}" }
    step_is_empty(source) { "{source} is empty", "{source} 为空" }
    step_holds(source, value) { "{source} is true, of {value}", "{source} 成立，值为 {value}" }
    step_fails(source, value) { "{source} is false, of {value}", "{source} 不成立，值为 {value}" }
    keyword_matched(keyword, text) { "`{keyword}` matched {text:?}", "`{keyword}` 匹配到 {text:?}" }
    list_matched(keyword, list, text) {
        "`{keyword}` of list.{list} matched {text:?}",
        "list.{list} 里的 `{keyword}` 匹配到 {text:?}"
    }
    keyword_blanked(text) {
        "{text:?} is in the question, but `wording` blanked it as the name of the user's own data",
        "问题里有 {text:?}，但它是用户自己数据的名称，`wording` 已将其略去"
    }
    steps_left_out() { "Further steps are left out.", "后面的步骤已省略。" }

    body_not_utf8() { "the body is not JSON: it is not UTF-8", "请求体不是 JSON：它不是 UTF-8 编码" }
    body_not_json(cause) { "the body is not JSON: {cause}", "请求体不是 JSON：{cause}" }
    body_too_deep(limit) { "the JSON nests more than {limit} deep", "JSON 的嵌套超过了 {limit} 层" }
    body_has_no_question() { "sentence.query is missing", "缺少 sentence.query" }

    would_be_rerouted(rerouted, rows) { "{rerouted} of {rows} questions would be rerouted", "{rows} 个问题中有 {rerouted} 个会被改判" }
    in_subject(rerouted, rows, subject) { "{rerouted} of {rows} in the subject {subject:?}", "主题 {subject:?}：{rows} 个中有 {rerouted} 个" }
    wrote_questions(count, path) { "wrote {count} questions to {path}", "已将 {count} 个问题写入 {path}" }
    cells_cut(count) {
        "warning: {count} cells were cut to a spreadsheet's 32,767 characters, or had a NUL replaced",
        "警告：有 {count} 个单元格超过了表格的 32767 字上限而被截断，或者其中的 NUL 字符已被替换"
    }
    decisions_left_out(count) {
        "warning: {count} decisions are left out, since there are too many distinct questions",
        "警告：不同的问题太多，有 {count} 条未能写入"
    }
}
