// An edit that is held: why, what it would change, and the button that approves it.

/** @import { Child } from "../core/dom.js" */
/** @import { Edit } from "../core/types.js" */
import * as api from "../core/api.js";
import { changeList, changeTotals } from "../core/changes.js";
import { el } from "../core/dom.js";
import { actions, failed, primaryButton } from "../core/parts.js";
import { Action } from "../core/query.js";
import { refresh, server } from "../core/server.js";
import { say } from "./words.js";

/** Of one revision, so that a failure isn't shown under a later edit. */
let approval = { revision: "", action: new Action() };

/** @param {Edit} edit @param {string} serving A revision. @param {Child} more Stands beside the button. */
export function heldEdit(edit, serving, more) {
  const { revision, held, files, questions, changed, examples } = edit;
  if (approval.revision !== revision) approval = { revision, action: new Action() };
  return el(
    "div.banner.held",
    { "data-key": `held-${revision}` },
    el("strong", {}, say("heldTitle")),
    el("p", {}, say("heldText", revision, held ?? "", serving)),
    el("p", {}, say("heldFiles"), el("code", {}, files.map(({ name }) => name).join(", "))),
    changed > 0 && el("p", {}, say("heldChanges", changed, questions)),
    changeTotals(edit),
    examples.length > 0 &&
      el("details", {}, el("summary", {}, say("heldExamples", examples.length)), changeList(edit, examples, Infinity)),
    actions(edit.pageMayApprove ? approveButton() : whoApproves(revision), more),
    failed(approval.action.failure),
  );
}

function approveButton() {
  const { revision, action } = approval;
  const approve = () => action.run(() => api.approve(revision).then(refresh));
  return primaryButton(say("approve"), approve, { disabled: action.isPending });
}

/** @param {string} revision */
function whoApproves(revision) {
  const who = say(server.session?.hasAccounts ? "approveAsEditor" : "approveByCommand");
  return el("p", {}, who, el("code", {}, `intentgate approve ${revision}`));
}
