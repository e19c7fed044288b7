import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile, readdir } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { after, before, test } from "node:test";

import { Server, launchBrowser, mentions, openPage, shows } from "./harness.js";

const MAIN = `@if (contains(wording, list.why))
	AnalysisBreak
@elseif (contains(question, "制度") or sentence.subjectId = "handbook")
	Knowledge
@endif
`;
const RULES = {
  "10-follow-up.rule": '@if (current_result0 != null and endsWith(question, "呢"))\n{current_result0}\n@endif\n',
  "20-main.rule": MAIN,
  "lists/why.txt": "为什么\n原因\n",
};
const BROKEN = MAIN.replace("wording", "wordin");
const EDITED = MAIN.replace('"制度"', '"制度", "流程"');
const VERDICT = ".verdict .type";
const QUESTIONS = "#decisions .text";

let browser;
before(async () => (browser = await launchBrowser()));
after(() => browser.close());

async function start(t, { files = RULES, env, ...options } = {}) {
  const server = await Server.start(t, files, env);
  return { server, page: await openPage(t, browser, server.admin, options) };
}

async function tryOut(page, text) {
  await page.fill("#query", text);
  await page.press("#query", "Enter");
}

test("a typed question shows its type, its path and the matched words", async (t) => {
  const { page } = await start(t);
  await tryOut(page, "请假制度有哪些");
  await shows(page, VERDICT, "Knowledge");
  await shows(page, ".verdict .place", "20-main.rule:4");
  await shows(page, ".question mark", "制度");
  await shows(page, "mark.false", "contains(wording, list.why)");
  await shows(page, "mark.true", 'contains(question, "制度")');
  await shows(page, '.deciding[data-line="4"] mark', "Knowledge");
  await shows(page, ".role", "passed through", "decided here");

  await page.getByRole("button", { name: "10-follow-up.rule" }).click();
  await shows(page, "mark.false", "current_result0 != null", "contains(wording, list.why)");
});

test("the user's choice, the turn before and the subject id all count", async (t) => {
  const { page } = await start(t);
  await page.getByLabel("User's choice").selectOption("AnalysisBreak");
  await tryOut(page, "上海呢，北京呢");
  await shows(page, VERDICT, "AnalysisBreak");
  await mentions(page, ".verdict", "No rule wrote a type");

  await page.getByLabel("Subject id").fill("handbook");
  await page.getByRole("button", { name: "Explain" }).click();
  await shows(page, VERDICT, "Knowledge");

  await page.getByLabel("Turn before").selectOption("DataQuery");
  await page.getByRole("button", { name: "Explain" }).click();
  await shows(page, VERDICT, "DataQuery");
  await shows(page, ".question mark:last-child", "呢");
  assert.equal(await page.locator(".question mark").evaluate((mark) => mark.previousSibling.data), "上海呢，北京");
});

test("a pasted request is explained, and a broken one gets the reason", async (t) => {
  const { page } = await start(t);
  const request = { sentence: { query: "年假几天", subjectId: "handbook" }, queryType: "AnalysisBreak" };
  await tryOut(page, JSON.stringify(request, null, 2));
  await shows(page, VERDICT, "Knowledge");
  await shows(page, '#answer [data-key="incoming"] dd', "AnalysisBreak");
  assert.ok(await page.getByLabel("Subject id").isDisabled());

  await tryOut(page, '{"query": "年假几天", "nonsense": "1"}');
  await mentions(page, ".failure", "`nonsense` is not a name");
  await shows(page, VERDICT);
});

test("a keyword inside the name of the user's data is shown as blanked", async (t) => {
  const { page } = await start(t);
  await tryOut(page, JSON.stringify({ query: "各退货原因的单数", "tokens.DIMENSION": "退货原因" }));
  await shows(page, ".question mark.blanked", "原因");
  await mentions(page, '[data-key="blanked"]', "“原因” is in the question");

  await tryOut(page, JSON.stringify({ query: "退货原因变多的原因", "tokens.DIMENSION": "退货原因" }));
  await shows(page, VERDICT, "AnalysisBreak");
  assert.equal(await page.locator(".question mark").evaluate((mark) => mark.previousSibling.data), "退货原因变多的");
});

test("the guess shows its features, and an example its row", async (t) => {
  const examples = "query,expected\n本月销售额,DataQuery\n上月销售额,DataQuery\n报销流程,Knowledge\n请假流程,Knowledge\n";
  const { page } = await start(t, { files: { "10.rule": "{guess.type}\n", "examples/a.csv": examples } });
  await tryOut(page, "请假流程");
  await shows(page, '[data-key="guess"] .type', "Knowledge");
  await mentions(page, ".features .for", /^流程 \+\d/);
  await mentions(page, '#answer [data-key="example"]', "a.csv:5");
});

for (const [name, end] of Object.entries({ CRLF: "\r\n", CR: "\r" })) {
  test(`the right source is lit with ${name} line ends, wide characters and a test on two lines`, async (t) => {
    const lines = ["@# 注释", '@if (contains(question, "𠮷😀") or contains(question,', '  "制度"))', "Knowledge", "@endif"];
    const { page } = await start(t, { files: { "10.rule": lines.join(end) } });
    await tryOut(page, "😀考勤制度");
    await shows(page, "mark.false", 'contains(question, "𠮷😀")');
    await shows(page, "mark.true", "contains(question,", '"制度")');
    await shows(page, '.deciding[data-line="4"] mark', "Knowledge");
    await shows(page, ".question mark", "制度");
  });
}

test("recent decisions are bounded, charted, and explained with their history", async (t) => {
  const { server, page } = await start(t, { env: { INTENTGATE_ADMIN__RECENT_DECISIONS: "3" } });
  await mentions(page, "#overview", "No question has come in yet");
  await server.ask("考勤制度");
  await server.ask("本月销售额");
  await server.ask("为什么下降", { sessionId: "s" });
  await server.ask("那上海呢", { sessionId: "s" });
  await shows(page, QUESTIONS, "那上海呢", "为什么下降", "本月销售额");
  await shows(page, ".chart .count", "1", "2", "0");
  const widths = await page.locator(".chart rect").evaluateAll((bars) => bars.map((bar) => bar.getBBox().width));
  assert.deepEqual(widths.map((width) => Math.round(width / widths[0])), [1, 2, 0]);

  await page.getByRole("button", { name: "那上海呢" }).click();
  await shows(page, VERDICT, "AnalysisBreak");
  await shows(page, ".verdict .place", "10-follow-up.rule:2");
  await mentions(page, '[data-key="history"]', "为什么下降");
});

test("with the buffer off, the page says so and trials still work", async (t) => {
  const { server, page } = await start(t, { env: { INTENTGATE_ADMIN__RECENT_DECISIONS: "0" } });
  await server.ask("考勤制度", { subjectId: "hr" });
  await page.reload();
  await mentions(page, "#overview", "admin.recent_decisions is 0");
  await shows(page, "#decisions li, #subjects li");
  await tryOut(page, "为什么");
  await shows(page, VERDICT, "AnalysisBreak");
});

test("subjects are listed with a sample, which can be tried", async (t) => {
  const { server, page } = await start(t);
  await server.ask("年假几天", { subjectId: "handbook" });
  await server.ask("本月销售额", { subjectId: "sales" });
  await server.ask("上月销售额", { subjectId: "sales" });
  await shows(page, "#subjects li > *", "handbook", "× 1", "年假几天", "sales", "× 2", "本月销售额");
  await page.click("#subjects button >> text=年假几天");
  await shows(page, VERDICT, "Knowledge");
});

test("a broken save is announced with its diagnostics until it is mended", async (t) => {
  const { server, page } = await start(t);
  const revision = await server.revision();
  await shows(page, "#revision", revision);
  await server.save("20-main.rule", BROKEN);
  await mentions(page, "[role=alert]", `Revision ${revision} keeps serving`);
  await mentions(page, "[role=alert] pre", /20-main\.rule:1:15[^]*did you mean `wording`/);
  await shows(page, "header .health", "Edit refused");
  await shows(page, "#revision", revision);
  assert.match(await page.title(), /Edit refused/);

  await server.save("20-main.rule", MAIN);
  await shows(page, "[role=alert]", "");
  await shows(page, "header .health", "Live");
});

test("a good save shows the new revision, what it changes, and the open question anew", async (t) => {
  const { server, page } = await start(t);
  for (const question of ["本月销售额", "报销流程", "考勤制度"]) await server.ask(question);
  await page.getByRole("button", { name: "报销流程" }).click();
  await shows(page, VERDICT, "DataQuery");
  const old = await server.revision();

  await server.save("20-main.rule", EDITED);
  await mentions(page, "#notices", "is now live");
  assert.notEqual(await server.revision(), old);
  await shows(page, "#revision", await server.revision());
  await mentions(page, ".effect", "would change 1 of 3");
  await shows(page, ".row.changed .type", "DataQuery", "Knowledge");
  await shows(page, ".chart .count", "2 → 1", "0", "1 → 2");
  await shows(page, VERDICT, "Knowledge");
  await shows(page, '[data-key="atTheTime"] .type', "DataQuery");
  await shows(page, "mark.true", 'contains(question, "制度", "流程")');

  await page.getByRole("button", { name: "Only these" }).click();
  await shows(page, QUESTIONS, "报销流程");
  await page.getByRole("button", { name: "Dismiss" }).click();
  await shows(page, '.banner[data-key="saved"]');

  // With nothing left to filter, the filter must let go.
  await server.save("20-main.rule", MAIN);
  await shows(page, QUESTIONS, "考勤制度", "报销流程", "本月销售额");
});

test("a typed question is explained again after a save, with the draft left alone", async (t) => {
  const { server, page } = await start(t);
  await tryOut(page, "报销流程");
  await shows(page, VERDICT, "DataQuery");
  await page.fill("#query", "还没写完");
  await server.save("20-main.rule", EDITED);
  await shows(page, VERDICT, "Knowledge");
  assert.equal(await page.inputValue("#query"), "还没写完");
});

test("an open decision that has left the buffer is marked as out of date after a save", async (t) => {
  const { server, page } = await start(t, { env: { INTENTGATE_ADMIN__RECENT_DECISIONS: "1" } });
  await server.ask("报销流程");
  await page.getByRole("button", { name: "报销流程" }).click();
  await shows(page, VERDICT, "DataQuery");
  const old = await server.revision();
  await server.ask("本月销售额");
  await server.save("20-main.rule", EDITED);
  await mentions(page, ".failure", `no longer kept. This is how revision ${old} decided it`);
});

test("markup in questions, subject ids and rules stays text", async (t) => {
  const { server, page } = await start(t);
  const question = '<img src=x onerror="document.title=1">为什么</bdi><script>document.title=1</script>&lt;{0}$&';
  const subjectId = '"><iframe srcdoc=x></iframe>';
  await server.ask(question, { subjectId });
  await shows(page, QUESTIONS, question);
  await shows(page, "#subjects bdi", subjectId, question);
  await page.click("#decisions button");
  await shows(page, ".question", question);
  await shows(page, ".question mark", "为什么");

  await server.save("20-main.rule", `@# <img src=x>\n${MAIN}`);
  await shows(page, ".file .comment", "@# <img src=x>");
  await server.save("20-main.rule", "<img src=x>\n");
  await mentions(page, "[role=alert] pre", "<img src=x>");
  assert.equal(await page.locator("body :is(img, script, iframe)").count(), 0);
});

test("trying questions touches no metrics, recent decisions, history, log or rule file", async (t) => {
  const { server, page } = await start(t, { env: { INTENTGATE_LOG__DECISIONS: "log" } });
  await server.ask("考勤制度", { sessionId: "s" });
  const counters = async () => (await server.get("/metrics")).match(/^intentgate_decision.*/gm);
  const traces = async () => [await counters(), await server.get("/workbench/recent"), await server.revision()];
  const untouched = await traces();
  assert.ok(untouched[0].length > 0);

  await tryOut(page, JSON.stringify({ sentence: { query: "为什么下降", subjectId: "new" }, sessionId: "s" }));
  await shows(page, VERDICT, "AnalysisBreak");
  await page.click("#decisions button");
  await shows(page, VERDICT, "Knowledge");
  assert.deepEqual(await traces(), untouched);
  assert.equal(await server.ask("那上海呢", { sessionId: "s" }), "Knowledge");

  // A clean stop flushes the log.
  await server.stop("SIGTERM");
  const dir = path.join(server.dir, "log");
  const logs = await Promise.all((await readdir(dir)).map((file) => readFile(path.join(dir, file), "utf8")));
  assert.match(logs.join(""), /那上海呢/);
  assert.doesNotMatch(logs.join(""), /为什么下降/);
});

test("polling keeps focus, selection and scroll, and the keyboard reaches each decision", async (t) => {
  const { server, page } = await start(t);
  for (let n = 0; n < 30; n++) await server.ask(`问题${n}`, { subjectId: n % 2 ? "a" : "b" });
  await mentions(page, QUESTIONS, "问题29");
  await page.focus('#decisions [tabindex="0"]');
  for (const key of ["End", "ArrowUp", "Enter"]) await page.keyboard.press(key);
  await shows(page, ".question", "问题1");
  await page.locator('#subjects [data-key="b"] code').evaluate((id) => getSelection().selectAllChildren(id));
  const view = () =>
    page.evaluate(() => ({
      focused: document.activeElement.querySelector(".text").textContent,
      top: Math.round(document.activeElement.getBoundingClientRect().top),
      selected: String(getSelection()),
    }));
  const { top } = await view();

  await server.ask("新问题", { subjectId: "b" });
  await mentions(page, QUESTIONS, "新问题");
  const now = await view();
  assert.deepEqual([now.focused, now.selected], ["问题1", "b"]);
  assert.ok(Math.abs(now.top - top) <= 1, `the row moved from ${top} to ${now.top}`);
});

test("a lost server is shown, and so is its return on a saved copy of the rules", async (t) => {
  const { server, page } = await start(t, { env: { INTENTGATE_STATE__DIR: "state" } });
  await shows(page, "header .health", "Live");
  await server.stop();
  await mentions(page, "[role=alert]", "The server can't be reached");
  await tryOut(page, "考勤制度");
  await mentions(page, ".failure", "can't be reached");

  await server.save("20-main.rule", BROKEN);
  await server.run();
  await mentions(page, "#notices", "Serving a saved copy");
  await shows(page, "#alerts strong", "Your edit was refused, and is not live.");
  await shows(page, VERDICT, "Knowledge");
});

test("observe mode, chat paths and warnings are shown", async (t) => {
  const upstream = createServer((request, response) => request.resume().on("end", () => response.end("{}")));
  await once(upstream.listen(0, "127.0.0.1"), "listening");
  t.after(() => upstream.close());
  const { server, page } = await start(t, {
    files: { ...RULES, "tests/a.csv": "query,expected\n本月销售额,Knowledge\n" },
    env: {
      INTENTGATE_GATEWAY__UPSTREAMS: `http://127.0.0.1:${upstream.address().port}`,
      INTENTGATE_GATEWAY__OBSERVE: "true",
      INTENTGATE_RULES__REQUIRE_TESTS: "false",
    },
  });
  await mentions(page, "#notices", "Observe mode");
  await page.getByText("The live rules have warnings").click();
  await server.ask("考勤制度", { at: "/ai/conversation/ask" });
  await shows(page, '[data-key="chatPaths"] dd', "/ai/conversation/ask × 1");
  await mentions(page, "#notices pre", "本月销售额");
});

test("the language follows the browser, and the switch is remembered", async (t) => {
  const { page } = await start(t, { locale: "zh-CN" });
  await page.getByLabel("上一轮").selectOption("Knowledge");
  await tryOut(page, "那上海呢");
  await shows(page, VERDICT, "问知识");
  assert.equal(await page.getAttribute("html", "lang"), "zh-CN");

  await page.getByRole("button", { name: "English" }).click();
  await shows(page, VERDICT, "Knowledge");
  assert.equal(await page.getByLabel("Turn before").inputValue(), "Knowledge");
  await page.reload();
  await shows(page, "#recent-title", "Recent decisions");
});

test("a narrow window needs no sideways scrolling, whatever is asked", async (t) => {
  const { server, page } = await start(t, { viewport: { width: 360, height: 640 } });
  await server.ask(`为什么${"x".repeat(500)}`, { subjectId: "y".repeat(120) });
  await server.save("20-main.rule", BROKEN);
  await mentions(page, "[role=alert]", "refused");
  await page.click("#decisions button");
  await shows(page, VERDICT, "AnalysisBreak");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

test("the admin token is the password of Basic authentication", async (t) => {
  const password = "a-token-for-this-test";
  const server = await Server.start(t, RULES, { INTENTGATE_ADMIN__TOKEN_ENV: "TOKEN", TOKEN: password });
  const wrong = await openPage(t, browser, server.admin, { httpCredentials: { username: "", password: "no" } });
  await mentions(wrong, "body", "send the admin token");

  const prompted = await openPage(t, browser, server.admin, { httpCredentials: { username: "anyone", password } });
  const inAddress = await openPage(t, browser, server.admin.replace("//", `//anyone:${password}@`));
  for (const page of [prompted, inAddress]) {
    await tryOut(page, "考勤制度");
    await shows(page, VERDICT, "Knowledge");
  }
});

test("a held edit shows what it would change, and goes live when it is approved", async (t) => {
  const env = { INTENTGATE_RULES__MAX_CHANGE: "0.2", INTENTGATE_RULES__MIN_QUESTIONS: "3" };
  const { server, page } = await start(t, { env, locale: "zh-CN" });
  for (const question of ["报销流程", "<b>请假流程</b>", "销售额"]) await server.ask(question);
  await server.save("20-main.rule", EDITED);
  await shows(page, ".health", "修改待批准");
  await shows(page, ".held .totals li", "问数据 → 问知识 × 2");
  await page.getByText("查看其中 2 个").click();
  await shows(page, ".held details bdi", "报销流程", "<b>请假流程</b>");
  assert.equal(await server.ask("报销流程"), "DataQuery");

  await page.getByRole("button", { name: "批准并生效" }).click();
  await shows(page, ".health", "运行中");
  assert.equal(await server.ask("报销流程"), "Knowledge");
});

test("subjects go by their names, and a type that after/ changed shows what it was", async (t) => {
  const files = {
    ...RULES,
    "subjects.csv": "id,name\ns1,门店运营\n",
    "after/site.rule": "@if (subject.name = 门店运营 and decided = Knowledge) AnalysisBreak @endif",
  };
  const { server, page } = await start(t, { files, env: { INTENTGATE_ROLLOUT__SUBJECTS: "门店运营" } });
  await server.ask("请假制度", { subjectId: "s1" });
  await shows(page, "#subjects strong", "门店运营 ");
  await mentions(page, "#notices", "rerouted in these subjects: 门店运营");
  await page.click("#decisions button");
  await shows(page, ".verdict .place", "after/site.rule:1");
  await shows(page, '[data-key="subject"] dd', "门店运营");
  await shows(page, '[data-key="overruled"] dd', "Knowledge 20-main.rule:4");
});
