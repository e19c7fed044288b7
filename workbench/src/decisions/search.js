// The search box and the filters over the list of decisions.

import { el } from "../core/dom.js";
import { TYPES, busy, button, failed, field, hint, input, linkButton } from "../core/parts.js";
import { select, subjectOptions, typeOptions } from "../core/parts.js";
import { redraw } from "../core/redraw.js";
import { server } from "../core/server.js";
import { knownSubjects } from "../core/subjects.js";
import { clock } from "../core/time.js";
import { Pages } from "./pages.js";
import { say } from "./words.js";

const TYPING_PAUSE_MS = 300;
const FLAGS = /** @type {const} */ (["rerouted", "unsure", "askedAgain"]);
const NO_FILTERS = {
  text: "",
  subject: "",
  type: "",
  since: "",
  until: "",
  rerouted: "",
  unsure: "",
  askedAgain: "",
  session: "",
};

const pages = new Pages();
let filters = { ...NO_FILTERS };
/** What the box holds, which may be half a word that an input method is still composing. */
let typed = "";
let typingTimer = 0;
let showsFilters = false;
/** Reading back through the store, with no filter. */
let isBrowsing = false;
/** Rises to run the same search again. */
let searches = 0;

const isSearching = () => isBrowsing || Object.values(filters).some(Boolean);

/** Null while the list shows what arrives. */
export const searchResults = () => (isSearching() ? pages.need(filters, searches) : null);

export const browseEarlier = () => (isBrowsing = true);

/** @param {string} session */
export function searchConversation(session) {
  clear();
  filters.session = session;
}

function clear() {
  clearTimeout(typingTimer);
  pages.stop();
  filters = { ...NO_FILTERS };
  typed = "";
  isBrowsing = false;
  searches++;
}

/** @param {keyof typeof NO_FILTERS} name @param {string} value */
function setFilter(name, value) {
  if (filters[name] === value) return;
  pages.stop();
  filters = { ...filters, [name]: value };
  searches++;
  redraw();
}

/** @param {InputEvent & {target: HTMLInputElement}} event */
function onTyping({ target, isComposing }) {
  typed = target.value;
  clearTimeout(typingTimer);
  if (!isComposing) typingTimer = setTimeout(() => setFilter("text", typed.trim()), TYPING_PAUSE_MS);
}

function searchNow() {
  setFilter("text", typed.trim());
  searches++;
}

export function searchForm() {
  const box = el("input", {
    id: "search",
    type: "search",
    value: typed,
    placeholder: say("search"),
    "aria-label": say("search"),
    oninput: onTyping,
    oncompositionend: onTyping,
  });
  const inUse = Object.entries(filters).filter(([name, value]) => value && name !== "text").length;
  const toggle = () => (showsFilters = !showsFilters);
  return el(
    "div.finder",
    { role: "search" },
    el(
      "form.ask",
      { onsubmit: searchNow },
      box,
      button(inUse > 0 ? `${say("filters")} · ${inUse}` : say("filters"), toggle, { "aria-expanded": showsFilters }),
    ),
    showsFilters && filterFields(),
  );
}

function filterFields() {
  /** @param {keyof typeof NO_FILTERS} name */
  const set = (name) => (/** @type {string} */ value) => setFilter(name, value);
  const flags = FLAGS.map((flag) =>
    button(say(flag === "rerouted" && server.status?.observe ? "wouldBeRerouted" : flag), () => setFilter(flag, filters[flag] ? "" : "1"), { "aria-pressed": filters[flag] !== "" }),
  );
  return el(
    "div.filters",
    {},
    field(say("subject"), select(filters.subject, set("subject"), subjectOptions(knownSubjects(), filters.subject))),
    field(say("type"), select(filters.type, set("type"), [["", say("anyType")], ...typeOptions(TYPES)])),
    field(say("since"), input(filters.since, set("since"), { type: "date" })),
    field(say("until"), input(filters.until, set("until"), { type: "date" })),
    el("div.flags", {}, ...flags),
  );
}

/** @param {Pages} results @param {number} shown How many of them are listed. */
export function searchSummary({ decisions, next, isPending }, shown) {
  const found = say(next === null && !isPending ? "foundAll" : "foundSoFar", decisions.length);
  const text = [filters.session && say("oneConversation"), found, shown < decisions.length && say("ofWhichShown", shown)];
  return [el("span", {}, ...text), linkButton(say("backToLatest"), clear)];
}

/** What stands under the last result. @param {Pages} results */
export function searchEnd(results) {
  const { next, backTo, source, failure, isPending } = results;
  const reach = backTo ? say("backTo", clock(backTo)) : "";
  if (isPending) return [busy(say("searching") + reach), linkButton(say("stop"), () => results.stop())];
  if (failure) return [failed(failure, linkButton(say("earlier"), () => results.more()))];
  if (next !== null) return [button(say("earlier"), () => results.more()), hint(reach)];
  return [hint(say(source === "off" ? "recentOff" : "noMore"))];
}
