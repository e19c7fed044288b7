// The marks that deserve a second look: those that the model doubts, and those that others contradict.

/** @import { SecondLook } from "../core/replies.js" */
import * as api from "../core/api.js";
import { el } from "../core/dom.js";
import { awaiting, hint, maskHint, typeName, zoneNote } from "../core/parts.js";
import { Query } from "../core/query.js";
import { rulesState, server } from "../core/server.js";
import { markRow } from "./mark-controls.js";
import { say } from "./words.js";

/** @type {Query<SecondLook>} */
const reading = new Query();

const doubts = () => reading.need([server.status?.history, rulesState()], api.secondLook).value;

export const secondLookCount = () => doubts()?.total ?? 0;

export function secondLookPane() {
  const found = doubts();
  const heading = el("h2", {}, say("secondLookTitle"));
  if (!found) return [heading, awaiting(reading)];
  const { total, marks } = found;
  if (total === 0) return [heading, hint(say("noDoubts"))];
  return [
    heading,
    hint(say("secondLookHint")),
    el("p.summary", { role: "status" }, total > marks.length ? say("firstDoubts", marks.length, total) : say("found", total)),
    maskHint(marks.map(({ mark }) => mark.cells.query)),
    zoneNote(),
    el("ul", { id: "second-look", "aria-busy": reading.isPending }, ...marks.map(doubt)),
  ];
}

/** @param {SecondLook["marks"][number]} doubt */
function doubt({ mark, guess, others }) {
  return el(
    "li",
    { "data-key": mark.key },
    el("ul.doubted.lines.items", {}, markRow(mark, { canConfirm: true })),
    el("p.why", {}, guess === null ? say("contradicted") : say("doubtful", typeName(guess)), guess !== null && others.length > 0 && say("alsoContradicted")),
    others.length > 0 && el("ul.others.lines.items", {}, ...others.map((other) => markRow(other))),
  );
}
