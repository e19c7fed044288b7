// Everything that the page says, in English and Chinese. {0}, {1}… are filled in by say().

const WORDS = /** @type {const} */ ({
  workbench: ["workbench", "工作台"],
  otherLanguage: ["中文", "English"],
  revision: ["Revision", "版本"],
  loadedAt: ["loaded {0}", "加载于 {0}"],
  live: ["Live", "运行中"],
  offline: ["Not connected", "连接中断"],
  refused: ["Edit refused", "修改被拒绝"],

  held: ["Edit held", "修改待批准"],
  heldTitle: ["An edit is waiting for approval, and is not live.", "有一次修改正等待批准，尚未生效。"],
  heldText: ["Revision {0} is held: {1}. Revision {2} keeps serving.", "版本 {0} 已暂缓生效：{1}。版本 {2} 仍在运行。"],
  heldFiles: ["Files: ", "涉及的文件："],
  heldChanges: ["{0} of {1} distinct recent questions would change:", "近期 {1} 个不同的问题中，有 {0} 个会改变："],
  heldExamples: ["See {0} of them", "查看其中 {0} 个"],
  approve: ["Approve, and make it live", "批准并生效"],
  approveByCommand: ["To approve it, have an operator run ", "如需批准，请让运维人员运行 "],
  approveFailed: ["It wasn't approved: {0}", "未能批准：{0}"],
  rolloutTitle: ["Gradual start.", "逐步启用中。"],
  rolloutSubjects: ["Questions are rerouted in these subjects: {0}. ", "这些主题里的问题会改写模式：{0}。"],
  rolloutPercent: ["Those of {0}% of users are rerouted. ", "{0}% 用户的问题会改写模式。"],
  rolloutText: ["The rest are only decided and counted.", "其余问题只判定和统计，不做改动。"],
  subject: ["Subject", "主题"],
  overruled: ["Before after/", "after/ 改写前"],
  alertTitle: ["This needs an operator.", "需要运维人员处理。"],
  otherGuesses: ["Small talk: {0}. A follow-up: {1}.", "是闲话的可能 {0}，是追问的可能 {1}。"],
  byEncoder: ["By the encoder and the built-in model.", "由编码器与内置模型判断。"],
  byBuiltInModel: ["By the built-in model.", "由内置模型判断。"],
  offlineTitle: ["The server can't be reached.", "无法连接服务器。"],
  offlineText: ["What you see may be out of date. The page keeps trying.", "页面内容可能已过时，正在自动重试。"],
  refusedTitle: ["Your edit was refused, and is not live.", "修改被拒绝，尚未生效。"],
  refusedText: ["Revision {0} keeps serving. Mend this and save again.", "版本 {0} 仍在运行。请改正后重新保存。"],
  stateTitle: ["Serving a saved copy.", "正在使用保存的副本。"],
  stateText: [
    "The rule files were broken or held at start, so the last good revision was taken from state.dir.",
    "启动时规则文件有误或尚待批准，已从 state.dir 恢复上一个可用版本。",
  ],
  observeTitle: ["Observe mode.", "观察模式。"],
  observeText: [
    "Questions are decided and counted, but each goes on in the mode that the user chose.",
    "照常判定和统计，但不做改动：问题仍按用户所选的模式处理。",
  ],
  savedTitle: ["Revision {0} is now live.", "新版本 {0} 已生效。"],
  dismiss: ["Dismiss", "知道了"],
  warnings: ["The live rules have warnings", "当前规则有警告"],

  tryTitle: ["Try a question", "试一个问题"],
  tryHint: ["Type a question, or paste a whole request as JSON", "输入问题，或粘贴完整的 JSON 请求"],
  explain: ["Explain", "解释"],
  incoming: ["User's choice", "用户所选"],
  previous: ["Turn before", "上一轮"],
  subjectId: ["Subject id", "主题 ID"],
  none: ["None", "无"],
  idle: [
    "Try a question, or pick a recent decision, to see how the rules decide it. A trial leaves no trace in history, metrics or the log.",
    "试一个问题，或点选一条最近的判定，查看规则如何得出结果。试问不会计入对话历史、指标和日志。",
  ],
  failed: ["That couldn't be explained: {0}", "无法解释：{0}"],
  gone: ["That decision is no longer kept.", "这条判定已不再保留。"],
  stale: ["This is how revision {0} decided it, not the live one.", "这是版本 {0} 的结果，并非当前版本。"],

  rule: ["decided by", "判定位置"],
  nothingWritten: ["No rule wrote a type, so the user's choice stands.", "没有规则写出类型，沿用用户所选。"],
  modeOff: [
    "The user's choice stands: rules.modes leaves out the type written at",
    "写出的类型不在 rules.modes 中，沿用用户所选。写出位置",
  ],
  tooCostly: ["The rules would take too long, so the user's choice stands.", "规则耗时过长，沿用用户所选。"],
  notRoutable: [
    "The question is blank or its mode is unknown, so the user's choice stands.",
    "问题为空或模式未知，沿用用户所选。",
  ],
  atTheTime: ["At the time", "当时的判定"],
  history: ["Earlier turns", "之前的对话"],
  wording: ["Wording", "措辞（wording）"],
  matched: ["Matched", "命中"],
  blanked: ["Blanked", "已屏蔽"],
  blankedText: [
    "“{0}” is in the question, but wording blanked it as the name of the user's own data.",
    "问题中有“{0}”，但它属于用户自己的数据名称，已从 wording 中去掉。",
  ],
  example: ["Example", "示例"],
  guess: ["Guess", "模型推测"],
  confidence: ["confidence {0}", "置信度 {0}"],
  llm: ["LLM", "大模型"],
  llmOff: ["Not asked", "未调用"],
  noAnswer: ["No answer: {0}", "没有回答：{0}"],

  rules: ["Rules", "规则"],
  decidedHere: ["decided here", "在此判定"],
  passed: ["passed through", "已经过"],
  notReached: ["not reached", "未执行"],
  true: ["true", "成立"],
  false: ["false", "不成立"],
  read: ["read {0}", "取值 {0}"],
  found: ["found “{0}”", "命中“{0}”"],
  wrote: ["writes {0}", "写出 {0}"],
  empty: ["empty, so it writes nothing", "为空，不写出类型"],

  recent: ["Recent decisions", "最近的判定"],
  recentOff: [
    "Recent questions are not kept, since admin.recent_decisions is 0.",
    "admin.recent_decisions 为 0，不保留最近的问题。",
  ],
  recentEmpty: ["No question has come in yet.", "还没有收到问题。"],
  noRule: ["no rule", "无规则命中"],
  changed: [
    "The live rules would change {0} of {1} made under earlier rules.",
    "旧规则做出的 {1} 条判定中，当前规则会改变 {0} 条。",
  ],
  onlyChanged: ["Only these", "只看这些"],
  lacksLlm: ["The live rules read an LLM answer that wasn't recorded.", "当前规则要用到大模型的回答，但当时没有记录。"],

  subjects: ["Subjects seen lately", "最近出现的主题"],
  subjectsHint: [
    "A rule reads these as sentence.subjectId, and the names that subjects.csv gives them as subject.name.",
    "规则中用 sentence.subjectId 读取 ID；在 subjects.csv 里起名后，可用 subject.name 读取名称。",
  ],
  subjectsEmpty: ["No question has named a subject yet.", "还没有带主题 ID 的问题。"],

  site: ["This server", "服务信息"],
  rulesDirs: ["Rules from", "规则来源"],
  builtIn: ["Built in. Run `intentgate init DIR` for files to edit.", "内置规则。运行 `intentgate init DIR` 可生成规则文件。"],
  modes: ["Modes", "启用的模式"],
  examples: ["Examples", "示例数"],
  tests: ["Tests", "测试数"],
  chatPaths: ["Chat paths", "对话路径"],
  chatPathsEmpty: ["None seen yet", "尚未发现"],
  upstreams: ["Upstreams", "上游"],
  healthy: ["up", "正常"],
  unhealthy: ["down", "不可用"],
  version: ["Version", "程序版本"],
});

/** @typedef {keyof typeof WORDS} Word */

const STORAGE_KEY = "intentgate.language";

/** @type {string} */
export let language = (stored() ?? navigator.language).startsWith("zh") ? "zh-CN" : "en";

function stored() {
  try {
    return localStorage.getItem(STORAGE_KEY);
  } catch {
    return null;
  }
}

export function switchLanguage() {
  language = language === "en" ? "zh-CN" : "en";
  try {
    localStorage.setItem(STORAGE_KEY, language);
  } catch {
    // With storage blocked, the choice lasts until the page is closed.
  }
}

/** @param {Word} word @param {(string | number)[]} values */
export function say(word, ...values) {
  return WORDS[word][language === "en" ? 0 : 1].replace(/\{(\d)\}/g, (_, at) => String(values[at]));
}
