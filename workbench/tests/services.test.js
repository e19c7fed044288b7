// The workbench of a server that asks an LLM and keeps its conversations in Redis.

import assert from "node:assert/strict";
import { test } from "node:test";

import { HEALTH, RULES, Server, VERDICT, mentions, openDecision, press, shows, start, tryOut, until } from "./harness.js";
import { useBrowser } from "./harness.js";
import { mockLlm, redis } from "./neighbours.js";

useBrowser();

const FILES = { ...RULES, "40-llm.rule": "{llm.type}\n", "llm.prompt": "问题：{question}\n" };
const LLM_ANSWER = '#answer [data-key="llm"] dd';

const isConnected = (server) => until("Redis is connected", async () => (await server.status()).redis.state === "ok");

test("a miss of the LLM's is found, marked and mended under traffic, with history from another replica", async (t) => {
  const [llm, store] = [await mockLlm(t), await redis(t)];
  const env = { ...llm.env, ...store.env };
  const { server, page } = await start(t, { role: "editor", files: FILES, env });
  const replica = await Server.start(t, FILES, env);
  await isConnected(server);
  await isConnected(replica);
  await replica.ask("为什么下降", { sessionId: "s" });
  assert.equal(await server.ask("那上海呢", { sessionId: "s" }), "AnalysisBreak");
  assert.equal(await server.ask("门店健康分是多少", { sessionId: "s" }), "Knowledge");
  await server.hasStored(2);
  server.keepAsking();

  await page.fill("#search", "健康分");
  await mentions(page, ".list-state", "共 1 条");
  await openDecision(page, "门店健康分是多少");
  await shows(page, LLM_ANSWER, "问知识");
  await shows(page, '[data-key="history"] bdi', "为什么下降", "那上海呢");
  await page.keyboard.press("1");
  await mentions(page, "#draft-bar", "会改变 1 个近期问题");
  await press(page.locator("#answer"), "发布");
  await shows(page, VERDICT, "问数据");
  assert.equal(await server.ask("门店健康分是多少"), "DataQuery");
  assert.equal(llm.calls.filter((call) => call.includes("健康分")).length, 1);
});

test("a trial asks the LLM, and says in Chinese why there was no answer", async (t) => {
  const { page } = await start(t, { files: FILES, env: (await mockLlm(t)).env });
  await tryOut(page, "库存周转");
  await shows(page, LLM_ANSWER, "问知识");
  await tryOut(page, "设备故障率");
  await mentions(page, LLM_ANSWER, "没有回答：对方服务器出错");
  await mentions(page, LLM_ANSWER, "out of memory");
  await shows(page, VERDICT, "问数据");
});

test("a Redis that has gone is told to whoever has the page open", async (t) => {
  const store = await redis(t);
  const { server, page } = await start(t, { env: store.env });
  await isConnected(server);
  await shows(page, HEALTH, "运行中");
  await store.stop();
  await server.ask("考勤制度", { sessionId: "s" });
  await mentions(page, '[data-key="alert-redis"]', "需要运维人员处理");
  await shows(page, HEALTH, "运行中，有警告");
});
