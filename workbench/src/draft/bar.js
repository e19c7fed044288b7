// The bar that stays in view for as long as something is unpublished.

/** @import { DraftEntry } from "../core/types.js" */
import { isEditor } from "../core/access.js";
import { el } from "../core/dom.js";
import { reason } from "../core/http.js";
import { itemCounts } from "../core/items.js";
import { goTo, navigation } from "../core/navigation.js";
import { actions, button, primaryButton } from "../core/parts.js";
import { entries } from "./entries.js";
import { preview, publishButton, sendingFailure } from "./publishing.js";
import { draftEntries, draftSize } from "./store.js";
import { say } from "./words.js";

export function draftBar() {
  if (draftSize() === 0) return null;
  const toDraft = () => goTo("draft");
  // A preview after each few letters would keep the server busy, so the editor only checks.
  const isEditing = navigation.tab === "edit";
  return el(
    "div.bar",
    { id: "draft-bar" },
    el(
      "p",
      { role: "status" },
      el("strong", {}, say("unpublished", contents())),
      " ",
      !isEditing && outlook(),
    ),
    isEditing
      ? actions(primaryButton(say("previewAndPublish"), toDraft))
      : actions(navigation.tab !== "draft" && button(say("seeDraft"), toDraft), publishButton()),
    unsavedNote(),
    sendingFailure(),
  );
}

function contents() {
  const all = draftEntries();
  const count = (/** @type {keyof DraftEntry} */ part) => all.filter(([, entry]) => entry[part]).length;
  return itemCounts({ marks: count("mark"), routes: count("route"), subjects: count("subject"), removals: count("removed"), files: count("file") });
}

function unsavedNote() {
  const { unsaved, failure } = entries;
  if (unsaved.size === 0 || (isEditor() && !failure)) return null;
  return el("p.failure", { role: "alert", "data-key": "unsaved" }, isEditor() ? say("notSaved", reason(failure)) : say("storageFull"));
}

function outlook() {
  const { fresh, failure } = preview();
  const text = (/** @type {string} */ tone, /** @type {string} */ words) => el(`span.outlook.${tone}`, {}, words);
  if (failure) return text("bad", say("previewFailed"));
  if (!fresh) return text("quiet", say("trying"));
  if (fresh.conflicts.length > 0) return text("bad", say("hasConflicts"));
  if (!fresh.ok) return text("bad", say("hasErrors"));
  if (fresh.marks.some(({ holds }) => !holds)) return text("bad", say("hasOverruledMarks"));
  return fresh.trial && text("quiet", say("wouldChange", fresh.trial.changed + fresh.trial.marked));
}
