// The list of what was put aside, with the buttons that bring it back.

/** @import { DraftEntry } from "../core/types.js" */
/** @import { Bundle } from "./aside.js" */
import { el } from "../core/dom.js";
import { itemText } from "../core/items.js";
import { card, hint, userText, zoneNote } from "../core/parts.js";
import { clock } from "../core/time.js";
import { KEPT_DAYS, bringBack, bundles } from "./aside.js";
import { contents, isOfTerms } from "./contents.js";
import { say } from "./words.js";

const SAMPLES = 3;

export function asideCard() {
  const all = bundles();
  return all.length > 0 && card("aside", say("asideTitle"), hint(say("asideText", KEPT_DAYS)), el("ul.lines", {}, ...all.map(row)), zoneNote());
}

/** @param {Bundle} bundle */
function row(bundle) {
  const list = bundle.entries.map(([, entry]) => entry).sort((a, b) => a.time - b.time);
  const time = clock(new Date(bundle.time).toISOString());
  // The second click of a double click would land on the row that takes this one's place.
  const onclick = (/** @type {MouseEvent} */ event) => event.detail < 2 && bringBack(bundle);
  return el(
    "li",
    { "data-key": String(bundle.time) },
    el(
      "div",
      {},
      el("p", {}, el("strong", {}, contents(list)), el("span.quiet", {}, ` · ${say(bundle.cause)} · ${time}`)),
      el("p.samples", {}, ...list.slice(0, SAMPLES).map(sample), list.length > SAMPLES && "…"),
    ),
    el("button", { type: "button", onclick }, say("bringBack")),
  );
}

/** @param {DraftEntry} entry */
function sample(entry) {
  const { file, terms, mark, route, subject, removed } = entry;
  if (terms) return userText([...terms.added, ...terms.removed].join(say("separator")));
  if (file) return !isOfTerms(entry) && el("code", {}, file.name);
  const item = mark ?? route ?? subject ?? removed;
  return item && el(removed ? "del" : "span", {}, itemText(item));
}
