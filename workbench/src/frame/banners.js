// What must be known on every tab: a lost server, a refused save, held changes, warnings, and the latest verdict.

/** @import { Child } from "../core/dom.js" */
/** @import { Status, Subject } from "../core/replies.js" */
import { isGuest } from "../core/access.js";
import { diagnosticList, withCode } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { Refusal, reason } from "../core/http.js";
import { subjectLabel } from "../core/items.js";
import { goTo, navigation } from "../core/navigation.js";
import { actions, button, linkButton, subjectName, userText } from "../core/parts.js";
import { diskState, isProxySessionOver, isStoreDown, server } from "../core/server.js";
import { clock } from "../core/time.js";
import { changeEntry } from "../history/change.js";
import { heldElsewhere } from "../history/pages.js";
import { say } from "./words.js";

export function alerts() {
  const { status, fault } = server;
  if (isProxySessionOver()) {
    return [banner("locked", say("lockedTitle"), say("lockedText"), " ", button(say("reload"), () => location.reload()))];
  }
  if (isStoreDown()) return [banner("read-only", say("readOnlyTitle"), say("readOnlyText"), ` (${reason(fault)})`)];
  // What the server said last may no longer be so.
  if (fault) return [banner("offline", say("offlineTitle"), say("offlineText"), fault instanceof Refusal && ` (${fault.message})`)];
  if (!status) return [];
  // The editor shows the files that serve, so it has no line of a refused one to go to.
  const faults = diagnosticList(status.diagnostics, { canOpen: false });
  const held = heldElsewhere(status.held);
  return [
    diskState(status) === "refused" && banner("refused", say("refusedTitle"), say("refusedText"), faults),
    // A guest isn't shown the change itself.
    diskState(status) === "held" && isGuest() && el("div.banner.held", {}, el("strong", {}, say("heldTitle", 1)), faults),
    held.length > 0 &&
      el(
        "div.banner.held",
        {},
        el("strong", {}, say("heldTitle", held.length)),
        el("ol.history", {}, ...held.map((change) => changeEntry(change, "banner"))),
      ),
  ];
}

export function notices() {
  const { session, status, fault } = server;
  if (!status || fault) return [];
  return [
    session?.subjects && subjectLimit(session.subjects),
    ...status.alerts.map(({ kind, message }) => banner(`alert-${kind}`, say("alertTitle"), ...withCode(message))),
    diskState(status) === "setAside" && banner("set-aside", say("setAsideTitle"), say("setAsideText")),
    status.source === "state" && banner("state", say("stateTitle"), say("stateText")),
    status.observe && banner("observe", say("observeTitle"), say("observeText")),
    !status.observe && status.rollout && rollout(status.rollout),
    status.warning && !status.error && warnings(status),
  ];
}

/** It stands in the dock, which is in view however far the page has scrolled. */
export function news() {
  // A refused change comes as a failed call instead.
  if (!server.news || server.news.verdict === "refused") return null;
  const { verdict, change, skipped, colleague } = server.news;
  const numbered = colleague ? say("theirsNowLive", String(change), colleague) : say("nowLive", String(change));
  const live = change === null ? say("liveSince", clock(server.status?.loadedAt ?? new Date().toISOString())) : numbered;
  const outcome = { live, held: say("nowHeld", String(change)), unchanged: say(skipped > 0 ? "allSkipped" : "unchanged") }[verdict];
  return el(
    "div.bar",
    { "data-key": "news", "data-verdict": verdict, role: "status" },
    el("p", {}, el("strong", {}, outcome), " ", skipped > 0 && say("skipped", skipped)),
    actions(
      navigation.tab !== "history" && !isGuest() && linkButton(say("seeInHistory"), () => goTo("history")),
      button(say("dismiss"), () => (server.news = null)),
    ),
  );
}

/** @param {string} kind @param {string} title @param {Child[]} rest */
function banner(kind, title, ...rest) {
  return el("div.banner", { "data-key": kind }, el("strong", {}, title), " ", ...rest);
}

/** @param {Subject[]} subjects */
function subjectLimit(subjects) {
  const names = subjects.map((subject) => el("span.chip", {}, userText(subjectName(subject))));
  return banner("subject-limit", say("limitTitle"), ...names, " ", say("limitText"));
}

/** @param {NonNullable<Status["rollout"]>} rollout */
function rollout({ subjects, percent }) {
  if (percent === 100) return null;
  const inSubjects = subjects.length > 0 && say("rolloutSubjects", subjects.map(subjectLabel).join(", "));
  const forUsers = percent !== null && percent > 0 && say("rolloutPercent", percent);
  return banner("observe", say("rolloutTitle"), inSubjects, forUsers, say("rolloutText"));
}

/** @param {Status} status */
function warnings({ diagnostics }) {
  const summary = el("summary", {}, say("warnings", diagnostics.length));
  return el("details.banner", { "data-key": "warnings" }, summary, diagnosticList(diagnostics));
}
