// The form in which a question is typed or a request pasted.

/** @import { Cells } from "../core/types.js" */
/** @import { Damage } from "./pasted.js" */
import { isLimited, ownSubjects, subjectOrOwn } from "../core/access.js";
import { el } from "../core/dom.js";
import { isComposing } from "../core/keys.js";
import { TYPES, actions, button, field, input, note, oneSubjectOptions, select, typeOptions } from "../core/parts.js";
import { knownSubjects, nameOrId, subjectId } from "../core/subjects.js";
import { open, show } from "./open.js";
import { damageOf, isRequest, parseObject } from "./pasted.js";
import { say } from "./words.js";

const SUBJECT = "sentence.subjectId";

const form = {
  query: "",
  incoming: "DataQuery",
  previous: "",
  subject: "",
  isBlank: false,
  damage: /** @type {Damage | null} */ (null),
};

export function trialForm() {
  const query = el("textarea", {
    id: "query",
    rows: 1,
    spellcheck: false,
    placeholder: say("tryHint"),
    value: form.query,
    oninput: (event) => Object.assign(form, { query: event.target.value, isBlank: false, damage: null }),
    onkeydown: onKey,
  });
  return el(
    "form.card",
    { id: "trial", onsubmit: submit },
    el("h2", {}, el("label", { for: "query" }, say("tryTitle"))),
    el("div.ask", {}, query, el("button.primary", {}, say("explain"))),
    options(),
    form.isBlank && el("p.failure", { role: "alert" }, say("blank")),
    form.damage && damageNote(form.damage),
  );
}

function options() {
  /** @param {"incoming" | "previous" | "subject"} option */
  const choose = (option) => (/** @type {string} */ value) => {
    form[option] = value;
    retry();
  };
  const ownSubject = () => field(say("subject"), select(subjectOrOwn(form.subject), choose("subject"), oneSubjectOptions(ownSubjects())));
  return el(
    "fieldset.fields",
    { id: "options", disabled: isRequest(form.query) },
    field(say("incoming"), select(form.incoming, choose("incoming"), typeOptions(TYPES))),
    field(say("previous"), select(form.previous, choose("previous"), [["", say("noTurn")], ...typeOptions(TYPES)])),
    ...(isLimited() ? [ownSubject()] : anySubject()),
  );
}

function anySubject() {
  const offers = knownSubjects().map(({ id, name }) => (nameOrId(id) === id ? { value: id, label: name } : { value: nameOrId(id), label: id }));
  offers.sort((a, b) => a.value.localeCompare(b.value, "zh"));
  const attributes = { list: "known-subjects", placeholder: say("nameOrId"), onchange: retry };
  return [
    field(say("subject"), input(form.subject, (text) => (form.subject = text), attributes)),
    el("datalist", { id: "known-subjects" }, ...offers.map(({ value, label }) => el("option", { value }, label))),
  ];
}

/** @param {Damage} damage */
function damageNote({ kind, mended }) {
  const mend = () => {
    form.query = mended ?? form.query;
    submit();
  };
  return note(
    "warn",
    el("p", { role: "alert" }, say("looksLikeRequest"), say(kind)),
    actions(mended !== null && button(say("mendRequest"), mend), button(say("asQuestion"), tryAsQuestion)),
  );
}

/** @param {KeyboardEvent & {target: HTMLElement}} event */
function onKey(event) {
  if (isComposing(event)) return;
  // Out of the field, a digit marks the question.
  if (event.key === "Escape") event.target.blur();
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  submit();
}

function submit() {
  form.isBlank = form.query.trim() === "";
  form.damage = damageOf(form.query);
  if (form.isBlank || form.damage) return show(null);
  if (!isRequest(form.query)) return tryAsQuestion();
  const sessionId = parseObject(form.query)?.sessionId;
  show({ origin: "request", body: form.query, sessionId: typeof sessionId === "string" ? sessionId : undefined });
}

function tryAsQuestion() {
  form.damage = null;
  // A sample's tokens still hold for as long as its words do.
  if (open?.origin === "sample" && JSON.parse(open.body).query === form.query) retry();
  else show({ origin: "typed", body: withOptions({ query: form.query }) });
}

/** Keeps the answer in step with the options above it. */
function retry() {
  if (open?.origin !== "typed" && open?.origin !== "sample") return;
  show({ origin: open.origin, body: withOptions(JSON.parse(open.body)) });
}

/** @param {Cells} cells */
function withOptions(cells) {
  const row = { ...cells, incoming: form.incoming, previous: form.previous, [SUBJECT]: subjectOrOwn(subjectId(form.subject.trim())) };
  return JSON.stringify(Object.fromEntries(Object.entries(row).filter(([, cell]) => cell !== "")));
}

/** @param {Cells} cells Of a question that was really asked. */
export function trySample(cells) {
  const { query = "", incoming = "DataQuery", previous = "", [SUBJECT]: subject = "" } = cells;
  Object.assign(form, { query, incoming, previous, subject: isLimited() ? subject : nameOrId(subject), isBlank: false, damage: null });
  show({ origin: "sample", body: JSON.stringify(cells) });
}
