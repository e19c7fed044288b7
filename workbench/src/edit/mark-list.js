// The published marks: finding one, and changing or removing it.

/** @import { Marks } from "../core/replies.js" */
import { mayChangeIn } from "../core/access.js";
import * as api from "../core/api.js";
import { el } from "../core/dom.js";
import { byline, isLimitedTo, itemText, subjectOf } from "../core/items.js";
import { LABELS, actions, awaiting, button, hint, input, maskHint, select, typeOptions } from "../core/parts.js";
import { Query } from "../core/query.js";
import { rulesState, server } from "../core/server.js";
import { removeButton } from "../draft/parts.js";
import { isRemoved, relabel, relabelOf } from "../draft/store.js";
import { say } from "./words.js";

const TYPING_PAUSE_MS = 300;
const PAGE_SIZE = 50;

/** @type {Query<Marks>} */
const finding = new Query(TYPING_PAUSE_MS);
const search = { typed: "", offset: 0 };

export function markList() {
  const query = { text: search.typed.trim(), offset: search.offset };
  const found = finding.need([query, server.status?.history, rulesState()], () => api.marks(query)).value;
  const onTyping = (/** @type {string} */ typed) => Object.assign(search, { typed, offset: 0 });
  return [
    el("h2", {}, say("marksTitle")),
    hint(say("marksHint")),
    input(search.typed, onTyping, { id: "mark-search", type: "search", placeholder: say("searchMarks"), "aria-label": say("searchMarks") }),
    ...(found ? results(found) : [awaiting(finding)]),
  ];
}

/** @param {Marks} found */
function results({ total, marks }) {
  const turn = (/** @type {number} */ pages) => () => (search.offset += pages * PAGE_SIZE);
  return [
    el("p.summary", { role: "status" }, say("marksFound", total)),
    maskHint(marks.map(({ cells }) => cells.query)),
    el("ul.lines.items", { id: "published-marks", "aria-busy": finding.isPending }, ...marks.map(row)),
    actions(
      search.offset > 0 && button(say("newer"), turn(-1)),
      search.offset + PAGE_SIZE < total && button(say("older"), turn(1)),
    ),
  ];
}

/** @param {Marks["marks"][number]} mark */
function row(mark) {
  const { key, cells, expected } = mark;
  if (!mayChangeIn(isLimitedTo(cells, "subject") ? subjectOf(cells) : null)) {
    return el("li", { "data-key": key }, itemText(mark), byline(mark), el("span.tag", {}, say("forAllSubjects")));
  }
  const drafted = relabelOf(mark);
  const attributes = { "aria-label": say("changeMark", cells.query ?? ""), disabled: isRemoved({ kind: "mark", key }) };
  return el(
    "li",
    { "data-key": key },
    itemText(mark),
    byline(mark),
    drafted && el("span.tag.edited", {}, say("edited")),
    select(drafted ?? expected, (label) => relabel(mark, label), typeOptions(LABELS), attributes),
    removeButton("mark", mark, () => relabel(mark, expected)),
  );
}
