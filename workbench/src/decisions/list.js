// The list of decisions: the recent ones, or those that a search found.

/** @import { Child } from "../core/dom.js" */
/** @import { Decision, Recent } from "../core/replies.js" */
/** @import { Pages } from "./pages.js" */
import { el } from "../core/dom.js";
import { badge, button, ground, hint, linkButton, maskHint, subjectName, typeName, userText, zoneNote } from "../core/parts.js";
import { clock } from "../core/time.js";
import { markOf } from "../draft/store.js";
import { open, showDecision } from "./open.js";
import { isChanged, withOutcomes } from "./outcomes.js";
import { chart, effect, narrowed, onlyChanged } from "./overview.js";
import { browseEarlier, searchEnd, searchForm, searchResults, searchSummary } from "./search.js";
import { stillRows, takeInNew } from "./still.js";
import { say } from "./words.js";

/** @param {Recent} recent */
export function listCard(recent) {
  const results = searchResults();
  return el(
    "section.card",
    { id: "recent" },
    el("h2", { id: "recent-title" }, say(results ? "results" : "recent")),
    recent.enabled && searchForm(),
    zoneNote(),
    ...(results ? found(results, recent) : latest(recent)),
  );
}

/** @param {Pages} results @param {Recent} recent */
function found(results, recent) {
  const outcomes = withOutcomes(results.decisions, recent);
  const shown = narrowed(outcomes.decisions);
  return [
    effect(outcomes),
    el("p.list-state", { role: "status" }, ...searchSummary(results, shown.length)),
    ...list("results", shown, searchEnd(results)),
  ];
}

/** @param {Recent} recent */
function latest(recent) {
  const { enabled } = recent;
  const { rows, waiting } = stillRows(recent, onlyChanged);
  const outcomes = withOutcomes(rows, recent);
  const shown = narrowed(outcomes.decisions);
  const overview = rows.length > 0 ? chart(shown) : hint(say(enabled ? "recentEmpty" : "recentOff"));
  const arrivals = waiting > 0 ? button(say("showNew", waiting), takeInNew, { id: "show-new" }) : say("upToDate");
  return [
    el("div", { id: "overview" }, overview, effect(outcomes)),
    rows.length > 0 && el("p.list-state", {}, arrivals),
    ...list("recent", shown, enabled ? [linkButton(say("browseEarlier"), browseEarlier)] : []),
  ];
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
  const { id, time, question, incoming, type, subject, rerouted, observed, unsure, askedAgain, now, cells } = decision;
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
      rerouted && el("span.tag.rerouted", {}, say(observed ? "wouldBeReroutedFrom" : "reroutedFrom", typeName(incoming))),
      unsure && el("span.tag.warn", {}, say("unsure")),
      askedAgain && el("span.tag.bad", {}, say("askedAgain")),
      mark !== null && el("span.tag.good", {}, say("markedAs", typeName(mark))),
      subject && el("span.subject", {}, userText(subjectName(subject))),
      el("time", { datetime: time }, clock(time)),
    ),
    change && el("span.outcome.now", {}, say("nowGets"), badge(change.type), ground(change.decidedBy)),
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
