// How the rules and the server stand, as the header and the banners say it.

import assert from "node:assert/strict";
import { rm } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";

import { BROKEN, EDITED, HEALTH, MAIN, RULES, VERDICT, mentions, press, shows, start, tryOut, useBrowser } from "./harness.js";
import { httpServer } from "./neighbours.js";

useBrowser();

const SAVED = '#dock [data-verdict="live"]';

test("a broken save is announced with its place until it is mended, and the old sources are labelled", async (t) => {
  const { server, page } = await start(t);
  await server.save("20-main.rule", BROKEN);
  await mentions(page, "#alerts", "之前的规则仍在运行");
  await shows(page, "#alerts .excerpt mark", "wordin");
  await mentions(page, "#alerts .where", "20-main.rule 第 1 行");
  await mentions(page, "#alerts .help", "wording");
  await mentions(page, "#rules .note", "仍在运行的规则");
  await shows(page, HEALTH, "修改被拒绝");
  assert.match(await page.title(), /修改被拒绝/);

  await server.save("20-main.rule", MAIN);
  await shows(page, HEALTH, "运行中");
  await shows(page, "#alerts .banner, #rules .note");
});

test("an unclosed block, a GBK file and a failed test are explained in Chinese", async (t) => {
  const { server, page } = await start(t, { files: { ...RULES, "tests/a.csv": "query,expected\n报销流程,DataQuery\n" } });
  const saves = {
    IG101: MAIN.replace("@endif\n", ""),
    IG304: Buffer.concat([Buffer.from("@# "), Buffer.from("d6c6b6c8", "hex"), Buffer.from("\nnone\n")]),
    IG405: EDITED,
  };
  for (const [code, text] of Object.entries(saves)) {
    await server.save("20-main.rule", text);
    await mentions(page, "#alerts .where", code);
    for (const words of await page.locator("#alerts :is(.message, .help, .remark)").allTextContents()) {
      assert.doesNotMatch(words, /[a-z]+ [a-z]+ [a-z]+/i);
    }
  }
  await mentions(page, "#alerts .message", "应为问数据，规则给出的是问知识");
  await mentions(page, "#alerts .help", "20-main.rule");
});

test("a file that won't load turns the header to a warning, and ends the news of the edit before", async (t) => {
  const { server, page } = await start(t);
  await server.save("20-main.rule", EDITED);
  await mentions(page, SAVED, "已生效");
  await server.save("08-new.rule.txt", MAIN);
  await shows(page, HEALTH, "运行中，有警告");
  await shows(page, SAVED);
  await page.getByText("当前规则有 1 条警告").click();
  await mentions(page, "#notices .diagnostics", "08-new.rule.txt");

  await rm(path.join(server.dir, "rules/08-new.rule.txt"));
  await shows(page, HEALTH, "运行中");
  await server.save("20-main.rule", MAIN);
  await press(page, "知道了");
  await shows(page, SAVED);
});

test("a lost server is not said to be serving, and its return on a saved copy is shown", async (t) => {
  const { server, page } = await start(t);
  await server.save("20-main.rule", BROKEN);
  await mentions(page, "#alerts", "仍在运行");
  await server.stop();
  await shows(page, HEALTH, "连接中断");
  assert.doesNotMatch(await page.textContent("body"), /仍在运行/);
  await tryOut(page, "考勤制度");
  await mentions(page, "#answer .failure", "无法连接服务器");

  await server.run();
  await mentions(page, "#notices", "正在使用保存的副本");
  await shows(page, HEALTH, "修改被拒绝");
  await shows(page, VERDICT, "问知识");
});

test("after a restart with other modes, the open question is explained afresh", async (t) => {
  const { server, page } = await start(t);
  await tryOut(page, "考勤制度");
  await shows(page, VERDICT, "问知识");
  await server.stop();
  server.env.INTENTGATE_RULES__MODES = "DataQuery,AnalysisBreak";
  await server.run();
  await shows(page, VERDICT, "问数据");
  await mentions(page, ".verdict", "不在 rules.modes 中");
});

test("observe mode, chat paths and a test that only warns are shown", async (t) => {
  const { server, page } = await start(t, {
    files: { ...RULES, "tests/a.csv": "query,expected\n本月销售额,Knowledge\n" },
    env: {
      INTENTGATE_GATEWAY__UPSTREAMS: await httpServer(t, () => ({})),
      INTENTGATE_GATEWAY__OBSERVE: "true",
      INTENTGATE_RULES__REQUIRE_TESTS: "false",
    },
  });
  await mentions(page, "#notices", "观察模式");
  await page.click("#notices summary");
  await page.click("#site summary");
  await server.ask("考勤制度", { at: "/ai/conversation/ask" });
  await mentions(page, '[data-key="chatPaths"] dd', "/ai/conversation/ask × 1");
  await mentions(page, "#notices .diagnostics", "本月销售额");
});
