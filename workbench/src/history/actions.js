// Approving, dropping, undoing, restoring and proposing again.

/** @import { Summary } from "../core/replies.js" */
/** @import { ChangeAction } from "../core/types.js" */
import { isEditor, isLimited } from "../core/access.js";
import * as api from "../core/api.js";
import { diagnosticList, withCode } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { Refusal, reason } from "../core/http.js";
import { button, primaryButton } from "../core/parts.js";
import { Action } from "../core/query.js";
import { announce, server } from "../core/server.js";
import { forgetPublishedMarks } from "../draft/publishing.js";
import { isConfirmed } from "./asking.js";
import { say } from "./words.js";

const acting = new Action();
let actedOn = 0;

/** @param {Summary} change */
export function actionButtons(change) {
  const { id, revision, state, origin, isReverted } = change;
  const mayApprove = server.status?.mayApprove ?? false;
  const isLive = state === "live";
  /** @param {ChangeAction} action @param {boolean} isOffered */
  const offer = (action, isOffered, kind = button) =>
    isOffered && kind(say(action), () => act(change, action), { "data-key": action, disabled: acting.isPending });
  return [
    offer("approve", mayApprove && state === "held", primaryButton),
    offer("drop", mayApprove && (state === "held" || (state === "refused" && origin === "disk"))),
    offer("retry", isEditor() && !isLive && state !== "held"),
    offer("revert", isEditor() && isLive && !isReverted && id > 1),
    offer("restore", isEditor() && !isLimited() && isLive && revision !== server.status?.revision),
  ];
}

/** @param {Summary} change @param {ChangeAction} action */
async function act(change, action) {
  const { id } = change;
  if (action !== "approve" && !(await isConfirmed(change, action))) return;
  actedOn = id;
  forgetPublishedMarks();
  await acting.run(async () => {
    let verdict = null;
    try {
      const reply = await api.actOnChange(id, action);
      if ("verdict" in reply) verdict = reply;
    } finally {
      await announce(verdict);
    }
  });
}

/** It stands in the dock, since the change itself may have left the banner. */
export function actionFailure() {
  const { failure } = acting;
  if (!failure) return null;
  return el(
    "div.bar",
    { "data-key": "failed", "data-verdict": "refused", role: "alert" },
    el("p.reason", {}, el("strong", {}, say("failed", String(actedOn))), " ", ...withCode(reason(failure))),
    button(say("dismiss"), () => (acting.failure = null)),
    failure instanceof Refusal && diagnosticList(failure.diagnostics, { canOpen: false }),
  );
}
