// A new site: what a guest can do, and the link that makes the first editor.

import assert from "node:assert/strict";
import path from "node:path";
import { test } from "node:test";

import { MAIN, PASSWORD, QUESTIONS, RULES, Server, VERDICT, editorShows, failedCalls, goTo, makeFirstEditor } from "./harness.js";
import { mentions, openDecision, openFile, openPage, polled, press, retype, shows, signIn, start, statusOf } from "./harness.js";
import { tryOut, useBrowser } from "./harness.js";

useBrowser();

const FAULT = "#first-editor .failure";

test("a guest tries questions and reads rules, sees no user's question, and makes no call that fails", async (t) => {
  const { server, page } = await start(t, { role: null, files: { ...RULES, "tests/a.csv": "query,expected\n本月销售额,DataQuery\n" } });
  await server.ask("张三的工资", { subjectId: "hr" });
  const failed = failedCalls(page);
  await page.goto(`${server.admin}/#/review`);
  await page.reload();
  await shows(page, "header nav a", "判定", "文件");
  await mentions(page, "#no-accounts", /终端.*journalctl -u intentgate.*docker logs.*重启/);
  await shows(page, "#no-accounts .command", "intentgate user add NAME --editor");

  await tryOut(page, JSON.stringify({ sentence: { query: "考勤制度" }, queryType: "DataQuery", sessionId: "s" }));
  await shows(page, VERDICT, "问知识");
  await page.keyboard.press("Escape");
  await page.keyboard.press("2");
  await polled(page);
  await shows(page, "#answer :is(.labels, .note button), #draft-bar");
  assert.doesNotMatch(await page.textContent("body"), /张三/);

  await press(page.locator('[data-role="decidedHere"]'), "打开");
  await editorShows(page, MAIN);
  await shows(page, "#files .entry", "05-examples.rule", "10-follow-up.rule", "20-main.rule", "lists/why.txt");
  await openFile(page, "lists/why.txt");
  await retype(page, "改不了");
  await editorShows(page, RULES["lists/why.txt"]);
  await shows(page, "#pane button");
  assert.deepEqual(failed, []);
  assert.equal(await statusOf(page, "workbench/recent"), 401);
  assert.equal(await statusOf(page, "workbench/publish", "{}"), 401);
});

test("the command that the page quotes names this site's settings, and its editor can sign in at once", async (t) => {
  const files = { ...RULES, "../conf/intentgate.toml": "" };
  const { server, page } = await start(t, { role: null, files });
  await shows(page, ".command", `intentgate --config "${path.join(server.dir, "conf/intentgate.toml")}" user add NAME --editor`);
  server.addUser("小王", "editor");
  await signIn(page, "小王");
  await goTo(page, "edit");
  await page.locator("#keywords").waitFor();
  await shows(page, ".edit-view > .note");
});

test("a newcomer gets from the printed link to a published mark with no command", async (t) => {
  const server = await Server.start(t, RULES);
  await server.ask("门店健康分是多少");
  const page = await openPage(t, await server.setupLink());
  await page.locator("#first-editor").waitFor();
  assert.equal(page.url(), `${server.admin}/`);
  await makeFirstEditor(page, " 小王 ");
  await shows(page, "#account :is(strong, .tag)", "小王", "编辑者");
  await openDecision(page, "门店健康分是多少");
  await press(page.locator("#answer"), "问思路");
  await press(page.locator("#answer"), "发布");
  await shows(page, VERDICT, "问思路");
  assert.equal(await server.ask("门店健康分是多少"), "AnalysisBreak");

  await press(page, "退出");
  await signIn(page, "小王");
  await shows(page, "#account strong", "小王");
});

test("the link works when pasted into an open tab, and going back or forward never shows its key", async (t) => {
  const { server, page } = await start(t, { role: null });
  await goTo(page, "edit");
  await page.goto(await server.setupLink());
  await page.locator("#first-editor #user-name:focus").waitFor();
  const { entries } = await (await page.context().newCDPSession(page)).send("Page.getNavigationHistory");
  assert.deepEqual(entries.map(({ url }) => url).slice(-2), [`${server.admin}/#/edit`, `${server.admin}/`]);
  await makeFirstEditor(page, "小王");
  await shows(page, "#account strong", "小王");
});

test("a bad name or password is refused without spending the link, and a used link says so", async (t) => {
  const server = await Server.start(t, RULES);
  const link = await server.setupLink();
  const page = await openPage(t, link);
  const faults = [
    [[" "], "请填写用户名"],
    [["小王", "😀😀😀😀"], "8 到 256 个字符"],
    [["小王", PASSWORD, `${PASSWORD}!`], "两次输入的密码不一致"],
    [["小王", "x".repeat(257)], "8 到 256 个字符"],
    [["@分析组"], "用户组"],
  ];
  for (const [form, fault] of faults) {
    await makeFirstEditor(page, ...form);
    await mentions(page, FAULT, fault);
  }
  await makeFirstEditor(page, "小王");
  await shows(page, "#account strong", "小王");

  const late = await openPage(t, link);
  await mentions(late, "#spent-link", "链接不再有效");
  await press(late, "继续");
  await late.locator("#sign-in").waitFor();
});

test("a restart ends the link, and prints one that works", async (t) => {
  const server = await Server.start(t, RULES);
  const old = await server.setupLink();
  await server.stop();
  await server.run();
  const page = await openPage(t, old);
  await makeFirstEditor(page, "小王");
  await mentions(page, FAULT, "链接不正确或已经用过");
  await page.goto(await server.setupLink());
  await shows(page, FAULT);
  await press(page, "创建并登录");
  await shows(page, "#account strong", "小王");
});

test("with a token and no accounts, the page only says where the link is, and the link works", async (t) => {
  const server = await Server.start(t, RULES, { INTENTGATE_ADMIN__TOKEN_ENV: "TOKEN", TOKEN: "a-token-for-this-test" });
  await server.ask("考勤制度");
  const page = await openPage(t, server.admin);
  await shows(page, "#view h2", "还没有账号");
  await shows(page, "#view .command", "intentgate user add NAME --editor");
  await shows(page, "header nav a, #view form, #alerts .banner");
  await page.goto(await server.setupLink());
  await makeFirstEditor(page, "小王");
  await shows(page, QUESTIONS, "考勤制度");
});
