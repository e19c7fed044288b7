// An account that is limited to some subjects.

import assert from "node:assert/strict";
import { test } from "node:test";

import { EDITED, GUARDED, QUESTIONS, RULES, VERDICT, confirm, downloaded, editorShows, failedCalls, goTo, mentions } from "./harness.js";
import { openDecision, openFile, press, publish, retype, routeWords, shows, signIn, start, statusOf, tryOut } from "./harness.js";
import { seesLiveRules, unzipped, upload, useBrowser } from "./harness.js";

useBrowser();

const FILES = { ...RULES, "subjects.csv": "id,name\nhr,人事\nsales,销售\nshops,门店\n" };

/** With one question in each subject. */
async function startLimited(t, subjects, options) {
  const { server, page } = await start(t, { role: "editor", files: FILES, subjects, ...options });
  await server.ask("在职人数", { subjectId: "hr" });
  await server.ask("本月销售额", { subjectId: "sales" });
  await server.ask("门店客流", { subjectId: "shops" });
  await server.hasStored(3);
  return { server, page };
}

test("the page shows the limit and only those subjects, and no tab makes a call that fails", async (t) => {
  const { page } = await startLimited(t, ["hr", "shops"]);
  const failed = failedCalls(page);
  await page.goto(`${page.url()}#/trail`);
  await page.reload();
  await shows(page, '[data-key="subject-limit"] .chip', "人事", "门店");
  await shows(page, "header nav a", "判定", "复核", "编辑", "草稿", "历史", "报表");
  await shows(page, QUESTIONS, "门店客流", "在职人数");
  await press(page, "筛选");
  await shows(page, ".filters .field:first-child option", "全部主题", "门店", "人事");
  const views = { review: ".queue", edit: "#keywords", draft: "#draft-empty", history: "#history .quiet", report: "#by-subject" };
  for (const [view, content] of Object.entries(views)) {
    await goTo(page, view);
    await page.locator(content).first().waitFor();
    assert.doesNotMatch(await page.textContent("#view"), /销售|sales/, view);
  }
  assert.deepEqual(failed, []);
  assert.equal(await statusOf(page, "workbench/trail"), 403);
});

test("a mark is always limited to its subject, and is undone but never restored", async (t) => {
  const { server, page } = await startLimited(t, ["hr"]);
  await openDecision(page, "在职人数");
  await page.keyboard.press("3");
  const box = page.getByLabel("仅限本主题");
  assert.deepEqual([await box.isChecked(), await box.isDisabled()], [true, true]);
  await goTo(page, "review");
  await mentions(page, ".progress", "已标注 1 / 1");
  await publish(page);
  assert.equal(await server.ask("在职人数", { subjectId: "hr" }), "Knowledge");
  assert.equal(await server.ask("在职人数", { subjectId: "sales" }), "DataQuery");

  await server.call("publish", { routes: [{ words: ["回款"], subject: "sales", type: "Knowledge" }] });
  await seesLiveRules(page, server);
  await goTo(page, "history");
  await mentions(page, "#history .sentence", /小王.*在职人数/);
  assert.doesNotMatch(await page.textContent("#history"), /小李|回款/);
  await shows(page, "#history button:not(.link)", "撤销");
  await press(page.locator("#history"), "撤销");
  await confirm(page, "撤销");
  await server.routes("在职人数", "DataQuery", { subjectId: "hr" });
});

test("a trial is in one of the account's subjects, and a request from another, or from none, can't be marked", async (t) => {
  const { server, page } = await startLimited(t, ["hr", "shops"]);
  await shows(page, "#options .field:last-child option", "门店", "人事");
  await tryOut(page, "库存周转");
  await shows(page, '#answer [data-key="subject"] dd', "人事");
  await page.selectOption("#options .field:last-child select", "shops");
  await shows(page, '#answer [data-key="subject"] dd', "门店");
  await press(page.locator("#answer"), "问思路");
  await press(page.locator("#answer"), "发布");
  await shows(page, VERDICT, "问思路");
  assert.equal(await server.ask("库存周转", { subjectId: "hr" }), "DataQuery");

  await tryOut(page, JSON.stringify({ sentence: { query: "回款", subjectId: "sales" } }));
  await mentions(page, "#answer .failure", "仅限部分主题");
  await tryOut(page, JSON.stringify({ sentence: { query: "回款" } }));
  await mentions(page, "#answer", "所以不能标注");
  await page.keyboard.press("Escape");
  await page.keyboard.press("2");
  await shows(page, "#answer .labels, #draft-bar");
});

test("routes are for the account's subjects, and what holds for all is read-only", async (t) => {
  const { server, page } = await startLimited(t, ["hr"], { published: { "20-main.rule": EDITED } });
  await server.call("publish", {
    routes: [{ words: ["体检分"], subject: null, type: "Knowledge" }],
    marks: [{ cells: { query: "在职人数", "sentence.subjectId": "hr" }, expected: "Knowledge" }],
  });
  await goTo(page, "edit");
  await mentions(page, "#files .forms", /^按关键词分流已发布的标注存疑的标注\d*$/);
  await shows(page, "#routes :is(.tag, button)", "不限主题，只读");
  await press(page, "已发布的标注");
  await shows(page, "#published-marks :is(.tag, button, select)", "不限主题，只读");
  await openFile(page, "20-main.rule");
  await retype(page, "改不了");
  await editorShows(page, EDITED);
  await openFile(page, "lists/why.txt");
  await mentions(page, "#pane .note", "你的账号只能查看");
  await shows(page, "#pane button, #draft-bar");

  await routeWords(page, "离职率", "AnalysisBreak");
  await publish(page);
  assert.equal(await server.ask("离职率", { subjectId: "hr" }), "AnalysisBreak");
  assert.equal(await server.ask("离职率", { subjectId: "sales" }), "DataQuery");
});

test("a limited editor approves a held change in their subject, sees no other, and audits only their own questions", async (t) => {
  const { server, page } = await startLimited(t, ["hr"], { env: GUARDED });
  const other = await server.call("publish", { routes: [{ words: ["销售额"], subject: "sales", type: "Knowledge" }] });
  assert.equal(other.verdict, "held");
  await routeWords(page, "人数", "Knowledge");
  await press(page, "发布并等待批准");
  await mentions(page, ".banner.held .sentence", /小王.*人数/);
  assert.doesNotMatch(await page.textContent(".banner.held"), /小李|销售额/);
  await press(page, "批准并生效");
  await shows(page, ".banner.held");
  assert.equal(await server.ask("在职人数", { subjectId: "hr" }), "Knowledge");

  await goTo(page, "report");
  await press(page, "开始抽检");
  await shows(page, "#audit :is(.position, .text)", "第 1 个，共 2 个 · 人事", "在职人数");
});

test("the built-in rules' glossary isn't offered", async (t) => {
  const { page } = await start(t, { role: "editor", subjects: ["hr"], files: {}, dirs: [] });
  await goTo(page, "edit");
  await page.locator("#keywords").waitFor();
  assert.doesNotMatch(await page.textContent("#files"), /术语表/);
});

test("an upload leaves out other subjects' rows, and its labels become marks in the account's subject", async (t) => {
  const { server, page } = await startLimited(t, ["hr"]);
  await goTo(page, "review");
  await upload(page, "记录.csv", "查询语句,主题ID,类型\n报销流程,hr,问知识\n回款进度,sales,问知识\n年假天数,,问知识\n");
  await mentions(page, "#upload", "不属于你的主题的行没有计入");
  await press(page, "把这些标注加入草稿");
  await mentions(page, "#draft-bar", "2 条标注");
  await publish(page);
  const limits = (await server.call("marks")).marks.map(({ cells }) => [cells.query, cells["sentence.subjectId"], cells.only]);
  assert.deepEqual(limits.sort(), [["年假天数", "hr", "subject"], ["报销流程", "hr", "subject"]]);
  await goTo(page, "review");
  await mentions(page, "#upload", "这些标注都已发布");
});

test("nothing that one user opened or drafted shows to the next in that tab, whose subjects are fewer", async (t) => {
  const { server, page } = await startLimited(t, [], { role: "viewer" });
  server.addUser("小张", "viewer", ["hr"]);
  await openDecision(page, "本月销售额");
  await page.keyboard.press("2");
  await mentions(page, "#draft-bar", "1 条标注");
  await press(page, "退出");
  await signIn(page, "小张");
  await shows(page, QUESTIONS, "在职人数");
  await shows(page, "#answer .question, #draft-bar");

  await openDecision(page, "在职人数");
  await page.keyboard.press("2");
  const draft = Object.values(unzipped((await downloaded(page, "下载草稿")).bytes)).join("");
  assert.deepEqual([...new Set(draft.match(/在职人数|本月销售额/g))], ["在职人数"]);
  await press(page, "退出");
  await signIn(page, "小王");
  await shows(page, "#account strong", "小王");
  await goTo(page, "draft");
  await shows(page, "#marks bdi", "本月销售额");
});
