// Reviewing an uploaded table.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";

import { ROOT, RULES, confirm, goTo, mentions, press, publish, shows, signedInElsewhere, start } from "./harness.js";
import { upload, useBrowser } from "./harness.js";

useBrowser();

const QUEUE = ".queue .text";
const EXPORT = `查询语句,查询类型,主题ID,查询时间,类型
本月销售额,DataQuery,sales,2020-03-01 08:00:00,
为什么下降,DataQuery,sales,2020-03-01 08:01:00,问思路
考勤制度,DataQuery,hr,2020-03-01 08:02:00,
考勤制度,DataQuery,hr,2020-03-01 08:03:00,
报销流程,DataQuery,hr,2020-03-01 08:04:00,问知识
`;

test("a half-labelled export gives a summary by subject and a queue, and its labels can be published", async (t) => {
  const { server, page } = await start(t, { role: "editor", files: { ...RULES, "subjects.csv": "id,name\nhr,人事\n" } });
  await goTo(page, "review");
  await upload(page, "记录.csv", EXPORT);
  await shows(page, "#upload .summary", "5 个提问中，有 3 个会被改判（60.0%）。");
  await shows(page, "#upload tbody :is(th, td)", "人事", "3", "2", "66.7%", "sales", "2", "1", "50.0%");
  await mentions(page, "#upload .note", "2 个问题已带标注，其中 1 个与当前规则的判定一致");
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
  await press(page, "复核表格里的问题");
  await shows(page, QUEUE, "考勤制度");
  await mentions(page, "#upload .note", "这些标注都已发布");
});

test("a workbook is read, one that can't be says why, and a GBK table can be read again", async (t) => {
  const { page } = await start(t);
  await goTo(page, "review");
  await upload(page, "记录.xls", await readFile(path.join(ROOT, "tests/fixtures/workbooks/merged.xls")));
  await mentions(page, "#upload .summary", "3 个提问中，有 2 个会被改判");
  await upload(page, "记录.xlsx", "no workbook");
  await mentions(page, "#upload .diagnostics", "无法作为工作簿读取");
  await mentions(page, "#upload .stored", "记录.xls（");

  // 考勤制度, as Chinese Excel saves it.
  await upload(page, "记录.csv", Buffer.concat([Buffer.from("query\n"), Buffer.from("bfbcc7dad6c6b6c80a", "hex")]));
  await press(page, "按 GBK 编码重新读取");
  await shows(page, QUEUE, "考勤制度");
  await shows(page, "#upload .failure");
});

test("an upload follows its user, and stays until they remove it", async (t) => {
  const { server, page } = await start(t);
  await goTo(page, "review");
  await mentions(page, "#upload", "脱敏后保存在服务器上");
  await upload(page, "记录.csv", EXPORT);
  await mentions(page, "#queue h2", "记录.csv");

  const elsewhere = await signedInElsewhere(t, server, "小王");
  await goTo(elsewhere, "review");
  await mentions(elsewhere, "#upload .summary", "5 个提问中");
  await press(elsewhere, "删除这份表格");
  await mentions(elsewhere, ".dialog", "你上传的 记录.csv");
  await confirm(elsewhere, "取消");
  await elsewhere.reload();
  await mentions(elsewhere, "#queue h2", "记录.csv");
  await press(elsewhere, "删除这份表格");
  await confirm(elsewhere, "删除这份表格");
  await mentions(elsewhere, "#queue", "暂时没有需要复核的问题");
  await page.reload();
  await mentions(page, "#queue", "暂时没有需要复核的问题");
});

test("publishing the 50 of a long upload brings the next 50, and a fresh summary", async (t) => {
  const { page } = await start(t, { role: "editor" });
  await goTo(page, "review");
  await upload(page, "记录.csv", `query\n${Array.from({ length: 600 }, (_, n) => `第${n}条规定\n`).join("")}`);
  await mentions(page, "#upload .summary", "600 个提问中，有 0 个会被改判");
  await mentions(page, ".progress", "已标注 0 / 50");
  const first = await page.locator(QUEUE).allTextContents();
  for (let marked = 0; marked < 50; marked++) await page.keyboard.press("3");
  await mentions(page, ".progress", "已标注 50 / 50");
  await page.keyboard.press("p");
  await mentions(page, "#upload .summary", "600 个提问中，有 50 个会被改判");
  await mentions(page, ".progress", "已标注 0 / 50");
  assert.equal(new Set([...first, ...(await page.locator(QUEUE).allTextContents())]).size, 100);
});

test("a question with several labels is shown with them all, and two spellings of one question are one row", async (t) => {
  const { page } = await start(t, { role: "editor" });
  await goTo(page, "review");
  await upload(page, "记录.csv", "查询语句,类型\nGMV情况,\ngmv情况,\n库存周转,问数据\n库存周转,问思路\n库存周转,问思路\n");
  await mentions(page, "#upload .conflicting", "有 1 个问题在表中的标注不一致");
  assert.deepEqual((await page.locator(QUEUE).allTextContents()).map((text) => text.toLowerCase()), ["库存周转", "gmv情况"]);
  await mentions(page, ".item:first-child .table-labels", "问数据 × 1");
  await mentions(page, ".item:first-child .table-labels", "问思路 × 2");
  await mentions(page, ".item:last-child", "出现 2 次");
  await shows(page, "#upload .note.info");
});
