// What the harness's colleague publishes, and a second editor at a page of their own.

import { openPage, signIn, until } from "./harness.js";

export const mark = (query, expected, cells) => ({ cells: { query, ...cells }, expected });

export const route = (words, type, subject = null) => ({ words, subject, type });

/** Signs 小张 in, in another browser. */
export async function secondEditor(t, server) {
  server.addUser("小张", "editor");
  const page = await openPage(t, server.admin);
  await signIn(page, "小张");
  await page.locator("#trial").waitFor();
  return page;
}

/** The settings and the rule file with which `acceptLlmLabels` works, given those of a mock LLM. */
export const withTeacher = (llm) => ({
  env: { ...llm.env, INTENTGATE_LLM__LABELS_PER_MINUTE: "60000" },
  prompt: { "llm.prompt": "判断类型：{question}\n" },
});

/** These are asked, the LLM labels them, and the colleague accepts its labels. Gives the change's id. */
export async function acceptLlmLabels(server, questions) {
  for (const question of questions) await server.ask(question);
  await server.hasStored(questions.length);
  await server.call("labelling/start", { source: "traffic" });
  await until("the LLM has labelled them", async () => (await server.call("labelling")).run.state === "finished");
  return (await server.call("labelling/accept", {})).change;
}
