// The draft's preview, and publishing it.

import assert from "node:assert/strict";
import { chmod, readdir } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";

import { BROKEN, EDITED, MAIN, confirm, downloaded, draftIsSaved, goTo, markQuestion, mentions, openFile } from "./harness.js";
import { polled, press, publish, retype, routeWords, seesLiveRules, shows, signedInElsewhere, start } from "./harness.js";
import { startEditing, unzipped, useBrowser } from "./harness.js";

useBrowser();

const THEIRS = MAIN.replace('"制度"', '"制度", "规定"');
const PUBLISH = "#draft-bar .primary";

async function draftEdit(page, text = EDITED) {
  await openFile(page, "20-main.rule");
  await retype(page, text);
  await goTo(page, "draft");
}

/** Keeps the page's previews from the server until the function that this gives is called. */
async function holdPreviews(page) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(/workbench\/preview/, (route) => released.then(() => route.fallback()));
  return release;
}

const colleagueMarks = (server, query) => server.call("publish", { marks: [{ cells: { query }, expected: "Knowledge" }] });

test("the preview has the diff, the tests and each question that would change, and publishing makes it so", async (t) => {
  const published = { "tests/a.csv": "query,expected\n考勤制度,Knowledge\n本月销售额,DataQuery\n" };
  const { server, page } = await startEditing(t, { published });
  for (const question of ["报销流程", "那上海呢"]) await server.ask(question, { sessionId: "s" });
  server.keepAsking();
  await draftEdit(page);
  await shows(page, ".diff .removed", `-${MAIN.split("\n")[2]}`);
  await shows(page, ".diff .added", `+${EDITED.split("\n")[2]}`);
  await shows(page, "#checks .tests", "测试：2 条全部通过。");
  await shows(page, "#trial-result .totals li", "问数据 → 问知识 × 2");
  assert.deepEqual((await page.locator("#trial-result .changes bdi").allTextContents()).sort(), ["报销流程", "那上海呢"]);
  assert.equal(await server.published("20-main.rule"), MAIN);

  await publish(page);
  await mentions(page, "#dock", "已生效");
  assert.equal(await server.published("20-main.rule"), EDITED);
  assert.equal(await server.ask("请假流程"), "Knowledge");
});

test("the verdict comes from the reply, however late the status is", async (t) => {
  const { server, page } = await startEditing(t);
  const json = await server.status();
  await page.route(/\/status/, (route) => route.fulfill({ json }));
  await draftEdit(page);
  await publish(page);
  await shows(page, "#dock strong", `修改 #${(await server.call("changes")).changes[0].id} 已生效。`);
  assert.equal(await server.ask("报销流程"), "Knowledge");
});

test("a draft that a colleague has published already is said to change nothing", async (t) => {
  const { server, page } = await startEditing(t);
  await draftEdit(page);
  await server.publishFile("20-main.rule", EDITED);
  await seesLiveRules(page, server);
  await publish(page);
  await mentions(page, "#dock", "没有变化");
});

test("a draft that doesn't load, or fails a test, can't be published", async (t) => {
  const { page } = await startEditing(t, { files: { "tests/a.csv": "query,expected\n报销流程,DataQuery\n" } });
  await draftEdit(page, BROKEN);
  await shows(page, "#checks .excerpt mark", "wordin");
  assert.ok(await page.isDisabled(PUBLISH));

  await draftEdit(page);
  await mentions(page, "#checks .diagnostics", "应为问数据，规则给出的是问知识");
  assert.ok(await page.isDisabled(PUBLISH));
  await press(page.locator("#checks"), "20-main.rule:4");
  await mentions(page, ".cm-focused .cm-activeLine", "Knowledge");
});

test("a line that someone changed meanwhile is not written over until that is chosen", async (t) => {
  const { server, page } = await startEditing(t);
  await draftEdit(page);
  await mentions(page, "#checks", "草稿没有错误");
  // Their change falls between the preview and the publishing.
  await page.route(/workbench\/publish/, (route) => server.publishFile("20-main.rule", THEIRS).then(() => route.fallback()), { times: 1 });
  await page.click(PUBLISH);
  await mentions(page, ".conflict h2", "小李又改动了它");
  await seesLiveRules(page, server);
  await mentions(page, ".conflict .removed", "规定");
  await mentions(page, ".conflict .added", "流程");
  assert.ok(await page.isDisabled(PUBLISH));
  assert.equal(await server.published("20-main.rule"), THEIRS);

  await press(page, "保留我的，覆盖小李的");
  await publish(page);
  assert.equal(await server.published("20-main.rule"), EDITED);
});

test("changes to different lines of a file are merged", async (t) => {
  const { server, page } = await startEditing(t);
  await draftEdit(page);
  await server.publishFile("20-main.rule", `@# 小李\n${MAIN}`);
  await seesLiveRules(page, server);
  await publish(page);
  assert.equal(await server.published("20-main.rule"), `@# 小李\n${EDITED}`);
});

test("in a conflict, taking theirs drops only that file from the draft", async (t) => {
  const { server, page } = await startEditing(t);
  await markQuestion(page, "库存周转");
  await draftEdit(page);
  await server.publishFile("20-main.rule", THEIRS);
  await seesLiveRules(page, server);
  await press(page, "采用小李的，搁置我的");
  await shows(page, "#draft-bar strong", "尚未发布：1 条标注。");
  await publish(page);
  await server.routes("库存周转", "AnalysisBreak");
  assert.equal(await server.published("20-main.rule"), THEIRS);

  await mentions(page, "#aside li", /采用对方的改动时搁置.*20-main\.rule/);
  await press(page, "找回");
  await mentions(page, ".conflict .added", "流程");
});

for (const [choice, chosen] of Object.entries({ "保留我的，覆盖小李的": EDITED, "采用小李的，搁置我的": THEIRS })) {
  test(`in a conflict, ${choice} chooses only the conflicting lines, and keeps the other edits of both`, async (t) => {
    const { server, page } = await startEditing(t);
    await draftEdit(page, `${EDITED}@# 小王的\n`);
    await server.publishFile("20-main.rule", `@# 小李的\n${THEIRS}`);
    await seesLiveRules(page, server);
    await shows(page, ".conflict :is(.removed, .added)", `-${THEIRS.split("\n")[2]}`, `+${EDITED.split("\n")[2]}`);
    await press(page, choice);
    await publish(page);
    assert.equal(await server.published("20-main.rule"), `@# 小李的\n${chosen}@# 小王的\n`);
  });
}

test("two editors each route a word at once, and both routes are kept", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  server.addUser("小张", "editor");
  const other = await signedInElsewhere(t, server, "小张");
  await routeWords(page, "体检分", "Knowledge");
  await routeWords(other, "返点", "AnalysisBreak");
  await publish(other);
  await seesLiveRules(page, server);
  await publish(page);
  assert.deepEqual([await server.ask("体检分"), await server.ask("返点")], ["Knowledge", "AnalysisBreak"]);
});

test("publishing over a colleague's mark says whose it is, and asks first", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await colleagueMarks(server, "库存周转");
  await seesLiveRules(page, server);
  await markQuestion(page, "库存周转");
  await mentions(page, "#draft-bar", "会改掉或删除小李发布的 1 项内容");
  await shows(page, ".mark-effect .overwrites li", "小王 把小李对“库存周转”的标注从问知识改为问思路");
  await page.keyboard.press("p");
  await mentions(page, ".dialog", /小李发布的 1 项内容.*“历史”里撤销/);
  await confirm(page, "取消");
  await polled(page);
  assert.deepEqual(await server.marks(), [["库存周转", "Knowledge", "小李"]]);

  await publish(page, { overwrites: true });
  assert.deepEqual(await server.marks(), [["库存周转", "AnalysisBreak", "小王"]]);
  await shows(page, "#unforeseen");
});

test("a colleague's mark that gives way to one for the user's pick alone is said to be changed, and not removed", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await colleagueMarks(server, "库存周转");
  await seesLiveRules(page, server);
  await markQuestion(page, "库存周转", "问数据");
  await shows(page, ".mark-effect .overwrites li", "小王 把小李对“库存周转”的标注从问知识改为问数据");
});

test("an undo that later changes have left nothing to do doesn't claim that the rules are already so", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  const mark = (expected) => server.call("publish", { marks: [{ cells: { query: "库存周转" }, expected }] });
  const { change } = await mark("Knowledge");
  await mark("AnalysisBreak");
  await seesLiveRules(page, server);
  await goTo(page, "history");
  await press(page.locator(`#history .history > [data-key="${change}"]`), "撤销");
  await confirm(page, "撤销");
  await shows(page, '#dock [data-key="news"] p', "没有变化。 有 1 项后来又被改过，这次没有动。");
});

test("a colleague's mark that came after the preview is said to have been replaced", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await markQuestion(page, "库存周转");
  await page.route(/workbench\/publish/, (route) => colleagueMarks(server, "库存周转").then(() => route.fallback()), { times: 1 });
  await publish(page);
  await mentions(page, "#unforeseen", /小李在试算之后发布的 1 项内容.*“库存周转”的标注从问知识改为问思路/);
  await press(page.locator("#unforeseen"), "知道了");
  await shows(page, "#unforeseen");
});

test("another label in a colleague's draft shows beside the mark", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  server.addUser("小张", "editor");
  const other = await signedInElsewhere(t, server, "小张");
  await markQuestion(other, "库存周转", "问知识");
  await draftIsSaved(other);
  await markQuestion(page, "库存周转");
  await shows(page, "#answer .drafted", "小张的草稿里标为问知识");
  await goTo(page, "draft");
  await shows(page, "#marks .drafted", "小张的草稿里标为问知识");
  await markQuestion(page, "库存周转", "问知识");
  await shows(page, "#answer .drafted");
});

test("the key p publishes from each tab that offers it, and not while typing or on Edit", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await markQuestion(page, "库存周转");
  await shows(page, `${PUBLISH}:enabled kbd`, "p");
  await page.press("#query", "p");
  await goTo(page, "edit");
  await page.locator(".edit-view").waitFor();
  await page.keyboard.press("p");
  await polled(page);
  assert.deepEqual(await server.marks(), []);

  for (const [done, tab] of ["decisions", "review", "draft", "history", "report", "trail"].entries()) {
    if (done > 0) await markQuestion(page, `库存周转${done}`);
    await goTo(page, tab);
    await page.locator(`.${tab}-view`).waitFor();
    await page.keyboard.press("p");
    await shows(page, "#draft-bar");
    assert.equal((await server.marks()).length, done + 1, tab);
  }
});

test("the key p waits for the preview, and another mark meanwhile calls it off", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  const release = await holdPreviews(page);
  await markQuestion(page, "库存周转");
  await page.keyboard.press("p");
  await mentions(page, PUBLISH, "试算完就发布");
  await page.keyboard.press("3");
  await shows(page, PUBLISH, "p发布");
  await page.keyboard.press("p");
  await mentions(page, PUBLISH, "试算完就发布");
  assert.deepEqual(await server.marks(), []);
  release();
  await shows(page, "#draft-bar");
  assert.deepEqual(await server.marks(), [["库存周转", "Knowledge", "小王"]]);
});

test("the key p doesn't publish a draft whose preview turns out to have a warning, until it is pressed again", async (t) => {
  const { server, page } = await start(t, { role: "editor", files: { "01-first.rule": MAIN, "05-examples.rule": "{example.type}\n", "lists/why.txt": "原因\n" } });
  const release = await holdPreviews(page);
  await markQuestion(page, "考勤制度");
  await page.keyboard.press("p");
  release();
  await mentions(page, "#draft-bar", /有的标注不会起作用.*没有发布/);
  assert.deepEqual(await server.marks(), []);
  await page.keyboard.press("p");
  await shows(page, "#draft-bar");
  assert.equal((await server.marks()).length, 1);
});

test("on the shipped rules, a broad word that fails shipped tests is named, and can be published", async (t) => {
  const { server, page } = await start(t, { role: "editor", files: {}, dirs: [] });
  await routeWords(page, "体检分 销售额", "Knowledge");
  await mentions(page, "#checks .note.warn", /条测试不通过.*可以照常发布/);
  await mentions(page, "#checks .diagnostics .remark", /[“"`]销售额[”"`]/);
  assert.doesNotMatch(await page.textContent("#checks .diagnostics"), /体检分|require_tests|40-unsure/);
  await publish(page);
  assert.equal(await server.ask("今年销售额是多少"), "Knowledge");

  // Those tests now fail under the live rules too, so they aren't held against the next draft.
  await routeWords(page, "返点", "Knowledge");
  await mentions(page, "#draft-bar", "会改变 0 个近期问题");
});

test("on the shipped rules, marks that fail a shipped test are named, and can be published", async (t) => {
  const { server, page } = await start(t, { role: "editor", files: {}, dirs: [] });
  for (const question of ["毛利率的计算公式", "毛利率计算公式呢", "毛利率计算公式是", "净利率计算公式"]) await markQuestion(page, question, "问数据");
  await mentions(page, "#draft-bar", /4 条标注.*条测试不通过/);
  await mentions(page, ".mark-effect .diagnostics .remark", "“净利率计算公式”");
  assert.doesNotMatch(await page.textContent(".mark-effect .diagnostics"), /require_tests|40-unsure/);
  await publish(page);
  assert.equal((await server.marks()).length, 4);
});

test("publishing works on a read-only rules directory, and writes nothing there", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  const rules = path.join(server.dir, "rules");
  const setModes = (mode) => Promise.all([rules, path.join(rules, "lists")].map((dir) => chmod(dir, mode)));
  const contents = async () => {
    const names = (await readdir(rules, { recursive: true })).sort();
    return Promise.all(names.map(async (name) => [name, await server.read(name)]));
  };
  const before = await contents();
  await setModes(0o555);
  try {
    await markQuestion(page, "库存周转");
    await routeWords(page, "体检分", "Knowledge");
    await publish(page);
  } finally {
    await setModes(0o755);
  }
  assert.equal(await server.ask("库存周转"), "AnalysisBreak");
  assert.equal(await server.ask("体检分"), "Knowledge");
  // Modes don't bind root, so the contents are compared too.
  assert.deepEqual(await contents(), before);
});

test("one who can't publish is offered the draft as a download", async (t) => {
  const { page } = await start(t);
  await routeWords(page, "门店健康分", "AnalysisBreak");
  await shows(page, PUBLISH, "下载草稿");
  const { name, bytes } = await downloaded(page, "下载草稿");
  assert.equal(name, "intentgate-draft.zip");
  assert.match(Object.values(unzipped(bytes)).join(""), /门店健康分/);
});

test("a file that someone deleted meanwhile can be put back with the draft's text", async (t) => {
  const { server, page } = await startEditing(t);
  await draftEdit(page);
  await server.publishFile("20-main.rule", null);
  await seesLiveRules(page, server);
  await mentions(page, ".conflict h2", "小李删除了它");
  await press(page, "保留我的，覆盖小李的");
  await publish(page);
  assert.equal(await server.published("20-main.rule"), EDITED);
});
