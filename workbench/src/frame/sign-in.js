// Signing in and out.

import * as api from "../core/api.js";
import { el, find } from "../core/dom.js";
import { keepSession } from "../core/http.js";
import { actions, button, failed, hint, linkButton } from "../core/parts.js";
import { Action } from "../core/query.js";
import { afterDraw } from "../core/redraw.js";
import { refresh, server } from "../core/server.js";
import { draftSaved } from "../draft/entries.js";
import { deviceToken, formFault, nameField, passwordField, startSession } from "./credentials.js";
import { say } from "./words.js";

const form = { name: "", password: "", isAskedFor: false, isIncomplete: false };
const signingIn = new Action();
const signingOut = new Action();

const mustSignIn = () => server.session?.user === null && server.session.hasAccounts;
export const isSigningIn = () => mustSignIn() || form.isAskedFor;

function askToSignIn() {
  form.isAskedFor = true;
  afterDraw(() => find("#user-name")?.focus());
}

/** For the header. Someone whom a sign-in proxy names can still sign in to an account that has a password. */
export function signInOrOut() {
  if (server.session?.canSignOut) return [linkButton(say("signOut"), signOut), failed(signingOut.failure)];
  return [server.session?.hasAccounts && linkButton(say("switchAccount"), askToSignIn)];
}

export function signInForm() {
  return el(
    "form.gate.card",
    { id: "sign-in", onsubmit: signIn },
    el("h2", {}, say("signInTitle")),
    nameField(form),
    passwordField(say("password"), form.password, (text) => (form.password = text), { autocomplete: "current-password" }),
    form.isIncomplete ? formFault(say("fillInBoth")) : failed(signingIn.failure),
    actions(
      el("button.primary", { disabled: signingIn.isPending }, say(signingIn.isPending ? "signingIn" : "signIn")),
      !mustSignIn() && button(say("notNow"), () => Object.assign(form, { password: "", isAskedFor: false })),
    ),
    hint(say("signInHint")),
  );
}

function signIn() {
  const name = form.name.trim();
  form.isIncomplete = name === "" || form.password === "";
  if (form.isIncomplete) return;
  void signingIn.run(async () => {
    await startSession(name, await api.signIn(name, form.password, deviceToken(name)));
    Object.assign(form, { password: "", isAskedFor: false });
  });
}

function signOut() {
  void signingOut.run(async () => {
    await draftSaved();
    await api.signOut();
    keepSession(null);
    await refresh();
  });
}
