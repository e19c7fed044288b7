// Recent decisions, the chart of their types, and the subjects seen lately.

/** @import { Decision, Recent, Subject } from "./api.js" */
import { byId, el, render } from "./dom.js";
import { TYPES, badge, clock, place, userText } from "./parts.js";
import { say } from "./words.js";

/** @param {Decision} decision */
export const isChanged = ({ type, now }) => now !== null && now.type !== type;

/** @param {Recent} recent @param {{openId: string | undefined, onlyChanged: boolean}} view */
export function drawRecent({ enabled, decisions, subjects }, { openId, onlyChanged }) {
  const changed = decisions.filter(isChanged);
  const earlier = decisions.filter(({ now }) => now).length;
  render(byId("overview"), [
    decisions.length > 0 ? chart(decisions) : el("p.quiet", {}, say(enabled ? "recentEmpty" : "recentOff")),
    earlier > 0 &&
      el(
        changed.length > 0 ? "p.effect.changed" : "p.effect",
        { role: "status" },
        el("span", {}, say("changed", changed.length, earlier)),
        changed.length > 0 &&
          el("button", { type: "button", "data-filter": "", "aria-pressed": onlyChanged }, say("onlyChanged")),
      ),
  ]);
  drawList(onlyChanged ? changed : decisions, openId);

  // The server's order changes with each question, and rows that jump can't be read or copied.
  const sorted = [...subjects].sort((a, b) => a.id.localeCompare(b.id));
  render(byId("subjects"), [
    el("p.quiet", {}, say(!enabled ? "recentOff" : sorted.length > 0 ? "subjectsHint" : "subjectsEmpty")),
    el("ul", {}, ...sorted.map(subjectRow)),
  ]);
}

/** @param {Decision[]} decisions */
function chart(decisions) {
  const rows = TYPES.map((type) => {
    const count = decisions.filter((decision) => decision.type === type).length;
    const now = decisions.filter((decision) => (decision.now ?? decision).type === type).length;
    const bar = el("rect", { width: `${(100 * count) / decisions.length}%`, height: "100%", rx: 4 });
    return el(
      "li",
      { "data-type": type },
      badge(type),
      el("svg", { "aria-hidden": true }, bar),
      el("span.count", {}, now === count ? String(count) : `${count} → ${now}`),
    );
  });
  return el("ul.chart", {}, ...rows);
}

/** @param {Decision[]} decisions @param {string | undefined} openId */
function drawList(decisions, openId) {
  const list = byId("decisions");
  const hadFocus = list.contains(document.activeElement);
  // The list is one stop for Tab; the arrow keys move within it.
  const candidates = [document.activeElement?.getAttribute("data-decision"), openId, decisions[0]?.id];
  const tabStop = candidates.find((id) => decisions.some((decision) => decision.id === id));
  render(
    list,
    decisions.map((decision) => decisionRow(decision, decision.id === openId, decision.id === tabStop)),
  );
  // The focused row may have just left the buffer.
  if (hadFocus && !list.contains(document.activeElement)) list.focus({ preventScroll: true });
}

/** @param {Decision} decision @param {boolean} isOpen @param {boolean} isTabStop */
function decisionRow(decision, isOpen, isTabStop) {
  const { id, time, question, type, decidedBy, now } = decision;
  const change = isChanged(decision) ? now : null;
  const button = el(
    change ? "button.row.changed" : "button.row",
    { type: "button", "data-decision": id, "aria-current": isOpen, tabindex: isTabStop ? 0 : -1 },
    el("span.text", {}, userText(question)),
    el("time.quiet", { datetime: time }, clock(time)),
    el("span.outcome", {}, badge(type), place(decidedBy)),
    change && el("span.outcome.now", {}, "→", badge(change.type), place(change.decidedBy)),
    now?.lacksLlmAnswer && el("span.outcome.quiet", {}, say("lacksLlm")),
  );
  return el("li", { "data-key": id }, button);
}

/** @param {Subject} subject */
function subjectRow({ id, name, sample, count }) {
  return el(
    "li",
    { "data-key": id },
    el("span", {}, name !== null && el("strong", {}, userText(name), " "), el("code", {}, userText(id))),
    el("span.quiet.count", {}, `× ${count}`),
    el("button.link", { type: "button", "data-subject": id }, userText(sample)),
  );
}

/** @param {KeyboardEvent} event */
export function moveInList(event) {
  const rows = [...byId("decisions").querySelectorAll("button")];
  const at = rows.findIndex((row) => row === document.activeElement);
  const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1 }[event.key];
  const next = to === undefined ? undefined : rows[to];
  if (!next) return;
  event.preventDefault();
  for (const row of rows) row.tabIndex = row === next ? 0 : -1;
  next.focus();
}
