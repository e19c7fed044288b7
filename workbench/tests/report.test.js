// The report: what it opens with, its counts and its charts.

import assert from "node:assert/strict";
import { mkdir } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";

import { logOf, markAudit, openReport } from "./audits.js";
import { PHONE, downloaded, earlierLog, goTo, isInView, mentions, polled, press, shows, signedInElsewhere } from "./harness.js";
import { start, unzipped, useBrowser } from "./harness.js";
import { httpServer } from "./neighbours.js";

useBrowser();

const FIGURES = ".figure strong";
const THREE_DAYS = earlierLog([
  ["2020-03-01T08:00:00Z", "本月销售额", "DataQuery", "sales"],
  ["2020-03-01T09:00:00Z", "为什么下降", "AnalysisBreak", "sales"],
  ["2020-03-01T10:00:00Z", "上月销售额", "DataQuery", "sales"],
  ["2020-03-03T08:00:00Z", "考勤制度", "Knowledge", "hr"],
]);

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

test("the report opens with what the audit found, or with how to get one", async (t) => {
  const log = logOf([[10, "制度", "Knowledge"], [7, "销量", "DataQuery"], [2, "流程", "DataQuery"], [1, "规章", "Knowledge"]]);
  const { server, page } = await openReport(t, log, { role: "editor" });
  await mentions(page, ".report-view > :first-child", /还没有抽检.*“准确率”里开始抽检/);
  await press(page, "开始抽检");
  await markAudit(page, 1, 20);
  await press(page, "返回报表");

  server.addUser("老板", "viewer");
  const manager = await signedInElsewhere(t, server, "老板");
  await goTo(manager, "report");
  await mentions(manager, "#headline", "请编辑者在这一页做一次抽检");
  await press(manager, "全部");
  await shows(manager, "#headline .lead", "抽检的 20 个问题中，有 intentgate 时 17 个用对了模式，没有它则是 8 个；用户本来选对的 8 个里，被它改错了 1 个。");
  const widths = await manager.locator("#headline rect.part").evaluateAll((bars) => bars.map((bar) => bar.getBBox().width));
  assert.deepEqual(widths.map((width) => Math.round(width / widths[2])), [17, 8, 1]);
  await isInView(manager, "#headline");
});

test("before a site enforces, each subject is audited by itself, and is said to be ready or not", async (t) => {
  const log = logOf([
    [10, "制度", "Knowledge", "hr"],
    [10, "销量", "DataQuery", "hr"],
    [15, "销量", "DataQuery", "sales"],
    [5, "规章", "Knowledge", "sales"],
    [3, "销量", "DataQuery", "shops"],
  ]);
  const env = { INTENTGATE_GATEWAY__UPSTREAMS: await httpServer(t, () => ({})), INTENTGATE_GATEWAY__OBSERVE: "true" };
  const { server, page } = await openReport(t, log, { role: "editor", env });
  const row = (id) => `#subject-accuracy tr[data-key="${id}"]`;
  await mentions(page, "#subject-accuracy .summary", "还不能说明哪个主题");
  for (const id of ["hr", "sales"]) {
    await press(page.locator(row(id)), "抽检这个主题");
    await mentions(page, "#audit .position", "共 20 个");
    await markAudit(page, 1, 20);
    await press(page, "返回报表");
  }
  await shows(page, `${row("hr")} :is(.readiness, td)`, "可以启用", "20", "100.0%", "50.0%", "0 / 10");
  await shows(page, `${row("sales")} :is(.readiness, td)`, "暂不宜启用", "20", "75.0%", "100.0%", "5 / 20");
  await shows(page, `${row("shops")} :is(.readiness, td)`, "样本不足", "0", "–", "–", "–");
  await mentions(page, "#subject-accuracy .summary", "可以正式启用：人事。");
  await mentions(page, "#audits", "（仅人事）");
  await page.setViewportSize(PHONE);
  assert.ok(await page.locator("#subject-accuracy .tall").evaluate((box) => box.scrollWidth <= box.clientWidth));

  await server.stop();
  delete server.env.INTENTGATE_GATEWAY__OBSERVE;
  await server.run();
  await shows(page, `${row("hr")} :is(.readiness, td)`, "20", "100.0%", "50.0%", "0 / 10");
});

test("the shares of each day are charted, with a gap for a day that had no questions", async (t) => {
  const { page } = await openReport(t, THREE_DAYS);
  await shows(page, "#shares-by-day .legend li", "改判", "没把握", "重复提问");
  await shows(page, "#shares-by-day title", "2020-03-01：改判 33.3%，没把握 0.0%，重复提问 0.0%", "2020-03-03：改判 100.0%，没把握 0.0%，重复提问 0.0%");
  const heights = await page.locator("#shares-by-day circle.rerouted").evaluateAll((dots) => dots.map((dot) => dot.getAttribute("cy")));
  assert.deepEqual(heights, ["66.667%", "0.000%"]);
  await shows(page, "#shares-by-day .day line");
});

test("each visit counts afresh, and says when", async (t) => {
  const { server, page } = await start(t);
  await goTo(page, "report");
  await shows(page, FIGURES, "0", "0", "0");
  await server.ask("考勤制度");
  await goTo(page, "history");
  const [reply] = await Promise.all([page.waitForResponse(/workbench\/report/), goTo(page, "report")]);
  await shows(page, FIGURES, "1", "1", "0");
  await mentions(page, "#period", `统计于 ${(await reply.json()).countedAt.slice(11, 19)}`);
});

test("a report that fails gives the true cause, and can be tried again", async (t) => {
  const { server, page } = await start(t, { env: { INTENTGATE_REPORTS__OTHER_LOGS: "other-log" } });
  await goTo(page, "report");
  await mentions(page, "#headline .failure", "other-log");
  await mkdir(path.join(server.dir, "other-log"));
  await press(page, "重试");
  await shows(page, FIGURES, "0", "0", "0");
});

test("the presets count days in the server's time zone, and move on with its date", async (t) => {
  const { page } = await start(t, { timezoneId: "Asia/Shanghai" });
  await page.clock.setFixedTime("2020-03-10T20:00:00Z");
  await goTo(page, "report");
  await press(page, "最近 7 天");
  assert.equal(await page.getByLabel("开始日期").inputValue(), "2020-03-04");
  await mentions(page, "#period .zone", "UTC");
  await page.clock.setFixedTime("2020-03-11T00:00:00Z");
  await polled(page);
  assert.equal(await page.getByLabel("开始日期").inputValue(), "2020-03-05");
});
