// Two replicas on one PostgreSQL, behind nginx in round robin.

import assert from "node:assert/strict";
import { test } from "node:test";

import { GUARDED, HEALTH, QUESTIONS, RULES, Server, VERDICT, confirm, failedCalls, goTo, makeFirstEditor } from "./harness.js";
import { mentions, openDecision, openPage, polled, press, routeWords, shows, useBrowser } from "./harness.js";
import { balancer, postgres } from "./neighbours.js";

useBrowser();

async function startSite(t) {
  const store = await postgres(t);
  const env = { ...store.env, ...GUARDED };
  const replicas = [await Server.start(t, RULES, env), await Server.start(t, RULES, env)];
  const site = Object.assign(new Server(), await balancer(t, replicas));
  const page = await openPage(t, site.admin + new URL(await replicas[0].setupLink()).hash);
  const failed = failedCalls(page);
  await makeFirstEditor(page, "小王");
  await page.locator("#trial").waitFor();
  return { store, replicas, site, page, failed };
}

test("an analyst signs in, finds a miss, marks it, approves a change and undoes it, and both replicas follow", async (t) => {
  const { replicas, site, page, failed } = await startSite(t);
  const bothRoute = (question, type) => Promise.all(replicas.map((replica) => replica.routes(question, type)));
  for (const question of ["报销流程", "请假流程", "门店健康分", "销售额"]) await site.ask(question);
  await site.ask("为什么下降", { sessionId: "s" });
  assert.equal(await site.ask("那上海呢", { sessionId: "s" }), "AnalysisBreak");
  await page.waitForFunction((selector) => document.querySelectorAll(selector).length === 6, QUESTIONS);
  await page.fill("#search", "流程");
  await mentions(page, ".list-state", "共 2 条");
  await page.fill("#search", "健康分");
  await mentions(page, ".list-state", "共 1 条");

  await openDecision(page, "门店健康分");
  await press(page.locator("#answer"), "问知识");
  await press(page.locator("#answer"), "发布");
  await shows(page, VERDICT, "问知识");
  await bothRoute("门店健康分", "Knowledge");

  await routeWords(page, "流程", "Knowledge");
  await press(page, "发布并等待批准");
  await press(page.locator(".banner.held"), "批准并生效");
  await bothRoute("报销流程", "Knowledge");
  await goTo(page, "history");
  await press(page.locator('#history .history > [data-key="3"]'), "撤销");
  await confirm(page, "撤销");
  await bothRoute("报销流程", "DataQuery");

  const revision = await site.revision();
  await shows(page, "#replicas code", revision, revision);
  await shows(page, "#replicas td:last-child", "已同步", "已同步");
  await polled(page);
  await mentions(page, "#dock", "修改 #4 已生效");
  assert.deepEqual(failed, []);
});

test("the page outlives a replica, and says that it is read-only while PostgreSQL is down", async (t) => {
  const { store, replicas, site, page } = await startSite(t);
  await replicas[0].stop("SIGTERM");
  await goTo(page, "history");
  await shows(page, "#replicas td:last-child", "已同步");

  await store.stop();
  await shows(page, HEALTH, "只读");
  await mentions(page, '[data-key="read-only"]', "用户的问题照常分流");
  assert.equal(await site.ask("为什么下降"), "AnalysisBreak");
  await store.start();
  await shows(page, HEALTH, "运行中");
  await goTo(page, "decisions");
  await shows(page, QUESTIONS, "为什么下降");
});
