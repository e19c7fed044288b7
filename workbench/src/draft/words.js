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
    "“{0}” is doubtful: the model is sure of another mode. The mark holds for this question alone, until you mark similar ones the same way.",
    "“{0}”的标注存疑：模型对另一个模式很有把握。这条标注只对这个问题生效；再这样标注几个相似的问题，模型才会跟着学。",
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
  breaksTests: ["{0} {0:test|tests} would fail.", "会有 {0} 条测试不通过。"],
  mayStillPublish: [
    "That is only a warning. Check the marks or words that are named; if they are right for your site, the draft can be published as it is.",
    "这只是提醒。请核对下面指出的标注或关键词；如果符合你们的实际情况，可以照常发布。",
  ],
  notSaved: [
    "{0} {0:change isn't|changes aren't} saved on the server yet, so keep this page open. It keeps trying. {1}",
    "有 {0} 项改动还没有保存到服务器，请不要关闭页面，正在自动重试。{1}",
  ],
  noAnswerYet: ["The server hasn't answered.", "服务器还没有响应。"],
  unsaved: ["not saved", "未保存"],
  someTerms: ["changes to the terms", "术语表的改动"],
  separator: [", ", "、"],
  seeDraft: ["See the draft", "查看草稿"],
  previewAndPublish: ["Preview and publish", "预览并发布"],
  publish: ["Publish", "发布"],
  publishForApproval: ["Publish for approval", "发布并等待批准"],
  publishOnceTried: ["Publishing once it is tried…", "试算完就发布…"],
  keyDeclined: ["The draft wasn't published. Read its checks on Draft first.", "没有发布。请先到草稿页看一下检查结果。"],
  publishing: ["Publishing…", "正在发布…"],
  download: ["Download the draft", "下载草稿"],
  onlyEditors: [
    "Only an editor can publish. You can still try changes, and download the draft for one to load.",
    "只有编辑者才能发布。你仍可以试改，再下载草稿，交给编辑者载入。",
  ],

  aColleague: ["a colleague", "同事"],
  anOperator: ["an operator", "运维人员"],
  draftedBy: ["{0}'s draft says {1}", "{0}的草稿里标为{1}"],
  overwritesNote: ["It changes or removes {1} {1:item|items} published by {0}.", "会改掉或删除{0}发布的 {1} 项内容。"],
  overwritesQuestion: [
    "This changes or removes {1} {1:item|items} published by {0}. Publish anyway? It can be undone on History.",
    "这次发布会改掉或删除{0}发布的 {1} 项内容。仍然发布吗？发布后可以在“历史”里撤销。",
  ],
  publishAnyway: ["Publish anyway", "仍然发布"],
  unforeseen: [
    "Your change also replaces {1} {1:item|items} that {0} published after the preview. It can be undone on History.",
    "你的这次修改还改掉了{0}在试算之后发布的 {1} 项内容，可以在“历史”里撤销。",
  ],
  toHistory: ["Go to History", "前往历史"],
  dismiss: ["Dismiss", "知道了"],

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
  termsTitle: ["Terms", "术语"],
  theTerms: ["the terms", "术语表"],
  confirmation: ["confirmed as it is", "确认无误"],
  replacesRoute: ["replaces a published route", "替换已发布的分流"],
  willBeAdded: ["added on publishing", "发布后添加"],
  willBeRemoved: ["removed on publishing", "发布后删除"],
  keep: ["Keep", "不删了"],
  openFile: ["Open", "打开"],
  revertFile: ["Drop the changes", "放弃改动"],
  revertQuestion: [
    "Drop your own changes to {0}? You can bring them back on Draft for {1} days.",
    "放弃你自己对 {0} 的改动？{1} 天内可以在草稿页找回。",
  ],
  discard: ["Discard the draft", "清空草稿"],
  discardQuestion: [
    "Discard your own draft ({0})? Nobody else's is touched, and you can bring it back here for {1} days.",
    "清空你自己的草稿（{0}）？不影响别人的草稿，{1} 天内可以在这一页找回。",
  ],

  changedMeanwhile: ["{0} was changed by {1} after you opened it", "你打开 {0} 之后，{1}又改动了它"],
  deletedMeanwhile: ["{0} was deleted by {1} after you opened it", "你打开 {0} 之后，{1}删除了它"],
  conflictText: [
    "Only these lines conflict: those with − are {0}'s, and those with + are yours. Either way, all other edits of both are kept.",
    "只有下面这些行有冲突：带 − 的是{0}的，带 + 的是你的。不论选哪一边，双方其余的改动都会保留。",
  ],
  keepMine: ["Keep mine, and write over {0}'s", "保留我的，覆盖{0}的"],
  takeTheirs: ["Take {0}'s, and put mine aside", "采用{0}的，搁置我的"],
  conflictUndo: [
    "Neither is lost: {0}'s version stays on History, and yours can be brought back on this page.",
    "两份都不会丢：{0}的版本留在“历史”里，你搁置的可以在这一页找回。",
  ],

  asideTitle: ["Put aside", "已搁置的内容"],
  asideText: [
    "Your own work that left the draft unpublished. It is kept for {0} days. If bringing it back replaces something in the draft, that is put aside in turn.",
    "这些是你移出草稿、没有发布的内容，保留 {0} 天。找回时如果顶替了草稿里的内容，被顶替的也会放到这里。",
  ],
  bringBack: ["Bring back", "找回"],
  discarded: ["the draft was discarded", "清空草稿时搁置"],
  dropped: ["taken out of the draft", "移出草稿时搁置"],
  tookTheirs: ["you took a colleague's lines", "采用对方的改动时搁置"],
  replaced: ["replaced by another version", "被另一个版本顶替"],

  load: ["Load a downloaded draft", "载入下载的草稿"],
  loaded: ["Added to your draft from {0}: {1}. ", "已从 {0} 加入你的草稿：{1}。"],
  loadedReplaced: ["It replaces {0} of your own, which {0:is|are} put aside.", "其中 {0} 项顶替了你原有的内容，原有的已搁置。"],
  loadedNothing: ["{0} has nothing that isn't published already.", "{0} 里没有尚未发布的内容。"],
});

export const say = speaker(WORDS);
