// The words of the history tab.

import { speaker } from "../core/language.js";

export const WORDS = /** @type {const} */ ({
  title: ["History of the rules", "规则的修改历史"],
  replicas: ["Replicas", "副本"],
  host: ["Host", "主机"],
  version: ["Program", "程序版本"],
  revision: ["Revision", "规则版本"],
  standing: ["State", "状态"],
  inStep: ["In step", "已同步"],
  lags: ["Behind", "落后"],
  silent: ["Silent for {0} s", "已有 {0} 秒没有消息"],
  about: [
    "Newest first. Undo takes out one change, and Restore all the later ones. Either is a change too, and can be undone.",
    "最新的在最上面。“撤销”只撤下这一次修改，“恢复”会撤下它之后的所有修改。撤销和恢复本身也可以再撤销。",
  ],
  aboutOwnSubjects: [
    "The changes in your subjects, newest first. Undo takes out one change, and can itself be undone.",
    "这里只列出你负责的主题里的修改，最新的在最上面。“撤销”只撤下这一次修改，撤销本身也可以再撤销。",
  ],
  onlyEditors: ["Newest first. Going back takes an editor.", "最新的在最上面。撤销或恢复需要编辑者权限。"],
  newer: ["Newer", "较新的"],
  older: ["Older", "更早的"],

  current: ["Live", "当前版本"],
  earlier: ["Went live", "已生效"],
  reverted: ["Undone", "已撤销"],
  held: ["Awaits approval", "待批准"],
  refused: ["Refused", "被拒绝"],
  dropped: ["Dropped", "已放弃"],
  replaced: ["Saved over", "已被覆盖"],
  someone: ["an operator", "运维人员"],
  you: ["you", "你自己"],
  separator: [", ", "、"],

  // Parts of a change's sentence.
  firstRules: ["The rules at the first start", "首次启动时的规则"],
  upgraded: ["The rules when the program was upgraded", "程序升级时的规则"],
  undid: ["undid #{0}", "撤销了 #{0}"],
  wentBack: ["went back to #{0}", "恢复到了 #{0}"],
  imported: ["imported {0}", "导入了 {0}"],
  changedItems: ["changed {0}", "改动了 {0}"],
  changedNothing: ["changed nothing that loads", "没有改动任何会加载的内容"],
  acceptedLabels: ["accepted {0} of the LLM's labels", "采纳了大模型的 {0} 条标注"],
  addedFile: ["added {0}", "新增了 {0}"],
  editedFile: ["edited {0}", "修改了 {0}"],
  removedFile: ["deleted {0}", "删除了 {0}"],
  onServer: ["{0} on the server", "在服务器上{0}"],
  betweenClauses: [", ", "，"],
  andMore: [", and {0} more", "，另有 {0} 项"],
  proposedAgain: ["; #{0} proposed again", "；这是重新提交的 #{0}"],
  questionsChanged: ["; {0} {0:question|questions} changed", "；{0} 个问题因此改变"],
  questionsWouldChange: ["; {0} {0:question|questions} would change", "；{0} 个问题会因此改变"],
  noQuestionChanged: ["; no recent question changed", "；近期的问题都没有改变"],
  approvedBy: ["; approved by {0}", "；{0} 批准"],
  droppedBy: ["; dropped by {0}", "；{0} 放弃"],

  showDiff: ["Show the changes", "查看改动"],
  hideDiff: ["Hide the changes", "收起改动"],
  moreItems: ["and {0} more", "另有 {0} 项"],
  mark: ["mark", "标注"],
  route: ["word route", "关键词分流"],
  subject: ["subject name", "主题名称"],
  term: ["term", "术语"],
  addedItem: ["new {0}", "新增{0}"],
  editedItem: ["changed {0}", "修改{0}"],
  removedItem: ["removed {0}", "删除{0}"],

  approve: ["Approve, and make it live", "批准并生效"],
  approveAsEditor: ["An editor can approve it here, or an operator can run ", "编辑者可以在这里批准，也可以让运维人员运行 "],
  drop: ["Drop", "放弃"],
  dropQuestion: [
    "Drop change #{0}, made by {1}? It stays in the history, where Propose again gets it back.",
    "放弃{1}的修改 #{0}？它会留在历史里，点“重新提交”就能找回。",
  ],
  retry: ["Propose again", "重新提交"],
  retryQuestion: [
    "Propose change #{0} again? It goes live at once, unless it is held or refused.",
    "重新提交修改 #{0}？如果不需要批准，也没有被拒绝，它会立即生效。",
  ],
  revert: ["Undo", "撤销"],
  revertQuestion: [
    "Undo change #{0}, made by {1}? The changes after it stay. To get it back, undo this in turn.",
    "撤销{1}的修改 #{0}？它之后的修改会保留。再撤销这次操作，就能找回。",
  ],
  restore: ["Restore", "恢复到此版本"],
  restoreQuestion: [
    "Go back to how the rules were after change #{0}? That takes out the later changes: {1}. To get them back, undo this.",
    "恢复到修改 #{0} 之后的样子？此后的修改都会被撤下：{1}。撤销这次操作，就能找回。",
  ],
  restoreAllQuestion: [
    "Go back to how the rules were after change #{0}? That takes out all later changes. To get them back, undo this.",
    "恢复到修改 #{0} 之后的样子？此后的修改都会被撤下。撤销这次操作，就能找回。",
  ],
  changesBy: ["{1} by {0}", "{0}的 {1} 次"],
  failed: ["That didn't work for change #{0}.", "对修改 #{0} 的操作没有成功。"],
  dismiss: ["Dismiss", "知道了"],
});

export const say = speaker(WORDS);
