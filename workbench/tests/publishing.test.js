// The draft, its preview, where it is kept, and publishing it.

import assert from "node:assert/strict";
import { chmod, readdir } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";

import { BROKEN, EDITED, MAIN, RULES, Server, confirm, downloaded, draftIsSaved, editorShows, goTo } from "./harness.js";
import { mentions, openFile, openPage, press, publish, retype, routeWords, shows, signIn, start } from "./harness.js";
import { startEditing, tryOut, unzipped, useBrowser } from "./harness.js";

useBrowser();

const THEIRS = MAIN.replace('"制度"', '"制度", "规定"');
const PUBLISH = "#draft-bar .primary";

async function draftEdit(page, text = EDITED) {
  await openFile(page, "20-main.rule");
  await retype(page, text);
  await goTo(page, "draft");
}

async function markQuestion(page, question) {
  await goTo(page, "decisions");
  await tryOut(page, question);
  await shows(page, '#answer[aria-busy="false"] .question', question);
  await press(page.locator("#answer"), "问思路");
}

/** Once it is live, the draft is tried afresh, and until then its buttons may come and go. */
async function seesTheirs(server, page) {
  await server.routes("考勤规定", "Knowledge");
  await shows(page, "#revision", await server.revision());
}

for (const role of ["editor", "viewer"]) {
  test(`the draft of one who is ${role} survives a reload, is shared with another tab, and is discarded only when confirmed`, async (t) => {
    const { server, page } = await start(t, { role });
    await markQuestion(page, "库存周转");
    await routeWords(page, "体检分", "Knowledge");
    await draftIsSaved(page);
    await page.reload();
    await mentions(page, "#draft-bar", "1 条标注、1 条关键词分流");
    await shows(page, "#marks li > :not(button)", "库存周转", "问思路");

    const other = await page.context().newPage();
    await other.goto(server.admin);
    await mentions(other, "#draft-bar", "1 条标注、1 条关键词分流");
    await press(page, "清空草稿");
    await confirm(page, "取消");
    await press(page, "清空草稿");
    await confirm(page, "清空草稿");
    await mentions(page, "#draft-empty", "草稿是空的");
    await shows(other, "#draft-bar");
  });
}

test("an editor's draft and session survive a restart, and the draft follows them to another browser", async (t) => {
  const { server, page } = await startEditing(t);
  await markQuestion(page, "库存周转");
  await draftEdit(page);
  await draftIsSaved(page);
  await server.stop();
  await server.run();
  await page.reload();
  await shows(page, "#account strong", "小王");
  await mentions(page, "#draft-bar", "1 条标注、1 个文件");

  const elsewhere = await openPage(t, server.admin);
  await signIn(elsewhere, "小王");
  await publish(elsewhere);
  assert.equal(await server.published("20-main.rule"), EDITED);
  assert.equal(await server.ask("库存周转"), "AnalysisBreak");
});

test("what an editor changes while the server is away is said to be unsaved, and is saved on its return", async (t) => {
  const { server, page } = await startEditing(t);
  await openFile(page, "20-main.rule");
  await server.stop();
  await retype(page, EDITED);
  await mentions(page, "#draft-bar .failure", "还没有保存到服务器");
  await server.run();
  await draftIsSaved(page);
  await page.reload();
  await openFile(page, "20-main.rule");
  await editorShows(page, EDITED);
});

test("a draft in the browser moves to the editor who signs in, and the next person doesn't see it", async (t) => {
  const server = await Server.start(t, RULES);
  server.addUser("小王", "editor");
  server.addUser("小张", "editor");
  server.addUser("小赵", "viewer");
  const page = await openPage(t, server.admin);
  const entry = JSON.stringify({ mark: { cells: { query: "库存周转" }, expected: "Knowledge" }, time: 1 });
  await page.evaluate((entry) => localStorage.setItem('intentgate.draft:/:mark:["库存周转",null]', entry), entry);
  await page.reload();
  await signIn(page, "小王");
  await goTo(page, "draft");
  await shows(page, "#marks bdi", "库存周转");

  for (const name of ["小张", "小赵"]) {
    await press(page, "退出");
    await signIn(page, name);
    await shows(page, "#account strong", name);
    await page.locator("#draft-empty").waitFor();
  }
  await press(page, "退出");
  await signIn(page, "小王");
  await shows(page, "#marks bdi", "库存周转");
});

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
  await shows(page, "#dock strong", `新版本 ${await server.revision()} 已生效。`);
  assert.equal(await server.ask("报销流程"), "Knowledge");
});

test("a draft that a colleague has published already is said to change nothing", async (t) => {
  const { server, page } = await startEditing(t);
  await draftEdit(page);
  await server.publishFile("20-main.rule", EDITED);
  await shows(page, "#revision", await server.revision());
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
  await seesTheirs(server, page);
  await mentions(page, ".conflict h2", "别人又改动了它");
  await mentions(page, ".conflict .removed", "规定");
  await mentions(page, ".conflict .added", "流程");
  assert.ok(await page.isDisabled(PUBLISH));
  assert.equal(await server.published("20-main.rule"), THEIRS);

  await press(page, "保留我的，覆盖对方的");
  await publish(page);
  assert.equal(await server.published("20-main.rule"), EDITED);
});

test("changes to different lines of a file are merged", async (t) => {
  const { server, page } = await startEditing(t);
  await draftEdit(page);
  await server.publishFile("20-main.rule", `@# 小李\n${MAIN}`);
  await shows(page, "#revision", await server.revision());
  await publish(page);
  assert.equal(await server.published("20-main.rule"), `@# 小李\n${EDITED}`);
});

test("in a conflict, taking theirs drops only that file from the draft", async (t) => {
  const { server, page } = await startEditing(t);
  await markQuestion(page, "库存周转");
  await draftEdit(page);
  await server.publishFile("20-main.rule", THEIRS);
  await seesTheirs(server, page);
  await press(page, "采用对方的，放弃我的");
  await publish(page);
  await server.routes("库存周转", "AnalysisBreak");
  assert.equal(await server.published("20-main.rule"), THEIRS);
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
  await shows(page, "#revision", await server.revision());
  await mentions(page, ".conflict h2", "别人删除了它");
  await press(page, "保留我的，覆盖对方的");
  await publish(page);
  assert.equal(await server.published("20-main.rule"), EDITED);
});

test("a draft that the browser has no room to keep says so, and can still be downloaded", async (t) => {
  const { page } = await start(t);
  await page.evaluate(() => {
    for (let size = 2 ** 22; size >= 1; size /= 2) {
      try {
        localStorage.setItem(`filler ${size}`, "x".repeat(size));
      } catch {
        // A smaller one may still fit.
      }
    }
  });
  await markQuestion(page, "库存周转");
  await mentions(page, "#draft-bar .failure", "存储空间已满");
  const { bytes } = await downloaded(page, "下载草稿");
  assert.match(Object.values(unzipped(bytes)).join(""), /库存周转/);
});
