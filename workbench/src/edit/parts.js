// Pieces that the lists of items share.

import { el } from "../core/dom.js";
import { input } from "../core/parts.js";
import { say } from "./words.js";

/** @param {string} id @param {string} label @param {string} value @param {(value: string) => unknown} change */
export const searchBox = (id, label, value, change) =>
  input(value, change, { id, class: "search", type: "search", placeholder: label, "aria-label": label });

/** @param {number} count */
export const foundCount = (count) => el("p.summary", { role: "status" }, say("found", count));

/** Stands in for the buttons of an item that a limited account can't change. */
export const readOnlyTag = () => el("span.tag", {}, say("forAllSubjects"));
