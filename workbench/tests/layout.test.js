// The page at a laptop's size and a phone's, and in each language.

import assert from "node:assert/strict";
import { readdir } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";

import { BROKEN, EDITED, HEALTH, LAPTOP, MAIN, PHONE, QUESTIONS, ROOT, VERDICT, goTo, isInView, mentions } from "./harness.js";
import { makeFirstEditor, openDecision, press, retype, shows, start, startEditing, tryOut, useBrowser } from "./harness.js";

useBrowser();

const CHINESE_OR_UNFILLED = /[\p{Script=Han}，。：]|undefined|\{\d/u;
const LONG_RULE = `${"@# 一行注释\n".repeat(80)}${MAIN}`;

async function assertFitsWidth(page, view) {
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
  assert.ok(overflow <= 0, `${view} is ${overflow} pixels too wide`);
}

for (const [device, viewport] of Object.entries({ laptop: LAPTOP, phone: PHONE })) {
  test(`on a ${device}, no view scrolls sideways, whatever is asked`, async (t) => {
    const { server, page } = await start(t, { viewport, role: "editor" });
    const question = `为什么${"x".repeat(500)}`;
    const subject = "y".repeat(120);
    await server.ask(question, { subjectId: subject });
    await server.ask(`${question}呢`, { subjectId: subject });
    await server.hasStored(2);
    await server.call("publish", {
      marks: [{ cells: { query: question }, expected: "DataQuery" }],
      routes: [{ words: ["w".repeat(100)], subject, type: "Knowledge" }],
      subjects: [{ id: subject, name: "n".repeat(60) }],
      files: [{ name: "lists/terms.txt", base: null, text: `${"t".repeat(100)}\n` }],
    });
    await openDecision(page, question);
    await press(page.locator("#answer"), "问知识");
    await press(page, "筛选");
    await server.save("20-main.rule", BROKEN.replace("wordin", `wordin${"z".repeat(200)}`));
    await mentions(page, "#alerts .excerpt", "wordin");
    const views = { decisions: ".filters", review: ".queue", edit: "#routes", draft: "#marks", history: "#history .history", report: "#by-subject", trail: ".trail" };
    for (const [view, content] of Object.entries(views)) {
      await goTo(page, view);
      await page.locator(content).waitFor();
      await assertFitsWidth(page, view);
    }
    await goTo(page, "edit");
    for (const [list, content] of Object.entries({ marks: "#published-marks", terms: "#terms", subjects: "#subject-names" })) {
      await page.click(`#files [data-key="${list}"] button`);
      await page.locator(`${content} li`).waitFor();
      await assertFitsWidth(page, list);
    }
    assert.ok(await page.locator("#alerts .diagnostics").evaluate((list) => list.scrollWidth <= list.clientWidth));
  });

  test(`on a ${device}, the deciding line and the news of a save are in view, and a jump takes the focus`, async (t) => {
    const { server, page } = await startEditing(t, { viewport, files: { "20-main.rule": LONG_RULE } });
    await server.ask("考勤制度");
    for (let n = 0; n < 30; n++) await server.ask(`第${n}家门店`);
    await mentions(page, QUESTIONS, "第29家门店");
    await openDecision(page, "考勤制度");
    await isInView(page, ".deciding-lines");
    await isInView(page, "#answer .labels");
    await page.click(".verdict button");
    await isInView(page, '.deciding[data-line="84"]:focus');

    await server.publishFile("20-main.rule", `${LONG_RULE}@# 又一行\n`);
    await isInView(page, '#dock [data-verdict="live"]');
    await press(page.locator('[data-role="decidedHere"]'), "打开");
    await mentions(page, ".cm-focused .cm-activeLine", "Knowledge");
    await retype(page, EDITED);
    await isInView(page, "#draft-bar .primary");
  });
}

test("on a phone, the header keeps to two rows and the account's forms fit, in English too", async (t) => {
  const { server, page } = await start(t, { viewport: PHONE, locale: "en-US", role: null });
  await assertFitsWidth(page, "a guest's page");
  await page.goto(await server.setupLink());
  await isInView(page, "#first-editor");
  await makeFirstEditor(page, "a.long.name@example.com");
  await isInView(page, 'header a[href="#/trail"]');
  const [health, language] = await Promise.all([HEALTH, "#language"].map((part) => page.locator(part).boundingBox()));
  assert.ok(language.y < health.y + health.height);
  await press(page, "Password");
  await isInView(page, "#password");
});

test("a very long question leaves its type and the buttons that mark it in view", async (t) => {
  const { page } = await start(t, { viewport: PHONE });
  await tryOut(page, JSON.stringify({ query: `销售额${"很长的问题，".repeat(500)}`, "tokens.METRIC": "销售额" }));
  await isInView(page, "#answer .labels");
  assert.ok((await page.locator('[data-key="wording"]').boundingBox()).height < PHONE.height / 4);
});

test("a laptop shows ten decisions at once, and an ordinary question whole", async (t) => {
  const { server, page } = await start(t);
  const long = "请帮我看一下华东大区今年第三季度各个门店的销售额、毛利率和客单价分别是多少";
  for (let n = 0; n < 20; n++) await server.ask(`第${n}家门店的销售额`);
  await server.ask(long);
  await mentions(page, QUESTIONS, long);
  await isInView(page, "#decisions > li:nth-child(10)");
  assert.ok(await page.locator(QUESTIONS).first().evaluate((text) => text.scrollHeight <= text.clientHeight));
});

test("the language follows the browser, the server's messages follow the switch, and it is remembered", async (t) => {
  const { server, page } = await start(t, { locale: "en-US" });
  await page.getByLabel("Turn before").selectOption("Knowledge");
  await tryOut(page, "那上海呢");
  await shows(page, VERDICT, "Knowledge");
  await server.save("20-main.rule", BROKEN);
  await mentions(page, "#alerts .help", "did you mean");

  await press(page, "中文");
  await shows(page, VERDICT, "问知识");
  await mentions(page, "#alerts .help", /^建议：.*\p{Script=Han}/u);
  assert.equal(await page.getByLabel("上一轮").inputValue(), "Knowledge");
  await page.reload();
  await shows(page, "#recent-title", "最近的判定");
  assert.equal(await page.getAttribute("html", "lang"), "zh-CN");
});

test("every phrase has a Chinese form, with the same gaps as its English", async (t) => {
  const { page } = await start(t);
  const files = await readdir(path.join(ROOT, "workbench/src"), { recursive: true });
  const modules = files.filter((file) => file.endsWith("/words.js"));
  assert.ok(modules.length > 0);
  const gaps = (phrase) => [...new Set(phrase.match(/\{\d/g))].sort();
  for (const module of modules) {
    const words = await page.evaluate(async (module) => (await import(`./workbench/${module}`)).WORDS, module);
    for (const [word, [english, chinese]] of Object.entries(words)) {
      if (word !== "otherLanguage") assert.match(chinese, /[\p{Script=Han}、，]/u, `${word} in ${module}`);
      assert.deepEqual(gaps(chinese), gaps(english), `${word} in ${module}`);
    }
  }
});

test("in English, no view has any Chinese of its own", async (t) => {
  const files = { "10.rule": '{example.type}\n@if (contains(question, "why")) AnalysisBreak @endif\n' };
  const { server, page } = await start(t, { files, locale: "en-US", role: "editor" });
  await server.ask("why did sales fall", { subjectId: "sales" });
  await server.hasStored(1);
  await openDecision(page, "why did sales fall");
  await page.keyboard.press("3");
  const views = { decisions: ".mark-effect .summary", review: ".queue", edit: "#keywords", draft: "#trial-result", history: "#history .history", report: "#by-day", trail: ".trail" };
  for (const [view, content] of Object.entries(views)) {
    await goTo(page, view);
    await page.locator(content).waitFor();
    const texts = await page.locator("#view, #dock").allTextContents();
    assert.doesNotMatch(texts.join("").replace(/小王|小李/g, ""), CHINESE_OR_UNFILLED);
  }
  await goTo(page, "edit");
  for (const [list, content] of Object.entries({ marks: "#published-marks", secondLook: "#pane .quiet", terms: "#new-terms", subjects: "#subject-names" })) {
    await page.click(`#files [data-key="${list}"] button`);
    await page.locator(content).waitFor({ state: "attached" });
    assert.doesNotMatch(await page.textContent("#view"), CHINESE_OR_UNFILLED);
  }
});
