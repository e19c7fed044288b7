// The form that the server's one-time link opens, which makes a site's first editor.

import * as api from "../core/api.js";
import { el, find } from "../core/dom.js";
import { actions, button, failed, hint, primaryButton } from "../core/parts.js";
import { Action } from "../core/query.js";
import { afterDraw } from "../core/redraw.js";
import { server } from "../core/server.js";
import { formFault, nameField, newPasswordFault, newPasswordFields, startSession } from "./credentials.js";
import { say } from "./words.js";

const LINK_START = "#setup=";
const CLOSED = { key: /** @type {string | null} */ (null), name: "", password: "", repeated: "", isSubmitted: false };

const form = { ...CLOSED };
const making = new Action();

export const isMakingFirstEditor = () => form.key !== null;

const close = () => Object.assign(form, CLOSED);
const fault = () => (form.name.trim() === "" ? say("needsName") : newPasswordFault(form));

/** The key makes an editor, so it mustn't stay in the address bar, or come back with the Back button. */
function takeKeyFromAddress() {
  if (!location.hash.startsWith(LINK_START)) return;
  form.key = location.hash.slice(LINK_START.length);
  history.replaceState(null, "", location.pathname + location.search);
  making.failure = null;
  afterDraw(() => find("#user-name")?.focus());
}

export function firstEditorForm() {
  const title = el("h2", {}, say("firstEditorTitle"));
  if (server.session?.hasAccounts && !making.isPending) {
    return el("section.gate.card", { id: "spent-link" }, title, el("p", {}, say("linkIsSpent")), actions(primaryButton(say("goOn"), close)));
  }
  const shownFault = form.isSubmitted && fault();
  return el(
    "form.gate.card",
    { id: "first-editor", onsubmit: make },
    title,
    hint(say("firstEditorText")),
    nameField(form),
    ...newPasswordFields(form, say("password")),
    shownFault ? formFault(shownFault) : failed(making.failure),
    actions(el("button.primary", { disabled: making.isPending }, say("makeEditor")), button(say("cancel"), close)),
  );
}

function make() {
  const { key, password } = form;
  const name = form.name.trim();
  form.isSubmitted = true;
  if (key === null || fault()) return;
  void making.run(async () => {
    await startSession(name, await api.makeFirstEditor(key, name, password));
    close();
  });
}

takeKeyFromAddress();
addEventListener("hashchange", takeKeyFromAddress);
