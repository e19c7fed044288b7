// The list of decisions: the recent ones, or those that a search found.

/** @import { Child } from "../core/dom.js" */
/** @import { Decision, Recent } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { TYPES, badge, button, clock, hint, linkButton, maskHint, place, subjectName, typeName, userText } from "../core/parts.js";
import { markOf } from "../draft/store.js";
import { open, showDecision } from "./open.js";
import { browseEarlier, searchEnd, searchForm, searchResults, searchSummary } from "./search.js";
import { stillRows, takeInNew } from "./still.js";
import { say } from "./words.js";

let onlyChanged = false;

/** @param {Decision} decision */
const isChanged = ({ type, now }) => now !== null && now.type !== type;

/** @param {Recent} recent */
export function listCard(recent) {
  const results = searchResults();
  return el(
    "section.card",
    { id: "recent" },
    el("h2", { id: "recent-title" }, say(results ? "results" : "recent")),
    recent.enabled && searchForm(),
    ...(results
      ? [el("p.list-state", { role: "status" }, ...searchSummary(results)), ...list("results", results.decisions, searchEnd(results))]
      : latest(recent)),
  );
}

/** @param {Recent} recent */
function latest(recent) {
  const { enabled, decisions } = recent;
  const { rows, waiting } = stillRows(recent);
  const changed = decisions.filter(isChanged).length;
  onlyChanged &&= changed > 0;
  const overview = decisions.length > 0 ? chart(decisions) : hint(say(enabled ? "recentEmpty" : "recentOff"));
  const arrivals = waiting > 0 ? button(say("showNew", waiting), takeInNew, { id: "show-new" }) : say("upToDate");
  return [
    el("div", { id: "overview" }, overview, effect(changed, decisions.filter(({ now }) => now).length)),
    rows.length > 0 && el("p.list-state", {}, arrivals),
    ...list("recent", onlyChanged ? rows.filter(isChanged) : rows, enabled ? [linkButton(say("browseEarlier"), browseEarlier)] : []),
  ];
}

/** @param {number} changed @param {number} earlier How many decisions other rules made. */
function effect(changed, earlier) {
  const toggle = () => {
    onlyChanged = !onlyChanged;
    takeInNew();
  };
  return (
    earlier > 0 &&
    el(
      changed > 0 ? "p.effect.changed" : "p.effect",
      {},
      el("span", {}, say("changed", changed, earlier)),
      changed > 0 && button(say("onlyChanged"), toggle, { "aria-pressed": onlyChanged }),
    )
  );
}

/** @param {Decision[]} decisions */
function chart(decisions) {
  const columns = TYPES.map((type) => {
    const count = decisions.filter((decision) => decision.type === type).length;
    const now = decisions.filter((decision) => (decision.now ?? decision).type === type).length;
    const bar = el("rect", { width: `${(100 * count) / decisions.length}%`, height: "100%", rx: 2 });
    return el(
      "li",
      { "data-type": type },
      el("span.name", {}, typeName(type)),
      el("span.count", {}, now === count ? String(count) : `${count} → ${now}`),
      el("svg", { "aria-hidden": true }, bar),
    );
  });
  return el("ul.chart", {}, ...columns);
}

/** @param {string} key @param {Decision[]} decisions @param {Child[]} end */
function list(key, decisions, end) {
  // The list is one stop for Tab; the arrow keys move within it.
  const candidates = [document.activeElement?.getAttribute("data-decision"), open?.decision?.id, decisions[0]?.id];
  const tabStop = candidates.find((id) => decisions.some((decision) => decision.id === id));
  return [
    maskHint(decisions.map(({ question }) => question)),
    el(
      "ul",
      { id: "decisions", "data-key": key, "aria-labelledby": "recent-title", onkeydown: moveInList },
      ...decisions.map((decision) => row(decision, decision.id === tabStop)),
      end.length > 0 && el("li.end", {}, ...end),
    ),
  ];
}

/** @param {Decision} decision @param {boolean} isTabStop */
function row(decision, isTabStop) {
  const { id, time, question, incoming, type, subject, rerouted, unsure, askedAgain, now, cells } = decision;
  const change = isChanged(decision) ? now : null;
  const mark = markOf(cells);
  const content = el(
    change ? "button.row.changed" : "button.row",
    {
      type: "button",
      "data-decision": id,
      "aria-current": id === open?.decision?.id,
      tabindex: isTabStop ? 0 : -1,
      onclick: () => showDecision(decision),
    },
    el("span.text", {}, userText(question)),
    el(
      "span.outcome",
      {},
      badge(type),
      rerouted && el("span.tag.rerouted", {}, say("reroutedFrom", typeName(incoming))),
      unsure && el("span.tag.warn", {}, say("unsure")),
      askedAgain && el("span.tag.bad", {}, say("askedAgain")),
      mark !== null && el("span.tag.good", {}, say("markedAs", typeName(mark))),
      subject && el("span.subject", {}, userText(subjectName(subject))),
      el("time", { datetime: time }, clock(time)),
    ),
    change && el("span.outcome.now", {}, say("nowGets"), badge(change.type), place(change.decidedBy)),
    now?.lacksLlmAnswer && el("span.outcome", {}, say("lacksLlm")),
  );
  return el("li", { "data-key": id }, content);
}

/** @param {KeyboardEvent & {currentTarget: HTMLElement}} event */
function moveInList(event) {
  const rows = [...event.currentTarget.querySelectorAll("button")].filter((row) => row.matches(".row"));
  const at = rows.findIndex((row) => row === document.activeElement);
  const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: rows.length - 1 }[event.key];
  const next = to === undefined ? undefined : rows[to];
  if (!next) return;
  event.preventDefault();
  next.focus();
}
