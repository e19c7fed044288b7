// The review queue of live traffic: marking it by key, beside colleagues, and with suggestions.

import assert from "node:assert/strict";
import { test } from "node:test";

import { PHONE, confirm, draftIsSaved, goTo, isInView, mentions, polled, press, seesLiveRules, shows } from "./harness.js";
import { signedInElsewhere, start, useBrowser } from "./harness.js";

useBrowser();

const QUEUE = ".queue .text";
const CURRENT = '.queue [aria-current="true"] .text';

/** An editor on Review, at a site that has had this many distinct questions. Gives those of their queue too. */
async function startReviewing(t, count, options) {
  const { server, page } = await start(t, { role: "editor", ...options });
  for (let n = 0; n < count; n++) await server.ask(`第${n}家门店的销售额`);
  await server.hasStored(count);
  return { server, page, questions: await openQueue(page) };
}

async function openQueue(page) {
  await goTo(page, "review");
  await page.locator(".queue").waitFor();
  return page.locator(QUEUE).allTextContents();
}

async function pressKeys(page, keys) {
  for (const key of keys) await page.keyboard.press(key);
}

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

test("the queue holds still when a colleague publishes, and refills after the user's own publishing", async (t) => {
  const { server, page, questions } = await startReviewing(t, 60);
  await pressKeys(page, "11");
  await server.call("publish", { marks: questions.slice(2, 5).map((query) => ({ cells: { query }, expected: "DataQuery" })) });
  await seesLiveRules(page, server);
  await mentions(page, "#draft-bar", "会改变");
  await shows(page, QUEUE, ...questions);
  await shows(page, CURRENT, questions[2]);

  await page.keyboard.press("p");
  await mentions(page, ".progress", "已标注 0 / 50");
  const refilled = await page.locator(QUEUE).allTextContents();
  assert.deepEqual(refilled.filter((question) => questions.slice(0, 5).includes(question)), []);
});

for (const [device, options] of Object.entries({ laptop: {}, phone: { viewport: PHONE } })) {
  test(`on a ${device}, a key marks only a question that is in view, and otherwise brings it into view`, async (t) => {
    const { page, questions } = await startReviewing(t, 50, options);
    await page.locator(CURRENT).evaluate((text) => text.scrollIntoView({ block: "center" }));
    await pressKeys(page, "1".repeat(20));
    await mentions(page, ".progress", "已标注 20 / 50");
    await isInView(page, CURRENT);

    await page.evaluate(() => scrollTo(0, document.body.scrollHeight));
    await page.keyboard.press("1");
    await isInView(page, CURRENT);
    await shows(page, CURRENT, questions[20]);
    await mentions(page, ".progress", "已标注 20 / 50");
    await page.keyboard.press("1");
    await mentions(page, ".progress", "已标注 21 / 50");

    await page.keyboard.press("p");
    await mentions(page, ".progress", "已标注 0 / 29");
    await isInView(page, CURRENT);
  });
}

test("on another computer the queue is the same, and the cursor is after the last marked question", async (t) => {
  const { server, page, questions } = await startReviewing(t, 60);
  await pressKeys(page, ["1", ...Array(28).fill("ArrowDown"), "1"]);
  await draftIsSaved(page);
  const elsewhere = await signedInElsewhere(t, server, "小王");
  assert.deepEqual(await openQueue(elsewhere), questions);
  await shows(elsewhere, CURRENT, questions[30]);
  await isInView(elsewhere, CURRENT);
});

test("two reviewers get different questions, and are told of each other", async (t) => {
  const { server, page, questions } = await startReviewing(t, 70);
  server.addUser("小张", "editor");
  const other = await signedInElsewhere(t, server, "小张");
  const theirs = await openQueue(other);
  assert.deepEqual([questions.length, theirs.length, new Set([...questions, ...theirs]).size], [50, 20, 70]);
  await mentions(other, "#queue .colleagues", "小王（50 个）");
  await press(page, "刷新");
  await mentions(page, "#queue .colleagues", "小张（20 个）");
  await shows(page, QUEUE, ...questions);
});

test("marks that a hanging server hasn't saved say so, until it answers", async (t) => {
  const { server, page } = await startReviewing(t, 10);
  await page.keyboard.press("1");
  await draftIsSaved(page);
  const wake = server.hang();
  await pressKeys(page, "111111");
  await mentions(page, "#draft-bar .failure", /有 6 项改动还没有保存到服务器.*还没有响应/);
  await shows(page, ".queue .unsaved", ...Array(6).fill("未保存"));
  wake();
  await shows(page, ".queue .unsaved, #draft-bar .failure");
  await page.reload();
  await mentions(page, ".progress", "已标注 7 / 10");
});

test("the mode in which a user asked again is suggested, and is accepted by key or by click", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.ask("库存周转");
  for (const [sessionId, question] of ["考勤制度", "休假制度"].entries()) {
    await server.ask(question, { sessionId: `s${sessionId}` });
    await server.ask(question, { sessionId: `s${sessionId}`, queryType: "AnalysisBreak" });
  }
  await server.hasStored(5);
  await openQueue(page);
  await shows(page, ".suggestion", "a用户改用问思路又问了一遍", "a用户改用问思路又问了一遍");
  await page.keyboard.press("a");
  await press(page.locator(".item").nth(1), "用户改用问思路又问了一遍");
  await shows(page, CURRENT, "库存周转");
  await page.keyboard.press("a");
  await polled(page);
  await shows(page, '.queue .label[aria-pressed="true"]', "2问思路", "2问思路");
});
