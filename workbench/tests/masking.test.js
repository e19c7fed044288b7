// Questions whose personal data the server has masked.

import assert from "node:assert/strict";
import { test } from "node:test";

import { QUESTIONS, draftIsSaved, goTo, mentions, openDecision, press, publish, shows, start, tryOut } from "./harness.js";
import { upload, useBrowser } from "./harness.js";

useBrowser();

const ASKED = "客户13812345678的订单";
const MASKED = "客户***的订单";
const HINT = "*** 是已脱敏的电话、证件号、卡号或邮箱。";

test("wherever a masked question shows, a hint says what the asterisks are", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await server.ask("本月销售额");
  await openDecision(page, "本月销售额");
  await shows(page, ".masked");

  await server.ask(ASKED);
  await page.fill("#search", "13812345678");
  await shows(page, QUESTIONS, MASKED);
  await openDecision(page, MASKED);
  await shows(page, ":is(#answer, #recent) .masked", HINT, HINT);
  await goTo(page, "review");
  await shows(page, "#queue .masked", HINT);
  await upload(page, "记录.csv", "query\nlilei@example.com 的订单\n");
  await shows(page, ".queue :is(.masked, .text)", HINT, "*** 的订单");
  await page.keyboard.press("3");
  await goTo(page, "draft");
  await shows(page, "#marks .masked", HINT);
  await publish(page);
  await goTo(page, "edit");
  await press(page, "已发布的标注");
  await shows(page, "#pane .masked", HINT);
});

test("a mark in a subject whose id looks like a phone number is the same mark after a reload", async (t) => {
  const subjectId = "13812345678";
  const { server, page } = await start(t, { role: "editor", subjects: [subjectId] });
  await server.ask("本月销售额", { subjectId });
  await openDecision(page, "本月销售额");
  await page.keyboard.press("3");
  await draftIsSaved(page);
  await page.reload();
  await shows(page, ".row .tag.good", "已标注为问知识");
  await goTo(page, "draft");
  await press(page, "取消标注");
  await page.locator("#draft-empty").waitFor();
});

for (const role of ["editor", "viewer"]) {
  test(`the mark that one who is ${role} makes on a typed question is masked, and is the same mark after a reload`, async (t) => {
    const { page } = await start(t, { role });
    const mark = async (label) => {
      await tryOut(page, ASKED);
      await shows(page, ".question", MASKED);
      await press(page.locator("#answer"), label);
      await mentions(page, ".mark-effect .summary", "近期问题");
      await draftIsSaved(page);
    };
    await mark("问思路");
    assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /13812345678/);
    await page.reload();
    await mentions(page, "#draft-bar", "1 条标注");
    await mark("问知识");
    await goTo(page, "draft");
    await shows(page, "#marks li > :not(button)", MASKED, "问知识");
  });
}
