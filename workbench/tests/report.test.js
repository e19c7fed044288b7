// The report, and the audits that give it an accuracy.

import assert from "node:assert/strict";
import { test } from "node:test";

import { RULES, WITH_OLD_LOG, downloaded, earlierLog, goTo, mentions, press, shows, start, unzipped, useBrowser } from "./harness.js";

useBrowser();

const FIGURES = ".figure strong";
const THREE_DAYS = earlierLog([
  ["2020-03-01T08:00:00Z", "本月销售额", "DataQuery", "sales"],
  ["2020-03-01T09:00:00Z", "为什么下降", "AnalysisBreak", "sales"],
  ["2020-03-01T10:00:00Z", "上月销售额", "DataQuery", "sales"],
  ["2020-03-03T08:00:00Z", "考勤制度", "Knowledge", "hr"],
]);

/** Questions whose text says what they should get: 12 rightly rerouted, 6 rightly left, 2 wrongly left, 1 unclear. */
const TO_AUDIT = earlierLog(
  [[12, "制度", "Knowledge"], [6, "销量", "DataQuery"], [2, "流程", "DataQuery"], [1, "嗯嗯", "DataQuery"]].flatMap(
    ([count, word, type]) => Array.from({ length: count }, (_, n) => ["2020-03-01T08:00:00Z", `${word}${n}`, type]),
  ),
);
const KEYS = { 制度: "3", 销量: "1", 流程: "3", 嗯嗯: "9" };

async function openReport(t, log, options) {
  const files = { ...RULES, ...log, "subjects.csv": "id,name\nhr,人事\n" };
  const { server, page } = await start(t, { files, env: WITH_OLD_LOG, ...options });
  await server.hasStored(Object.values(log).join("").split("\n").length - 1);
  await goTo(page, "report");
  await press(page, "全部");
  return { server, page };
}

async function markAudit(page, from, to) {
  for (let at = from; at <= to; at++) {
    await mentions(page, "#audit .position", `第 ${at} 个`);
    await page.keyboard.press(KEYS[(await page.textContent("#audit .text")).slice(0, 2)]);
  }
}

test("the report counts by day and by subject, for the period that is chosen", async (t) => {
  const { server, page } = await openReport(t, THREE_DAYS);
  await shows(page, FIGURES, "4", "2", "0");
  await shows(page, "#by-subject tbody th", "sales", "人事");
  await shows(page, ".not-measured", "尚未测量");
  const heights = await page.locator(".plot rect.questions").evaluateAll((bars) => bars.map((bar) => bar.getBBox().height));
  assert.deepEqual(heights.map((height) => Math.round(height / heights[2])), [3, 0, 1]);

  await page.getByLabel("开始日期").fill("2020-03-02");
  await shows(page, FIGURES, "1", "1", "0");
  await page.getByLabel("结束日期").fill("2020-03-01");
  await mentions(page, ".note", "结束日期不能早于开始日期");
  await press(page, "最近 7 天");
  await mentions(page, "#totals", "这段时间没有提问");

  await server.ask("考勤制度", { sessionId: "s" });
  await server.ask("考勤制度", { sessionId: "s", queryType: "AnalysisBreak" });
  await server.hasStored(6);
  await press(page, "刷新");
  await shows(page, FIGURES, "2", "2", "1");
});

test("the report is downloaded in Chinese, as a workbook and as one page", async (t) => {
  const { page } = await openReport(t, THREE_DAYS);
  await shows(page, FIGURES, "4", "2", "0");
  const workbook = await downloaded(page, "下载 Excel");
  assert.equal(workbook.name, "intentgate-report.xlsx");
  assert.match(unzipped(workbook.bytes)["xl/sharedStrings.xml"], /人事/);
  const html = String((await downloaded(page, "下载网页版")).bytes);
  assert.match(html, /准确率[^]*人事/);
  assert.doesNotMatch(html, /\b(src|href)="http/);
});

test("the report needs no decision log", async (t) => {
  const { server, page } = await start(t);
  await server.ask("考勤制度");
  await server.hasStored(1);
  await goTo(page, "report");
  await shows(page, FIGURES, "1", "1", "0");
});

test("an audit is marked blind, resumed after a reload, and scored beside the user's choice", async (t) => {
  const { server, page } = await openReport(t, TO_AUDIT, { role: "editor" });
  await shows(page, FIGURES, "21", "12", "0");
  await press(page, "开始抽检");
  await markAudit(page, 1, 5);
  await shows(page, "#audit :is(.type, .rate)");
  await press(page, "返回报表");
  await mentions(page, "#audits", "已标注 5 / 21");
  await shows(page, ".not-measured", "尚未测量");

  await page.reload();
  await press(page, "全部");
  await press(page, "继续标注");
  await markAudit(page, 6, 21);
  await mentions(page, "#audit", "抽检完成");
  await press(page, "返回报表");
  await shows(page, "#accuracy .rate strong", "90.0%", "30.0%");
  await mentions(page, "#accuracy .rate.router", "69.9% ～ 97.2%");
  await mentions(page, "#accuracy", "另有 1 个说不清");
  assert.deepEqual(await server.marks(), []);
});

test("an audit's mark that wasn't saved is asked for again", async (t) => {
  const { page } = await openReport(t, TO_AUDIT, { role: "editor" });
  await shows(page, FIGURES, "21", "12", "0");
  await press(page, "开始抽检");
  await page.route(/workbench\/audits\//, (route) => route.abort(), { times: 1 });
  await markAudit(page, 1, 1);
  await mentions(page, "#audit .failure", "这一个没有保存成功");
  await markAudit(page, 1, 2);
  await press(page, "返回报表");
  await mentions(page, "#audits", "已标注 2 / 21");
});

test("a double click in an audit marks one question", async (t) => {
  const { page } = await openReport(t, TO_AUDIT, { role: "editor" });
  await press(page, "开始抽检");
  await page.dblclick('#audit [data-type="Knowledge"]');
  await press(page, "返回报表");
  await mentions(page, "#audits", "已标注 1 / 21");
});
