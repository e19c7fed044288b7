// What must be known on every tab: a lost server, a refused or held edit, warnings, and a new revision.

/** @import { Child } from "../core/dom.js" */
/** @import { Status } from "../core/types.js" */
import { diagnosticList, withCode } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { Refusal } from "../core/http.js";
import { goTo, navigation } from "../core/navigation.js";
import { actions, button, linkButton } from "../core/parts.js";
import { isTokenWrong, server } from "../core/server.js";
import { heldEdit } from "./held.js";
import { say } from "./words.js";

export function alerts() {
  const { status, fault } = server;
  if (isTokenWrong()) {
    return [banner("locked", say("lockedTitle"), say("lockedText"), " ", button(say("reload"), () => location.reload()))];
  }
  // What the server said last may no longer be so.
  if (fault) return [banner("offline", say("offlineTitle"), say("offlineText"), fault instanceof Refusal && ` (${fault.message})`)];
  if (!status) return [];
  if (status.lastEdit?.held) {
    const toHistory = linkButton(say("seeInHistory"), () => goTo("history"));
    return [heldEdit(status.lastEdit, status.revision, navigation.tab !== "history" && toHistory)];
  }
  if (!status.error) return [];
  return [banner("refused", say("refusedTitle"), say("refusedText", status.revision), diagnosticList(status.diagnostics))];
}

export function notices() {
  const { status, fault } = server;
  if (!status || fault) return [];
  return [
    ...status.alerts.map(({ kind, message }) => banner(`alert-${kind}`, say("alertTitle"), ...withCode(message))),
    status.source === "state" && banner("state", say("stateTitle"), say("stateText")),
    status.observe && banner("observe", say("observeTitle"), say("observeText")),
    !status.observe && status.rollout && rollout(status.rollout),
    status.warning && !status.error && warnings(status),
  ];
}

/** It stands in the dock, which is in view however far the page has scrolled. */
export function liveNotice() {
  if (server.isGoingLive && !server.status?.error) {
    return el("div.bar", { "data-key": "going-live", role: "status" }, say("goingLive"));
  }
  if (server.justLive === null) return null;
  return el(
    "div.bar",
    { "data-key": "saved", role: "status" },
    el("strong", {}, say("savedTitle", server.justLive)),
    actions(
      navigation.tab !== "history" && linkButton(say("seeInHistory"), () => goTo("history")),
      button(say("dismiss"), () => (server.justLive = null)),
    ),
  );
}

/** @param {string} kind @param {string} title @param {Child[]} rest */
function banner(kind, title, ...rest) {
  return el("div.banner", { "data-key": kind }, el("strong", {}, title), " ", ...rest);
}

/** @param {NonNullable<Status["rollout"]>} rollout */
function rollout({ subjects, percent }) {
  const inSubjects = subjects.length > 0 && say("rolloutSubjects", subjects.join(", "));
  const forUsers = percent !== null && say("rolloutPercent", percent);
  return banner("observe", say("rolloutTitle"), inSubjects, forUsers, say("rolloutText"));
}

/** @param {Status} status */
function warnings({ diagnostics }) {
  const summary = el("summary", {}, say("warnings", diagnostics.length));
  return el("details.banner", { "data-key": "warnings" }, summary, diagnosticList(diagnostics));
}
