//! The LLM as a teacher.

super::messages! {
    no_llm_to_label_with() {
        "no LLM is set up; an operator must set llm.url and llm.model",
        "还没有配置大模型；请运维人员设置 llm.url 和 llm.model"
    }
    labelling_waits_for_users() {
        "the labelling is waiting, since users' questions keep the LLM busy; it goes on when they let up",
        "大模型一直在处理用户的问题，标注正在等待；空闲后会自动继续"
    }
    labelling_model_changed(model) {
        "the labelling has stopped, since llm.model is no longer {model}; accept or discard its labels, and start again",
        "llm.model 已不是 {model}，标注已停止；请先采纳或丢弃已有的标注，再重新开始"
    }
    no_prompt_to_label_with() {
        "the rules have no llm.prompt; an operator can copy the one in the shipped rules",
        "规则里没有提示词 llm.prompt；请运维人员从自带的规则里复制一份"
    }
    labelling_runs_already(by) { "the LLM is already labelling, for {by}; wait, or stop it first", "大模型正在标注（由 {by} 发起）；请等它结束，或者先停止" }
    nothing_to_label() { "there is no question there that still lacks a label", "这里没有尚未标注的问题" }
    no_labelling_under_way() { "no labelling is under way", "当前没有未完成的标注任务" }
    no_upload() { "no table is uploaded", "还没有上传表格" }
    labelling_fails(cause) { "the LLM gave no label: {cause}", "大模型没有给出标注：{cause}" }
    with_cause(what, cause) { "{what} ({cause})", "{what}（{cause}）" }
    labelling_needs_stored_questions() {
        "store.keep_days is 0, so only the server has questions; start it on the workbench",
        "store.keep_days 为 0，问题只保存在服务进程里；请在工作台发起标注"
    }
    labelling_started(count) { "{count} distinct questions are to be labelled", "共有 {count} 个不同的问题待标注" }
    labelling_goes_on() { "an earlier run goes on; `--stop` stops it", "继续此前的标注任务；可用 `--stop` 停止" }
    labelling_progress(done, total) { "{done} of {total} asked", "已询问 {done} / {total}" }
    labelling_gives_up(fault) {
        "{fault}. The run is kept, and goes on with a server or the next `intentgate label`",
        "{fault}。任务已保留，服务启动或再次运行 `intentgate label` 时会继续"
    }
    labelling_stopped() { "the labelling is stopped, and its labels so far are kept", "标注已停止，已有的结果会保留" }
    labelling_failures(count) { "{count} questions got no label; the next run asks them again", "有 {count} 个问题没有得到标注，下次会重新询问" }
    llm_labels_discarded() { "the LLM's labels are discarded; any that were accepted stay", "已丢弃大模型的标注；已经采纳的不受影响" }
    llm_agreement(agreed, asked) { "it agreed with {agreed} of {asked} marks that people had made", "在人工标注过的 {asked} 个问题上，它与其中 {agreed} 个一致" }
    llm_agreement_unknown() { "nobody has marked a question yet, so nothing says how good its labels are", "还没有人工标注可供对照，所以无法判断它的标注是否可靠" }
    llm_labels_wait(count, disagreements) {
        "{count} labels wait under Review on the workbench, and {disagreements} of them differ from the rules",
        "有 {count} 条标注在工作台的“复核”页等待处理，其中 {disagreements} 条与现有规则的判定不同"
    }
}
