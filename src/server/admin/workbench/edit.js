// An edit that is held: why, what it would change, and the button that approves it.

/** @import { Edit } from "./api.js" */
import { el } from "./dom.js";
import { badge, place, userText } from "./parts.js";
import { say } from "./words.js";

/** @param {Edit} edit @param {string} serving A revision. @param {string | null} failure Of the last try to approve. */
export function heldEdit(edit, serving, failure) {
  const { revision, held, files, questions, changed, changes, examples } = edit;
  const totals = changes.map(({ from, to, questions }) => el("li", {}, badge(from), " → ", badge(to), ` × ${questions}`));
  const rows = examples.map(({ question, from, to, decidedBy }) =>
    el("li", {}, userText(question), " ", badge(from), " → ", badge(to), " ", place(decidedBy)),
  );
  return el(
    "div.banner.held",
    { "data-key": `held-${revision}` },
    el("strong", {}, say("heldTitle")),
    el("p", {}, say("heldText", revision, held ?? "", serving)),
    el("p", {}, say("heldFiles"), el("code", {}, files.map(({ name }) => name).join(", "))),
    changed > 0 && el("p", {}, say("heldChanges", changed, questions)),
    el("ul.totals", {}, ...totals),
    rows.length > 0 && el("details", {}, el("summary", {}, say("heldExamples", rows.length)), el("ul", {}, ...rows)),
    edit.pageMayApprove
      ? el("button.primary", { type: "button", "data-approve": revision }, say("approve"))
      : el("p", {}, say("approveByCommand"), el("code", {}, `intentgate approve ${revision}`)),
    failure !== null && el("p.failure", {}, say("approveFailed", failure)),
  );
}
