// Trying a question or a pasted request, and reading why it gets its type.

import assert from "node:assert/strict";
import { readFile, readdir } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";

import { EDITED, QUESTIONS, ROOT, RULES, VERDICT, WITH_LOG } from "./harness.js";
import { goTo, inputMethod, mentions, openDecision, polled, press, shows, start, tryOut, useBrowser } from "./harness.js";

useBrowser();

const REQUEST = JSON.stringify({ sentence: { query: "年假几天", subjectId: "handbook" }, queryType: "AnalysisBreak" });

const subjectField = (page) => page.getByPlaceholder("名称或 ID");

test("a typed question shows its type, its path and the matched words", async (t) => {
  const { page } = await start(t);
  await tryOut(page, "请假制度有哪些");
  await shows(page, VERDICT, "问知识");
  await shows(page, ".verdict .place", "20-main.rule:4");
  await shows(page, ".deciding-lines strong", "Knowledge");
  await shows(page, ".question mark", "制度");
  await shows(page, "mark.false", "contains(wording, list.why)");
  await shows(page, "mark.true", 'contains(question, "制度")');
  await shows(page, '.deciding[data-line="4"] mark', "Knowledge");
  await shows(page, ".role", "已经过", "已经过", "在此判定");

  await page.getByRole("button", { name: "10-follow-up.rule" }).click();
  await shows(page, "mark.false", "current_result0 != null", "contains(wording, list.why)");
  await press(page, "关闭");
  await shows(page, VERDICT);
});

test("the answer follows the user's choice, the subject id and the turn before as they are changed", async (t) => {
  const { page } = await start(t);
  await tryOut(page, "上海呢，北京呢");
  await shows(page, VERDICT, "问数据");
  await mentions(page, ".verdict", "没有规则写出模式");
  await page.getByLabel("用户所选").selectOption("AnalysisBreak");
  await shows(page, VERDICT, "问思路");

  await subjectField(page).fill("handbook");
  await page.keyboard.press("Tab");
  await shows(page, VERDICT, "问知识");

  await page.getByLabel("上一轮").selectOption("DataQuery");
  await shows(page, VERDICT, "问数据");
  await shows(page, ".question mark", "呢");
  assert.equal(await page.locator(".question mark").evaluate((mark) => mark.previousSibling.data), "上海呢，北京");
});

test("a pasted request has each token marked with its kind", async (t) => {
  const { page } = await start(t);
  await tryOut(page, await readFile(path.join(ROOT, "tests/fixtures/request.json"), "utf8"));
  await shows(page, '.token[data-label="字段"]', "退货原因");
  await shows(page, '.token[data-label="指标"]', "订单数");
  await shows(page, '#answer [data-key="incoming"] dd', "问思路");
  assert.ok(await subjectField(page).isDisabled());
});

test("a keyword inside the name of the user's data is not lit, and the page says why", async (t) => {
  const { page } = await start(t, { files: { ...RULES, "lists/why.txt": "原因有哪些\n的原因\n" } });
  await tryOut(page, JSON.stringify({ query: "退货原因有哪些", "tokens.DIMENSION": "退货原因" }));
  await mentions(page, '[data-key="blanked"]', "问题中有“原因有哪些”");
  await shows(page, ".token", "退货原因");
  await shows(page, ".question mark");

  await tryOut(page, JSON.stringify({ query: "😀退货原因变多的原因", "tokens.DIMENSION": "退货原因" }));
  await shows(page, VERDICT, "问思路");
  await shows(page, ".token", "退货原因");
  await shows(page, ".question mark", "的原因");
});

test("a request that was damaged on the way is not judged as a question, and can be mended", async (t) => {
  const { page } = await start(t);
  const damaged = {
    "整条 curl 命令": `curl -X POST http://bi.example/preprocess -H 'Content-Type: application/json' -d '${REQUEST}'`,
    中文引号: REQUEST.replace(/"([^"]*)"/g, "“$1”"),
    "少了一个 {": REQUEST.slice(1),
  };
  for (const [cause, text] of Object.entries(damaged)) {
    await tryOut(page, text);
    await mentions(page, "#trial .note", "这看起来是一个请求，但");
    await mentions(page, "#trial .note", cause);
    await shows(page, VERDICT);
    await press(page, "自动修正并解释");
    await shows(page, ".question", "年假几天");
    await shows(page, VERDICT, "问知识");
  }
  await tryOut(page, REQUEST.slice(1));
  await press(page, "就当作问题来试");
  await shows(page, ".question", REQUEST.slice(1));
});

test("blank text and cut-off JSON are refused in Chinese, and leave no old answer", async (t) => {
  const { page } = await start(t);
  await tryOut(page, "考勤制度");
  await shows(page, VERDICT, "问知识");
  await tryOut(page, " 　");
  await shows(page, ".failure", "请先输入一个问题。");
  await shows(page, VERDICT);

  await tryOut(page, REQUEST.slice(0, 30));
  await mentions(page, "#answer .failure", /^这看起来是一个请求，但无法读取：.*内容不完整/u);
});

test("a pasted follow-up says that its conversation is left out, and leads to the real one", async (t) => {
  const { server, page } = await start(t);
  await server.ask("考勤制度", { sessionId: "s" });
  await server.ask("那上海呢", { sessionId: "s" });
  await server.ask("本月销售额", { sessionId: "other" });
  await tryOut(page, JSON.stringify({ sentence: { query: "那上海呢" }, queryType: "DataQuery", sessionId: "s" }));
  await mentions(page, "#answer .note", "没有带上这段对话之前的内容");
  await press(page, "查找实际的对话");
  await shows(page, QUESTIONS, "那上海呢", "考勤制度");
  await openDecision(page, "那上海呢");
  await shows(page, VERDICT, "问知识");
});

test("a subject's sample is tried with the tokens that it had", async (t) => {
  const { server, page } = await start(t);
  const tokens = [{ text: "退货原因", type: "DIMENSION", startIndex: 1, endIndex: 4 }];
  assert.equal(await server.ask("各退货原因的单数", { subjectId: "sales", tokens }), "DataQuery");
  await server.ask("上月销售额", { subjectId: "sales" });
  await page.click("#subjects summary");
  await shows(page, "#subjects li > *", "sales", "× 2", "各退货原因的单数");
  await page.click("#subjects button");
  await shows(page, ".token", "退货原因");
  await shows(page, VERDICT, "问数据");
  await mentions(page, "#answer .note", "已带上原来的分词");
});

test("a regex shows the words that it matched, and a negated test the result of the condition", async (t) => {
  const rule = '@if (not contains(question, "毛利"))\nAnalysisBreak\n@elseif (matches(question, "^(什么|啥)是"))\nKnowledge\n@endif\n';
  const { page } = await start(t, { files: { "10.rule": rule } });
  await tryOut(page, "什么是毛利率");
  await shows(page, '[data-key="matched"] .chip', "毛利", "什么是");
  await mentions(page, '[data-line="1"] .notes .false', "不成立（已按 not 取反）");
  await shows(page, '[data-line="1"] .true');
  await shows(page, '[data-line="3"] .notes .true', "成立 · 命中“什么是”");
});

test("the guess shows its features, and an example its row", async (t) => {
  const examples = "query,expected\n本月销售额,DataQuery\n上月销售额,DataQuery\n报销流程,Knowledge\n请假流程,Knowledge\n";
  const { page } = await start(t, { files: { "10.rule": "{guess.type}\n", "examples/a.csv": examples } });
  await tryOut(page, "请假流程");
  await shows(page, '[data-key="guess"] .type', "问知识");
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

test("a rollout has no banner once it covers everyone", async (t) => {
  const { server, page } = await start(t, { files: RULES, env: { INTENTGATE_ROLLOUT__PERCENT: "100" } });
  await server.ask("请假制度");
  await mentions(page, "#decisions", "请假制度");
  assert.doesNotMatch(await page.locator("#notices").textContent(), /逐步启用/);
});

test("a subject goes by its name, and a type that after/ changed shows what it was", async (t) => {
  const files = {
    ...RULES,
    "subjects.csv": "id,name\ns1,门店运营\n",
    "after/site.rule": "@if (subject.name = 门店运营 and decided = Knowledge) AnalysisBreak @endif",
  };
  const { server, page } = await start(t, { files, env: { INTENTGATE_ROLLOUT__SUBJECTS: "门店运营" } });
  await server.ask("请假制度", { subjectId: "s1" });
  await shows(page, "#decisions .subject", "门店运营");
  await mentions(page, "#notices", "这些主题里的问题会被改判：门店运营");
  await openDecision(page, "请假制度");
  await shows(page, ".verdict .place", "after/site.rule:1");
  await shows(page, '#answer [data-key="subject"] dd', "门店运营");
  await shows(page, '[data-key="overruled"] dd', "问知识 20-main.rule:4");
});

test("the trial form offers subjects' names, and takes a name or an id", async (t) => {
  const { server, page } = await start(t, { files: { ...RULES, "subjects.csv": "id,name\nhandbook,员工手册\n" } });
  await server.ask("本月销售额", { subjectId: "s2" });
  await page.locator('#known-subjects [value="s2"]').waitFor({ state: "attached" });
  assert.deepEqual(await page.locator("#known-subjects option").evaluateAll((all) => all.map(({ value }) => value).sort()), ["s2", "员工手册"]);
  for (const [subject, name, type] of [["员工手册", "员工手册", "问知识"], ["s2", "s2", "问数据"], ["HANDBOOK", "员工手册", "问知识"]]) {
    await subjectField(page).fill(subject);
    await tryOut(page, "年假几天");
    await shows(page, '#answer [data-key="subject"] dd', name);
    await shows(page, VERDICT, type);
  }
});

test("a name that is only drafted is shown, offered and understood at once", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.ask("本月销售额", { subjectId: "handbook" });
  await goTo(page, "edit");
  await press(page, "给主题起名");
  await page.getByLabel("handbook 的名称").fill("员工手册");
  await press(page, "按关键词分流");
  await page.getByLabel("并且属于主题").selectOption({ label: "员工手册" });

  await goTo(page, "decisions");
  await shows(page, "#decisions .subject, #subjects strong", "员工手册 ", "员工手册");
  assert.equal(await page.getAttribute("#known-subjects option", "value"), "员工手册");
  await subjectField(page).fill("员工手册");
  await tryOut(page, "年假几天");
  await shows(page, VERDICT, "问知识");
  await shows(page, '#answer [data-key="subject"] dd', "员工手册");
  await press(page, "筛选");
  await page.locator(".filters").getByLabel(/^主题/).selectOption({ label: "员工手册" });
  await mentions(page, ".list-state", "共 1 条");
});

test("a typed question is explained again after a save, and what is being typed is left alone", async (t) => {
  const { server, page } = await start(t);
  await tryOut(page, "报销流程");
  await shows(page, VERDICT, "问数据");
  await page.fill("#query", "还没写完");
  await server.save("20-main.rule", EDITED);
  await shows(page, VERDICT, "问知识");
  assert.equal(await page.inputValue("#query"), "还没写完");
});

test("an input method composes undisturbed while questions arrive, and its Enter submits nothing", async (t) => {
  const { server, page } = await start(t);
  server.keepAsking();
  const method = await inputMethod(page);
  await page.focus("#query");
  await method.commit("考勤");
  await method.compose("zhi");
  await polled(page);
  await method.compose("zhi du");
  await method.key("Enter");
  await method.commit("制度");
  await polled(page);
  assert.equal(await page.inputValue("#query"), "考勤制度");
  await shows(page, VERDICT);

  await page.keyboard.press("Enter");
  await shows(page, VERDICT, "问知识");
});

test("trying questions touches no metrics, recent decisions, history, log or rule file", async (t) => {
  const { server, page } = await start(t, { env: WITH_LOG });
  await server.ask("考勤制度", { sessionId: "s" });
  await server.hasStored(1);
  const counters = async () => (await server.get("/metrics")).match(/^intentgate_decisions.*/gm);
  const traces = async () => [await counters(), await server.call("recent"), await server.revision()];
  const untouched = await traces();
  assert.ok(untouched[0].length > 0);

  await tryOut(page, JSON.stringify({ sentence: { query: "为什么下降", subjectId: "new" }, sessionId: "s" }));
  await shows(page, VERDICT, "问思路");
  await openDecision(page, "考勤制度");
  assert.deepEqual(await traces(), untouched);
  assert.equal(await server.ask("那上海呢", { sessionId: "s" }), "Knowledge");

  // A clean stop flushes the log.
  await server.stop("SIGTERM");
  const dir = path.join(server.dir, "log");
  const logs = await Promise.all((await readdir(dir)).map((file) => readFile(path.join(dir, file), "utf8")));
  assert.match(logs.join(""), /那上海呢/);
  assert.doesNotMatch(logs.join(""), /为什么下降/);
});
