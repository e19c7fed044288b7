// Every time and day is the server's, whatever the browser's zone.

import assert from "node:assert/strict";
import { test } from "node:test";

import { mark, route } from "./colleagues.js";
import { QUESTIONS, RULES, WITH_OLD_LOG, earlierLog, goTo, mentions, openDecision, press, shows, start, useBrowser } from "./harness.js";

useBrowser();

/** The second is on 2 March in Shanghai, and the last in New York's summer time. */
const LOG = earlierLog([
  ["2020-03-01T08:00:00Z", "考勤制度", "Knowledge"],
  ["2020-03-01T20:30:00Z", "报销流程", "DataQuery"],
  ["2020-07-01T04:00:00Z", "本月销售额", "DataQuery"],
]);

async function startIn(t, TZ, timezoneId) {
  const { server, page } = await start(t, { role: "editor", files: { ...RULES, ...LOG }, env: { ...WITH_OLD_LOG, TZ }, timezoneId });
  await server.hasStored(3);
  await press(page, "查看更早的");
  return { server, page };
}

test("with the server in UTC and the browser in Shanghai, rows and filters agree on the day, and the zone is stated", async (t) => {
  const { page } = await startIn(t, "UTC", "Asia/Shanghai");
  await shows(page, "#recent .zone", "时间和日期均按服务器的时区：UTC。");
  await press(page, "筛选");
  await page.getByLabel("开始日期").fill("2020-03-01");
  await page.getByLabel("结束日期").fill("2020-03-01");
  await shows(page, QUESTIONS, "报销流程", "考勤制度");
  await shows(page, "#decisions time", "2020-03-01 20:30:00", "2020-03-01 08:00:00");
  await openDecision(page, "报销流程");
  await shows(page, '[data-key="askedAt"] dd', "2020-03-01 20:30:00 UTC");
});

test("the history, the trail and each list of items are in the server's zone, and state it", async (t) => {
  const { server, page } = await startIn(t, "UTC", "Asia/Shanghai");
  await server.call("publish", {
    marks: [mark("库存周转", "Knowledge")],
    routes: [route(["返点"], "Knowledge")],
    subjects: [{ id: "s1", name: "门店" }],
    files: [{ name: "lists/terms.txt", base: null, text: "坪效\n" }],
  });
  for (const tab of ["history", "trail"]) {
    await goTo(page, tab);
    await mentions(page, `#${tab} .zone`, "UTC");
    const time = page.locator(`#${tab} time`).first();
    assert.equal((await time.textContent()).slice(-8), (await time.getAttribute("datetime")).slice(11, 19));
  }
  const { markedAt } = (await server.call("files")).routes[0];
  await goTo(page, "edit");
  await mentions(page, "#routes .byline", new Date(markedAt).toISOString().slice(11, 19));
  for (const list of ["按关键词分流", "已发布的标注", "术语表", "给主题起名"]) {
    await press(page, list);
    await mentions(page, "#pane .zone", "UTC");
  }
});

test("a zone's summer time is followed, and a browser in the server's zone is told nothing", async (t) => {
  const { page } = await startIn(t, "America/New_York", "America/New_York");
  await shows(page, "#decisions time", "2020-07-01 00:00:00", "2020-03-01 15:30:00", "2020-03-01 03:00:00");
  await shows(page, ".zone");
});

test("a server whose zone is only an offset has its times shown by that", async (t) => {
  const { page } = await startIn(t, "CST-8", "UTC");
  await shows(page, "#decisions time", "2020-07-01 12:00:00", "2020-03-02 04:30:00", "2020-03-01 16:00:00");
  await mentions(page, "#recent .zone", "UTC+08");
});
