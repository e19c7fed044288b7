// The first screen: try a question, pick a real one, and see why it gets its type.

import { el } from "../core/dom.js";
import { labelOfKey } from "../core/labels.js";
import { server } from "../core/server.js";
import { putMark } from "../draft/store.js";
import { answerCard } from "./answer.js";
import { trialForm } from "./form.js";
import { listCard } from "./list.js";
import { openCells } from "./open.js";
import { siteCard, subjectsCard } from "./site.js";
import { sourcesCard } from "./sources.js";

export function draw() {
  const { status, recent } = server;
  if (!status || !recent) return [];
  return [el("div.column", {}, trialForm(), answerCard(), sourcesCard(), subjectsCard(recent), siteCard(status)), listCard(recent)];
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const label = labelOfKey(event);
  const cells = openCells();
  if (!label || !cells?.query?.trim()) return false;
  putMark(cells, label);
  return true;
}
