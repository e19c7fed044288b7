// Who gets in, who may write, and that nobody's text becomes markup.

import assert from "node:assert/strict";
import { test } from "node:test";

import { EDITED, HEALTH, MAIN, QUESTIONS, RULES, Server, failedCalls, goTo, mentions, openDecision, openFile } from "./harness.js";
import { openPage, press, publish, retype, routeWords, shows, signIn, start, startEditing, statusOf, upload } from "./harness.js";
import { useBrowser } from "./harness.js";
import { httpServer } from "./neighbours.js";

useBrowser();

const TOKEN = "a-token-for-this-test";
const WITH_TOKEN = { INTENTGATE_ADMIN__TOKEN_ENV: "TOKEN", TOKEN };
const BEHIND_PROXY = { INTENTGATE_ADMIN__USER_HEADER: "X-User", INTENTGATE_ADMIN__TRUSTED_PROXIES: "127.0.0.1" };
const NEW_RULE = JSON.stringify({ files: [{ name: "01-new.rule", base: null, text: "Knowledge\n" }], marks: [] });

const publishPastTheButtons = (page) => statusOf(page, "workbench/publish", NEW_RULE);

test("with accounts, nothing shows before signing in or after signing out", async (t) => {
  const server = await Server.start(t, RULES);
  server.addUser("小王", "editor");
  await server.ask("考勤制度");
  const page = await openPage(t, server.admin);
  await press(page, "登录");
  await shows(page, ".failure", "请填写用户名和密码。");
  await signIn(page, "小王", "not the password");
  await shows(page, ".failure", "用户名或密码不正确");
  await shows(page, QUESTIONS);

  await signIn(page, "小王");
  await shows(page, "#account :is(strong, .tag)", "小王", "编辑者");
  await page.reload();
  await shows(page, QUESTIONS, "考勤制度");
  assert.equal(await publishPastTheButtons(page), 200);

  await press(page, "退出");
  await page.locator("#sign-in").waitFor();
  assert.equal(await page.inputValue("#sign-in [type=password]"), "");
  assert.doesNotMatch(await page.textContent("body"), /考勤制度/);
  assert.equal(await publishPastTheButtons(page), 401);
});

test("a viewer can try a draft, but can't publish, undo, approve or audit", async (t) => {
  const env = { INTENTGATE_RULES__MAX_CHANGE: "0.2", INTENTGATE_RULES__MIN_QUESTIONS: "2" };
  const { server, page } = await start(t, { role: "viewer", env });
  for (const question of ["报销流程", "销售额"]) await server.ask(question);
  await openDecision(page, "销售额");
  await press(page.locator("#answer"), "问思路");
  await mentions(page, ".mark-effect", "只有编辑者才能发布");
  await mentions(page, "#draft-bar", "会改变 1 个近期问题");
  await shows(page, "#draft-bar .primary", "下载草稿");
  assert.equal(await publishPastTheButtons(page), 403);
  assert.equal(await server.published("01-new.rule"), null);

  await server.save("20-main.rule", EDITED);
  await mentions(page, ".banner.held", "intentgate approve");
  await goTo(page, "history");
  await mentions(page, '#history [data-standing="held"]', "20-main.rule");
  await shows(page, ":is(#alerts, #history) button:not(.link)");
  await goTo(page, "report");
  await mentions(page, "#accuracy", "编辑者登录后可以发起抽检");
});

test("another site's page can't write or read, even with an editor's session", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  const session = await page.evaluate(() => localStorage.getItem("intentgate.session:/"));
  assert.ok(session);
  const site = await httpServer(t, () => ({ type: "text/html", body: "<title>Another site</title>" }));
  const foreign = await openPage(t, site, { mayCall: server.admin });
  const outcomes = await foreign.evaluate(
    ([admin, session, body]) => {
      const headers = { "X-Intentgate-Page": "1", "X-Intentgate-Session": session, "Content-Type": "application/json" };
      const calls = [
        fetch(`${admin}/workbench/publish`, { method: "POST", headers, body }),
        fetch(`${admin}/workbench/publish`, { method: "POST", mode: "no-cors", body }),
        fetch(`${admin}/status`),
      ];
      return Promise.all(calls.map((call) => call.then(({ type }) => type, () => "blocked")));
    },
    [server.admin, session, NEW_RULE],
  );
  assert.deepEqual([outcomes[0], outcomes[2]], ["blocked", "blocked"]);
  assert.equal(await server.published("01-new.rule"), null);

  // Chromium takes any name under localhost to loopback, as a rebound name would be taken.
  const rebound = await openPage(t, server.admin.replace("127.0.0.1", "rebound.localhost"));
  await mentions(rebound, "body", "工作台不接受这个域名");
});

test("the admin token opens nothing in a browser, and the browser is never asked for it", async (t) => {
  const server = await Server.start(t, RULES, WITH_TOKEN);
  server.addUser("小王", "viewer");
  await server.ask("考勤制度");
  const page = await openPage(t, server.admin);
  const failed = failedCalls(page);
  await page.reload();
  await signIn(page, "小王");
  await shows(page, QUESTIONS, "考勤制度");
  assert.deepEqual(failed, []);

  const withToken = await openPage(t, server.admin, { extraHTTPHeaders: { Authorization: `Bearer ${TOKEN}` } });
  await withToken.locator("#sign-in").waitFor();
  assert.equal(await statusOf(withToken, "workbench/recent"), 403);
  assert.equal(await publishPastTheButtons(withToken), 403);
});

test("a session that an operator ended is not taken for a lost server", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  server.command(["user", "set", "小王", "--viewer"]);
  await page.locator("#sign-in").waitFor();
  await shows(page, `${HEALTH}, #alerts .banner`);
  await signIn(page, "小王");
  await shows(page, "#account .tag", "查看者");
});

test("one whom a trusted proxy names needs no password", async (t) => {
  const server = await Server.start(t, RULES, BEHIND_PROXY);
  server.addUser("lilei", "editor");
  const page = await openPage(t, server.admin, { extraHTTPHeaders: { "X-User": "lilei" } });
  await shows(page, "#account :is(strong, .tag)", "lilei", "编辑者");
  await shows(page, "#account button", "换账号");
  assert.equal(await publishPastTheButtons(page), 200);
});

test("one whom a proxy names, with no role, is told whom to ask, and can sign in to another account", async (t) => {
  const server = await Server.start(t, RULES, BEHIND_PROXY);
  server.addUser("小王", "viewer");
  await server.ask("考勤制度");
  const name = "<img src=x>; rm x";
  const page = await openPage(t, server.admin, { extraHTTPHeaders: { "X-User": name } });
  await shows(page, "#no-role :is(strong, .command)", name, "intentgate user add NAME --no-password");
  await shows(page, "header nav a, img");
  assert.equal(await statusOf(page, "workbench/recent"), 403);

  await press(page, "换账号");
  await signIn(page, "小王");
  await shows(page, QUESTIONS, "考勤制度");
  await press(page, "退出");
  await page.locator("#no-role").waitFor();
});

test("markup in questions, subjects, rules and uploads stays text in every view", async (t) => {
  const { server, page } = await startEditing(t);
  const question = "<img src=x onerror=document.title=1>为什么</bdi><script>document.title=1</script>&lt;{0}$&";
  const subjectId = '"><iframe srcdoc=x></iframe>';
  const showsAsText = async (selector, text) => {
    await mentions(page, selector, text);
    assert.equal(await page.locator("body :is(img, script, iframe)").count(), 0);
  };
  await server.ask(question, { subjectId });
  await server.hasStored(1);
  await openDecision(page, question);
  await showsAsText('#answer [data-key="subject"]', subjectId);
  await press(page.locator("#answer"), "问知识");
  await goTo(page, "review");
  await showsAsText(".queue .text", question);
  await upload(page, "<img src=x>.csv", `query\n${question}\n`);
  await showsAsText("#queue h2", "<img src=x>.csv");

  await openFile(page, "20-main.rule");
  await retype(page, "<img src=x>\n");
  await showsAsText("#problems .excerpt", "<img src=x>");
  await retype(page, `@# <img src=x>\n${MAIN}`);
  await routeWords(page, "<img src=y>", "Knowledge");
  await showsAsText("#draft-items", "<img src=y>");
  await showsAsText("#trial-result", question);
  await publish(page);
  await goTo(page, "history");
  await page.getByRole("button", { name: "查看改动" }).first().click();
  await showsAsText(".diffs", question);
  await showsAsText(".diffs", "<img src=y>");
  await goTo(page, "edit");
  await showsAsText("#routes", "<img src=y>");
  await press(page, "已发布的标注");
  await showsAsText("#published-marks", question);
  await goTo(page, "report");
  await showsAsText("#by-subject", subjectId);
  await press(page, "开始抽检");
  await showsAsText("#audit", question);
  await goTo(page, "decisions");
  await page.fill("#search", "<img src=x");
  await mentions(page, ".list-state", "共 1 条");
  server.addUser("<img src=z>", "viewer", ["<iframe>"]);
  await goTo(page, "trail");
  await showsAsText('.trail [data-action="search"]', "<img src=x");
  await showsAsText('.trail [data-action="account"]', /<img src=z>.*<iframe>/);
});
