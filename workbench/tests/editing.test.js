// The editor, and the forms for those who would rather not write rules.

import assert from "node:assert/strict";
import { test } from "node:test";

import { BROKEN, EDITED, MAIN, RULES, confirm, draftIsSaved, editorShows, goTo, inputMethod, mentions, openFile, polled } from "./harness.js";
import { press, publish, retype, routeWords, shows, start, startEditing, tryOut, useBrowser } from "./harness.js";

useBrowser();

const CLEAN = "没有发现问题。";
const VERDICT_OF_CHECK = "#problems .check";

/** Waits for the list of completions to settle on `label`, and takes it. */
async function complete(page, label) {
  const chosen = page.locator('.cm-tooltip-autocomplete [aria-selected="true"]', { hasText: label });
  await chosen.click();
  await chosen.waitFor({ state: "detached" });
}

test("a rule's directives, names, strings and types each have their own colour", async (t) => {
  const { page } = await start(t);
  await openFile(page, "20-main.rule");
  const colours = new Set();
  for (const word of ["@if", "wording", '"制度"', "Knowledge"]) {
    const token = page.locator(".cm-line span").getByText(word, { exact: true });
    colours.add(await token.evaluate((span) => getComputedStyle(span).color));
  }
  assert.equal(colours.size, 4);
});

test("directives, functions, names and lists are completed, with what they mean", async (t) => {
  const { page } = await startEditing(t);
  await openFile(page, "20-main.rule");
  await retype(page, "@# 注释\n");
  await page.keyboard.type("@");
  await complete(page, "如果条件成立");
  await page.keyboard.type("conta");
  await complete(page, "含有任意一个词");
  await page.keyboard.type("wordi");
  await complete(page, "去掉数据名称后的问题");
  await page.keyboard.type(", list.w");
  await complete(page, "list.why");
  await editorShows(page, "@# 注释\n@if (contains(wording, list.why");
});

test("a mistake is underlined and explained as it is typed, after wide characters too", async (t) => {
  const { server, page } = await startEditing(t);
  await openFile(page, "20-main.rule");
  await shows(page, VERDICT_OF_CHECK, CLEAN);
  await retype(page, MAIN.replace('"制度") or sentence.subjectId', '"𠮷制度") or sentence.subjectid2'));
  await mentions(page, "#problems .help", "sentence.subjectId");
  await mentions(page, ".cm-lintRange-error", /^sentence\.subjectid2$/);
  await press(page.locator("#problems"), "20-main.rule 第 3 行");
  await mentions(page, ".cm-focused .cm-activeLine", "@elseif");

  await retype(page, EDITED);
  await shows(page, VERDICT_OF_CHECK, CLEAN);
  await page.locator(".cm-lintRange-error").waitFor({ state: "detached" });
  assert.equal(await server.published("20-main.rule"), MAIN);

  // A file that is back as it was published is no change.
  await retype(page, MAIN);
  await shows(page, "#draft-bar");
});

test("an input method composes in the editor while questions and diagnostics arrive", async (t) => {
  const { server, page } = await start(t, { role: "editor", published: { "lists/why.txt": "为什么\n原因\n" } });
  server.keepAsking();
  await openFile(page, "lists/why.txt");
  await page.locator(".cm-content").focus();
  await page.keyboard.press("Control+End");
  const method = await inputMethod(page);
  await method.compose("zen me");
  await shows(page, VERDICT_OF_CHECK, CLEAN);
  await polled(page);
  await method.compose("zen me hui shi");
  await method.key("1");
  await method.commit("怎么回事");
  await editorShows(page, "为什么\n原因\n怎么回事");
  await publish(page);
  assert.match(await server.published("lists/why.txt"), /^为什么\n原因\n怎么回事\n?$/);
});

test("the editor keeps its text, its undo and its size through polls and a visit to another tab", async (t) => {
  const { page } = await startEditing(t);
  await openFile(page, "20-main.rule");
  const editor = page.locator("#editor");
  const { x, y, width, height } = await editor.boundingBox();
  await page.mouse.move(x + width - 4, y + height - 4);
  await page.mouse.down();
  await page.mouse.move(x + width - 4, y + height - 104);
  await page.mouse.up();
  await polled(page);
  assert.equal(Math.round(height - (await editor.boundingBox()).height), 100);

  await retype(page, BROKEN);
  await goTo(page, "decisions");
  await goTo(page, "edit");
  await editorShows(page, BROKEN);
  await page.locator(".cm-content").press("Control+z");
  await editorShows(page, MAIN);
});

test("a file that a colleague publishes, or an operator saves, shows in an editor that hasn't changed it", async (t) => {
  const { server, page } = await startEditing(t);
  await openFile(page, "20-main.rule");
  await server.publishFile("20-main.rule", EDITED);
  await editorShows(page, EDITED);
  await openFile(page, "lists/why.txt");
  await server.save("lists/why.txt", "为啥\n");
  await editorShows(page, "为啥\n");
  await shows(page, "#draft-bar");
});

test("the simple form sends words in one subject to a mode, until the route is removed", async (t) => {
  const { server, page } = await start(t, { role: "editor", files: { ...RULES, "subjects.csv": "id,name\ns1,门店运营\n" } });
  await goTo(page, "edit");
  await press(page, "加入草稿并预览");
  await shows(page, "#keywords .failure", "请至少填一个词，或者选一个主题。");
  await server.ask("门店健康分是多少", { subjectId: "s1" });
  await server.ask("客户健康分是多少", { subjectId: "s2" });
  await page.getByLabel("并且属于主题").selectOption("s2");
  await page.getByLabel("问题里出现任意一个词").fill('“健康分”、体检分 评分，5"屏');
  await page.getByLabel("并且属于主题").selectOption({ label: "门店运营" });
  await page.getByLabel("就判为").selectOption({ label: "问思路" });
  await press(page, "加入草稿并预览");
  await shows(page, "#trial-result .changes bdi", "门店健康分是多少");

  await publish(page);
  await server.routes("体检分", "AnalysisBreak", { subjectId: "s1" });
  for (const question of ["评分", '5"屏销量']) assert.equal(await server.ask(question, { subjectId: "s1" }), "AnalysisBreak");
  assert.equal(await server.ask("体检分", { subjectId: "s2" }), "DataQuery");

  await goTo(page, "edit");
  await shows(page, "#routes .chip", "健康分", "体检分", "评分", '5"屏');
  await mentions(page, "#routes li", /仅限主题 门店运营.*小王/);
  await press(page.locator("#routes"), "删除");
  await mentions(page, "#draft-bar", "1 项删除");
  await publish(page);
  assert.equal(await server.ask("体检分", { subjectId: "s1" }), "DataQuery");
});

test("a subject is named with an input method while others arrive, and the list uses the name until it is removed", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.ask("本月销售额", { subjectId: "s2" });
  await goTo(page, "edit");
  await press(page, "给主题起名");
  await page.getByLabel("s2 的名称").focus();
  const method = await inputMethod(page);
  await method.compose("xiao ");
  await server.ask("在职人数", { subjectId: "s1" });
  await shows(page, "#subject-names code", "s2", "s1");
  await method.commit("销售,华东");
  await publish(page);
  await goTo(page, "decisions");
  await shows(page, "#decisions .subject", "s1", "销售,华东");

  await goTo(page, "edit");
  await mentions(page, "#subject-names button", "删除");
  assert.equal(await page.getByLabel("s2 的名称").inputValue(), "销售,华东");
  await press(page.locator("#subject-names"), "删除");
  await publish(page);
  await goTo(page, "decisions");
  await shows(page, "#decisions .subject", "s1", "s2");
});

test("a file is made under a name that is checked, and another is deleted", async (t) => {
  const { server, page } = await startEditing(t);
  await goTo(page, "edit");
  await press(page, "高级");
  await press(page, "新建文件");
  for (const [name, fault] of [["../外面", "只能用汉字"], ["20-MAIN", "已经存在"], ["words", "保留的名称"]]) {
    await page.getByLabel("文件名").fill(name);
    await press(page, "新建");
    await mentions(page, "#new-file .failure", fault);
  }
  await page.getByLabel("文件名").fill("07-财务");
  await press(page, "新建");
  await page.locator(".cm-focused").waitFor();
  await page.keyboard.insertText('@if (contains(question, "报销")) 问知识 @endif\n');

  await openFile(page, "20-main.rule");
  await press(page, "删除文件");
  await confirm(page, "删除文件");
  await shows(page, "#files .file-groups .tag", "新增", "删除");
  await publish(page);
  await server.routes("报销流程", "Knowledge");
  assert.equal(await server.published("20-main.rule"), null);
});

test("an operator's files can't be changed, but a list can be added to", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await openFile(page, "20-main.rule");
  await mentions(page, "#pane .note", "只能查看");
  await shows(page, "#pane button");
  await openFile(page, "lists/why.txt");
  await retype(page, "改不了");
  await editorShows(page, RULES["lists/why.txt"]);

  await press(page, "补充自己的词");
  await editorShows(page, "# 每行一个词。\n");
  await retype(page, "咋回事\n");
  await publish(page);
  for (const question of ["咋回事", "为什么"]) assert.equal(await server.ask(question), "AnalysisBreak");
  assert.equal(await server.read("lists/why.txt"), RULES["lists/why.txt"]);
});

test("typing outlasts a deletion that is taken back, and dropped changes can be got back", async (t) => {
  const { page } = await startEditing(t);
  await openFile(page, "20-main.rule");
  await retype(page, EDITED);
  await press(page, "删除文件");
  await confirm(page, "删除文件");
  await mentions(page, "#pane .note", "发布草稿时会删除这个文件");
  await draftIsSaved(page);
  await page.reload();
  await page.locator("#files .entry", { hasText: "20-main.rule" }).click();
  await press(page, "不删了");
  await editorShows(page, EDITED);

  await press(page, "放弃改动");
  await confirm(page, "放弃改动");
  await editorShows(page, MAIN);
  await shows(page, "#draft-bar");
  await goTo(page, "draft");
  await press(page.locator("#aside"), "找回");
  await openFile(page, "20-main.rule");
  await editorShows(page, EDITED);
});

test("a decision leads to the analyst's rule that made it", async (t) => {
  const { page } = await start(t, { role: "editor", published: { "20-main.rule": EDITED } });
  await tryOut(page, "报销流程");
  await shows(page, ".verdict .place", "（已发布）/20-main.rule:4");
  await press(page.locator('[data-role="decidedHere"]'), "打开");
  await editorShows(page, EDITED);
});

test("the editor finds and replaces in Chinese", async (t) => {
  const { page } = await startEditing(t);
  await openFile(page, "20-main.rule");
  await page.locator(".cm-content").press("Control+f");
  await page.getByPlaceholder("查找").fill("制度");
  await page.getByPlaceholder("替换为").fill("规定");
  await press(page, "全部替换");
  await editorShows(page, MAIN.replace("制度", "规定"));
});

test("a number with commas in it is one word of a route", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await routeWords(page, "1,000万,返点,3,12", "Knowledge");
  await publish(page);
  assert.deepEqual((await server.call("files")).routes[0].words.sort(), ["1,000万", "12", "3", "返点"]);
});
