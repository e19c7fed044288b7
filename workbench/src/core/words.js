// The words that several views share.

import { speaker } from "./language.js";

export const WORDS = /** @type {const} */ ({
  DataQuery: ["DataQuery", "问数据"],
  AnalysisBreak: ["AnalysisBreak", "问思路"],
  Knowledge: ["Knowledge", "问知识"],
  none: ["Leave as is", "不改"],
  noneMeans: ["No real question, such as a greeting: keep the user's choice", "寒暄等不算提问的话：沿用用户所选"],
  noRule: ["no rule", "无规则命中"],
  noSubject: ["No subject", "无主题"],
  anySubject: ["All subjects", "全部主题"],
  masked: ["*** hides a phone, identity or card number, or an e-mail address.", "*** 是已脱敏的电话、证件号、卡号或邮箱。"],

  loading: ["Loading…", "正在加载…"],
  retry: ["Try again", "重试"],
  cancel: ["Cancel", "取消"],
  unreachable: ["The server can't be reached.", "无法连接服务器。"],
  timedOut: ["The server took too long to answer.", "服务器长时间没有响应。"],
  showAll: ["Show all {0}", "显示全部 {0} 条"],

  error: ["Error", "错误"],
  warning: ["Warning", "警告"],
  help: ["What to do: ", "建议："],
  fileLine: ["{0}, line {1}", "{0} 第 {1} 行"],

  added: ["new", "新增"],
  edited: ["edited", "修改"],
  removed: ["deleted", "删除"],
  publishedFile: ["(published)/{0}", "（已发布）/{0}"],
  onServer: ["on the server", "（服务器上）"],
  inDirectory: ["in rules directory {0}", "（第 {0} 个规则目录）"],
  fromLine: ["From line {0}", "第 {0} 行起"],
  noDiff: ["This file's changes can't be shown line by line.", "这个文件的改动无法逐行显示。"],
  trialSummary: ["{0} of {1} distinct recent questions get another type.", "近期 {1} 个不同的问题中，有 {0} 个因此改变。"],

  marks: ["{0} {0:mark|marks}", "{0} 条标注"],
  routes: ["{0} word {0:route|routes}", "{0} 条关键词分流"],
  subjects: ["{0} subject {0:name|names}", "{0} 个主题名称"],
  removals: ["{0} {0:removal|removals}", "{0} 项删除"],
  files: ["{0} {0:file|files}", "{0} 个文件"],
  separator: [", ", "、"],
  everyQuestion: ["Every question", "所有问题"],
  onlyIn: ["only in ", "仅限主题 "],
  onlyAfter: ["only after {0}", "仅限上一轮是{0}时"],
});

export const say = speaker(WORDS);
