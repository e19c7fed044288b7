// The history tab: who changed what and when, and the way back.

/** @import { Revision, Revisions } from "../core/types.js" */
import * as api from "../core/api.js";
import { diff, fileTitle } from "../core/changes.js";
import { confirmed } from "../core/confirm.js";
import { el } from "../core/dom.js";
import { isRefusal } from "../core/http.js";
import { navigation } from "../core/navigation.js";
import { actions, awaiting, button, card, clock, failed, hint, linkButton, note } from "../core/parts.js";
import { Action, Query } from "../core/query.js";
import { awaitLive, connection, refresh, rulesState } from "../core/server.js";
import { forgetPublishedMarks, mayPublish } from "../draft/publishing.js";
import { say } from "./words.js";

const FIRST_FILES = 6;

/** @type {Query<Revisions>} */
const history = new Query();
/** @type {Query<Revision>} */
const details = new Query();
const restoring = new Action();
/** The entry whose diff is on show. A revision that was restored stands in the list twice. */
let unfolded = "";

export function draw() {
  const { value, failure } = history.need([rulesState(), navigation.visit], api.revisions);
  if (isRefusal(failure, 409)) return [card("history", say("title"), note("info", say("notKept")), failed(failure))];
  if (!value) return [card("history", say("title"), awaiting(history))];
  return [
    card(
      "history",
      say("title"),
      hint(say(mayPublish() ? "aboutRestoring" : "cannotRestore")),
      failed(restoring.failure),
      el("ol.revisions", {}, ...value.revisions.map((revision) => entry(revision, value))),
    ),
  ];
}

/** @param {Revision} one @param {Revisions} all */
function entry(one, all) {
  const { revision, standing, time, files } = one;
  const key = `${revision} ${time}`;
  const isUnfolded = unfolded === key;
  const toggle = () => (unfolded = isUnfolded ? "" : key);
  return el(
    "li",
    { "data-key": key, "data-standing": standing },
    el(
      "div.heading",
      {},
      el(
        "p.who",
        {},
        el(`span.tag.${standing}`, {}, say(standing)),
        time && el("time", { datetime: time }, clock(time)),
        el("strong", {}, who(one)),
        el("code.quiet", {}, revision),
      ),
      actions(
        Boolean(files?.length) && linkButton(say(isUnfolded ? "hideDiff" : "showDiff"), toggle, { "aria-expanded": isUnfolded }),
        mayPublish() && wayBack(one, all),
      ),
    ),
    isUnfolded ? diffs(one) : fileNames(one),
  );
}

/** @param {Revision} revision */
function who({ author, action, by, files }) {
  const deed = action && say(action, by ?? say("someone"));
  if (action === "rolledBack") return deed;
  const origin = author !== null ? say("publishedBy", author) : say(files === null ? "oldest" : "savedOnDisk");
  return deed ? `${origin}${say("comma")}${deed}` : origin;
}

/** @param {Revision} revision */
function fileNames({ files }) {
  const more = (files?.length ?? 0) - FIRST_FILES;
  return files && el("p.file-names", {}, ...files.slice(0, FIRST_FILES).map(fileTitle), more > 0 && say("moreFiles", more));
}

/** @param {Revision} revision */
function diffs({ revision, time }) {
  const files = details.need([revision, time, connection()], () => api.revision(revision, time)).fresh?.files;
  if (!files) return awaiting(details);
  return el("div.diffs", {}, ...files.map((file) => el("div.changed-file", {}, el("h3", {}, fileTitle(file)), diff(file))));
}

/** @param {Revision} one @param {Revisions} all */
function wayBack(one, { revisions, onDisk }) {
  /** @param {"drop" | "undo" | "redo" | "restore"} deed @param {Revision | undefined} target */
  const offer = (deed, target) =>
    target &&
    target.revision !== onDisk &&
    button(say(deed), () => restore(deed, target, onDisk), { disabled: restoring.isPending || history.isPending });
  const current = revisions.find(({ standing }) => standing === "current");
  if (one.standing === "held" || one.standing === "notLive") return offer("drop", current);
  if (one.standing !== "current") return offer("restore", one);
  const deed = one.action === "rolledBack" ? "redo" : "undo";
  return offer(deed, revisions.find(({ standing }) => standing === "earlier"));
}

/** @param {"drop" | "undo" | "redo" | "restore"} deed @param {Revision} target @param {string} onDisk */
async function restore(deed, { revision }, onDisk) {
  if (!(await confirmed(say(`${deed}Question`, revision), say(deed)))) return;
  forgetPublishedMarks();
  await restoring.run(() => api.restore(revision, onDisk).then(awaitLive).finally(refresh));
}
