// The word route or the mark that decided a question, which an analyst reads in its list and not as a rule.

/** @import { Explanation, Location, Marks } from "../core/replies.js" */
import { isGuest, isLimited } from "../core/access.js";
import * as api from "../core/api.js";
import { el } from "../core/dom.js";
import { byline, itemText } from "../core/items.js";
import { goToFile } from "../core/navigation.js";
import { itemKindOf, linkButton, place } from "../core/parts.js";
import { Query } from "../core/query.js";
import { rulesState, server, siteFiles } from "../core/server.js";
import { searchMarks } from "../edit/mark-list.js";
import { searchRoutes } from "../edit/route-list.js";

/** In the rule file that the server makes of them. */
const LINES_PER_ROUTE = 3;

/** @type {Query<Marks>} */
const publishedMarks = new Query();

/** @param {string} question */
export function marksOn(question) {
  if (isGuest() || question.trim() === "") return [];
  return publishedMarks.need([question, server.status?.history, rulesState()], () => api.marks({ question })).fresh?.marks ?? [];
}

/** Its place, or null if a rule decided. @param {Explanation} explanation */
export function decidingItem({ decidedBy, example, steps }) {
  if (!decidedBy) return null;
  if (itemKindOf(decidedBy.file)) return decidedBy;
  const write = steps.find((step) => step.step === "write" && step.wrote && step.file === decidedBy.file && step.line === decidedBy.line);
  return example && itemKindOf(example.file) && write?.source.includes("example.type") ? example : null;
}

/** Leads to the item in its list. @param {Location} at @param {Explanation} explanation */
export function itemLink(at, { question }) {
  if (isGuest()) return place(at);
  const marks = itemKindOf(at.file) === "Mark" ? marksOn(question) : [];
  const showList = () => {
    searchMarks({ typed: marks[0]?.cells.query ?? "", by: "" });
    searchRoutes(routeAt(at)?.words[0] ?? "");
    goToFile(at.file, null);
  };
  return linkButton(place(at), showList);
}

/** A limited account isn't sent every route, so it can't count its way to one. @param {Location} at */
function routeAt({ file, line }) {
  if (itemKindOf(file) !== "Route" || isLimited()) return undefined;
  return siteFiles().fresh?.routes[Math.floor((line - 1) / LINES_PER_ROUTE)];
}

/** @param {Location} at */
export function decidingRoute(at) {
  const route = routeAt(at);
  return route && el("p.deciding-route", {}, itemText(route), byline(route));
}
