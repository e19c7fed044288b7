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
  inDirectory: ["in rules directory {0}", "（第 {0} 个规则目录）"],
  fromLine: ["From line {0}", "第 {0} 行起"],
  noDiff: ["This file's changes can't be shown line by line.", "这个文件的改动无法逐行显示。"],
});

export const say = speaker(WORDS);
