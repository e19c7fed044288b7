// Saying what a question should have been, and changing that once it is published.

import assert from "node:assert/strict";
import { test } from "node:test";

import { MAIN, RULES, VERDICT, goTo, inputMethod, mentions, openDecision, polled, press } from "./harness.js";
import { publish, shows, start, tryOut, useBrowser } from "./harness.js";

useBrowser();

const CHOSEN = '#answer .label[aria-pressed="true"]';

test("one click marks a question and shows what else would change, and a second publishes who said so", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  for (const question of ["门店健康分是多少", "那上海呢"]) await server.ask(question, { sessionId: "s" });
  server.keepAsking();
  await openDecision(page, "门店健康分是多少");
  await press(page.locator("#answer"), "问思路");
  await mentions(page, ".mark-effect", "另有 1 个近期问题会随之改变");
  await shows(page, ".mark-effect .changes bdi", "那上海呢");
  await shows(page, ".row .tag.good", "已标注为问思路");
  assert.deepEqual(await server.marks(), []);

  await press(page.locator("#answer"), "发布");
  await shows(page, VERDICT, "问思路");
  await shows(page, "#draft-bar");
  await mentions(page, '[data-key="publishedMark"] dd', /问思路.*小王 \d\d:\d\d/);
  assert.deepEqual(await server.marks(), [["门店健康分是多少", "AnalysisBreak", "小王"]]);
  assert.equal(await server.ask("门店健康分是多少"), "AnalysisBreak");
});

test("a published mark is found, changed and removed", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  const marks = ["报销流程", "库存周转"].map((query) => ({ cells: { query, incoming: "DataQuery" }, expected: "Knowledge" }));
  await server.call("publish", { marks });
  await goTo(page, "edit");
  await press(page, "已发布的标注");
  await shows(page, "#pane .summary", "共 2 条");
  await page.fill("#mark-search", "库存");
  await shows(page, "#published-marks .item-text", "库存周转 → 问知识");
  await mentions(page, "#published-marks .byline", /小李 \d\d:\d\d/);

  // The second label confirms the user's pick, which alone would leave the wider mark standing.
  for (const label of ["AnalysisBreak", "DataQuery"]) {
    await page.getByLabel("修改“库存周转”的标注").selectOption(label);
    await publish(page, { overwrites: label === "AnalysisBreak" });
    assert.equal(await server.ask("库存周转"), label);
    assert.deepEqual(await server.marks(), [["库存周转", label, "小王"], ["报销流程", "Knowledge", "小李"]]);
    await goTo(page, "edit");
    await mentions(page, '#published-marks[aria-busy="false"]', "小王");
  }

  await page.fill("#mark-search", "报销");
  await shows(page, "#published-marks .item-text", "报销流程 → 问知识");
  await press(page.locator("#published-marks"), "删除");
  await press(page, "不删了");
  await shows(page, "#draft-bar");
  await press(page.locator("#published-marks"), "删除");
  await publish(page, { overwrites: true });
  assert.equal(await server.ask("报销流程"), "DataQuery");
  await goTo(page, "history");
  await press(page.locator('[data-standing="current"]'), "查看改动");
  await shows(page, ".diffs .items :is(del, .tag)", "报销流程 → 问知识", "删除标注");
});

test("published marks are listed a page at a time", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.call("publish", { marks: Array.from({ length: 51 }, (_, n) => ({ cells: { query: `问题${n}号` }, expected: "Knowledge" })) });
  await goTo(page, "edit");
  await press(page, "已发布的标注");
  await press(page, "更早的");
  await shows(page, "#published-marks .type", "问知识");
  await shows(page, "#pane > .actions button", "较新的");
});

test("a digit marks the open question, but not while it is typed or picks an input method's candidate", async (t) => {
  const { page } = await start(t);
  await tryOut(page, "报销流程");
  await shows(page, VERDICT, "问数据");
  await page.keyboard.press("2");
  assert.equal(await page.inputValue("#query"), "报销流程2");
  await page.keyboard.press("Escape");
  await (await inputMethod(page)).key("1");
  await polled(page);
  await shows(page, CHOSEN);

  await page.keyboard.press("3");
  await shows(page, CHOSEN, "3问知识");
  await page.keyboard.press("0");
  await shows(page, CHOSEN, "0不改");
  await mentions(page, "#draft-bar", "1 条标注");
  await press(page, "取消标注");
  await shows(page, "#draft-bar");
});

test("a mark that an earlier rule would overrule says which rule", async (t) => {
  const { page } = await start(t, { files: { "01-first.rule": MAIN, ...RULES } });
  await tryOut(page, "考勤制度");
  await press(page.locator("#answer"), "问数据");
  await mentions(page, ".overruled", "“考勤制度”标注为问数据，但另有规则优先，结果仍是问知识");
  await press(page.locator(".overruled"), "01-first.rule:4");
  await mentions(page, ".cm-activeLine", "Knowledge");
});

test("a mark on a follow-up with no turn before it warns that it will follow no turn", async (t) => {
  const { page } = await start(t);
  await tryOut(page, "那前年呢");
  await shows(page, VERDICT, "问数据");
  await press(page.locator("#answer"), "问知识");
  await mentions(page, ".pinned", "不论上一轮是什么，它都会固定用问知识");
});

test("a long question that is marked is not counted among the others that change", async (t) => {
  const { server, page } = await start(t);
  const question = "门店健康分".repeat(30);
  await server.ask(question, { sessionId: "s" });
  for (let n = 0; n < 8; n++) await server.ask(`那${n}号店呢`, { sessionId: "s" });
  await openDecision(page, question);
  await page.keyboard.press("2");
  await shows(page, ".mark-effect .summary", "草稿发布后，另有 8 个近期问题会随之改变：");
  await press(page, "显示全部 8 条");
  await mentions(page, ".mark-effect .changes", "那7号店呢");
});

test("a mark can be limited to its subject, and the page says when one is doubtful", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  const question = "昨天的销售额是多少";
  await server.ask(question, { subjectId: "hr" });
  await openDecision(page, question);
  await press(page.locator("#answer"), "问知识");
  await mentions(page, ".doubtful", "的标注存疑");
  await page.getByLabel("仅限本主题").check();
  await press(page.locator("#answer"), "问思路");
  assert.ok(await page.getByLabel("仅限本主题").isChecked());
  await mentions(page, "#draft-bar", "1 条标注");

  await press(page.locator("#answer"), "发布");
  await shows(page, VERDICT, "问思路");
  assert.equal(await server.ask(question, { subjectId: "hr" }), "AnalysisBreak");
  assert.equal(await server.ask(question, { subjectId: "sales" }), "DataQuery");
});

test("the page says in a sentence when the user's pick decided", async (t) => {
  const { server, page } = await start(t, { files: { "30-guess.rule": "{guess.type}\n" } });
  await server.ask("人效", { queryType: "Knowledge" });
  await openDecision(page, "人效");
  await shows(page, ".pick", "按用户所选：问题只是一个词语，看不出要问什么。");
});

test("a mark on a follow-up shows that it holds only after its turn, and notes on other marks stay away", async (t) => {
  const { server, page } = await start(t);
  for (const question of ["昨天的销售额是多少", "那上海呢"]) await server.ask(question, { sessionId: "s" });
  await openDecision(page, "昨天的销售额是多少");
  await press(page.locator("#answer"), "问知识");
  await mentions(page, ".doubtful", "昨天的销售额是多少");
  await openDecision(page, "那上海呢");
  await press(page.locator("#answer"), "问数据");
  await mentions(page, ".mark-effect .after", "那上海呢");
  const box = page.getByLabel("仅限上一轮是问数据时");
  assert.deepEqual([await box.isChecked(), await box.isDisabled()], [true, true]);
  await shows(page, ".doubtful");
});
