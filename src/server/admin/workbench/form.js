// The form in which a question is typed or a request pasted.

import { byId, el, render } from "./dom.js";
import { TYPES, typeName } from "./parts.js";
import { say } from "./words.js";

const form = /** @type {HTMLFormElement} */ (byId("trial"));
const query = /** @type {HTMLTextAreaElement} */ (byId("query"));
const options = /** @type {HTMLFieldSetElement} */ (byId("options"));
const incoming = /** @type {HTMLSelectElement} */ (byId("incoming"));
const previous = /** @type {HTMLSelectElement} */ (byId("previous"));
const subject = /** @type {HTMLInputElement} */ (byId("subject"));

/** Broken JSON counts too, so that the server says what is wrong with it. */
const holdsRequest = () => /^\s*\{\s*"/.test(query.value);

export function drawForm() {
  const types = () => TYPES.map((type) => el("option", { value: type }, typeName(type)));
  query.placeholder = say("tryHint");
  render(incoming, types());
  render(previous, [el("option", { value: "" }, say("none")), ...types()]);
  options.disabled = holdsRequest();
}

/** @param {(body: string) => void} explain Takes a body for POST /explain. */
export function listenToForm(explain) {
  query.addEventListener("input", drawForm);
  query.addEventListener("keydown", (event) => {
    // In a Chinese input method, Enter picks a candidate. Safari shows that only by the key code.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const row = {
      query: query.value,
      incoming: incoming.value,
      previous: previous.value,
      "sentence.subjectId": subject.value,
    };
    explain(holdsRequest() ? query.value : JSON.stringify(row));
  });
}

/** @param {string} question @param {string} subjectId */
export function tryOnSubject(question, subjectId) {
  query.value = question;
  subject.value = subjectId;
  drawForm();
  form.requestSubmit();
}
