// Signing in and out.

import * as api from "../core/api.js";
import { el, find } from "../core/dom.js";
import { keepSession } from "../core/http.js";
import { actions, button, failed, field, hint, input, linkButton, note, userText } from "../core/parts.js";
import { Action } from "../core/query.js";
import { afterDraw } from "../core/redraw.js";
import { refresh, server } from "../core/server.js";
import { draftSaved } from "../draft/entries.js";
import { say } from "./words.js";

const form = { name: "", password: "", isAskedFor: false, isIncomplete: false };
const signingIn = new Action();
const signingOut = new Action();

const mustSignIn = () => server.session?.role === null;
export const isSigningIn = () => mustSignIn() || form.isAskedFor;

export function askToSignIn() {
  form.isAskedFor = true;
  afterDraw(() => find("#user-name")?.focus());
}

/** Who is signed in, for the header. */
export function account() {
  const { session } = server;
  if (!session?.role) return null;
  return el(
    "div",
    { id: "account" },
    session.user !== null && el("strong", {}, userText(session.user)),
    el("span.tag", {}, say(session.role)),
    session.canSignOut && linkButton(say("signOut"), signOut),
    !session.canSignOut && session.canSignIn && linkButton(say("signIn"), askToSignIn),
    failed(signingOut.failure),
  );
}

export function signInForm() {
  if (!server.session?.canSignIn && mustSignIn()) return note("warn", say("signInElsewhere"));
  const name = input(form.name, (text) => (form.name = text), {
    id: "user-name",
    autocomplete: "username",
    autocapitalize: "none",
    autofocus: true,
  });
  const password = input(form.password, (text) => (form.password = text), {
    type: "password",
    autocomplete: "current-password",
  });
  return el(
    "form.card",
    { id: "sign-in", onsubmit: signIn },
    el("h2", {}, say("signInTitle")),
    field(say("userName"), name),
    field(say("password"), password),
    form.isIncomplete ? el("p.failure", { role: "alert" }, say("fillInBoth")) : failed(signingIn.failure),
    actions(
      el("button.primary", { disabled: signingIn.isPending }, say("signIn")),
      !mustSignIn() && button(say("notNow"), () => (form.isAskedFor = false)),
    ),
    hint(say("signInHint")),
  );
}

function signIn() {
  form.isIncomplete = form.name.trim() === "" || form.password === "";
  if (form.isIncomplete) return;
  void signingIn.run(async () => {
    const { session } = await api.signIn(form.name.trim(), form.password);
    keepSession(session);
    await refresh();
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
