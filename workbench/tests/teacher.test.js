// The LLM as a teacher, with a mock that says Knowledge to questions about 流程, and DataQuery to the rest.

import assert from "node:assert/strict";
import { test } from "node:test";

import { RULES, confirm, goTo, mentions, polled, press, shows, signedInElsewhere, start, upload, useBrowser } from "./harness.js";
import { httpServer } from "./neighbours.js";

useBrowser();

const QUEUE = ".queue .text";
const RUN = "#teacher .run";
const ASKED = ["本月销售额", "本月销售额", "本月销售额", "库存周转", "库存周转", "报销流程"];

/** An editor on Review. The mock fails while `llm.isDown`. People have made `right` marks that it agrees with, and `wrong` others. */
async function startTeaching(t, { right = 0, wrong = 0, perMinute = 60_000 } = {}) {
  const llm = { isDown: false };
  const url = await httpServer(t, (call) => {
    if (llm.isDown) return { status: 500, body: JSON.stringify({ error: { message: "out of memory" } }) };
    const question = JSON.parse(call).messages.at(-1).content.split("问题：").at(-1);
    return { body: JSON.stringify({ choices: [{ message: { content: question.includes("流程") ? "Knowledge" : "DataQuery" }, finish_reason: "stop" }] }) };
  });
  const env = {
    INTENTGATE_LLM__URL: `${url}/v1`,
    INTENTGATE_LLM__MODEL: "mock",
    INTENTGATE_LLM__TIMEOUT_MS: "30000",
    INTENTGATE_LLM__LABELS_PER_MINUTE: String(perMinute),
  };
  const { server, page } = await start(t, { role: "editor", files: { ...RULES, "llm.prompt": "问题：{question}\n" }, env });
  const marks = Array.from({ length: right + wrong }, (_, n) => ({ cells: { query: `第${n}号${n < right ? "流程" : "规定"}` }, expected: "Knowledge" }));
  if (marks.length > 0) await server.call("publish", { marks });
  for (const question of ASKED) await server.ask(question);
  await server.hasStored(ASKED.length);
  await goTo(page, "review");
  await page.locator(".queue").waitFor();
  return { server, page, llm };
}

async function labelTraffic(page) {
  await press(page, "标注最近 30 天的问题");
  await mentions(page, RUN, "已完成");
}

test("with no LLM, the card says that an operator can set one up", async (t) => {
  const { page } = await start(t, { role: "editor" });
  await goTo(page, "review");
  await mentions(page, "#teacher", /还没有配置大模型.*运维人员/);
  await shows(page, "#teacher button");
});

test("a run leaves the queue still until it is refreshed, which puts its disagreement first, to accept with a key", async (t) => {
  const { server, page } = await startTeaching(t, { right: 19, wrong: 1 });
  const before = await page.locator(QUEUE).allTextContents();
  await labelTraffic(page);
  await shows(page, "#teacher .note.good", "用人工标注过的 20 个问题考它，有 19 个一致（95.0%）。");
  await shows(page, "#teacher .acceptable", "可采纳的标注有 3 条，其中 1 条与现有判定不一致。");
  await shows(page, QUEUE, ...before);
  await shows(page, ".suggestion");
  await mentions(page, "#queue .outdated", "大模型有了新的建议");

  await press(page, "刷新列表");
  await shows(page, ".item:first-child :is(.text, .suggestion)", "报销流程", "a大模型建议：问知识");
  await shows(page, "#teacher .primary, #queue .outdated");
  for (const key of ["a", "2", "p"]) await page.keyboard.press(key);
  await mentions(page, "#teacher .settled", "经人工标注的 2 个问题中，它对了 1 个（50.0%）");
  assert.equal(await server.ask("报销流程"), "Knowledge");
});

test("accepting in bulk repeats a low agreement, advises settling first, and is one change that is undone whole", async (t) => {
  const { server, page } = await startTeaching(t, { right: 16, wrong: 4 });
  await labelTraffic(page);
  await mentions(page, "#teacher .note.warn", /16 个一致（80.0%）。低于 85%/);
  await press(page, "全部采纳");
  await mentions(page, ".dialog", /3 条标注.*80.0%.*低于 85%.*建议先人工确认与现有判定不一致的 1 条/);
  await confirm(page, "取消");
  await polled(page);
  assert.equal((await server.call("marks?by=llm")).total, 0);

  await press(page, "全部采纳");
  await confirm(page, "全部采纳");
  await mentions(page, "#dock", "已生效");
  await shows(page, "#teacher .acceptable", "没有可采纳的标注了。");
  assert.equal((await server.call("marks?by=llm")).total, 3);
  await goTo(page, "history");
  await press(page.locator('[data-standing="current"]'), "撤销");
  await confirm(page, "撤销");
  await page.locator('[data-standing="reverted"]').waitFor();
  assert.equal((await server.call("marks?by=llm")).total, 0);
});

test("with under 20 of people's marks the agreement is unknown, and the labels are discarded only when confirmed", async (t) => {
  const { page } = await startTeaching(t, { right: 19 });
  await labelTraffic(page);
  await mentions(page, "#teacher .agreement", /还不知道它是否可靠.*只考了 19 条/);
  await press(page, "刷新列表");
  await mentions(page, ".suggestion", "大模型建议");
  await press(page, "丢弃它的标注");
  await mentions(page, ".dialog", "小王启动的");
  await confirm(page, "丢弃它的标注");
  await shows(page, RUN);
  await page.locator(".queue").waitFor();
  await shows(page, ".suggestion");
});

test("a run shows its time left and why it fails, also to a viewer, and is stopped and resumed", async (t) => {
  const { server, page, llm } = await startTeaching(t, { perMinute: 600 });
  llm.isDown = true;
  await press(page, "标注最近 30 天的问题");
  await shows(page, RUN, "正在标注：0 / 3 个问题");
  await mentions(page, "#teacher .time-left", "大约还要 1 分钟");
  await mentions(page, "#teacher .fault", "out of memory");
  await press(page, "停止");
  await mentions(page, RUN, "已停止");

  server.addUser("小张", "viewer");
  const viewer = await signedInElsewhere(t, server, "小张");
  await goTo(viewer, "review");
  await mentions(viewer, "#teacher", /已停止.*小王 于.*编辑者才能启动/);
  await shows(viewer, "#teacher button");

  llm.isDown = false;
  await press(page, "继续");
  await shows(page, RUN, "已完成：3 / 3 个问题");
  await shows(page, "#teacher .fault");
});

test("an upload is labelled, and a run with nothing left to label says so", async (t) => {
  const { page } = await startTeaching(t);
  await upload(page, "记录.csv", "query\n在职人数\n请假流程\n");
  await press(page, "标注上传的表格");
  await shows(page, RUN, "已完成：2 / 2 个问题");
  await press(page, "刷新列表");
  await shows(page, ".item:first-child :is(.text, .suggestion)", "请假流程", "a大模型建议：问知识");
  await press(page, "标注上传的表格");
  await mentions(page, "#teacher .failure", "没有");
});

test("an audit shows no suggestion, and the key for one does nothing there", async (t) => {
  const { page } = await startTeaching(t);
  await labelTraffic(page);
  await goTo(page, "report");
  await press(page, "开始抽检");
  for (let at = 1; at <= ASKED.length; at++) {
    await mentions(page, "#audit .position", `第 ${at} 个`);
    await page.keyboard.press("a");
    await shows(page, '#audit :is(.suggestion, .type, [aria-pressed="true"])');
    assert.doesNotMatch(await page.textContent("#view"), /大模型|建议/);
    await mentions(page, "#audit .position", `第 ${at} 个`);
    await page.keyboard.press("1");
  }
});
