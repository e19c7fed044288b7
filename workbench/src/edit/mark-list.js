// The published marks: finding one, and changing or removing it.

/** @import { Marks } from "../core/replies.js" */
import * as api from "../core/api.js";
import { el } from "../core/dom.js";
import { actions, awaiting, button, field, hint, maskHint, select, zoneNote } from "../core/parts.js";
import { Query } from "../core/query.js";
import { rulesState, server } from "../core/server.js";
import { markRow } from "./mark-controls.js";
import { foundCount, searchBox } from "./parts.js";
import { say } from "./words.js";

const TYPING_PAUSE_MS = 300;
const PAGE_SIZE = 50;

/** @type {Query<Marks>} */
const finding = new Query(TYPING_PAUSE_MS);
const search = { typed: "", by: "", offset: 0 };

/** @param {Partial<typeof search>} change */
export const searchMarks = (change) => Object.assign(search, { offset: 0 }, change);

export function markList() {
  const total = finding.fresh?.total;
  // Removals can leave the page on show empty.
  if (total !== undefined && total <= search.offset) search.offset = Math.max(0, Math.ceil(total / PAGE_SIZE) - 1) * PAGE_SIZE;
  const query = { text: search.typed.trim(), by: search.by, offset: search.offset };
  const found = finding.need([query, server.status?.history, rulesState()], () => api.marks(query)).value;
  const makers = [["", say("byAnyone")], ["people", say("byPeople")], ["llm", say("byLlm")]];
  return [
    el("h2", {}, say("marksTitle")),
    hint(say("marksHint")),
    el(
      "div.finder.actions",
      {},
      searchBox("mark-search", say("searchMarks"), search.typed, (typed) => searchMarks({ typed })),
      field(say("markedBy"), select(search.by, (by) => searchMarks({ by }), makers)),
    ),
    ...(found ? results(found) : [awaiting(finding)]),
  ];
}

/** @param {Marks} found */
function results({ total, marks }) {
  const turn = (/** @type {number} */ pages) => () => (search.offset += pages * PAGE_SIZE);
  return [
    foundCount(total),
    maskHint(marks.map(({ cells }) => cells.query)),
    zoneNote(),
    el("ul.lines.items", { id: "published-marks", "aria-busy": finding.isPending }, ...marks.map((mark) => markRow(mark))),
    actions(
      search.offset > 0 && button(say("newer"), turn(-1)),
      search.offset + PAGE_SIZE < total && button(say("older"), turn(1)),
    ),
  ];
}
