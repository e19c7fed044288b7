// What the forms that take a password share: their fields, and keeping what the server gives for it.

/** @import { Attributes } from "../core/dom.js" */
/** @import { SignedIn } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { keepSession } from "../core/http.js";
import { field, hint, input } from "../core/parts.js";
import { refresh } from "../core/server.js";
import { store, stored } from "../core/storage.js";
import { say } from "./words.js";

const MIN_PASSWORD_LENGTH = 8;
const MAX_PASSWORD_LENGTH = 256;

/** @param {string} name */
const deviceTokenKey = (name) => `intentgate.browser:${location.pathname}:${name}`;

/** It outlasts the session, so that a guesser at the same address can't slow this browser's next sign-in. */
export const deviceToken = (/** @type {string} */ name) => stored(deviceTokenKey(name));

/** @param {string} name @param {SignedIn} signedIn */
export function startSession(name, { session, browser }) {
  store(deviceTokenKey(name), browser);
  keepSession(session);
  return refresh();
}

/** @param {{name: string}} form */
export function nameField(form) {
  const attributes = { id: "user-name", autocomplete: "username", autocapitalize: "none", autofocus: true };
  return field(say("userName"), input(form.name, (text) => (form.name = text), attributes));
}

/** @param {string} label @param {string} value @param {(value: string) => unknown} change @param {Attributes} attributes */
export const passwordField = (label, value, change, attributes) => field(label, input(value, change, { type: "password", ...attributes }));

/** @typedef {{password: string, repeated: string}} NewPassword */

/** @param {NewPassword} form @param {string} label */
export function newPasswordFields(form, label) {
  const autocomplete = "new-password";
  return [
    passwordField(label, form.password, (text) => (form.password = text), { id: "new-password", autocomplete }),
    passwordField(say("repeatPassword"), form.repeated, (text) => (form.repeated = text), { id: "repeated-password", autocomplete }),
    hint(say("passwordLength", MIN_PASSWORD_LENGTH, MAX_PASSWORD_LENGTH)),
  ];
}

/** @param {NewPassword} form */
export function newPasswordFault({ password, repeated }) {
  const { length } = [...password];
  if (length < MIN_PASSWORD_LENGTH || length > MAX_PASSWORD_LENGTH) return say("passwordLength", MIN_PASSWORD_LENGTH, MAX_PASSWORD_LENGTH);
  return password === repeated ? null : say("passwordsDiffer");
}

/** @param {string} text */
export const formFault = (text) => el("p.failure", { role: "alert" }, text);
