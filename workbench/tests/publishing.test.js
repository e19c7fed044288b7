// The draft, its preview, publishing it, and the history from which that is undone.

import assert from "node:assert/strict";
import { rm } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";

import { BROKEN, EDITED, HEALTH, MAIN, RULES, confirm, downloaded, editorShows, goTo, mentions } from "./harness.js";
import { openFile, press, publish, retype, shows, start, tryOut, unzipped, useBrowser } from "./harness.js";

useBrowser();

const GUARDED = { INTENTGATE_RULES__MAX_CHANGE: "0.2", INTENTGATE_RULES__MIN_QUESTIONS: "3" };
const THEIRS = MAIN.replace('"制度"', '"制度", "规定"');
const PUBLISH = "#draft-bar .primary";

async function draftEdit(page, text = EDITED) {
  await openFile(page, "20-main.rule");
  await retype(page, text);
  await goTo(page, "draft");
}

/** Once it is live, the draft is tried afresh, and until then its buttons may come and go. */
async function seesTheirs(server, page) {
  await server.routes("考勤规定", "Knowledge");
  await shows(page, "#revision", await server.revision());
}

test("a draft survives a reload, is shared with another tab, and is discarded only when that is confirmed", async (t) => {
  const { server, page } = await start(t);
  await tryOut(page, "库存周转");
  await press(page.locator("#answer"), "问思路");
  await draftEdit(page);
  await page.reload();
  await mentions(page, "#draft-bar", "1 条标注、1 个文件");
  await shows(page, "#marks li > :not(button)", "库存周转", "问思路");

  const other = await page.context().newPage();
  await other.goto(server.admin);
  await openFile(other, "20-main.rule");
  await editorShows(other, EDITED);
  await press(page, "清空草稿");
  await confirm(page, "取消");
  await press(page, "清空草稿");
  await confirm(page, "清空草稿");
  await mentions(page, "#draft-empty", "草稿是空的");
  await editorShows(other, MAIN);
});

test("the preview has the diff, the tests and each question that would change, and publishing makes it so", async (t) => {
  const files = { ...RULES, "tests/a.csv": "query,expected\n考勤制度,Knowledge\n本月销售额,DataQuery\n" };
  const { server, page } = await start(t, { role: "editor", files });
  for (const question of ["报销流程", "那上海呢"]) await server.ask(question, { sessionId: "s" });
  server.keepAsking();
  await draftEdit(page);
  await shows(page, ".diff .removed", `-${MAIN.split("\n")[2]}`);
  await shows(page, ".diff .added", `+${EDITED.split("\n")[2]}`);
  await shows(page, "#checks .tests", "测试：2 条全部通过。");
  await shows(page, "#trial-result .totals li", "问数据 → 问知识 × 2");
  assert.deepEqual((await page.locator("#trial-result .changes bdi").allTextContents()).sort(), ["报销流程", "那上海呢"]);
  assert.equal(await server.read("20-main.rule"), MAIN);

  await publish(page);
  await mentions(page, "#dock", "已生效");
  assert.equal(await server.read("20-main.rule"), EDITED);
  assert.equal(await server.ask("请假流程"), "Knowledge");
});

test("until a publish is live, the page says so, and not that the edit before it is live", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.save("lists/why.txt", "为什么\n");
  await mentions(page, "#dock", "已生效");
  // The page is told the old status for as long as a slow load would last.
  const json = await server.status();
  await page.route(/\/status/, (route) => route.fulfill({ json }));
  await draftEdit(page);
  await publish(page);
  await shows(page, "#dock", "已保存，正在等待生效…");

  await server.routes("报销流程", "Knowledge");
  await page.unroute(/\/status/);
  await shows(page, "#dock strong", `新版本 ${await server.revision()} 已生效。`);
});

test("a draft that doesn't load, or fails a test, can't be published", async (t) => {
  const { page } = await start(t, { role: "editor", files: { ...RULES, "tests/a.csv": "query,expected\n报销流程,DataQuery\n" } });
  await draftEdit(page, BROKEN);
  await shows(page, "#checks .excerpt mark", "wordin");
  assert.ok(await page.isDisabled(PUBLISH));

  await draftEdit(page);
  await mentions(page, "#checks .diagnostics", "应为问数据，规则给出的是问知识");
  assert.ok(await page.isDisabled(PUBLISH));
  await press(page.locator("#checks"), "20-main.rule:4");
  await mentions(page, ".cm-focused .cm-activeLine", "Knowledge");
});

test("a file that someone changed meanwhile is not written over until that is chosen", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await draftEdit(page);
  await mentions(page, "#checks", "草稿没有错误");
  // Their save falls between the preview and the publishing.
  await page.route(/workbench\/publish/, (route) => server.save("20-main.rule", THEIRS).then(() => route.fallback()), { times: 1 });
  await page.click(PUBLISH);
  await seesTheirs(server, page);
  await mentions(page, ".conflict h2", "别人又改动了它");
  await mentions(page, ".conflict .removed", "规定");
  await mentions(page, ".conflict .added", "流程");
  assert.ok(await page.isDisabled(PUBLISH));
  assert.equal(await server.read("20-main.rule"), THEIRS);

  await press(page, "保留我的，覆盖对方的");
  await publish(page);
  assert.equal(await server.read("20-main.rule"), EDITED);
});

test("in a conflict, taking theirs drops only that file from the draft", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await tryOut(page, "库存周转");
  await press(page.locator("#answer"), "问思路");
  await draftEdit(page);
  await server.save("20-main.rule", THEIRS);
  await seesTheirs(server, page);
  await press(page, "采用对方的，放弃我的");
  await publish(page);
  await server.routes("库存周转", "AnalysisBreak");
  assert.equal(await server.read("20-main.rule"), THEIRS);
});

test("the history says who changed what, and a change is undone and brought back", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await draftEdit(page);
  await publish(page);
  await goTo(page, "history");
  await shows(page, ".revisions .who strong", "小王 发布", "保留的最早版本");
  await shows(page, '[data-standing="current"] .file-change', "修改 20-main.rule");
  await press(page, "查看改动");
  await mentions(page, ".diffs .diff .added", "流程");

  await press(page, "撤销");
  await confirm(page, "撤销");
  await shows(page, '[data-standing="current"] .who strong', "小王 恢复");
  assert.equal(await server.read("20-main.rule"), MAIN);
  assert.equal(await server.ask("报销流程"), "DataQuery");
  await mentions(page, '[data-standing="current"] button', "取消这次恢复");

  await press(page.locator(".revisions > li", { hasText: "小王 发布" }), "恢复到此版本");
  await confirm(page, "恢复到此版本");
  await server.routes("报销流程", "Knowledge");
});

test("a draft that changes too much waits in the history, and goes live when it is approved", async (t) => {
  const { server, page } = await start(t, { role: "editor", env: GUARDED });
  for (const question of ["报销流程", "请假流程", "销售额"]) await server.ask(question);
  await draftEdit(page);
  await mentions(page, "#checks", "发布后需经批准才会生效");
  await press(page, "发布并等待批准");
  await shows(page, HEALTH, "修改待批准");
  await shows(page, ".banner.held .totals li", "问数据 → 问知识 × 2");
  await page.getByText("查看其中 2 个").click();
  await mentions(page, ".banner.held .changes", "请假流程");
  await press(page, "到历史中查看或撤销");
  await shows(page, '[data-standing="held"] .who strong', "小王 发布");
  assert.equal(await server.ask("报销流程"), "DataQuery");

  await press(page, "批准并生效");
  await shows(page, '[data-standing="current"] .who strong', "小王 发布，小王 批准");
  await shows(page, HEALTH, "运行中");
  assert.equal(await server.ask("报销流程"), "Knowledge");
});

test("a held edit is dropped from the history", async (t) => {
  const { server, page } = await start(t, { role: "editor", env: GUARDED });
  for (const question of ["报销流程", "请假流程", "销售额"]) await server.ask(question);
  await goTo(page, "history");
  await server.save("20-main.rule", EDITED);
  await shows(page, HEALTH, "修改待批准");
  await press(page.locator('[data-standing="held"]'), "放弃这次修改");
  await confirm(page, "放弃这次修改");
  await shows(page, HEALTH, "运行中");
  assert.equal(await server.read("20-main.rule"), MAIN);
});

test("with no accounts and no state.dir, a held edit is approved here, and the history says what it lacks", async (t) => {
  const { server, page } = await start(t, { env: GUARDED });
  for (const question of ["报销流程", "请假流程", "销售额"]) await server.ask(question);
  await goTo(page, "history");
  await mentions(page, "#history", "state.dir");
  await server.save("20-main.rule", EDITED);
  await press(page, "批准并生效");
  await server.routes("报销流程", "Knowledge");
});

test("a site on the built-in rules says that it can't publish, and offers the draft as a download", async (t) => {
  const { page } = await start(t, { role: "editor", files: {}, dirs: [] });
  await goTo(page, "edit");
  await mentions(page, ".edit-view > .note", "这里无法直接发布");
  await mentions(page, ".edit-view > .note", "内置规则");
  await page.getByLabel("问题里出现任意一个词").fill("门店健康分");
  await press(page, "加入草稿并预览");
  await mentions(page, ".diff .added", "门店健康分");
  await shows(page, PUBLISH, "下载草稿");
  const { name, bytes } = await downloaded(page, "下载草稿");
  assert.equal(name, "intentgate-draft.zip");
  assert.match(unzipped(bytes)["07-site.rule"], /contains\(question, "门店健康分"\)/);
});

test("a file that someone deleted meanwhile can be put back with the draft's text", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await draftEdit(page);
  await rm(path.join(server.dir, "rules/20-main.rule"));
  await server.routes("考勤制度", "DataQuery");
  await shows(page, "#revision", await server.revision());
  await mentions(page, ".conflict h2", "别人删除了它");
  await press(page, "保留我的，覆盖对方的");
  await publish(page);
  assert.equal(await server.read("20-main.rule"), EDITED);
});

test("an undo is refused if someone saved while it was being confirmed", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.save("20-main.rule", EDITED);
  await mentions(page, "#dock", "已生效");
  await goTo(page, "history");
  await press(page, "撤销");
  await server.save("20-main.rule", THEIRS);
  await confirm(page, "撤销");
  await mentions(page, "#history .failure", /\p{Script=Han}/u);
  assert.equal(await server.read("20-main.rule"), THEIRS);
});

test("a draft that the browser has no room to keep says so, and can still be published", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await page.evaluate(() => {
    for (let size = 2 ** 22; size >= 1; size /= 2) {
      try {
        localStorage.setItem(`filler ${size}`, "x".repeat(size));
      } catch {
        // A smaller one may still fit.
      }
    }
  });
  await draftEdit(page);
  await mentions(page, "#draft-bar .failure", "存储空间已满");
  await publish(page);
  assert.equal(await server.read("20-main.rule"), EDITED);
});
