// Changes: what each did, holding and approving one, and going back.

import assert from "node:assert/strict";
import { test } from "node:test";

import { acceptLlmLabels, mark, route, withTeacher } from "./colleagues.js";
import { BROKEN, EDITED, GUARDED, HEALTH, MAIN, RULES, confirm, goTo, mentions, press, publish, routeWords, shows } from "./harness.js";
import { makeFirstEditor, start, startEditing, useBrowser } from "./harness.js";
import { mockLlm } from "./neighbours.js";

useBrowser();

const CURRENT = '#history [data-standing="current"]';
const LATEST = "#history .history > :first-child .sentence";
const HELD = ".banner.held .history > li";

/** The entry of one change, on the tab or in the banner. */
const entry = (page, id, within = "#history") => page.locator(`${within} .history > [data-key="${id}"]`);

const stands = (page, id, standing) => page.locator(`#history [data-key="${id}"][data-standing="${standing}"]`).waitFor();

/** `warning` is what the dialog must say. */
async function act(entry, name, warning = "") {
  await press(entry, name);
  await mentions(entry.page(), ".dialog p", warning);
  await confirm(entry.page(), name);
}

/** A colleague sends a word to Knowledge. Gives the change's id. */
async function sendToKnowledge(server, word) {
  return (await server.call("publish", { routes: [route([word], "Knowledge")] })).change;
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
  const sentence = "小李 在门店里把“体检分”分流到问知识，把“库存周转”标注为问思路，把主题 s1 命名为“门店”，新增了 lists/why.txt；近期的问题都没有改变";
  await shows(page, "#history .sentence", sentence, "首次启动时的规则");
  await press(page.locator(CURRENT), "查看改动");
  for (const item of ["库存周转 → 问思路", "体检分 → 问知识 仅限主题 门店", "s1 → 门店"]) await mentions(page, ".diffs .item-text", item);
  await shows(page, ".diffs .diff .added", "+咋回事");
});

test("each kind of change reads as a sentence, in both languages", async (t) => {
  const { server, page } = await start(t, { role: "editor", files: { ...RULES, "subjects.csv": "id,name\ns1,销售分析\n" } });
  for (const question of ["返点怎么算", "上月返点"]) await server.ask(question, { subjectId: "s1" });
  await server.hasStored(2);
  const publishes = (draft) => () => server.call("publish", draft);
  const removes = (kind, list) => async () => server.call("publish", { remove: [{ kind, key: (await server.call("files"))[list][0].key }] });
  const terms = (text) => () => server.publishFile("lists/terms.txt", text);
  const steps = [
    [publishes({ routes: [route(["返点"], "Knowledge", "s1")] }), "小李 在销售分析里把“返点”分流到问知识；2 个问题因此改变", "小李 sent “返点” to Knowledge in 销售分析; 2 questions changed"],
    [publishes({ routes: [route(["返点"], "AnalysisBreak", "s1")] }), "小李 把在销售分析里对“返点”的分流从问知识改为问思路", "changed the word route for “返点” in 销售分析 from Knowledge to AnalysisBreak"],
    [removes("route", "routes"), "小李 删除了在销售分析里对“返点”的分流", "removed the word route for “返点”"],
    [terms("坪效\n人效\n"), "小李 添加了术语“坪效”、“人效”；近期的问题都没有改变", "added the terms “坪效”, “人效”; no recent question changed"],
    [terms("坪效\n客单价\n"), "小李 添加了术语“客单价”，删除了术语“人效”", "added the term “客单价”, removed the term “人效”"],
    [publishes({ subjects: [{ id: "s2", name: "门店" }] }), "小李 把主题 s2 命名为“门店”", "named the subject s2 “门店”"],
    [publishes({ subjects: [{ id: "s2", name: "门店运营" }] }), "小李 把主题“门店”改名为“门店运营”", "renamed the subject “门店” to “门店运营”"],
    [removes("subject", "subjectNames"), "小李 删除了主题 s2 的名称“门店运营”", "removed the name “门店运营” of the subject s2"],
    [terms("坪效\n客单价\n甲\n乙\n丙\n丁\n戊\n"), "小李 添加了术语“甲”、“乙”、“丙”，另有 2 项", "“丙”, and 2 more"],
    [() => server.save("20-main.rule", EDITED), "运维人员 在服务器上修改了 20-main.rule", "An operator edited 20-main.rule on the server"],
  ];
  await goTo(page, "history");
  for (const [change, chinese] of steps) {
    await change();
    await mentions(page, LATEST, chinese);
  }
  await press(page.locator("#history li", { hasText: "另有 2 项" }), "查看改动");
  await shows(page, ".diffs .item-text", "甲", "乙", "丙", "丁", "戊");
  await press(page, "English");
  for (const [, , english] of steps) await mentions(page, "#history .sentence", english);
});

test("a change to a colleague's mark says whose it was, also when the new one is narrower", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.call("publish", { marks: [mark("库存周转", "Knowledge", { incoming: "DataQuery" })] });
  await goTo(page, "edit");
  await press(page, "已发布的标注");
  await page.getByLabel("修改“库存周转”的标注").selectOption("DataQuery");
  await publish(page, { overwrites: true });
  await goTo(page, "history");
  await mentions(page, LATEST, "小王 把小李对“库存周转”的标注从问知识改为问数据");
  await press(page, "English");
  await mentions(page, LATEST, "小王 changed 小李's mark on “库存周转” from Knowledge to DataQuery");
});

test("the LLM's labels are one sentence, and are undone as one", async (t) => {
  const { env, prompt } = withTeacher(await mockLlm(t));
  const { server, page } = await start(t, { role: "editor", env, files: { ...RULES, ...prompt } });
  const change = await acceptLlmLabels(server, ["报销流程", "请假流程", "入职流程", "离职流程", "采购流程"]);
  await goTo(page, "history");
  await mentions(page, LATEST, /^小李 采纳了大模型的 5 条标注/);
  await press(entry(page, change), "查看改动");
  await shows(page, ".diffs .llm", ...Array(5).fill("大模型标注"));
  await act(entry(page, change), "撤销");
  await stands(page, change, "reverted");
  assert.deepEqual(await server.marks(), []);
});

test("a restore names the author of an earlier change that was approved later", async (t) => {
  const { server, page } = await startGuarded(t);
  const held = await sendToKnowledge(server, "流程");
  await routeWords(page, "体检分", "Knowledge");
  await publish(page);
  await server.call(`changes/${held}/approve`, {});
  await goTo(page, "history");
  await act(entry(page, held + 1), "恢复到此版本", "都会被撤下：小李的 1 次。");
  await server.routes("报销流程", "DataQuery");
});

test("an older change is undone and a later one stays, and a restore takes out all later ones", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  const types = async () => [await server.ask("报销流程"), await server.ask("体检分")];
  const older = await sendToKnowledge(server, "流程");
  await sendToKnowledge(server, "体检分");
  await goTo(page, "history");
  await act(entry(page, older), "撤销", `撤销小李的修改 #${older}？它之后的修改会保留。再撤销这次操作，就能找回。`);
  await mentions(page, LATEST, `小王 撤销了 #${older}`);
  await stands(page, older, "reverted");
  assert.deepEqual(await types(), ["DataQuery", "Knowledge"]);

  await act(entry(page, older), "恢复到此版本", "都会被撤下：你自己的 1 次、小李的 1 次。撤销这次操作，就能找回。");
  await mentions(page, LATEST, `小王 恢复到了 #${older}`);
  assert.deepEqual(await types(), ["Knowledge", "DataQuery"]);

  await act(page.locator("#history .history > :first-child"), "撤销", "撤销你自己的修改");
  await server.routes("体检分", "Knowledge");
});

test("an undo is undone, and the change can then be undone again", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  const change = await sendToKnowledge(server, "流程");
  await goTo(page, "history");
  for (const [id, type] of [[change, "DataQuery"], [change + 1, "Knowledge"], [change, "DataQuery"]]) {
    await act(entry(page, id), "撤销");
    await mentions(page, LATEST, `小王 撤销了 #${id}`);
    assert.equal(await server.ask("报销流程"), type);
  }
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
  await mentions(page, `${HELD} .sentence`, "小王 把“流程”分流到问知识");
  await press(page.locator(HELD), "查看改动");
  await shows(page, `${HELD} .totals li`, "问数据 → 问知识 × 2");
  await mentions(page, `${HELD} .changes`, "请假流程");
  assert.equal(await server.ask("报销流程"), "DataQuery");

  await press(page, "到历史中查看或撤销");
  await shows(page, '[data-standing="held"] .sentence', "小王 把“流程”分流到问知识；2 个问题会因此改变");
  await shows(page, ".banner.held");
  await press(page, "批准并生效");
  await shows(page, LATEST, "小王 把“流程”分流到问知识；2 个问题因此改变；小王 批准");
  await shows(page, HEALTH, "运行中");
  assert.equal(await server.ask("报销流程"), "Knowledge");
});

test("of two held changes one is approved and the other dropped, and that one is proposed again", async (t) => {
  const { server, page } = await startGuarded(t);
  const [first, second] = [await sendToKnowledge(server, "流程"), await sendToKnowledge(server, "销售额")];
  await shows(page, `${HELD} .number`, `#${first}`, `#${second}`);
  await press(entry(page, second, ".banner"), "批准并生效");
  await shows(page, `${HELD} .number`, `#${first}`);
  assert.deepEqual([await server.ask("报销流程"), await server.ask("销售额")], ["DataQuery", "Knowledge"]);

  await act(entry(page, first, ".banner"), "放弃", `放弃小李的修改 #${first}？它会留在历史里，点“重新提交”就能找回。`);
  await shows(page, HEALTH, "运行中");
  await goTo(page, "history");
  await shows(page, '[data-standing="dropped"] .sentence', "小李 把“流程”分流到问知识；小王 放弃");
  assert.deepEqual([await server.ask("报销流程"), await server.ask("销售额")], ["DataQuery", "Knowledge"]);

  await act(entry(page, first), "重新提交");
  await mentions(page, LATEST, `小王 把“流程”分流到问知识；这是重新提交的 #${first}`);
  await press(page, "批准并生效");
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
  await shows(page, "#history .sentence", "首次启动时的规则");
  await press(page, "较新的");
  await page.locator(CURRENT).waitFor();
});
