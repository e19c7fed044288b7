// Marking an audit, alone and beside a colleague.

import assert from "node:assert/strict";
import { test } from "node:test";

import { TO_AUDIT, markAudit, openReport, showAllDays } from "./audits.js";
import { mentions, press, shows, signedInElsewhere, useBrowser } from "./harness.js";

useBrowser();

const FIGURES = ".figure strong";
const CHOSEN = '#audit .label[aria-pressed="true"]';

async function startAuditing(t) {
  const { server, page } = await openReport(t, TO_AUDIT, { role: "editor" });
  await press(page, "开始抽检");
  await mentions(page, "#audit .position", "第 1 个");
  return { server, page };
}

async function joinAudit(t, server, name) {
  const page = await signedInElsewhere(t, server, name);
  await showAllDays(page);
  await press(page, "继续标注");
  return page;
}

test("an audit is marked blind, resumed after a reload, and scored beside the user's choice", async (t) => {
  const { server, page } = await openReport(t, TO_AUDIT, { role: "editor" });
  await shows(page, FIGURES, "21", "12", "0");
  await press(page, "开始抽检");
  await markAudit(page, 1, 5);
  await shows(page, "#audit :is(.type, .rate)");
  await press(page, "返回报表");
  await mentions(page, "#audits", "已标注 5 / 21");
  await shows(page, ".not-measured", "尚未测量");

  await page.reload();
  await press(page, "全部");
  await press(page, "继续标注");
  await markAudit(page, 6, 21);
  await mentions(page, "#audit", "抽检完成");
  await press(page, "返回报表");
  await shows(page, "#accuracy .rate strong", "90.0%", "30.0%");
  await mentions(page, "#accuracy .rate.router", "69.9% ～ 97.2%");
  await mentions(page, "#accuracy", "另有 1 个说不清");
  assert.deepEqual(await server.marks(), []);
});

test("an audit's mark that wasn't saved is asked for again", async (t) => {
  const { page } = await openReport(t, TO_AUDIT, { role: "editor" });
  await shows(page, FIGURES, "21", "12", "0");
  await press(page, "开始抽检");
  await page.route(/workbench\/audits\//, (route) => route.abort(), { times: 1 });
  await markAudit(page, 1, 1);
  await mentions(page, "#audit .failure", "有 1 个标注没有保存成功");
  await markAudit(page, 1, 2);
  await press(page, "返回报表");
  await mentions(page, "#audits", "已标注 2 / 21");
});

test("a double click in an audit marks one question", async (t) => {
  const { page } = await openReport(t, TO_AUDIT, { role: "editor" });
  await press(page, "开始抽检");
  await page.dblclick('#audit [data-type="Knowledge"]');
  await press(page, "返回报表");
  await mentions(page, "#audits", "已标注 1 / 21");
});

test("marks that a hanging server hasn't saved say so, until it answers", async (t) => {
  const { server, page } = await startAuditing(t);
  const wake = server.hang();
  await markAudit(page, 1, 6);
  await mentions(page, "#audit .failure", "有 6 个标注尚未保存");
  assert.ok(await page.getByRole("button", { name: "返回报表" }).isDisabled());
  wake();
  await shows(page, "#audit .failure");
  await press(page, "返回报表");
  await mentions(page, "#audits", "已标注 6 / 21");
});

test("an earlier mark is changed on the way back, and the audit goes on at the same place on another computer", async (t) => {
  const { server, page } = await startAuditing(t);
  for (const key of ["1", "1", "ArrowLeft", "ArrowLeft", "2"]) await page.keyboard.press(key);
  await mentions(page, "#audit .position", "第 2 个");
  await press(page, "返回报表");
  const elsewhere = await joinAudit(t, server, "小王");
  await mentions(elsewhere, "#audit .position", "第 3 个");
  await press(elsewhere, "← 上一个");
  await shows(elsewhere, CHOSEN, "1问数据");
  await press(elsewhere, "← 上一个");
  await shows(elsewhere, CHOSEN, "2问思路");
});

test("two editors get different questions, and the finished audit shows who marked each", async (t) => {
  const { server, page } = await startAuditing(t);
  server.addUser("小张", "editor");
  const other = await joinAudit(t, server, "小张");
  await mentions(other, "#audit .colleagues", "小王也在标");
  await markAudit(other, 11, 21);
  await mentions(other, "#audit .colleagues", "剩下的问题在小王那里");
  await shows(other, "#audit .rate");
  await markAudit(page, 1, 10);
  await mentions(page, "#audit", "抽检完成");
  await press(other, "再看看");
  await mentions(other, "#audit", "抽检完成");

  await press(page, "返回报表");
  await press(page, "查看");
  await shows(page, "#audit-marks .marker", ...Array(10).fill("小王"), ...Array(11).fill("小张"));
  await page.click("#audit-marks li:last-child button");
  await shows(page, "#audit .marker", "由小张标注，只有本人能修改");
  const theirs = await page.textContent(CHOSEN);
  await page.keyboard.press("0");
  await shows(page, `${CHOSEN}:disabled`, theirs);
});

test("a question that a colleague has marked first keeps their mark, and the page says so", async (t) => {
  const { server, page } = await startAuditing(t);
  const at = `audits/${(await server.call("audits")).audits[0].name}`;
  const [first] = (await server.call(at)).items;
  await server.call(at, { id: first.id, mark: "none" });
  await markAudit(page, 1, 2);
  await mentions(page, "#audit .forestalled", new RegExp(`“${first.question}”的标注没有采用.*小李`));
  await press(page, "返回报表");
  const marks = (await server.call(at)).items.slice(0, 2);
  assert.deepEqual([marks[0].mark, ...marks.map(({ markedBy }) => markedBy)], ["none", "小李", "小王"]);
});
