// The words of the report tab and of audits.

import { speaker } from "../core/language.js";

export const WORDS = /** @type {const} */ ({
  title: ["Report", "报表"],
  needsLog: [
    "Reports and audits are made from the decision log. Have an operator set log.decisions.",
    "报表和抽检都依据判定日志，请先让运维人员开启它（log.decisions）。",
  ],
  lastDays: ["Last {0} days", "最近 {0} 天"],
  allTime: ["All", "全部"],
  since: ["From", "开始日期"],
  until: ["To", "结束日期"],
  backwards: ["The period ends before it starts.", "结束日期不能早于开始日期。"],
  refresh: ["Refresh", "刷新"],
  xlsx: ["Download for Excel", "下载 Excel"],
  html: ["Download as a page", "下载网页版"],
  working: ["Counting. A long period can take a minute…", "正在统计，时间范围较长时需要一分钟左右…"],
  partial: [
    "There was too much to count in time, so these figures are too low. Choose a shorter period.",
    "数据太多，没能统计完，下面的数字偏小。请缩短时间范围。",
  ],
  skipped: ["{0} unreadable {0:line|lines} of the log left out.", "日志中有 {0} 行无法读取，没有计入。"],

  totals: ["Totals", "总览"],
  questions: ["Questions", "提问"],
  rerouted: ["Rerouted", "改判"],
  askedAgain: ["Asked again", "重复提问"],
  latestDays: ["Last {0} {0:day|days}: {1}", "近 {0} 天：{1}"],
  daysBefore: ["The {0} before: {1}", "此前 {0} 天：{1}"],
  noQuestions: ["There were no questions in this period.", "这段时间没有提问。"],
  observed: ["{0} were only observed, and went on as the user chose.", "其中 {0} 个只是观察，实际仍按用户所选处理。"],
  glossary: [
    "Rerouted: given another mode than the user chose. Asked again: a question came once more in its conversation, after it was rerouted or with another mode picked, which often means that it got the wrong one.",
    "改判：判定的模式与用户所选不同。重复提问：问题被改判后，或者用户换了模式，在同一段对话里又问了一遍，往往说明判错了。",
  ],
  byDay: ["By day", "按日期"],
  bySubject: ["By subject", "按主题"],
  date: ["Date", "日期"],
  subject: ["Subject", "主题"],
  dayTitle: ["{0}: {1} asked, {2} rerouted, {3} asked again", "{0}：提问 {1}，改判 {2}，重复提问 {3}"],
  asTable: ["As a table", "查看每天的数字"],
  timeZone: ["Days are in the server's time zone, {0}.", "日期按服务器的时区（{0}）计算。"],

  accuracy: ["Accuracy", "准确率"],
  notMeasured: ["Not measured", "尚未测量"],
  whyNotMeasured: [
    "It takes a random sample with at least 20 questions marked by a person. The review queue can't, since it picks the hard questions.",
    "随机抽样并人工标注至少 20 个问题，才能得出准确率。复核页专挑难题，不能用来估计。",
  ],
  router: ["As intentgate decided", "intentgate 的判定"],
  usersChoice: ["Had we left the user's choice", "假如沿用用户所选"],
  interval: [" (95% interval: {0} to {1})", "（95% 置信区间 {0} ～ {1}）"],
  picks: [
    "Right picks that we overruled: {0} of {1}. Wrong picks that we mended: {2} of {3}.",
    "用户选对却被改掉：{1} 个中有 {0} 个。用户选错而被纠正：{3} 个中有 {2} 个。",
  ],
  basis: ["From {0} marked questions, drawn at random from the {1} of {2}. ", "从 {2} 的 {1} 个提问中随机抽取，按已标注的 {0} 个计算。"],
  leftOut: ["{0} unclear {0:one is|ones are} left out.", "另有 {0} 个说不清，没有计入。"],
  unfinished: ["This audit isn't finished. Marking the rest narrows the interval.", "这次抽检还没标完，标完后区间会更窄。"],
  fromTo: ["{0} to {1}", "{0} 至 {1}"],
  sample: ["Sample", "抽样数量"],
  size: ["{0} (about ±{1} points)", "{0} 个（误差约 ±{1}%）"],
  draw: ["Start an audit", "开始抽检"],
  drawing: ["One moment…", "请稍候…"],
  onlyEditors: ["An editor can start an audit.", "编辑者登录后可以发起抽检。"],
  progress: ["{0} of {1} marked", "已标注 {0} / {1}"],
  goOn: ["Go on marking", "继续标注"],
  lookOver: ["Look over", "查看"],

  auditTitle: ["Audit", "抽检"],
  position: ["Question {0} of {1}", "第 {0} 个，共 {1} 个"],
  earlierTurn: ["Before it: ", "之前问过："],
  whichMode: ["It belongs to", "它应当是"],
  unclear: ["Unclear", "说不清"],
  back: ["← Previous", "← 上一个"],
  forward: ["Next →", "下一个 →"],
  backToReport: ["Back to the report", "返回报表"],
  auditHint: [
    "What intentgate decided is hidden, so that it can't sway you. Each mark is saved at once, and you can stop at any time. These marks only measure: they change no rule.",
    "为了不影响你的判断，这里不显示系统当时的判定。每标一个立即保存，可以随时停下。抽检的标注只用来测量，不会改变规则。",
  ],
  saving: ["Saving…", "正在保存…"],
  notSaved: ["This mark wasn't saved. Please make it again.", "这一个没有保存成功，请重新标注。"],
  finished: ["The audit is finished.", "抽检完成。"],
});

export const say = speaker(WORDS);
