// The words of the header, the banners and the sign-in form.

import { speaker } from "../core/language.js";

export const WORDS = /** @type {const} */ ({
  workbench: ["workbench", "工作台"],
  otherLanguage: ["中文", "English"],
  decisions: ["Decisions", "判定"],
  review: ["Review", "复核"],
  edit: ["Edit", "编辑"],
  draft: ["Draft", "草稿"],
  history: ["History", "历史"],
  report: ["Report", "报表"],

  revision: ["Revision", "版本"],
  loadedAt: ["Loaded {0}", "加载于 {0}"],
  live: ["Live", "运行中"],
  warning: ["Live, with warnings", "运行中，有警告"],
  offline: ["Not connected", "连接中断"],
  locked: ["Token refused", "令牌无效"],
  refused: ["Edit refused", "修改被拒绝"],
  held: ["Edit held", "修改待批准"],

  editor: ["editor", "编辑者"],
  viewer: ["viewer", "查看者"],
  signIn: ["Sign in", "登录"],
  signOut: ["Sign out", "退出"],
  signInTitle: ["Sign in to the workbench", "登录工作台"],
  userName: ["User name", "用户名"],
  password: ["Password", "密码"],
  notNow: ["Not now", "暂不登录"],
  fillInBoth: ["Give both your user name and your password.", "请填写用户名和密码。"],
  signInHint: [
    "Ask an operator for an account or a new password. Your draft is kept meanwhile.",
    "没有账号或忘记密码，请联系运维人员。未发布的草稿不会丢失。",
  ],
  signInElsewhere: [
    "The server doesn't know who you are. Open the workbench through your company's sign-in address.",
    "服务器无法确认你的身份，请从单位的统一登录入口打开工作台。",
  ],

  offlineTitle: ["The server can't be reached.", "无法连接服务器。"],
  offlineText: ["What you see may be out of date. The page keeps trying.", "页面内容可能已过时，正在自动重试。"],
  lockedTitle: ["The server no longer accepts this token.", "服务器已不再接受这个令牌。"],
  lockedText: [
    "What you see may be out of date. Reload, and give the new token as the password.",
    "页面内容可能已过时。请刷新页面，在密码一栏填入新的令牌。",
  ],
  reload: ["Reload", "刷新页面"],
  refusedTitle: ["An edit on the server was refused, and is not live.", "服务器上的文件修改被拒绝，尚未生效。"],
  refusedText: ["Revision {0} keeps serving. An operator must mend this and save again.", "版本 {0} 仍在运行。请运维人员改正后重新保存。"],

  heldTitle: ["{0} {0:change is|changes are} waiting for approval, and not live.", "有 {0} 次修改正等待批准，尚未生效。"],
  seeInHistory: ["See it in the history", "到历史中查看或撤销"],

  alertTitle: ["This needs an operator.", "需要运维人员处理。"],
  setAsideTitle: ["The server's files differ from the live rules.", "服务器上的文件与正在运行的规则不一致。"],
  setAsideText: [
    "They still hold an edit that was dropped or undone. An operator should take it out.",
    "文件里还留着已放弃或已撤销的修改，请运维人员把它改回去。",
  ],
  stateTitle: ["Serving a saved copy.", "正在使用保存的副本。"],
  stateText: [
    "The rule files were broken or held at start, so the last good revision was taken from the store.",
    "启动时规则文件有误或尚待批准，已改用保存的上一个可用版本。",
  ],
  observeTitle: ["Observe mode.", "观察模式。"],
  observeText: [
    "Questions are decided and counted, but each goes on in the mode that the user chose.",
    "照常判定和统计，但不做改动：问题仍按用户所选的模式处理。",
  ],
  rolloutTitle: ["Gradual start.", "逐步启用中。"],
  rolloutSubjects: ["Questions are rerouted in these subjects: {0}. ", "这些主题里的问题会被改判：{0}。"],
  rolloutPercent: ["Those of {0}% of users are rerouted. ", "{0}% 用户的问题会被改判。"],
  rolloutText: ["The rest are only decided and counted.", "其余问题只判定和统计，不做改动。"],
  warnings: ["The live rules have {0} {0:warning|warnings}", "当前规则有 {0} 条警告"],
  nowLive: ["Revision {0} is now live.", "新版本 {0} 已生效。"],
  nowHeld: ["Change #{0} is waiting for approval, and is not live.", "修改 #{0} 正等待批准，尚未生效。"],
  unchanged: ["Nothing changed: the live rules are already so.", "没有变化：当前规则已经是这样。"],
  skipped: ["{0} {0:item was|items were} left alone, having been changed since.", "有 {0} 项后来又被改过，这次没有动。"],
  dismiss: ["Dismiss", "知道了"],
});

export const say = speaker(WORDS);
