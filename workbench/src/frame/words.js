// The words of the header, the banners and the forms for accounts.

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
  trail: ["Trail", "操作记录"],
  files: ["Files", "文件"],

  live: ["Live", "运行中"],
  warning: ["Live, with warnings", "运行中，有警告"],
  readOnly: ["Read-only", "只读"],
  offline: ["Not connected", "连接中断"],
  locked: ["Signed out", "登录已过期"],
  refused: ["Edit refused", "修改被拒绝"],
  held: ["Edit held", "修改待批准"],

  editor: ["editor", "编辑者"],
  viewer: ["viewer", "查看者"],
  signIn: ["Sign in", "登录"],
  signingIn: ["Signing in…", "正在登录…"],
  switchAccount: ["Switch", "换账号"],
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

  firstEditorTitle: ["Make the first editor", "创建第一个编辑账号"],
  firstEditorText: [
    "Choose a name and a password. This account reads users' questions, and publishes marks and rules.",
    "请设定用户名和密码。这个账号可以查看用户的问题，发布标注和规则。",
  ],
  makeEditor: ["Create and sign in", "创建并登录"],
  needsName: ["Give a user name.", "请填写用户名。"],
  linkIsSpent: ["This site has an account already, so the link no longer works.", "这里已经有账号，这个链接不再有效。"],
  goOn: ["Continue", "继续"],
  cancel: ["Cancel", "取消"],

  passwordLink: ["Password", "改密码"],
  changePassword: ["Change password", "修改密码"],
  currentPassword: ["Current password", "当前密码"],
  newPassword: ["New password", "新密码"],
  repeatPassword: ["The same again", "再输入一遍"],
  passwordLength: ["A password has {0} to {1} characters.", "密码长度为 {0} 到 {1} 个字符。"],
  passwordsDiffer: ["The two passwords differ.", "两次输入的密码不一致。"],
  needsCurrentPassword: ["Give your current password.", "请填写当前密码。"],
  passwordChanged: ["Your password is changed, and your other browsers are signed out.", "密码已修改，你在其他浏览器里的登录已退出。"],

  noAccountsTitle: ["There is no account yet", "还没有账号"],
  guestText: [
    "You can try questions and read the rules. Seeing users' questions, marking and publishing take an account.",
    "现在可以试问、查看规则。查看用户的问题、标注和发布都需要账号。",
  ],
  whereTheLinkIs: [
    "To make the first editor, open the link that the server printed at its start. Look for `#setup=` in its terminal, in `journalctl -u intentgate` or in `docker logs`. A restart prints a new one.",
    "服务启动时输出了一个链接，打开它就能创建第一个编辑账号。请在终端、`journalctl -u intentgate` 或 `docker logs` 里找带 `#setup=` 的那一行。重启服务会给出新的链接。",
  ],
  orByCommand: ["Or run this on the server:", "也可以在服务器上运行："],

  noRoleTitle: ["You have no access yet", "你还没有权限"],
  signedInAs: ["You are signed in as ", "你的登录身份是 "],
  askForRole: [
    "Ask the operator who runs intentgate for a role. They can grant one to your group, or to you with:",
    "请联系负责 intentgate 的运维人员开通。可以给你所在的用户组授权，也可以单独给你授权：",
  ],
  opensByItself: ["This page then opens by itself.", "开通后，本页会自动进入工作台。"],

  limitTitle: ["Your subjects:", "你负责的主题："],
  limitText: ["What you see and change is limited to these.", "查看和修改都仅限这些主题。"],

  offlineTitle: ["The server can't be reached.", "无法连接服务器。"],
  offlineText: ["What you see may be out of date. The page keeps trying.", "页面内容可能已过时，正在自动重试。"],
  readOnlyTitle: ["The store can't be used, so the workbench is read-only.", "存储库暂时无法使用，工作台只读。"],
  readOnlyText: [
    "Questions are still routed. What you see may be out of date, and the page recovers by itself.",
    "用户的问题照常分流。页面内容可能已过时，存储库恢复后会自动刷新。",
  ],
  lockedTitle: ["Your company sign-in has expired.", "统一登录已过期。"],
  lockedText: ["What you see may be out of date. Reload to sign in again.", "页面内容可能已过时。请刷新页面，重新登录。"],
  reload: ["Reload", "刷新页面"],
  refusedTitle: ["An edit on the server was refused, and is not live.", "服务器上的文件修改被拒绝，尚未生效。"],
  refusedText: ["The rules from before keep serving. An operator must mend this and save again.", "之前的规则仍在运行。请运维人员改正后重新保存。"],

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
  nowLive: ["Change #{0} is now live.", "修改 #{0} 已生效。"],
  theirsNowLive: ["{1}'s change #{0} is now live.", "{1}的修改 #{0} 已生效。"],
  liveSince: ["New rules are live, since {0}.", "新的规则已生效（{0}）。"],
  nowHeld: ["Change #{0} is waiting for approval, and is not live.", "修改 #{0} 正等待批准，尚未生效。"],
  unchanged: ["Nothing changed: the live rules are already so.", "没有变化：当前规则已经是这样。"],
  allSkipped: ["Nothing changed.", "没有变化。"],
  skipped: ["{0} {0:item was|items were} left alone, having been changed since.", "有 {0} 项后来又被改过，这次没有动。"],
  dismiss: ["Dismiss", "知道了"],
});

export const say = speaker(WORDS);
