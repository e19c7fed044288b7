// Uploading a table of questions, such as FineChatBI's own export, and what the live rules make of it.

/** @import { Classified } from "../core/replies.js" */
import { isLimited, markableCells } from "../core/access.js";
import * as api from "../core/api.js";
import { diagnosticList } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { Refusal } from "../core/http.js";
import { actions, busy, button, card, count, failed, hint, note, percent, subjectName, userText } from "../core/parts.js";
import { Action } from "../core/query.js";
import { wasPublished } from "../draft/publishing.js";
import { markOf, putMark } from "../draft/store.js";
import { say } from "./words.js";

const MAX_MEBIBYTES = 32;
const KINDS = ".xlsx,.xls,.xlsb,.ods,.csv,.tsv,.jsonl";
const NOT_UTF8 = "IG304";

/** @type {(Classified & {name: string}) | null} */
export let survey = null;
/** @type {File | null} */
let table = null;
const uploading = new Action();

const isTooLarge = () => table !== null && table.size > MAX_MEBIBYTES * 2 ** 20;

/** @param {File} file @param {string | null} encoding */
function upload(file, encoding) {
  table = file;
  survey = null;
  uploading.failure = null;
  if (isTooLarge()) return;
  void uploading.run(async () => (survey = { ...(await api.classify(file, encoding)), name: file.name }));
}

/** @param {{target: HTMLInputElement}} event */
function onChoose({ target }) {
  const file = target.files?.[0];
  // So that choosing the same file again, once it is mended, is a change too.
  target.value = "";
  if (file) upload(file, null);
}

export function uploadCard() {
  const chooser = el("input", { id: "table", type: "file", accept: KINDS, disabled: uploading.isPending, onchange: onChoose });
  return card(
    "upload",
    say("upload"),
    !survey && hint(say("uploadHint")),
    actions(el("label.chooser", { "aria-disabled": uploading.isPending }, say("choose"), chooser), survey && button(say("backToLive"), () => (survey = null))),
    uploading.isPending && busy(say("reading", table?.name ?? "")),
    isTooLarge() && el("p.failure", { role: "alert" }, say("tooLarge", MAX_MEBIBYTES)),
    ...whyUnread(),
    ...(survey ? summary(survey) : []),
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
  const { rows, rerouted, subjects, isPartial, diagnostics } = survey;
  const headings = [say("subject"), say("questions"), say("rerouted"), say("share")];
  const subjectRows = subjects.map((subject) => {
    const cells = [count(subject.rows), count(subject.rerouted), percent(subject.rerouted, subject.rows)];
    return el("tr", {}, el("th", { scope: "row" }, userText(subjectName(subject))), ...cells.map((cell) => el("td", {}, cell)));
  });
  return [
    el("p.summary", { role: "status" }, say("wouldReroute", rerouted, rows, percent(rerouted, rows))),
    isLimited() && hint(say("otherSubjectsLeftOut")),
    isPartial && note("warn", say("partial")),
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
function labelledRows({ labelled, agreed }) {
  if (labelled.length === 0) return null;
  const markable = labelled.filter(({ cells }) => markableCells(cells));
  // A mark made on the page is the later word, so the table's label doesn't replace it.
  const fresh = markable.filter(({ cells }) => markOf(cells) === null && !wasPublished(cells));
  const add = () => fresh.forEach(({ cells, expected }) => putMark(cells, expected));
  return note(
    "info",
    el("p", {}, say("labelled", labelled.length, agreed)),
    markable.length < labelled.length && el("p", {}, say("labelsLackSubject", labelled.length - markable.length)),
    fresh.length > 0 ? actions(button(say("addLabels"), add)) : markable.length > 0 && el("p", {}, say("labelsAdded")),
  );
}
