// Doubtful and contradictory marks.

import assert from "node:assert/strict";
import { test } from "node:test";

import { mark } from "./colleagues.js";
import { goTo, mentions, press, publish, shows, start, useBrowser } from "./harness.js";

useBrowser();

const COUNT = '#files [data-key="secondLook"] .tag';
const DOUBTED = '#second-look[aria-busy="false"] .doubted .item-text';
const SLIP = "昨天的销售额是多少";

/** With the shipped rules, whose model has opinions. */
async function startWith(t, marks) {
  const { server, page } = await start(t, { role: "editor", files: {}, dirs: [] });
  await server.call("publish", { marks });
  await goTo(page, "edit");
  await page.click('#files [data-key="secondLook"] button');
  return { server, page };
}

test("a doubtful mark is counted in the menu and says why, until someone confirms it", async (t) => {
  const { server, page } = await startWith(t, [mark(SLIP, "Knowledge"), mark("报销流程是什么", "Knowledge")]);
  await shows(page, COUNT, "1");
  await shows(page, DOUBTED, `${SLIP} → 问知识`);
  await mentions(page, "#second-look .why", "模型很有把握它是问数据");
  await press(page, "确认无误");
  await mentions(page, "#draft-bar", "1 条标注");
  await press(page, "确认无误");
  await shows(page, "#draft-bar");

  await page.getByLabel(`修改“${SLIP}”的标注`).selectOption("AnalysisBreak");
  await press(page, "确认无误");
  assert.equal(await page.getByLabel(`修改“${SLIP}”的标注`).inputValue(), "Knowledge");
  await publish(page);
  assert.equal(await server.ask(SLIP), "Knowledge");
  await goTo(page, "edit");
  await mentions(page, "#pane", "没有存疑的标注");
  await shows(page, COUNT);
  await press(page, "已发布的标注");
  await mentions(page, "#published-marks .byline", /小李 .*，小王 已确认/);
  await goTo(page, "history");
  await mentions(page, "#history .sentence", `小王 确认了小李对“${SLIP}”的标注是问知识`);
});

test("a doubtful mark is removed, even after it was confirmed in the draft", async (t) => {
  const { server, page } = await startWith(t, [mark(SLIP, "Knowledge")]);
  await press(page, "确认无误");
  await press(page.locator("#second-look"), "删除");
  await publish(page, { overwrites: true });
  assert.deepEqual(await server.marks(), []);
});

test("marks that contradict each other are shown together, and relabelling one settles both", async (t) => {
  const [first, second] = ["华东门店健康分", "华南门店健康分"];
  const { server, page } = await startWith(t, [mark(first, "Knowledge"), mark(second, "AnalysisBreak")]);
  await shows(page, COUNT, "2");
  const doubt = page.locator("#second-look > li", { has: page.locator(".doubted", { hasText: first }) });
  await doubt.locator(".why", { hasText: /标注却不一样|另有标注/ }).waitFor();
  await doubt.locator(".others li", { hasText: new RegExp(`${second} → 问思路小李`) }).waitFor();
  await doubt.getByLabel(`修改“${first}”的标注`).selectOption("AnalysisBreak");
  await publish(page, { overwrites: true });
  assert.equal(await server.ask(first), "AnalysisBreak");
  await goTo(page, "edit");
  await mentions(page, "#pane", "没有存疑的标注");
});
