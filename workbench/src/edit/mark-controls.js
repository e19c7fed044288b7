// What changes or removes a published mark, wherever one is shown.

/** @import { Keyed, Mark } from "../core/replies.js" */
import { mayChangeIn } from "../core/access.js";
import { el } from "../core/dom.js";
import { byline, isLimitedTo, itemText, subjectOf } from "../core/items.js";
import { LABELS, button, select, typeOptions } from "../core/parts.js";
import { removeButton } from "../draft/parts.js";
import { confirmMark, isConfirmed, isRemoved, relabel, relabelOf, unconfirmMark } from "../draft/store.js";
import { readOnlyTag } from "./parts.js";
import { say } from "./words.js";

/** A row of a `ul.lines.items`. @param {Keyed<Mark>} mark @param {{canConfirm?: boolean}} [options] */
export function markRow(mark, { canConfirm = false } = {}) {
  const { key, cells } = mark;
  const mayChange = mayChangeIn(isLimitedTo(cells, "subject") ? subjectOf(cells) : null);
  return el("li", { "data-key": key }, itemText(mark), byline(mark), ...(mayChange ? controls(mark, canConfirm) : [readOnlyTag()]));
}

/** @param {Keyed<Mark>} mark @param {boolean} canConfirm */
function controls(mark, canConfirm) {
  const { key, cells, expected } = mark;
  const label = relabelOf(mark) ?? expected;
  const disabled = isRemoved({ kind: "mark", key });
  /** A mark is confirmed or has another label, and never both. @param {string} label */
  const choose = (label) => {
    if (isConfirmed(mark)) unconfirmMark(mark);
    relabel(mark, label);
  };
  const toggleConfirmed = () => {
    const wasConfirmed = isConfirmed(mark);
    choose(expected);
    if (!wasConfirmed) confirmMark(mark);
  };
  return [
    label !== expected && el("span.tag.edited", {}, say("edited")),
    canConfirm && button(say("confirmMark"), toggleConfirmed, { "aria-pressed": isConfirmed(mark), disabled }),
    select(label, choose, typeOptions(LABELS), { "aria-label": say("changeMark", cells.query ?? ""), disabled }),
    removeButton("mark", mark, () => choose(expected)),
  ];
}
