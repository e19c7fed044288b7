// A file in which a colleague has changed the same lines as the draft.

/** @import { Conflict } from "../core/replies.js" */
import * as api from "../core/api.js";
import { diff } from "../core/changes.js";
import { el } from "../core/dom.js";
import { actions, button, failed, hint } from "../core/parts.js";
import { Action } from "../core/query.js";
import { putAside } from "./aside.js";
import { fileKey } from "./entry-keys.js";
import { draftedTerms, dropFile, putFile } from "./store.js";
import { say } from "./words.js";

const takingTheirs = new Action();

/** @param {Conflict} conflict */
export function conflictCard(conflict) {
  const { name, hash, author } = conflict;
  const who = author ?? say("anOperator");
  const attributes = { disabled: takingTheirs.isPending };
  return el(
    "section.card.conflict",
    { "data-key": name },
    el("h2", {}, say(hash === null ? "deletedMeanwhile" : "changedMeanwhile", name, who)),
    hint(say("conflictText", who)),
    diff(conflict),
    actions(
      button(say("keepMine", who), () => keepMine(conflict), attributes),
      button(say("takeTheirs", who), () => takingTheirs.run(() => takeTheirs(conflict)), attributes),
    ),
    hint(say("conflictUndo", who)),
    failed(takingTheirs.failure),
  );
}

/** @param {Conflict} conflict */
function keepMine({ name, hash, withMine }) {
  if (withMine === null && hash === null) dropFile(name);
  else putFile({ name, base: hash, text: withMine }, draftedTerms(name));
}

/** The file stays in the draft only if it has edits besides the conflicting ones. @param {Conflict} conflict */
async function takeTheirs({ name, hash, withTheirs }) {
  const published = hash === null ? null : (await api.file(name, null)).text;
  putAside([fileKey(name)], "tookTheirs");
  if (withTheirs !== published) putFile({ name, base: hash, text: withTheirs });
}
