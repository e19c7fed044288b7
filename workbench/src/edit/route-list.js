// The published word routes: finding one, and changing or removing it.

/** @import { Keyed, Listing, Route } from "../core/replies.js" */
/** @import { DraftRoute } from "../core/types.js" */
import { mayChangeIn } from "../core/access.js";
import { el } from "../core/dom.js";
import { byline, itemText, subjectLabel } from "../core/items.js";
import { linkButton, typeName, zoneNote } from "../core/parts.js";
import { removeButton } from "../draft/parts.js";
import { draftEntries, isRemoved } from "../draft/store.js";
import { keepRoute, startChanging } from "./keyword-form.js";
import { foundCount, readOnlyTag, searchBox } from "./parts.js";
import { isFound } from "./typed-words.js";
import { say } from "./words.js";

let search = "";

/** @param {string} text */
export const searchRoutes = (text) => (search = text);

/** @param {Listing} listing */
export function routeList({ routes }) {
  if (routes.length === 0) return null;
  const found = routes.filter(({ words, subject, type, markedBy }) =>
    isFound(search, [...words, subject, subject && subjectLabel(subject), typeName(type), markedBy]),
  );
  const replacements = new Map(draftEntries().flatMap(([, { route, remove }]) => (route && remove ? [[remove.key, route]] : [])));
  return el(
    "div.stack",
    { id: "routes" },
    el("h3", {}, say("publishedRoutes")),
    searchBox("route-search", say("searchRoutes"), search, searchRoutes),
    search !== "" && foundCount(found.length),
    zoneNote(),
    el("ol.lines.items", {}, ...found.map((route) => row(route, replacements.get(route.key)))),
  );
}

/** @param {Keyed<Route>} published @param {DraftRoute | undefined} replacement */
function row(published, replacement) {
  const { key, subject } = published;
  if (!mayChangeIn(subject)) return el("li", { "data-key": key }, itemText(published), byline(published), readOnlyTag());
  const text = replacement
    ? el("div", {}, el("p", {}, el("del", {}, itemText(published))), el("p", {}, itemText(replacement)))
    : itemText(published);
  return el(
    "li",
    { "data-key": key },
    text,
    byline(published),
    replacement && el("span.tag.edited", {}, say("edited")),
    !isRemoved({ kind: "route", key }) && linkButton(say("change"), () => startChanging(published, replacement ?? published)),
    replacement ? linkButton(say("keepAsItWas"), () => keepRoute(published)) : removeButton("route", published),
  );
}
