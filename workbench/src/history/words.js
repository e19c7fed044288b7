// The words of the history tab.

import { speaker } from "../core/language.js";

export const WORDS = /** @type {const} */ ({
  title: ["History of the rules", "规则的修改历史"],
  aboutRestoring: [
    "Newest first. Going back rewrites the site's own rules directory, marks included, and can itself be undone.",
    "最新的在最上面。撤销或恢复会把本站的规则目录（包括标注）改回当时的样子，之后还可以再改回来。",
  ],
  cannotRestore: [
    "Newest first. Going back takes an editor, and a rules directory that can be written.",
    "最新的在最上面。撤销或恢复需要编辑者权限，并且规则目录可以写入。",
  ],
  notKept: ["No history is kept until an operator sets state.dir.", "需要运维人员设置 state.dir 之后，才会保留修改历史。"],

  held: ["Awaits approval", "待批准"],
  notLive: ["Not live", "未生效"],
  current: ["Live", "当前版本"],
  earlier: ["Earlier", "历史版本"],
  setAside: ["Set aside", "已搁置"],
  publishedBy: ["Published by {0}", "{0} 发布"],
  savedOnDisk: ["Saved on the server", "直接在服务器上修改"],
  oldest: ["The oldest that is kept", "保留的最早版本"],
  approved: ["approved by {0}", "{0} 批准"],
  rolledBack: ["Restored by {0}", "{0} 恢复"],
  someone: ["an operator", "运维人员"],
  comma: [", ", "，"],
  moreFiles: ["and {0} more", "另有 {0} 个文件"],
  showDiff: ["Show the changes", "查看改动"],
  hideDiff: ["Hide the changes", "收起改动"],

  undo: ["Undo", "撤销"],
  undoQuestion: ["Undo the last change? Revision {0} goes live again at once.", "撤销最近一次修改？版本 {0} 会立即重新生效。"],
  redo: ["Take back this restore", "取消这次恢复"],
  redoQuestion: [
    "Take back this restore? What it took out goes live again at once, as revision {0}.",
    "取消这次恢复？当时撤下的修改会立即重新生效，即版本 {0}。",
  ],
  restore: ["Restore", "恢复到此版本"],
  restoreQuestion: [
    "Go back to revision {0}? All later changes are taken out, at once.",
    "恢复到版本 {0}？此后的所有修改都会被撤下，并立即生效。",
  ],
  drop: ["Drop this edit", "放弃这次修改"],
  dropQuestion: [
    "Drop this edit? The files go back to revision {0}, which is live.",
    "放弃这次修改？文件会恢复成正在运行的版本 {0}。",
  ],
});

export const say = speaker(WORDS);
