// Opening the report on earlier days' questions, and marking an audit of them.

import { RULES, WITH_OLD_LOG, earlierLog, goTo, mentions, press, start } from "./harness.js";

const KEYS = { 制度: "3", 销量: "1", 流程: "3", 嗯嗯: "9", 规章: "1" };

/** Each group is [how many, a word that says what they should get, the type that they got, their subject]. */
export function logOf(groups) {
  const entriesOf = ([count, word, type, subject]) => Array.from({ length: count }, (_, n) => ["2020-03-01T08:00:00Z", `${word}${n}`, type, subject]);
  return earlierLog(groups.flatMap(entriesOf));
}

/** 12 are rightly rerouted, 6 rightly left, 2 wrongly left, and 1 is unclear. */
export const TO_AUDIT = logOf([[12, "制度", "Knowledge"], [6, "销量", "DataQuery"], [2, "流程", "DataQuery"], [1, "嗯嗯", "DataQuery"]]);

export async function openReport(t, log, { env, ...options } = {}) {
  const files = { ...RULES, ...log, "subjects.csv": "id,name\nhr,人事\n" };
  const { server, page } = await start(t, { files, env: { ...WITH_OLD_LOG, ...env }, ...options });
  await server.hasStored(Object.values(log).join("").split("\n").length - 1);
  await showAllDays(page);
  return { server, page };
}

export async function showAllDays(page) {
  await goTo(page, "report");
  await press(page, "全部");
}

/** Marks the questions at these positions rightly. */
export async function markAudit(page, from, to) {
  for (let at = from; at <= to; at++) {
    await mentions(page, "#audit .position", `第 ${at} 个`);
    await page.keyboard.press(KEYS[(await page.textContent("#audit .text")).slice(0, 2)]);
  }
}
