// The history tab: every change, newest first.

import { isEditor, isLimited } from "../core/access.js";
import { el } from "../core/dom.js";
import { actions, awaiting, button, card, hint, zoneNote } from "../core/parts.js";
import { changeEntry } from "./change.js";
import { pageOnShow, pageStarts } from "./pages.js";
import { replicasCard } from "./replicas.js";
import { say } from "./words.js";

export function draw() {
  const [starts, page] = [pageStarts(), pageOnShow()];
  const { value, isPending } = page;
  if (!value) return [card("history", say("title"), awaiting(page))];
  const { changes, next } = value;
  return [
    replicasCard(),
    card(
      "history",
      say("title"),
      hint(say(!isEditor() ? "onlyEditors" : isLimited() ? "aboutOwnSubjects" : "about")),
      zoneNote(),
      el("ol.history", {}, ...changes.map((change) => changeEntry(change, "tab"))),
      actions(
        starts.length > 0 && button(say("newer"), () => starts.pop(), { disabled: isPending }),
        next !== null && button(say("older"), () => starts.push(next), { disabled: isPending }),
      ),
    ),
  ];
}
