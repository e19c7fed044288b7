// Changing one's own password.

import * as api from "../core/api.js";
import { el, find } from "../core/dom.js";
import { actions, button, failed, linkButton, note, primaryButton } from "../core/parts.js";
import { Action } from "../core/query.js";
import { afterDraw } from "../core/redraw.js";
import { server } from "../core/server.js";
import { draftSaved } from "../draft/entries.js";
import { formFault, newPasswordFault, newPasswordFields, passwordField, startSession } from "./credentials.js";
import { say } from "./words.js";

const CLOSED = { isOpen: false, current: "", password: "", repeated: "", isSubmitted: false, isDone: false };

const form = { ...CLOSED };
const changing = new Action();

const close = () => Object.assign(form, CLOSED);
const fault = () => (form.current === "" ? say("needsCurrentPassword") : newPasswordFault(form));

/** The end of the session closes the form, unless it is the change itself that ended it. */
export function isChangingPassword() {
  if (!changing.isPending && !server.session?.canChangePassword) close();
  return form.isOpen;
}

/** For the header. */
export function passwordButton() {
  const open = () => {
    Object.assign(form, CLOSED, { isOpen: true });
    changing.failure = null;
    afterDraw(() => find("#current-password")?.focus());
  };
  return server.session?.canChangePassword && linkButton(say("passwordLink"), open, { title: say("changePassword") });
}

export function passwordForm() {
  const title = el("h2", {}, say("changePassword"));
  if (form.isDone) {
    const done = note("good", el("p", { role: "status" }, say("passwordChanged")));
    return el("section.gate.card", { id: "password-changed" }, title, done, actions(primaryButton(say("goOn"), close)));
  }
  const shownFault = form.isSubmitted && fault();
  return el(
    "form.gate.card",
    { id: "password", onsubmit: change },
    title,
    // It tells a password manager whose password this is.
    el("input", { hidden: true, readonly: true, autocomplete: "username", value: server.session?.user ?? "" }),
    passwordField(say("currentPassword"), form.current, (text) => (form.current = text), {
      id: "current-password",
      autocomplete: "current-password",
    }),
    ...newPasswordFields(form, say("newPassword")),
    shownFault ? formFault(shownFault) : failed(changing.failure),
    actions(el("button.primary", { disabled: changing.isPending }, say("changePassword")), button(say("cancel"), close)),
  );
}

function change() {
  const name = server.session?.user;
  const { current, password } = form;
  form.isSubmitted = true;
  if (!name || fault()) return;
  void changing.run(async () => {
    await draftSaved();
    await startSession(name, await api.changePassword(current, password));
    Object.assign(form, CLOSED, { isOpen: true, isDone: true });
    afterDraw(() => find("#password-changed button")?.focus());
  });
}
