// The audit trail's tab.

import assert from "node:assert/strict";
import { test } from "node:test";

import { acceptLlmLabels, mark, withTeacher } from "./colleagues.js";
import { EDITED, RULES, downloaded, goTo, mentions, openDecision, press, publish, shows, signIn, start } from "./harness.js";
import { statusOf, upload, useBrowser } from "./harness.js";
import { mockLlm } from "./neighbours.js";

useBrowser();

const ROWS = '.trail[aria-busy="false"] > li';
const row = (action) => `${ROWS}[data-action="${action}"]`;

test("the trail says in words who read and changed what, in both languages", async (t) => {
  const { server, page } = await start(t, { role: "editor", files: { ...RULES, "subjects.csv": "id,name\nhr,人事\n" } });
  await server.ask("在职人数", { subjectId: "hr", sessionId: "talk-1" });
  await server.ask("张三的工资", { sessionId: "talk-2" });
  await page.fill("#search", "在职");
  await press(page, "筛选");
  await page.locator(".filters").getByLabel(/^主题/).selectOption("hr");
  await page.locator(".filters").getByLabel(/^模式/).selectOption("DataQuery");
  await page.press("#search", "Enter");
  await openDecision(page, "在职人数");
  await page.keyboard.press("3");
  await press(page, "查看整段对话");
  await publish(page);
  await goTo(page, "report");
  await downloaded(page, "下载 Excel");
  await server.save("20-main.rule", EDITED);
  await server.routes("报销流程", "Knowledge");
  server.addUser('Li "Lei" role=editor', "viewer", ["hr"]);
  server.command(["erase", "--conversation", "talk-2"]);
  server.command(["backup", "copy.db"]);
  await press(page, "退出");
  await signIn(page, "a password in the wrong field");
  await page.locator("#sign-in .failure").waitFor();
  await signIn(page, "小王");

  await goTo(page, "trail");
  const expected = [
    ["signIn", /小王登录127\.0\.0\.1$/],
    ["signOut", /小王退出/],
    ["signInRefused", /不存在的账号登录被拒绝/],
    ["list", /小王查看列表最近的问题/],
    ["search", /小王搜索搜索词：在职主题：人事模式：问数据/],
    ["openDecision", /小王查看判定判定：[0-9a-f]+/],
    ["openConversation", /小王查看对话对话：talk-1/],
    ["change", /小王修改规则修改 #2已生效来自工作台/],
    ["change", /–修改规则修改 #3已生效直接在服务器上修改/],
    ["download", /小王下载报表开始日期：/],
    ["account", /变更账号账号：Li "Lei" role=editor查看者仅限主题：人事设置了新密码命令行$/],
    ["erasure", /擦除问题按对话问题数：1/],
    ["backup", /备份文件：.*copy\.db/],
  ];
  for (const [action, text] of expected) await mentions(page, row(action), text);
  assert.doesNotMatch((await page.locator(".trail .details").allTextContents()).join("").replace("role=editor", ""), /=/);

  await press(page, "English");
  await mentions(page, row("search"), "Searchedwords: 在职subject: 人事mode: DataQuery");
  await mentions(page, row("change"), "change #2went livefrom the workbench");
});

test("the trail has words for the LLM's labelling, and for the history, the second look and an upload", async (t) => {
  const { env, prompt } = withTeacher(await mockLlm(t));
  const { server, page } = await start(t, { role: "editor", env, files: { ...RULES, ...prompt } });
  await acceptLlmLabels(server, ["报销流程"]);
  await server.call("labelling/discard", {});
  await goTo(page, "review");
  await upload(page, "记录.csv", "查询语句\n库存周转\n");
  await mentions(page, ".queue", "库存周转");
  await server.call("publish", { marks: [mark("昨天的销售额是多少", "Knowledge")] });
  for (const list of ["changes", "second-look"]) await server.call(list);
  await page.reload();
  await mentions(page, ".queue", "库存周转");

  await goTo(page, "trail");
  for (const text of [/小李大模型标注开始问题数：1/, /小李大模型标注丢弃标注结果/]) await mentions(page, row("labelling"), text);
  for (const text of ["修改历史", "存疑的标注", "上传的问题"]) await mentions(page, row("list"), text);
  assert.doesNotMatch((await page.locator(".trail .details").allTextContents()).join(""), /=/);
});

test("the trail is filtered by user and by action, and read a page at a time", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  for (let n = 0; n < 102; n++) await server.call(`decisions?text=word${n}`);
  await goTo(page, "trail");
  await page.getByLabel(/^操作/).selectOption({ label: "搜索" });
  await mentions(page, `${ROWS}:first-child`, "word101");
  assert.equal(await page.locator(ROWS).count(), 100);
  await press(page, "更早的");
  await shows(page, `${ROWS} .details bdi`, "word1", "word0");
  await press(page, "较新的");
  await mentions(page, ROWS, "word101");

  // A new filter starts at the newest again.
  await press(page, "更早的");
  await page.getByLabel(/^操作/).selectOption({ label: "登录" });
  await shows(page, `${ROWS} .user`, "小李", "小王");
  await press(page.locator(".trail"), "小李");
  await shows(page, `${ROWS} .user`, "小李");
  await page.getByLabel("用户", { exact: true }).fill("没有这个人");
  await mentions(page, "#trail", "没有符合条件的记录");
});

test("a viewer has no trail", async (t) => {
  const { server, page } = await start(t);
  await page.goto(`${server.admin}/#/trail`);
  await page.waitForURL(/#\/decisions$/);
  await shows(page, "header nav a", "判定", "复核", "编辑", "草稿", "历史", "报表");
  assert.equal(await statusOf(page, "workbench/trail"), 403);
});
