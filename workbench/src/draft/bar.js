// The bar that stays in view for as long as something is unpublished.

import { el } from "../core/dom.js";
import { goTo, navigation } from "../core/navigation.js";
import { actions, button, primaryButton } from "../core/parts.js";
import { preview, publishButton, sendingFailure } from "./publishing.js";
import { draftSize, isUnsaved, wholeDraft } from "./store.js";
import { say } from "./words.js";

export function draftBar() {
  if (draftSize() === 0) return null;
  const { files, marks } = wholeDraft();
  const contents = [marks.length > 0 && say("marks", marks.length), files.length > 0 && say("files", files.length)];
  const toDraft = () => goTo("draft");
  // A preview after each few letters would keep the server busy, so the editor only checks.
  const isEditing = navigation.tab === "edit";
  return el(
    "div.bar",
    { id: "draft-bar" },
    el(
      "p",
      { role: "status" },
      el("strong", {}, say("unpublished", contents.filter(Boolean).join(say("and")))),
      " ",
      !isEditing && outlook(),
    ),
    isEditing
      ? actions(primaryButton(say("previewAndPublish"), toDraft))
      : actions(navigation.tab !== "draft" && button(say("seeDraft"), toDraft), publishButton()),
    isUnsaved() && el("p.failure", { role: "alert", "data-key": "unsaved" }, say("storageFull")),
    sendingFailure(),
  );
}

function outlook() {
  const { fresh, failure } = preview();
  const text = (/** @type {string} */ tone, /** @type {string} */ words) => el(`span.outlook.${tone}`, {}, words);
  if (failure) return text("bad", say("previewFailed"));
  if (!fresh) return text("quiet", say("trying"));
  if (fresh.conflicts.length > 0) return text("bad", say("hasConflicts"));
  if (!fresh.ok) return text("bad", say("hasErrors"));
  if (fresh.marks.some(({ holds }) => !holds)) return text("bad", say("hasOverruledMarks"));
  return fresh.trial && text("quiet", say("wouldChange", fresh.trial.changed));
}
