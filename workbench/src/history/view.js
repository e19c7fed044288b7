// The history tab: every change, newest first.

/** @import { Changes } from "../core/replies.js" */
import { isEditor, isLimited } from "../core/access.js";
import * as api from "../core/api.js";
import { el } from "../core/dom.js";
import { navigation } from "../core/navigation.js";
import { actions, awaiting, button, card, hint } from "../core/parts.js";
import { Query } from "../core/query.js";
import { connection, server } from "../core/server.js";
import { changeEntry } from "./change.js";
import { replicasCard } from "./replicas.js";
import { say } from "./words.js";

/** @type {Query<Changes>} */
const history = new Query();
/** Where each page after the first began. Each visit starts at the newest. */
let paging = { visit: -1, starts: /** @type {number[]} */ ([]) };

export function draw() {
  if (paging.visit !== navigation.visit) paging = { visit: navigation.visit, starts: [] };
  const { starts } = paging;
  const before = starts.slice(-1)[0] ?? null;
  const { value, isPending } = history.need([before, server.status?.history, connection()], () => api.changes(before));
  if (!value) return [card("history", say("title"), awaiting(history))];
  const { changes, next } = value;
  return [
    replicasCard(),
    card(
      "history",
      say("title"),
      hint(say(!isEditor() ? "onlyEditors" : isLimited() ? "aboutOwnSubjects" : "about")),
      el("ol.history", {}, ...changes.map((change) => changeEntry(change, "tab"))),
      actions(
        before !== null && button(say("newer"), () => starts.pop(), { disabled: isPending }),
        next !== null && button(say("older"), () => starts.push(next), { disabled: isPending }),
      ),
    ),
  ];
}
