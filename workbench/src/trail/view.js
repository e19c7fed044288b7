// The trail tab: who did what, when and from where, newest first.

/** @import { Trail, TrailAction, TrailEntry } from "../core/replies.js" */
import * as api from "../core/api.js";
import { el } from "../core/dom.js";
import { navigation } from "../core/navigation.js";
import { actions, awaiting, button, card, field, hint, input, linkButton, select, userText, zoneNote } from "../core/parts.js";
import { Query } from "../core/query.js";
import { connection } from "../core/server.js";
import { clock } from "../core/time.js";
import { details } from "./details.js";
import { ACTIONS, say } from "./words.js";

const TYPING_PAUSE_MS = 300;

/** @type {Query<Trail>} */
const reading = new Query(TYPING_PAUSE_MS);
const filters = { who: "", action: "" };
/** Where each page after the first began. Each visit starts at the newest. */
let paging = { visit: -1, starts: /** @type {number[]} */ ([]) };

/** @param {Partial<typeof filters>} change */
function filterBy(change) {
  Object.assign(filters, change);
  paging.starts = [];
}

export function draw() {
  if (paging.visit !== navigation.visit) paging = { visit: navigation.visit, starts: [] };
  const query = { before: paging.starts.slice(-1)[0] ?? null, who: filters.who.trim(), action: filters.action };
  const { value } = reading.need([query, navigation.visit, connection()], () => api.trail(query));
  return [card("trail", say("title"), hint(say("about")), zoneNote(), filterFields(), ...(value ? page(value) : [awaiting(reading)]))];
}

function filterFields() {
  const known = /** @type {TrailAction[]} */ (Object.keys(ACTIONS));
  const options = [["", say("anyAction")], ...known.map((action) => [action, say(action)])];
  return actions(
    field(say("user"), input(filters.who, (who) => filterBy({ who }), { type: "search", placeholder: say("wholeName") })),
    field(say("action"), select(filters.action, (action) => filterBy({ action }), options)),
    button(say("refresh"), () => reading.expire()),
  );
}

/** @param {Trail} trail */
function page({ entries, next }) {
  const { starts } = paging;
  const disabled = reading.isPending;
  /** @param {() => unknown} move */
  const turn = (move) => () => {
    move();
    scrollTo(0, 0);
  };
  return [
    el("ol.trail", { "aria-busy": reading.isPending }, ...entries.map(row)),
    entries.length === 0 && hint(say("nothingFound")),
    el(
      "div.pages.actions",
      {},
      starts.length > 0 && button(say("newer"), turn(() => starts.pop()), { disabled }),
      next !== null && button(say("older"), turn(() => starts.push(next)), { disabled }),
    ),
  ];
}

/** @param {TrailEntry} entry */
function row(entry) {
  const { id, time, who, source, action } = entry;
  const nobody = action === "signInRefused" ? say("unknownName") : "–";
  return el(
    "li",
    { "data-key": id, "data-action": action },
    el("time.quiet", { datetime: time }, clock(time)),
    el("span.user", {}, who === null ? nobody : linkButton(userText(who), () => filterBy({ who }), { title: say("onlyThisUser") })),
    el("strong.action", {}, say(action)),
    el("span.details", {}, ...details(entry)),
    el("span.source.quiet", {}, source === "command" || source === "disk" ? say(source) : source),
  );
}
