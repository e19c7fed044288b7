// The words of marking, the draft bar and the draft's tab.

import { speaker } from "../core/language.js";

export const WORDS = /** @type {const} */ ({
  shouldBe: ["Should be", "应当是"],
  needsOwnSubject: ["This question names none of your subjects, so you can't mark it.", "这个问题没有注明属于你的哪个主题，所以不能标注。"],
  unmark: ["Unmark", "取消标注"],
  tryingOthers: ["Marked. Looking for other questions that would change…", "已标注，正在试算还有哪些问题会随之改变…"],
  othersChange: [
    "Once the draft is published, {0} other recent {0:question changes|questions change} too:",
    "草稿发布后，另有 {0} 个近期问题会随之改变：",
  ],
  noOthersChange: ["No other recent question would change.", "草稿发布后，其他近期问题都不受影响。"],
  nothingToTry: ["There are no recent questions to try the draft on.", "还没有近期问题可供试算。"],
  pinned: [
    "“{0}” reads as a follow-up. With this mark it gets {1} in every conversation, whatever came before it.",
    "“{0}”像是一句追问。这样标注之后，不论上一轮是什么，它都会固定用{1}。",
  ],
  onlyInSubject: ["Only in this subject", "仅限本主题"],
  onlyAfter: ["Only after {0}", "仅限上一轮是{0}时"],
  doubtful: [
    "“{0}” is doubtful: the model is sure of another type. The mark holds for this question alone, until you mark similar ones the same way.",
    "“{0}”的标注存疑：模型对另一个类型很有把握。这条标注只对这个问题生效；再这样标注几个相似的问题，模型才会跟着学。",
  ],
  holdsAfter: ["The mark on “{0}” holds only after a turn in {1}.", "“{0}”的标注只在上一轮是{1}时生效。"],
  confirmsPick: [
    "The mark on “{0}” confirms the user's pick, so it holds where {1} is picked, and overrules no other pick.",
    "“{0}”的标注与用户所选一致，所以只在用户选{1}时生效，不会改掉别的选择。",
  ],
  overruled: [
    "“{0}” is marked {1}, but would still get {2}, since something else decides it.",
    "“{0}”标注为{1}，但另有规则优先，结果仍是{2}。",
  ],
  willBeHeld: ["It will wait for approval before it goes live: {0}.", "发布后需经批准才会生效：{0}。"],

  unpublished: ["Not published yet: {0}.", "尚未发布：{0}。"],
  trying: ["Trying the draft…", "正在试算…"],
  previewFailed: ["The draft couldn't be tried.", "试算没有成功。"],
  wouldChange: ["{0} recent {0:question|questions} would change.", "会改变 {0} 个近期问题。"],
  hasConflicts: [
    "Someone else has changed the same lines. Choose in the draft which to keep.",
    "别人改动了同一处内容，请在草稿中选择保留哪一份。",
  ],
  hasErrors: ["The draft has errors, and can't be published.", "草稿有错误，改正后才能发布。"],
  hasOverruledMarks: ["Some marks would have no effect.", "有的标注不会起作用。"],
  storageFull: [
    "This browser's storage is full or blocked, so the latest changes will be lost if you reload. Publish or download the draft first.",
    "浏览器的存储空间已满或被禁用，刷新或关闭页面会丢失最近的改动。请先发布或下载草稿。",
  ],
  notSaved: [
    "The latest changes aren't saved on the server yet, so keep this page open. It keeps trying. {0}",
    "最近的改动还没有保存到服务器，请不要关闭页面，正在自动重试。{0}",
  ],
  seeDraft: ["See the draft", "查看草稿"],
  previewAndPublish: ["Preview and publish", "预览并发布"],
  publish: ["Publish", "发布"],
  publishForApproval: ["Publish for approval", "发布并等待批准"],
  publishing: ["Publishing…", "正在发布…"],
  download: ["Download the draft", "下载草稿"],
  onlyEditors: [
    "Only an editor can publish. You can still try changes, and download the draft for one.",
    "只有编辑者才能发布。你仍可以试改，再下载草稿交给编辑者。",
  ],

  emptyTitle: ["The draft is empty", "草稿是空的"],
  emptyText: [
    "Marks and edits gather here. Nothing changes for users until you publish them.",
    "标注和修改都会先放进草稿，发布之前不会影响用户。",
  ],
  toReview: ["Review questions", "去复核问题"],
  toEdit: ["Edit the rules", "去编辑规则"],
  checks: ["Checks", "发布前检查"],
  loads: ["The draft has no errors.", "草稿没有错误。"],
  noTests: ["There are no tests.", "没有测试。"],
  testsPass: ["Tests: all {0} pass.", "测试：{0} 条全部通过。"],
  testsFail: ["Tests: {0} of {1} fail.", "测试：{1} 条中有 {0} 条未通过。"],
  trialTitle: ["What would change", "会改变的问题"],
  otherItems: ["Routes, names and removals", "分流、主题名称和删除项"],
  takeOut: ["Take out of the draft", "移出草稿"],
  remove: ["Remove", "删除"],
  willBeRemoved: ["removed on publishing", "发布后删除"],
  keep: ["Keep", "不删了"],
  openFile: ["Open", "打开"],
  revertFile: ["Drop the changes", "放弃改动"],
  revertQuestion: ["Drop your changes to {0}?", "放弃对 {0} 的改动？"],
  discard: ["Discard the draft", "清空草稿"],
  discardQuestion: [
    "Discard all the marks and edits in the draft? That can't be undone.",
    "清空草稿里的全部标注和修改？清空后无法找回。",
  ],
  changedMeanwhile: ["Someone changed {0} after you opened it", "你打开 {0} 之后，别人又改动了它"],
  deletedMeanwhile: ["Someone deleted {0} after you opened it", "你打开 {0} 之后，别人删除了它"],
  conflictText: [
    "If you keep yours, the lines with − are lost from theirs, and those with + take their place.",
    "如果保留你的，对方文件里带 − 的行会被去掉，换成带 + 的行。",
  ],
  keepMine: ["Keep mine, and write over theirs", "保留我的，覆盖对方的"],
  takeTheirs: ["Take theirs, and drop mine", "采用对方的，放弃我的"],
});

export const say = speaker(WORDS);
