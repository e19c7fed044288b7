// The first screen: try a question, pick a real one, and see why it gets its type.

import { isGuest } from "../core/access.js";
import { el } from "../core/dom.js";
import { labelOfKey } from "../core/labels.js";
import { server } from "../core/server.js";
import { putMark } from "../draft/store.js";
import { guestCard } from "../frame/no-access.js";
import { answerCard } from "./answer.js";
import { trialForm } from "./form.js";
import { listCard } from "./list.js";
import { openCells } from "./open.js";
import { siteCard, subjectsCard } from "./site.js";
import { sourcesCard } from "./sources.js";

export function draw() {
  const { status, recent } = server;
  if (!status) return [];
  return [
    el("div.column", {}, trialForm(), answerCard(), sourcesCard(), recent && subjectsCard(recent), siteCard(status)),
    recent ? listCard(recent) : guestCard(),
  ];
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const label = labelOfKey(event);
  const cells = openCells();
  if (isGuest() || !label || !cells?.query?.trim()) return false;
  putMark(cells, label);
  return true;
}
