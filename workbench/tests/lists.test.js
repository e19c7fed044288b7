// Word routes, marks and subjects' names as lists, with the files out of an analyst's way.

import assert from "node:assert/strict";
import { test } from "node:test";

import { acceptLlmLabels, mark, route, secondEditor, withTeacher } from "./colleagues.js";
import { EDITED, RULES, VERDICT, goTo, mentions, openFile, press, publish, retype, routeWords, shows } from "./harness.js";
import { start, startEditing, tryOut, useBrowser } from "./harness.js";
import { mockLlm } from "./neighbours.js";

useBrowser();

const NAMED = { ...RULES, "subjects.csv": "id,name\ns1,销售分析\n" };
const MARKS = '#published-marks[aria-busy="false"]';
const ON_QUESTION = '#answer [data-key="publishedMark"]';

const publishedRoutes = async (server) => (await server.call("files")).routes.map(({ words, subject, type, markedBy }) => [words, subject, type, markedBy]);

test("word routes are searched by word, subject, mode and person", async (t) => {
  const { server, page } = await start(t, { role: "editor", files: NAMED });
  await server.call("publish", { routes: [route(["返点"], "Knowledge", "s1"), route(["GMV"], "AnalysisBreak")] });
  await goTo(page, "edit");
  await mentions(page, "#routes .byline", /小李 \d\d:\d\d/);
  for (const [text, ...words] of [["ｇｍｖ", "GMV"], ["销售", "返点"], ["问思路 小李", "GMV"], ["小王"]]) {
    await page.fill("#route-search", text);
    await shows(page, "#routes .chip", ...words);
    await shows(page, "#routes .summary", `共 ${words.length} 条`);
  }
});

test("a word route's words, subject and mode are changed, and the change can be taken back", async (t) => {
  const { server, page } = await start(t, { role: "editor", files: NAMED });
  await server.call("publish", { routes: [route(["返点", "折扣"], "Knowledge")] });
  await goTo(page, "edit");
  const words = page.getByLabel("问题里出现任意一个词");
  await words.fill("还没写完");
  await press(page.locator("#routes"), "修改");
  assert.deepEqual([await words.inputValue(), await page.getByLabel("就判为").inputValue()], ["返点、折扣", "Knowledge"]);
  await press(page, "取消");
  assert.equal(await words.inputValue(), "还没写完");

  const change = async () => {
    await press(page.locator("#routes"), "修改");
    await words.fill("返点、回扣");
    await page.getByLabel("并且属于主题").selectOption({ label: "销售分析" });
    await page.getByLabel("就判为").selectOption("AnalysisBreak");
    await press(page, "加入草稿并预览");
    await goTo(page, "edit");
    await shows(page, "#routes .item-text", "返点折扣 → 问知识", "返点回扣 → 问思路 仅限主题 销售分析");
  };
  await change();
  await press(page, "不改了");
  await shows(page, "#draft-bar");
  await press(page.locator("#routes"), "修改");
  await press(page, "加入草稿并预览");
  await shows(page, "#draft-bar, #keywords .note");

  await change();
  await publish(page, { overwrites: true });
  assert.deepEqual(await publishedRoutes(server), [[["返点", "回扣"], "s1", "AnalysisBreak", "小王"]]);
  await goTo(page, "history");
  await mentions(page, "#history .sentence", "小王 把小李对“返点”、“折扣”的分流改为在销售分析里把“返点”、“回扣”分流到问思路");
});

test("a word route whose mode alone is changed keeps its words, even one with a comma in it", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.call("publish", { routes: [route(["涨，还是跌"], "Knowledge")] });
  await goTo(page, "edit");
  await press(page.locator("#routes"), "修改");
  await page.getByLabel("就判为").selectOption("AnalysisBreak");
  await press(page, "加入草稿并预览");
  await publish(page, { overwrites: true });
  assert.deepEqual(await publishedRoutes(server), [[["涨，还是跌"], null, "AnalysisBreak", "小王"]]);
});

test("two editors each add a word route, and both are kept", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  const other = await secondEditor(t, server);
  await routeWords(page, "返点", "Knowledge");
  await routeWords(other, "体检分", "AnalysisBreak");
  await publish(page);
  await publish(other);
  assert.deepEqual([await server.ask("返点"), await server.ask("体检分")], ["Knowledge", "AnalysisBreak"]);
  await goTo(page, "edit");
  await shows(page, "#routes .byline bdi", "小张", "小王");
});

test("subjects are searched by name or id, and a name says who gave it", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.call("publish", { subjects: [{ id: "s1", name: "销售分析" }, { id: "hr", name: "人事" }] });
  await goTo(page, "edit");
  await press(page, "给主题起名");
  await page.fill("#subject-search", "HR");
  await shows(page, "#subject-names code", "hr");
  await page.fill("#subject-search", "销售");
  await shows(page, "#subject-names code", "s1");
  await mentions(page, "#subject-names .byline", /小李 \d\d:\d\d/);

  await page.getByLabel("s1 的名称").fill("经营分析");
  await publish(page, { overwrites: true });
  await goTo(page, "edit");
  await page.fill("#subject-search", "经营");
  await mentions(page, "#subject-names .byline", /小王 \d\d:\d\d/);
});

test("marks are narrowed to people's or the LLM's, and the LLM's are shown as such", async (t) => {
  const { env, prompt } = withTeacher(await mockLlm(t));
  const { server, page } = await start(t, { role: "editor", env, files: { ...RULES, ...prompt } });
  await acceptLlmLabels(server, ["报销流程"]);
  await server.call("publish", { marks: [mark("库存周转", "AnalysisBreak")] });
  await tryOut(page, "报销流程");
  await mentions(page, `${ON_QUESTION} .byline`, /^大模型标注 小李 采纳 \d\d:\d\d/);
  await goTo(page, "edit");
  await press(page, "已发布的标注");
  await page.getByLabel("来源").selectOption({ label: "人工" });
  await shows(page, `${MARKS} :is(.item-text, .llm)`, "库存周转 → 问思路");
  await page.getByLabel("来源").selectOption({ label: "大模型" });
  await shows(page, `${MARKS} :is(.item-text, .llm)`, "报销流程 → 问知识", "大模型标注");
});

test("a published mark shows on its question with who and when, and is changed and removed there", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.call("publish", { marks: [mark("库存周转", "Knowledge")] });
  await tryOut(page, "库存周转");
  await mentions(page, ON_QUESTION, /库存周转 → 问知识小李 \d\d:\d\d/);
  await page.getByLabel("修改“库存周转”的标注").selectOption("AnalysisBreak");
  await publish(page, { overwrites: true });
  await goTo(page, "decisions");
  await shows(page, VERDICT, "问思路");
  await mentions(page, ON_QUESTION, /库存周转 → 问思路小王 \d\d:\d\d/);

  await press(page.locator(ON_QUESTION), "删除");
  await press(page.locator("#draft-bar"), "发布");
  await shows(page, VERDICT, "问数据");
  await shows(page, ON_QUESTION);
  assert.deepEqual(await server.marks(), []);
});

test("a word route or a mark that decided is called so, with no file or rule, and leads to its list", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.ask("体检分");
  await server.call("publish", {
    routes: [route(["返点"], "AnalysisBreak"), route(["体检分"], "Knowledge"), route(["折扣"], "AnalysisBreak")],
    marks: [mark("库存周转", "Knowledge"), mark("报销流程", "Knowledge")],
  });
  await shows(page, ".row .now .place", "一条关键词分流");
  const cases = [
    ["体检分", "一条关键词分流", "#routes .item-text"],
    ["库存周转", "一条标注", `${MARKS} .item-text`],
  ];
  for (const [question, place, listed] of cases) {
    await goTo(page, "decisions");
    await tryOut(page, question);
    await shows(page, ".verdict .place", place);
    await mentions(page, "#answer", new RegExp(`${question} → 问知识小李`));
    assert.doesNotMatch(await page.innerText("#view"), /words\.rule|\.csv|@if|example\.type/);
    await press(page.locator(".verdict"), place);
    await shows(page, listed, `${question} → 问知识`);
  }
});

test("an operator's own words.rule is not taken for the word routes", async (t) => {
  const { page } = await start(t, { files: { "words.rule": '@if (contains(question, "返点")) Knowledge @endif\n' } });
  await tryOut(page, "返点");
  await shows(page, ".verdict .place", "words.rule:1");
});

test("files are folded away under Advanced, unless one is open or drafted", async (t) => {
  const { page } = await startEditing(t);
  const LISTS = ["按关键词分流", "已发布的标注", "存疑的标注", "术语表", "给主题起名"];
  await goTo(page, "edit");
  await shows(page, "#files button", ...LISTS, "高级");
  await openFile(page, "20-main.rule");
  await mentions(page, '#files [aria-current="true"]', "20-main.rule");
  await press(page, "术语表");
  await shows(page, "#files button", ...LISTS, "高级");

  await openFile(page, "20-main.rule");
  await retype(page, EDITED);
  await press(page, "术语表");
  await shows(page, "#files .file-groups .tag", "已改");
  await press(page, "高级");
  await shows(page, "#files button", ...LISTS, "高级");
});

test("a revision's hash is only among the facts about the server, and in an unfolded change", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  const { change, revision } = await server.call("publish", { routes: [route(["返点"], "Knowledge")] });
  await shows(page, "#dock strong", `小李的修改 #${change} 已生效。`);
  await shows(page, "#site #revision", revision);
  assert.doesNotMatch(await page.innerText("body"), /[0-9a-f]{12}/);
  await goTo(page, "history");
  await mentions(page, "#history .sentence", "返点");
  assert.doesNotMatch(await page.innerText("body"), /[0-9a-f]{12}/);
  await press(page.locator('[data-standing="current"]'), "查看改动");
  await mentions(page, ".diffs", `规则版本 ${revision}`);
});
