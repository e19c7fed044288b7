// Changes: what each did, holding and approving one, and going back.

import assert from "node:assert/strict";
import { test } from "node:test";

import { BROKEN, EDITED, GUARDED, HEALTH, MAIN, confirm, goTo, mentions, press, publish, routeWords, shows } from "./harness.js";
import { makeFirstEditor, start, startEditing, useBrowser } from "./harness.js";

useBrowser();

const CURRENT = '#history [data-standing="current"]';
const HELD = ".banner.held .history > li";

/** The entry of one change, on the tab or in the banner. */
const entry = (page, id, within = "#history") => page.locator(`${within} .history > [data-key="${id}"]`);

const stands = (page, id, standing) => page.locator(`#history [data-key="${id}"][data-standing="${standing}"]`).waitFor();

async function act(entry, name) {
  await press(entry, name);
  await confirm(entry.page(), name);
}

/** A colleague sends a word to Knowledge. Gives the change's id. */
async function route(server, word) {
  return (await server.call("publish", { routes: [{ words: [word], subject: null, type: "Knowledge" }] })).change;
}

/** With three questions behind it, so that a change to any of them is held. */
async function startGuarded(t, options) {
  const { server, page } = await start(t, { role: "editor", env: GUARDED, ...options });
  for (const question of ["报销流程", "请假流程", "销售额"]) await server.ask(question);
  await server.hasStored(3);
  return { server, page };
}

test("the history says who made each change, and what it did to marks, routes, names and files", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await goTo(page, "history");
  await server.call("publish", {
    marks: [{ cells: { query: "库存周转" }, expected: "AnalysisBreak" }],
    routes: [{ words: ["体检分"], subject: "s1", type: "Knowledge" }],
    subjects: [{ id: "s1", name: "门店" }],
    files: [{ name: "lists/why.txt", base: null, text: "咋回事\n" }],
  });
  await shows(page, "#history .who strong", "小李 发布", "直接在服务器上修改");
  await shows(page, `${CURRENT} .file-names > *`, "1 条标注、1 条关键词分流、1 个主题名称", "新增 lists/why.txt");
  await press(page.locator(CURRENT), "查看改动");
  for (const item of ["库存周转 → 问思路", "体检分 → 问知识 仅限主题 门店", "s1 → 门店"]) await mentions(page, ".diffs .item-text", item);
  await shows(page, ".diffs .diff .added", "+咋回事");
});

test("an older change is undone and a later one stays, and a restore takes out all later ones", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  const types = async () => [await server.ask("报销流程"), await server.ask("体检分")];
  const older = await route(server, "流程");
  await route(server, "体检分");
  await goTo(page, "history");
  await act(entry(page, older), "撤销");
  await shows(page, `${CURRENT} .who strong`, `小王 撤销 #${older}`);
  await stands(page, older, "reverted");
  assert.deepEqual(await types(), ["DataQuery", "Knowledge"]);

  await act(entry(page, older), "恢复到此版本");
  await shows(page, `${CURRENT} .who strong`, `小王 恢复到 #${older}`);
  assert.deepEqual(await types(), ["Knowledge", "DataQuery"]);
});

test("an undo is refused if its lines were changed later", async (t) => {
  const { server, page } = await startEditing(t);
  const { change } = await server.publishFile("20-main.rule", EDITED);
  const later = EDITED.replace("流程", "规定");
  await server.publishFile("20-main.rule", later);
  await goTo(page, "history");
  await act(entry(page, change), "撤销");
  await mentions(page, '#dock [role="alert"]', `对修改 #${change} 的操作没有成功`);
  assert.equal(await server.published("20-main.rule"), later);
});

test("an undo says what it left alone, since someone changed it later", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  const mark = (query, expected) => ({ cells: { query }, expected });
  const { change } = await server.call("publish", { marks: [mark("库存周转", "Knowledge"), mark("报销流程", "Knowledge")] });
  await server.call("publish", { marks: [mark("库存周转", "AnalysisBreak")] });
  await goTo(page, "history");
  await act(entry(page, change), "撤销");
  await mentions(page, "#dock", "有 1 项后来又被改过");
  assert.deepEqual(await server.marks(), [["库存周转", "AnalysisBreak", "小李"]]);
});

test("a draft that changes too much is held, shows what it would change, and goes live when it is approved", async (t) => {
  const { server, page } = await startGuarded(t);
  await routeWords(page, "流程", "Knowledge");
  await mentions(page, "#checks", "发布后需经批准才会生效");
  await press(page, "发布并等待批准");
  await mentions(page, '#dock [data-verdict="held"]', "正等待批准");
  await shows(page, HEALTH, "修改待批准");
  await press(page.locator(HELD), "查看改动");
  await shows(page, `${HELD} .totals li`, "问数据 → 问知识 × 2");
  await mentions(page, `${HELD} .changes`, "请假流程");
  assert.equal(await server.ask("报销流程"), "DataQuery");

  await press(page, "到历史中查看或撤销");
  await press(page.locator("#history"), "批准并生效");
  await shows(page, `${CURRENT} .who strong`, "小王 发布，小王 批准");
  await shows(page, HEALTH, "运行中");
  assert.equal(await server.ask("报销流程"), "Knowledge");
});

test("of two held changes one is approved and the other dropped, and that one is proposed again", async (t) => {
  const { server, page } = await startGuarded(t);
  const [first, second] = [await route(server, "流程"), await route(server, "销售额")];
  await shows(page, `${HELD} .number`, `#${first}`, `#${second}`);
  await press(entry(page, second, ".banner"), "批准并生效");
  await shows(page, `${HELD} .number`, `#${first}`);
  assert.deepEqual([await server.ask("报销流程"), await server.ask("销售额")], ["DataQuery", "Knowledge"]);

  await act(entry(page, first, ".banner"), "放弃");
  await shows(page, HEALTH, "运行中");
  await goTo(page, "history");
  await shows(page, '[data-standing="dropped"] .who strong', "小李 发布，小王 放弃");
  assert.deepEqual([await server.ask("报销流程"), await server.ask("销售额")], ["DataQuery", "Knowledge"]);

  await act(entry(page, first), "重新提交");
  await press(page.locator(HELD), "批准并生效");
  await server.routes("报销流程", "Knowledge");
});

test("a held save on the server is dropped, and the page says that the files still have it", async (t) => {
  const { server, page } = await startGuarded(t);
  await server.save("20-main.rule", EDITED);
  await shows(page, HEALTH, "修改待批准");
  await shows(page, '#alerts [data-key="refused"]');
  await act(page.locator(HELD), "放弃");
  await mentions(page, "#notices", "服务器上的文件与正在运行的规则不一致");
  await shows(page, "#alerts .banner");
  assert.equal(await server.read("20-main.rule"), EDITED);
  assert.equal(await server.ask("报销流程"), "DataQuery");

  await server.save("20-main.rule", MAIN);
  await shows(page, HEALTH, "运行中");
});

test("a refused save on the server says why in the history, and doesn't stop a publish", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.save("20-main.rule", BROKEN);
  await goTo(page, "history");
  await mentions(page, '[data-standing="refused"] .reason', "wordin");
  await routeWords(page, "体检分", "Knowledge");
  await publish(page);
  assert.equal(await server.ask("体检分"), "Knowledge");
  await shows(page, HEALTH, "修改被拒绝");
});

test("with no accounts, a held save is announced, and the first editor approves it here", async (t) => {
  const { server, page } = await start(t, { role: null, env: GUARDED });
  for (const question of ["报销流程", "请假流程", "销售额"]) await server.ask(question);
  await server.save("20-main.rule", EDITED);
  await mentions(page, ".banner.held", "正等待批准");
  await shows(page, HEALTH, "修改待批准");
  await page.goto(await server.setupLink());
  await makeFirstEditor(page, "小王");
  await press(page, "批准并生效");
  await server.routes("报销流程", "Knowledge");
});

test("the history is read a page at a time", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  for (let n = 0; n < 50; n++) await server.call("publish", { subjects: [{ id: "s", name: `名称${n}` }] });
  await goTo(page, "history");
  await press(page, "更早的");
  await shows(page, "#history .who strong", "直接在服务器上修改");
  await press(page, "较新的");
  await page.locator(CURRENT).waitFor();
});
