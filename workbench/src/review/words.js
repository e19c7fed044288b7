// The words of the review tab.

import { speaker } from "../core/language.js";

export const WORDS = /** @type {const} */ ({
  queue: ["Questions to review", "待复核的问题"],
  uploadedQueue: ["Questions to review in {0}", "{0} 中待复核的问题"],
  chosenFrom: ["Chosen from {0} recent {0:question|questions}. ", "从近期 {0} 个提问中挑出。"],
  order: [
    "Those that were asked again, that the model is unsure of, or that come often are first. So they say nothing of accuracy.",
    "被重复提问的、模型没把握的、常见的排在前面，所以这里的错误比例不代表整体准确率。",
  ],
  subject: ["Subject", "主题"],
  refresh: ["Refresh", "刷新"],
  empty: ["There is nothing to review.", "暂时没有需要复核的问题。"],
  progress: ["{0} of {1} marked", "已标注 {0} / {1}"],
  keys: ["Keys: 1, 2, 3 or 0 marks and goes on; ↑ and ↓ move", "按 1、2、3、0 标注并跳到下一条，按 ↑ ↓ 移动"],
  after: ["After: ", "上一问："],
  weSay: ["Now", "现判为"],
  confidence: ["confidence {0}", "把握 {0}"],
  asked: ["asked {0} times", "出现 {0} 次"],
  askedAgain: ["asked again × {0}", "重复提问 {0} 次"],
  tableSays: ["the table says {0}", "表中标为{0}"],
  effect: ["What your marks would do", "标注的影响"],

  upload: ["Upload a table of questions", "上传问题表格"],
  uploadHint: [
    "FineChatBI's own export (fine_ai_query_record) works as it is, with or without labels. You see how much would be rerouted, and get a queue to review. The file isn't kept.",
    "可以直接上传 FineChatBI 导出的提问记录（fine_ai_query_record），有没有标注都行。上传后能看到多少问题会被改判，并挑出值得复核的。文件不会被保存。",
  ],
  choose: ["Choose an Excel or CSV file", "选择 Excel 或 CSV 文件"],
  backToLive: ["Back to live questions", "回到线上问题"],
  reading: ["Reading {0}. A large table can take a minute…", "正在分析 {0}，表格较大时需要一分钟左右…"],
  tooLarge: ["The file is over {0} MB. Export a shorter period.", "文件超过了 {0} MB，请缩短导出的时间范围。"],
  readAsGbk: ["Read it as GBK", "按 GBK 编码重新读取"],
  wouldReroute: ["{0} of {1} questions would be rerouted ({2}).", "{1} 个提问中，有 {0} 个会被改判（{2}）。"],
  otherSubjectsLeftOut: ["Rows of other subjects than yours are left out.", "不属于你的主题的行没有计入。"],
  partial: ["The table is too long, so only its first part was read.", "表格太长，只分析了前面一部分。"],
  questions: ["Questions", "提问数"],
  rerouted: ["Rerouted", "改判数"],
  share: ["Share", "占比"],
  labelled: [
    "{0} {0:row has|rows have} a label, and the live rules agree with {1}.",
    "表中有 {0} 行已带标注，其中 {1} 行与当前规则的判定一致。",
  ],
  labelsLackSubject: ["{0} of them {0:names|name} no subject, and can't be added.", "其中 {0} 行没有注明主题，不能加入。"],
  addLabels: ["Add those labels to the draft", "把这些标注加入草稿"],
  labelsAdded: ["They have been added.", "这些标注已加入。"],
});

export const say = speaker(WORDS);
