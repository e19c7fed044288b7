// Which listed decisions the live rules would change, and the list holding still meanwhile.

import assert from "node:assert/strict";
import { test } from "node:test";

import { EDITED, MAIN, PHONE, QUESTIONS, RULES, WITH_OLD_LOG, earlierLog, goTo, markQuestion, mentions, polled, press, publish } from "./harness.js";
import { routeWords, shows, start, useBrowser } from "./harness.js";

useBrowser();

const CHANGED = ".row.changed .text";
const EFFECT = '.effect[aria-busy="false"] > span';

test("the counts are of the rows on screen while the list is held still, also once those have left the recent ones", async (t) => {
  const { server, page } = await start(t, { env: { INTENTGATE_ADMIN__RECENT_DECISIONS: "3" } });
  for (const question of ["本月销售额", "报销流程", "请假流程"]) await server.ask(question);
  await shows(page, QUESTIONS, "请假流程", "报销流程", "本月销售额");
  await page.locator(QUESTIONS).last().hover();
  for (const question of ["为什么涨", "为什么跌", "为什么平"]) await server.ask(question);
  await shows(page, "#show-new", "显示 3 条新问题");
  await shows(page, ".chart .count", "3", "0", "0");

  await server.save("20-main.rule", EDITED);
  await shows(page, CHANGED, "请假流程", "报销流程");
  await shows(page, EFFECT, "旧规则做出的 3 条判定中，当前规则会改变 2 条。");
  await shows(page, ".chart .count", "3 → 1", "0", "0 → 2");
  await press(page, "只看这些");
  await polled(page);
  await shows(page, QUESTIONS, "请假流程", "报销流程");
  await shows(page, ".chart .count", "2 → 0", "0", "0 → 2");
});

test("Only these stays on when nothing would change, until the reader turns it off", async (t) => {
  const { server, page } = await start(t);
  for (const question of ["本月销售额", "报销流程"]) await server.ask(question);
  await server.save("20-main.rule", EDITED);
  await press(page, "只看这些");
  await shows(page, QUESTIONS, "报销流程");
  await server.save("20-main.rule", MAIN);
  await shows(page, QUESTIONS);
  await shows(page, '.effect [aria-pressed="true"]', "只看这些");
  await server.save("20-main.rule", EDITED);
  await shows(page, QUESTIONS, "报销流程");
  await press(page, "只看这些");
  await shows(page, QUESTIONS, "报销流程", "本月销售额");
});

test("search results say what would change now, and keep their loaded pages when the rules change", async (t) => {
  const filler = Array.from({ length: 60 }, (_, n) => ["2020-03-03T08:00:00Z", `第${n}家门店`, "DataQuery"]);
  const log = earlierLog([["2020-03-01T08:00:00Z", "门店考勤制度", "DataQuery"], ["2020-03-02T08:00:00Z", "门店报销流程", "DataQuery"], ...filler]);
  const env = { ...WITH_OLD_LOG, INTENTGATE_ADMIN__RECENT_DECISIONS: "3" };
  const { server, page } = await start(t, { role: "editor", files: { ...RULES, ...log }, env });
  await server.hasStored(62);
  await page.fill("#search", "门店");
  await press(page, "继续往前找");
  await shows(page, CHANGED, "门店考勤制度");
  await shows(page, EFFECT, "旧规则做出的 62 条判定中，当前规则会改变 1 条。");

  const searches = [];
  page.on("request", (request) => request.url().includes("workbench/decisions") && searches.push(request.url()));
  await routeWords(page, "流程", "AnalysisBreak");
  await publish(page);
  await goTo(page, "decisions");
  await shows(page, ".row.changed .now .type", "问思路", "问知识");
  await press(page, "只看这些");
  await shows(page, QUESTIONS, "门店报销流程", "门店考勤制度");
  await mentions(page, ".list-state", "共 62 条，显示其中 2 条");
  assert.deepEqual(searches, []);
});

test("a question that a mark changes says so in words, in the draft and in its row", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.ask("门店健康分");
  await shows(page, QUESTIONS, "门店健康分");
  await markQuestion(page, "门店健康分");
  await goTo(page, "draft");
  await shows(page, "#trial-result .changes .place", "标注或示例");
  await publish(page);
  await goTo(page, "decisions");
  await shows(page, '.row.changed .place[title="05-examples.rule:1"]', "标注或示例");
});

test("if the live rules can't be tried on the results, the page says so in place of a count", async (t) => {
  const log = earlierLog([["2020-03-01T08:00:00Z", "考勤制度", "DataQuery"], ["2020-03-02T08:00:00Z", "销售额", "DataQuery"]]);
  const { server, page } = await start(t, { files: { ...RULES, ...log }, env: { ...WITH_OLD_LOG, INTENTGATE_ADMIN__RECENT_DECISIONS: "1" } });
  await server.hasStored(2);
  await page.route(/workbench\/outcomes/, (route) => route.abort(), { times: 1 });
  await page.fill("#search", "考勤");
  await mentions(page, ".effect .failure", "无法连接服务器");
  await press(page.locator(".effect"), "重试");
  await shows(page, CHANGED, "考勤制度");
});

test("on a phone the rows stay where they are until the new ones are asked for", async (t) => {
  const { server, page } = await start(t, { viewport: PHONE, hasTouch: true, isMobile: true });
  await server.ask("本月销售额");
  await shows(page, QUESTIONS, "本月销售额");
  const place = await page.locator(QUESTIONS).boundingBox();
  await server.ask("报销流程");
  await shows(page, "#show-new", "显示 1 条新问题");
  assert.deepEqual(await page.locator(QUESTIONS).boundingBox(), place);
  await page.tap("#show-new");
  await shows(page, QUESTIONS, "报销流程", "本月销售额");
});

test("in a narrow window the list holds still once the page is scrolled", async (t) => {
  const { server, page } = await start(t, { viewport: PHONE });
  for (let n = 0; n < 20; n++) await server.ask(`第${n}家门店`);
  await mentions(page, QUESTIONS, "第19家门店");
  await page.evaluate(() => scrollTo(0, 200));
  await server.ask("报销流程");
  await shows(page, "#show-new", "显示 1 条新问题");
});
