// The user's own table of questions, such as FineChatBI's export, and what the live rules make of it.

/** @import { Classified } from "../core/replies.js" */
import { isLimited, markableCells } from "../core/access.js";
import * as api from "../core/api.js";
import { confirmed } from "../core/confirm.js";
import { diagnosticList } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { fileChooser } from "../core/file-chooser.js";
import { Refusal } from "../core/http.js";
import { actions, awaiting, busy, button, card, count, failed, hint, linkButton, note } from "../core/parts.js";
import { percent, subjectName, userText, zoneNote } from "../core/parts.js";
import { Action } from "../core/query.js";
import { clock } from "../core/time.js";
import { markOf, putMark } from "../draft/store.js";
import { choice, ownUpload, prefer, showUpload } from "./sources.js";
import { say } from "./words.js";

const MAX_MEBIBYTES = 32;
const KINDS = ".xlsx,.xls,.xlsb,.ods,.csv,.tsv,.jsonl";
const NOT_UTF8 = "IG304";

/** The file that was last chosen. @type {File | null} */
let table = null;
const uploading = new Action();
const removing = new Action();

const isTooLarge = () => table !== null && table.size > MAX_MEBIBYTES * 2 ** 20;

/** @param {File} file @param {string | null} [encoding] */
function upload(file, encoding = null) {
  table = file;
  uploading.failure = null;
  if (!isTooLarge()) void uploading.run(async () => showUpload(await api.classify(file, encoding)));
}

/** @param {Classified} stored */
async function remove({ name }) {
  if (!(await confirmed(say("removeQuestion", name), say("removeUpload")))) return;
  await removing.run(async () => {
    await api.removeUpload();
    showUpload(null);
  });
}

export function uploadCard() {
  const query = ownUpload();
  const stored = query.value?.upload;
  const disabled = uploading.isPending || removing.isPending;
  return card(
    "upload",
    say("upload"),
    stored ? el("p.stored.quiet", {}, userText(say("stored", stored.name, clock(stored.uploadedAt)))) : hint(say("uploadHint")),
    stored && zoneNote(),
    actions(
      fileChooser("table", say(stored ? "chooseAnother" : "choose"), KINDS, disabled, upload),
      stored && button(say(choice.prefersLive ? "backToUpload" : "backToLive"), () => prefer(!choice.prefersLive)),
      stored && linkButton(say("removeUpload"), () => remove(stored), { disabled }),
    ),
    uploading.isPending && busy(say("reading", table?.name ?? "")),
    isTooLarge() && el("p.failure", { role: "alert" }, say("tooLarge", MAX_MEBIBYTES)),
    ...whyUnread(),
    failed(removing.failure),
    ...(stored && !query.isPending ? summary(stored) : [(Boolean(stored) || Boolean(query.failure)) && awaiting(query)]),
  );
}

function whyUnread() {
  const { failure } = uploading;
  const diagnostics = failure instanceof Refusal ? failure.diagnostics : [];
  const mayBeGbk = diagnostics.some(({ code }) => code === NOT_UTF8);
  return [
    failed(failure),
    mayBeGbk && actions(button(say("readAsGbk"), () => table && upload(table, "gbk"))),
    diagnosticList(diagnostics, { canOpen: false }),
  ];
}

/** @param {Classified} survey */
function summary(survey) {
  const { rows, rerouted, subjects, conflicting, isPartial, diagnostics } = survey;
  const headings = [say("subject"), say("questions"), say("rerouted"), say("share")];
  const subjectRows = subjects.map((subject) => {
    const cells = [count(subject.rows), count(subject.rerouted), percent(subject.rerouted, subject.rows)];
    return el("tr", {}, el("th", { scope: "row" }, userText(subjectName(subject))), ...cells.map((cell) => el("td", {}, cell)));
  });
  return [
    el("p.summary", { role: "status" }, say("wouldReroute", rerouted, rows, percent(rerouted, rows))),
    isLimited() && hint(say("otherSubjectsLeftOut")),
    isPartial && note("warn", say("partial")),
    conflicting > 0 && note("warn", el("p.conflicting", {}, say("conflicting", conflicting))),
    labelledRows(survey),
    subjects.length > 0 &&
      el(
        "div.tall.taller",
        {},
        el("table", {}, el("thead", {}, el("tr", {}, ...headings.map((text) => el("th", {}, text)))), el("tbody", {}, ...subjectRows)),
      ),
    diagnosticList(diagnostics, { canOpen: false }),
  ];
}

/** @param {Classified} survey */
function labelledRows({ labelled, labelledCount, agreed }) {
  if (labelledCount === 0) return null;
  const markable = labelled.filter(({ cells }) => markableCells(cells));
  // A mark made on the page is the later word, so the table's label doesn't replace it.
  const fresh = markable.filter(({ cells }) => markOf(cells) === null);
  const add = () => fresh.forEach(({ cells, expected }) => putMark(cells, expected));
  return note(
    "info",
    el("p", {}, say("labelled", labelledCount, agreed)),
    markable.length < labelled.length && el("p", {}, say("labelsLackSubject", labelled.length - markable.length)),
    fresh.length > 0 ? actions(button(say("addLabels"), add)) : markable.length > 0 && el("p", {}, say("labelsAdded")),
    labelled.length === 0 && el("p", {}, say("labelsPublished")),
  );
}
