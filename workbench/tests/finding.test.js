// The list of decisions: what arrives, searching it, and the conversation round a question.

import assert from "node:assert/strict";
import { test } from "node:test";

import { EDITED, HEALTH, QUESTIONS, RULES, VERDICT, WITH_OLD_LOG, earlierLog, inputMethod, mentions, openDecision } from "./harness.js";
import { polled, press, shows, start, tryOut, useBrowser } from "./harness.js";
import { httpServer } from "./neighbours.js";

useBrowser();

const keeping = (count) => ({ INTENTGATE_ADMIN__RECENT_DECISIONS: String(count) });

test("recent decisions are bounded and charted, and the rerouted ones say so", async (t) => {
  const { server, page } = await start(t, { env: keeping(3) });
  await mentions(page, "#overview", "还没有收到问题");
  for (const question of ["考勤制度", "本月销售额", "为什么下降", "下降的原因"]) await server.ask(question);
  await shows(page, QUESTIONS, "下降的原因", "为什么下降", "本月销售额");
  await shows(page, ".row:has(.rerouted) .text", "下降的原因", "为什么下降");
  await shows(page, ".chart .count", "1", "2", "0");
  const widths = await page.locator(".chart rect").evaluateAll((bars) => bars.map((bar) => bar.getBBox().width));
  assert.deepEqual(widths.map((width) => Math.round(width / widths[0])), [1, 2, 0]);
});

test("where no questions are kept, the page says so and trials still work", async (t) => {
  const { server, page } = await start(t, { env: keeping(0) });
  await server.ask("考勤制度", { subjectId: "hr" });
  await polled(page);
  await mentions(page, "#overview", "admin.recent_decisions 为 0");
  await shows(page, "#decisions li, #subjects li, #search");
  await tryOut(page, "为什么");
  await shows(page, VERDICT, "问思路");
});

test("under traffic the row that is pointed at is the one that opens, and it stays after it has left the recent ones", async (t) => {
  const { server, page } = await start(t, { env: keeping(4) });
  for (const question of ["本月销售额", "报销流程", "上月销售额"]) await server.ask(question);
  await shows(page, QUESTIONS, "上月销售额", "报销流程", "本月销售额");
  await page.locator(QUESTIONS).nth(1).hover();
  server.keepAsking();
  await shows(page, "#show-new", "显示 4 条新问题");
  await page.mouse.down();
  await page.mouse.up();
  await shows(page, ".question", "报销流程");

  await page.click("#show-new");
  await mentions(page, QUESTIONS, "家门店");
  await shows(page, '.row[aria-current="true"] .text', "报销流程");
  await server.save("20-main.rule", EDITED);
  await shows(page, VERDICT, "问知识");
  await shows(page, '[data-key="atTheTime"] .type', "问数据");
});

test("a decision that has expired is tried afresh, and the page says so", async (t) => {
  const { server, page } = await start(t);
  await server.ask("考勤制度");
  await page.route(/workbench\/recent\//, (route) => route.fulfill({ status: 404, json: { error: "expired" } }));
  await openDecision(page, "考勤制度");
  await shows(page, VERDICT, "问知识");
  await mentions(page, "#answer .note", "服务器已不再保留这条判定");
});

test("arrivals keep focus, selection and scroll, and the keyboard reaches each decision", async (t) => {
  const { server, page } = await start(t);
  for (let n = 0; n < 30; n++) await server.ask(`问题${n}`, { subjectId: n % 2 ? "a" : "b" });
  await mentions(page, QUESTIONS, "问题29");
  await page.click("#subjects summary");
  await page.focus('#decisions [tabindex="0"]');
  for (const key of ["End", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  await shows(page, ".question", "问题1");
  await polled(page);
  await page.locator('#subjects [data-key="b"] code').evaluate((id) => getSelection().selectAllChildren(id));
  const view = () =>
    page.evaluate(() => ({
      focused: document.activeElement.querySelector(".text").textContent,
      top: Math.round(document.activeElement.getBoundingClientRect().top),
      selected: String(getSelection()),
    }));
  const { top } = await view();

  await server.ask("新问题", { subjectId: "b" });
  await shows(page, "#show-new", "显示 1 条新问题");
  assert.deepEqual(await view(), { focused: "问题1", top, selected: "b" });
});

test("decisions are found by text, subject, type, and by being rerouted or asked again", async (t) => {
  const { server, page } = await start(t, { files: { ...RULES, "subjects.csv": "id,name\nhr,人事\n" } });
  await server.ask("本月GMV", { subjectId: "sales" });
  await server.ask("GMV为什么下降", { subjectId: "sales" });
  await server.ask("在职人数", { subjectId: "hr" });
  await server.ask("考勤制度", { subjectId: "hr", sessionId: "s" });
  await server.ask("考勤制度？", { subjectId: "hr", sessionId: "s", queryType: "AnalysisBreak" });

  await page.fill("#search", "gmv");
  await shows(page, QUESTIONS, "GMV为什么下降", "本月GMV");
  await mentions(page, "#decisions .end", "保留的判定已查完");
  await press(page, "筛选");
  const filters = page.locator(".filters");
  await press(filters, "已改判");
  await shows(page, QUESTIONS, "GMV为什么下降");
  await press(page, "回到最新");
  assert.equal(await page.inputValue("#search"), "");

  await filters.getByLabel(/^主题/).selectOption({ label: "人事" });
  await shows(page, QUESTIONS, "考勤制度？", "考勤制度", "在职人数");
  await filters.getByLabel(/^模式/).selectOption({ label: "问知识" });
  await shows(page, QUESTIONS, "考勤制度？", "考勤制度");
  await press(filters, "重复提问");
  await shows(page, QUESTIONS, "考勤制度？");
  await page.fill("#search", "没有人问过");
  await mentions(page, ".list-state", "共 0 条");
});

test("the questions that the model was unsure of can be shown alone", async (t) => {
  const examples = "query,expected\n本月销售额,DataQuery\n为什么下降,AnalysisBreak\n报销流程,Knowledge\n";
  const files = { "05.rule": "{example.type}\n", "10.rule": "{guess.type}\n", "examples/a.csv": examples };
  const { server, page } = await start(t, { files });
  for (const question of ["本月销售额", "海豚怎样"]) await server.ask(question);
  await shows(page, QUESTIONS, "海豚怎样", "本月销售额");
  await press(page, "筛选");
  await press(page, "没把握");
  await shows(page, QUESTIONS, "海豚怎样");
  await shows(page, ".row .tag.warn", "没把握");
});

test("earlier decisions are searched by date and read a page at a time, and an old one can be explained", async (t) => {
  const filler = Array.from({ length: 60 }, (_, n) => ["2020-03-03T08:00:00Z", `第${n}家门店`, "DataQuery"]);
  const log = earlierLog([["2020-03-01T08:00:00Z", "考勤制度", "DataQuery"], ["2020-03-02T08:00:00Z", "报销流程", "DataQuery"], ...filler]);
  const { server, page } = await start(t, { files: { ...RULES, ...log }, env: WITH_OLD_LOG });
  await server.hasStored(62);
  await press(page, "查看更早的");
  await mentions(page, ".list-state", "已找到");
  await press(page, "继续往前找");
  await mentions(page, ".list-state", "共 62 条");
  await openDecision(page, "考勤制度");
  await shows(page, VERDICT, "问知识");
  await shows(page, '[data-key="atTheTime"] .type', "问数据");
  await shows(page, '[data-key="askedAt"] dd', "2020-03-01 08:00:00");

  await press(page, "筛选");
  await page.getByLabel("结束日期").fill("2020-03-02");
  await shows(page, QUESTIONS, "报销流程", "考勤制度");
  await page.getByLabel("开始日期").fill("2020-03-02");
  await shows(page, QUESTIONS, "报销流程");
});

test("what an input method is still composing is not searched for", async (t) => {
  const { server, page } = await start(t);
  await server.ask("考勤制度");
  server.keepAsking();
  const searched = [];
  page.on("request", (request) => searched.push(...new URL(request.url()).searchParams.getAll("text")));
  const method = await inputMethod(page);
  await page.focus("#search");
  await method.compose("kao qin");
  await polled(page);
  await method.commit("考勤");
  await shows(page, "#recent-title", "查找结果");
  await shows(page, QUESTIONS, "考勤制度");
  assert.deepEqual(searched, ["考勤"]);
});

test("a question shows its earlier turns oldest first, and its whole conversation on request", async (t) => {
  const { server, page } = await start(t);
  const turns = ["为什么下降", "那上海呢", "那北京呢", "考勤制度"];
  for (const question of turns) await server.ask(question, { sessionId: "s" });
  await server.ask("别人的问题", { sessionId: "other" });
  await openDecision(page, "那北京呢");
  await shows(page, '[data-key="history"] bdi', "为什么下降", "那上海呢");
  await shows(page, ".verdict .place", "10-follow-up.rule:2");

  await press(page, "查看整段对话");
  await shows(page, ".conversation li bdi", ...turns);
  await shows(page, '.conversation [aria-current="true"] bdi', "那北京呢");
  await press(page.locator(".conversation"), "考勤制度");
  await shows(page, VERDICT, "问知识");
});

test("a save marks the decisions that it would change, with the follow-ups that change along", async (t) => {
  const { server, page } = await start(t);
  await server.ask("本月销售额");
  for (const question of ["报销流程", "那上海呢", "那北京呢"]) await server.ask(question, { sessionId: "s" });
  await shows(page, QUESTIONS, "那北京呢", "那上海呢", "报销流程", "本月销售额");
  await openDecision(page, "那北京呢");
  await shows(page, VERDICT, "问数据");

  await server.save("20-main.rule", EDITED);
  await mentions(page, ".effect", "4 条判定中，当前规则会改变 3 条");
  await shows(page, "#revision", await server.revision());
  await shows(page, ".chart .count", "4 → 1", "0", "0 → 3");
  await shows(page, VERDICT, "问知识");
  await press(page, "只看这些");
  await shows(page, QUESTIONS, "那北京呢", "那上海呢", "报销流程");
});

test("an old decision is explained with its history, after 200 newer ones and after a restart", async (t) => {
  const { server, page } = await start(t);
  for (const question of ["考勤制度", "那上海呢"]) await server.ask(question, { sessionId: "s" });
  for (let n = 0; n < 205; n++) await server.ask(`第${n}家门店`);
  await server.hasStored(207);
  const explainsIt = async () => {
    await page.fill("#search", "上海");
    await openDecision(page, "那上海呢");
    await shows(page, VERDICT, "问知识");
    await shows(page, '[data-key="history"] bdi', "考勤制度");
    await shows(page, "#answer .note");
  };
  await explainsIt();
  await server.stop("SIGTERM");
  await server.run();
  await page.reload();
  await explainsIt();
});

test("a search folds both sides, and matches its words apart", async (t) => {
  const { server, page } = await start(t);
  const asked = { 为什么Q2: "为什么 Q2", 订单数量: "訂單數量", Q3: "Ｑ３", "华东区 销售额": "华东区，上月 销售额", 庫存: "库存周转" };
  for (const question of Object.values(asked)) await server.ask(question);
  for (const [text, question] of Object.entries(asked)) {
    await page.fill("#search", text);
    await shows(page, QUESTIONS, question);
  }
});

test("a restart changes nothing: the user stays signed in, with the same decisions, counts and subjects", async (t) => {
  const { server, page } = await start(t);
  await server.ask("考勤制度", { subjectId: "hr" });
  await server.ask("本月销售额", { subjectId: "sales" });
  await shows(page, QUESTIONS, "本月销售额", "考勤制度");
  await press(page, "筛选");
  const onShow = () => page.locator("header, #recent, #subjects, #trial").allTextContents();
  const before = await onShow();
  await server.stop("SIGTERM");
  await shows(page, HEALTH, "连接中断");
  await server.run();
  await shows(page, HEALTH, "运行中");
  await polled(page);
  assert.deepEqual(await onShow(), before);

  await page.reload();
  await press(page, "筛选");
  await polled(page);
  assert.deepEqual(await onShow(), before);
});

test("a search that failed goes on when the server is found again", async (t) => {
  const { server, page } = await start(t);
  for (const question of ["考勤制度", "本月销售额"]) await server.ask(question);
  await shows(page, QUESTIONS, "本月销售额", "考勤制度");
  await server.stop("SIGTERM");
  await shows(page, HEALTH, "连接中断");
  await page.fill("#search", "考勤");
  await mentions(page, "#decisions .failure", "无法连接服务器");
  await server.run();
  await shows(page, QUESTIONS, "考勤制度");
});

test("in observe mode a row says that it would have been rerouted", async (t) => {
  const env = { INTENTGATE_GATEWAY__UPSTREAMS: await httpServer(t, () => ({})), INTENTGATE_GATEWAY__OBSERVE: "true" };
  const { server, page } = await start(t, { env });
  for (const question of ["考勤制度", "本月销售额"]) await server.ask(question, { at: "/ai/conversation/ask" });
  await shows(page, ".row .rerouted", "本会由问数据改判，仅观察");
  await press(page, "筛选");
  await press(page, "本会改判");
  await shows(page, QUESTIONS, "考勤制度");
});

test("a question that passes the gateway and then the endpoint is listed once", async (t) => {
  const { server, page } = await start(t, { env: { INTENTGATE_GATEWAY__UPSTREAMS: await httpServer(t, () => ({})) } });
  // The second call is an echo only within 2 s, so a pair that a busy machine held up is made again.
  let question;
  for (let n = 0, took = Infinity; took > 1_500; n++) {
    question = `第${n}条制度`;
    const began = Date.now();
    await server.ask(question, { sessionId: `s${n}`, at: "/ai/conversation/ask" });
    await server.ask(question, { sessionId: `s${n}`, queryType: "Knowledge" });
    took = Date.now() - began;
  }
  await server.ask("最后一问");
  await mentions(page, QUESTIONS, "最后一问");
  assert.equal(await page.locator(QUESTIONS, { hasText: question }).count(), 1);
  await page.fill("#search", question);
  await mentions(page, ".list-state", "共 1 条");
});
