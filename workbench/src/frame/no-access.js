// What the page says to someone who has no role: how to come by one.

import { accountCommand } from "../core/access.js";
import { withCode } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { hint, userText } from "../core/parts.js";
import { server } from "../core/server.js";
import { say } from "./words.js";

/** An operator may paste the command into a shell, so a name that would need quoting is left out of it. */
const PLAIN_NAME = /^[\p{L}\p{N}][\p{L}\p{N}@._-]*$/u;

/** Each word is a box of its own, so that a line never breaks at an option's hyphens. @param {string} rest */
function command(rest) {
  const words = `${accountCommand()} ${rest}`.split(" ");
  return el("code.command", {}, ...words.flatMap((word, index) => [index > 0 && " ", el("span", {}, word)]));
}

const firstEditorSteps = () => [
  el("p", {}, ...withCode(say("whereTheLinkIs"))),
  el("p", {}, say("orByCommand")),
  command("add NAME --editor"),
];

/** It stands where a guest's list of questions would. */
export function guestCard() {
  return el("section.card", { id: "no-accounts" }, el("h2", {}, say("noAccountsTitle")), hint(say("guestText")), ...firstEditorSteps());
}

export function noAccountsCard() {
  return el("section.gate.wide.card", { id: "no-accounts" }, el("h2", {}, say("noAccountsTitle")), ...firstEditorSteps());
}

/** @param {string} user Whom a sign-in proxy names. */
export function noRoleCard(user) {
  return el(
    "section.gate.wide.card",
    { id: "no-role" },
    el("h2", {}, say("noRoleTitle")),
    el("p", {}, say("signedInAs"), el("strong", {}, userText(user))),
    el("p", {}, say("askForRole")),
    command(`add ${PLAIN_NAME.test(user) ? user : "NAME"} --no-password${server.session?.hasAccounts ? "" : " --editor"}`),
    hint(say("opensByItself")),
  );
}
