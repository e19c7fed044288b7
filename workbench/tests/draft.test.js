// Whose a draft is, where it is kept, and getting back what has left it.

import assert from "node:assert/strict";
import { test } from "node:test";

import { EDITED, RULES, Server, confirm, downloaded, draftIsSaved, editorShows, goTo, markQuestion } from "./harness.js";
import { mentions, openFile, openPage, press, publish, retype, routeWords, shows, signIn, signedInElsewhere } from "./harness.js";
import { start, startEditing, until, upload, useBrowser } from "./harness.js";

useBrowser();

const MARKS = "#marks li > :not(button)";

async function discard(page) {
  await goTo(page, "draft");
  await press(page, "清空草稿");
  await confirm(page, "清空草稿");
  await page.locator("#draft-empty").waitFor();
}

async function changeUser(page, name) {
  await press(page, "退出");
  await signIn(page, name);
  await shows(page, "#account strong", name);
}

async function addTerms(page, terms) {
  await goTo(page, "edit");
  await press(page, "术语表");
  await page.fill("#new-terms textarea", terms);
  await page.click("#new-terms .primary");
}

const load = (page, buffer) => page.setInputFiles("#draft-zip", { name: "草稿.zip", mimeType: "application/zip", buffer });

const draftKeysInBrowser = (page) => page.evaluate(() => Object.keys(localStorage).filter((key) => key.startsWith("intentgate.draft")));

for (const role of ["editor", "viewer"]) {
  test(`the draft of one who is ${role} is in another tab and another browser, and is discarded only when confirmed`, async (t) => {
    const { server, page } = await start(t, { role });
    await markQuestion(page, "库存周转");
    await routeWords(page, "体检分", "Knowledge");
    await draftIsSaved(page);
    assert.deepEqual(await draftKeysInBrowser(page), []);
    const elsewhere = await signedInElsewhere(t, server, "小王");
    await goTo(elsewhere, "draft");
    await shows(elsewhere, MARKS, "库存周转", "问思路");

    const other = await page.context().newPage();
    await other.goto(server.admin);
    await mentions(other, "#draft-bar", "1 条标注、1 条关键词分流");
    await press(page, "清空草稿");
    await mentions(page, ".dialog", /你自己的草稿（1 条标注、1 条关键词分流）.*7 天内/);
    await confirm(page, "取消");
    await discard(page);
    await shows(other, "#draft-bar");
  });
}

test("a draft and a session survive a restart", async (t) => {
  const { server, page } = await startEditing(t);
  await markQuestion(page, "库存周转");
  await openFile(page, "20-main.rule");
  await retype(page, EDITED);
  await draftIsSaved(page);
  await server.stop();
  await server.run();
  await page.reload();
  await shows(page, "#account strong", "小王");
  await mentions(page, "#draft-bar", "1 条标注、1 个文件");

  await publish(await signedInElsewhere(t, server, "小王"));
  assert.equal(await server.published("20-main.rule"), EDITED);
  assert.equal(await server.ask("库存周转"), "AnalysisBreak");
});

test("what is changed while the server is away is said to be unsaved, and is saved on its return", async (t) => {
  const { server, page } = await startEditing(t);
  await openFile(page, "20-main.rule");
  await server.stop();
  await retype(page, EDITED);
  await mentions(page, "#draft-bar .failure", /还没有保存到服务器.*无法连接/);
  await server.run();
  await draftIsSaved(page);
  await page.reload();
  await openFile(page, "20-main.rule");
  await editorShows(page, EDITED);
});

test("a draft that is emptied while the server hangs is said to be unsaved too", async (t) => {
  const { server, page } = await start(t);
  await markQuestion(page, "库存周转");
  await draftIsSaved(page);
  const wake = server.hang();
  await press(page, "取消标注");
  await mentions(page, "#draft-bar .failure", "有 1 项改动还没有保存");
  wake();
  await shows(page, "#draft-bar");
});

test("the next user in a browser gets nothing of the first one's draft, upload, queue or audit", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  server.addUser("小张", "editor");
  await server.ask("本月销售额");
  await server.hasStored(1);
  await markQuestion(page, "年假天数");
  await discard(page);
  await goTo(page, "review");
  await upload(page, "记录.csv", "query\n库存周转\n");
  await shows(page, ".queue .text", "库存周转");
  await page.keyboard.press("3");
  await goTo(page, "report");
  await press(page, "开始抽检");
  await page.locator("#audit").waitFor();

  await changeUser(page, "小张");
  await page.locator("#accuracy").waitFor();
  await goTo(page, "review");
  await shows(page, ".queue .text", "本月销售额");
  await shows(page, "#upload .stored, #draft-bar");
  await goTo(page, "draft");
  await page.locator("#draft-empty").waitFor();
  await shows(page, "#aside");

  await changeUser(page, "小王");
  await shows(page, MARKS, "库存周转", "问知识");
  await mentions(page, "#aside", "年假天数");
  await goTo(page, "review");
  await mentions(page, ".progress", "已标注 1 / 1");
});

test("what an earlier release left in the browser moves, once, to the first user of all subjects", async (t) => {
  const server = await Server.start(t, RULES);
  server.addUser("小张", "editor", ["hr"]);
  server.addUser("小王", "viewer");
  server.addUser("小赵", "editor");
  const page = await openPage(t, server.admin);
  const entry = (query) => JSON.stringify({ mark: { cells: { query }, expected: "Knowledge" }, time: 1 });
  const left = {
    'intentgate.draft:/:mark:["库存周转",null]': entry("库存周转"),
    'intentgate.draft["hr"]:/:mark:["年假天数",null]': entry("年假天数"),
    "intentgate.draft:/:file:damaged": "{",
    'intentgate.draft:/another/:mark:["回款",null]': entry("回款"),
  };
  await page.evaluate((left) => Object.assign(localStorage, left), left);
  await signIn(page, "小张");
  await goTo(page, "draft");
  await page.locator("#draft-empty").waitFor();

  await changeUser(page, "小王");
  await mentions(page, "#draft-bar", "2 条标注");
  await until("the browser has only another server's entry", async () => (await draftKeysInBrowser(page)).length === 1);
  await changeUser(page, "小赵");
  await page.locator("#draft-empty").waitFor();
  await changeUser(page, "小王");
  await mentions(page, "#draft-bar", "2 条标注");
});

test("a discarded draft is brought back in another browser, and what that replaces is put aside in turn", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await markQuestion(page, "库存周转");
  await routeWords(page, "体检分", "Knowledge");
  await discard(page);
  await markQuestion(page, "库存周转", "问知识");
  await draftIsSaved(page);

  const elsewhere = await signedInElsewhere(t, server, "小王");
  await goTo(elsewhere, "draft");
  await mentions(elsewhere, "#aside li", /1 条标注、1 条关键词分流 · 清空草稿时搁置/);
  await elsewhere.dblclick("#aside li button");
  await shows(elsewhere, MARKS, "库存周转", "问思路");
  await shows(elsewhere, "#aside .item-text", "库存周转 → 问知识");
  await publish(elsewhere);
  assert.deepEqual([await server.ask("库存周转"), await server.ask("体检分")], ["AnalysisBreak", "Knowledge"]);
});

test("a file's dropped changes are brought back", async (t) => {
  const { server, page } = await startEditing(t);
  await openFile(page, "20-main.rule");
  await retype(page, EDITED);
  await goTo(page, "draft");
  await press(page, "放弃改动");
  await mentions(page, ".dialog", "你自己对 20-main.rule 的改动");
  await confirm(page, "放弃改动");
  await shows(page, "#draft-bar");
  await press(page, "找回");
  await shows(page, "#aside");
  await publish(page);
  assert.equal(await server.published("20-main.rule"), EDITED);
});

test("a change of the glossary shows as terms, also once it has been downloaded and loaded", async (t) => {
  const { server, page } = await start(t, { role: "editor", published: { "lists/terms.txt": "# 术语\n返点\n坪效\n" } });
  await addTerms(page, "人效");
  await press(page.locator("#terms li", { hasText: "返点" }), "删除");
  await goTo(page, "draft");
  const showsTerms = async () => {
    await mentions(page, "#checks", "草稿没有错误");
    await shows(page, "#draft-terms li", "人效发布后添加", "返点发布后删除");
    await shows(page, "#draft-files, .diff");
  };
  await showsTerms();
  await shows(page, "#draft-bar strong", "尚未发布：2 个术语。");

  const { bytes } = await downloaded(page, "下载草稿");
  await discard(page);
  await load(page, bytes);
  await showsTerms();
  await publish(page);
  assert.equal(await server.published("lists/terms.txt"), "# 术语\n坪效\n人效\n");
});

test("an editor loads a viewer's download into their own draft, and publishes it", async (t) => {
  const { server, page } = await startEditing(t, { role: "viewer" });
  await server.call("publish", { marks: [{ cells: { query: "回款进度" }, expected: "Knowledge" }] });
  await markQuestion(page, "库存周转");
  await openFile(page, "20-main.rule");
  await retype(page, EDITED);
  await press(page, "已发布的标注");
  await press(page.locator("#published-marks"), "删除");
  await routeWords(page, "体检分", "Knowledge");
  await shows(page, "#draft-zip");
  const { bytes } = await downloaded(page, "下载草稿");

  server.addUser("小张", "editor");
  const editor = await signedInElsewhere(t, server, "小张");
  await markQuestion(editor, "库存周转", "问知识");
  await goTo(editor, "draft");
  await load(editor, Buffer.from("no zip"));
  await mentions(editor, "#view .failure", "草稿");
  await load(editor, bytes);
  await mentions(editor, ".note.good", /1 条标注、1 条关键词分流、1 项删除、1 个文件。其中 1 项顶替了/);
  await shows(editor, "#aside .item-text", "库存周转 → 问知识");
  await publish(editor, { overwrites: true });
  assert.deepEqual(await server.marks(), [["库存周转", "AnalysisBreak", "小张"]]);
  assert.deepEqual([await server.published("20-main.rule"), await server.ask("体检分")], [EDITED, "Knowledge"]);
});
