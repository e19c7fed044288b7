// The glossary's pane.

import assert from "node:assert/strict";
import { test } from "node:test";

import { secondEditor } from "./colleagues.js";
import { RULES, draftIsSaved, goTo, mentions, openFile, press, publish, shows, start, tryOut, useBrowser } from "./harness.js";

useBrowser();

const TERMS = "#terms .item-text";
const FILE = "lists/terms.txt";
const GLOSSARY = { ...RULES, "08-glossary.rule": "@if (contains(question, list.terms)) Knowledge @endif\n", [FILE]: "客单价\n" };

const rowOf = (page, term) => page.locator("#terms li", { has: page.getByText(term, { exact: true }) });

async function openTerms(page) {
  await goTo(page, "edit");
  await press(page, "术语表");
}

async function addTerms(page, text) {
  await page.getByLabel("新术语").fill(text);
  await press(page, "加入草稿");
}

test("several terms are added at once to the built-in rules' glossary, and say who added them", async (t) => {
  const { server, page } = await start(t, { role: "editor", files: {}, dirs: [] });
  await openTerms(page);
  await addTerms(page, " ");
  await shows(page, "#new-terms .failure", "请先填写术语。");
  await addTerms(page, "坪效、#注释");
  await shows(page, "#new-terms .failure", "术语不能以 # 开头。");
  await addTerms(page, "坪效\nGMV(含税)，net margin、坪效");
  await shows(page, TERMS, "net margin", "GMV(含税)", "坪效");
  await addTerms(page, "Net Margin、人效");
  await shows(page, "#new-terms .note", "术语表里已经有：Net Margin");
  await shows(page, "#files .file-groups");
  await publish(page);
  assert.equal(await server.published(FILE), "坪效\nGMV(含税)\nnet margin\n人效\n");

  await goTo(page, "decisions");
  await tryOut(page, "坪效是什么");
  await mentions(page, ".verdict .place", "08-glossary.rule");
  await goTo(page, "edit");
  await mentions(page, "#terms li", /^坪效小王 \d\d:\d\d/);
});

test("a term is found, changed and removed, the file's comments stay, and operators' terms are read-only", async (t) => {
  const { server, page } = await start(t, { role: "editor", files: GLOSSARY, published: { [FILE]: "# 财务部\n坪效\n人校\nGMV\n" } });
  await openTerms(page);
  await shows(page, TERMS, "GMV", "人校", "坪效", "客单价");
  await shows(page, '#terms [data-key="operators 客单价"] :is(.tag, button)', "运维人员维护，只读");
  await page.fill("#term-search", "gmv");
  await shows(page, TERMS, "GMV");
  await press(rowOf(page, "GMV"), "删除");
  await press(page, "不删了");
  await shows(page, "#draft-bar");
  await press(rowOf(page, "GMV"), "删除");

  await page.fill("#term-search", "");
  await press(rowOf(page, "人校"), "修改");
  await page.getByLabel("修改术语“人校”").fill("客单价");
  await press(page, "确定");
  await shows(page, "#terms .failure", "术语表里已经有：客单价");
  await page.getByLabel("修改术语“人校”").fill("人效");
  await page.keyboard.press("Enter");
  await shows(page, "#terms .tag:is(.added, .removed)", "新增", "将删除", "将删除");
  await publish(page);
  assert.equal(await server.published(FILE), "# 财务部\n坪效\n人效\n");
  assert.deepEqual([await server.ask("人效"), await server.ask("GMV")], ["Knowledge", "DataQuery"]);
});

for (const [site, published] of Object.entries({ "has none yet": {}, "has some": { [FILE]: "周转率\n" } })) {
  test(`two editors each add a term where the site ${site}, and both are kept`, async (t) => {
    const { server, page } = await start(t, { role: "editor", files: GLOSSARY, published });
    const other = await secondEditor(t, server);
    for (const [editor, term] of [[page, "坪效"], [other, "人效"]]) {
      await openTerms(editor);
      await addTerms(editor, term);
    }
    await publish(page);
    await mentions(other, "#terms li", /^坪效小王/);
    await shows(other, "#terms .tag:is(.added, .removed)", "新增");
    await publish(other);
    assert.equal(await server.published(FILE), `${published[FILE] ?? ""}坪效\n人效\n`);
  });
}

test("a draft of terms that goes on after a colleague's publish, and after a reload, keeps both people's changes", async (t) => {
  const { server, page } = await start(t, { role: "editor", files: GLOSSARY, published: { [FILE]: "周转率\n毛利\n" } });
  await openTerms(page);
  await press(rowOf(page, "周转率"), "删除");
  await server.publishFile(FILE, "周转率\n坪效\n");
  await draftIsSaved(page);
  await page.reload();
  await openTerms(page);
  await shows(page, TERMS, "坪效", "周转率", "客单价");
  await shows(page, "#terms li:has(.tag.removed) .item-text", "周转率");
  await addTerms(page, "人效");
  await publish(page);
  assert.equal(await server.published(FILE), "坪效\n人效\n");
});

test("a long glossary is cut short until it is searched or asked for", async (t) => {
  const terms = Array.from({ length: 150 }, (_, n) => `指标${n}号\n`).join("");
  const { page } = await start(t, { role: "editor", files: GLOSSARY, published: { [FILE]: terms } });
  await openTerms(page);
  await shows(page, "#terms .summary", "共 151 条");
  assert.equal(await page.locator(TERMS).count(), 100);
  await press(page, "显示全部 151 条");
  await mentions(page, TERMS, "指标0号");
  await page.fill("#term-search", "指标7号");
  await shows(page, TERMS, "指标7号");
});

test("an operator's glossary leads to the pane, and rules that have none say so", async (t) => {
  const { server, page } = await start(t, { role: "editor" });
  await openTerms(page);
  await mentions(page, "#pane .note", "当前规则没有用到术语表");
  for (const name of [FILE, "08-glossary.rule"]) await server.save(name, GLOSSARY[name]);
  await openFile(page, FILE);
  await press(page, "补充自己的词");
  await shows(page, TERMS, "客单价");
  await shows(page, "#pane .note, #draft-bar");
});
