// Saying what a question should have been: on the first screen, in the review queue and in an upload.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";

import { MAIN, ROOT, RULES, VERDICT, confirm, goTo, inputMethod, mentions, openDecision, polled, press } from "./harness.js";
import { publish, shows, start, tryOut, upload, useBrowser } from "./harness.js";

useBrowser();

const CHOSEN = '#answer .label[aria-pressed="true"]';
const QUEUE = ".queue .text";
const CURRENT = '.queue [aria-current="true"] .text';
const EXPORT = `查询语句,查询类型,主题ID,查询时间,类型
本月销售额,DataQuery,sales,2020-03-01 08:00:00,
为什么下降,DataQuery,sales,2020-03-01 08:01:00,问思路
考勤制度,DataQuery,hr,2020-03-01 08:02:00,
考勤制度,DataQuery,hr,2020-03-01 08:03:00,
报销流程,DataQuery,hr,2020-03-01 08:04:00,问知识
`;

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
    await publish(page);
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
  await publish(page);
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

test("the queue puts what was asked again first, holds still under traffic, and is marked by keys alone", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  for (const question of ["库存周转", "报销流程", "报销流程", "报销流程"]) await server.ask(question);
  await server.ask("考勤制度", { sessionId: "s" });
  await server.ask("考勤制度", { sessionId: "s", queryType: "AnalysisBreak" });
  await server.hasStored(6);
  await goTo(page, "review");
  await shows(page, QUEUE, "考勤制度", "报销流程", "库存周转");
  await shows(page, ".queue .tag", "出现 2 次", "重复提问 1 次", "出现 3 次");
  server.keepAsking();
  await server.hasStored(7);

  await page.keyboard.press("2");
  await shows(page, CURRENT, "报销流程");
  await page.keyboard.press("ArrowDown");
  await shows(page, CURRENT, "库存周转");
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("3");
  await mentions(page, ".progress", "已标注 2 / 3");
  await mentions(page, "#queue-effect", "其他近期问题都不受影响");
  await shows(page, QUEUE, "考勤制度", "报销流程", "库存周转");

  await press(page.locator("#queue-effect"), "发布");
  await mentions(page, QUEUE, "家门店");
  assert.equal(await page.locator(QUEUE, { hasText: /考勤制度|报销流程/ }).count(), 0);
  await server.routes("考勤制度", "AnalysisBreak");
  assert.equal(await server.ask("报销流程"), "Knowledge");

  await goTo(page, "history");
  await press(page.locator('[data-standing="current"]', { hasText: "小王" }), "撤销");
  await confirm(page, "撤销");
  await goTo(page, "review");
  await mentions(page, QUEUE, "报销流程");
});

test("the queue can be narrowed to a subject that was first seen after the page was opened", async (t) => {
  const { server, page } = await start(t);
  await goTo(page, "review");
  await mentions(page, "#queue", "暂时没有需要复核的问题");
  await server.ask("在职人数", { subjectId: "hr" });
  await server.ask("本月销售额", { subjectId: "sales" });
  await press(page, "刷新");
  await mentions(page, "#queue", "从近期 2 个提问中挑出");
  await page.locator("#queue select").selectOption("hr");
  await shows(page, QUEUE, "在职人数");
  await page.click(QUEUE);
  await page.keyboard.press("1");
  await mentions(page, ".progress", "已标注 1 / 1");
});

test("a half-labelled export gives a summary by subject and a queue, and its labels can be published", async (t) => {
  const { server, page } = await start(t, { role: "editor", files: { ...RULES, "subjects.csv": "id,name\nhr,人事\n" } });
  await goTo(page, "review");
  await upload(page, "记录.csv", EXPORT);
  await shows(page, "#upload .summary", "5 个提问中，有 3 个会被改判（60.0%）。");
  await shows(page, "#upload tbody :is(th, td)", "人事", "3", "2", "66.7%", "sales", "2", "1", "50.0%");
  await mentions(page, "#upload .note", "2 行已带标注，其中 1 行与当前规则的判定一致");
  await mentions(page, "#queue h2", "记录.csv");

  await press(page.locator(".item", { hasText: "本月销售额" }), "问数据");
  await press(page, "把这些标注加入草稿");
  await mentions(page, "#draft-bar", "3 条标注");
  await publish(page);
  await server.routes("报销流程", "Knowledge");
  await goTo(page, "review");
  await shows(page, QUEUE, "考勤制度");
  await press(page, "回到线上问题");
  await shows(page, "#queue h2", "待复核的问题");
});

test("a workbook is read, one that can't be says why, and a GBK table can be read again", async (t) => {
  const { page } = await start(t);
  await goTo(page, "review");
  await upload(page, "记录.xls", await readFile(path.join(ROOT, "tests/fixtures/workbooks/merged.xls")));
  await mentions(page, "#upload .summary", "3 个提问中，有 2 个会被改判");
  await upload(page, "记录.xlsx", "no workbook");
  await mentions(page, "#upload .diagnostics", "无法作为工作簿读取");
  await shows(page, "#upload .summary");

  // 考勤制度, as Chinese Excel saves it.
  await upload(page, "记录.csv", Buffer.concat([Buffer.from("query\n"), Buffer.from("bfbcc7dad6c6b6c80a", "hex")]));
  await press(page, "按 GBK 编码重新读取");
  await shows(page, QUEUE, "考勤制度");
  await shows(page, "#upload .failure");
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
