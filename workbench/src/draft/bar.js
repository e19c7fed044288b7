// The bar that stays in view for as long as something is unpublished or unsaved.

import { el } from "../core/dom.js";
import { reason } from "../core/http.js";
import { goTo, navigation } from "../core/navigation.js";
import { actions, button, primaryButton } from "../core/parts.js";
import { contents } from "./contents.js";
import { ASIDE, entries, overdueKeys } from "./entries.js";
import { whoseWork } from "./overwrites.js";
import { brokenTests, preview } from "./preview.js";
import { publishButton, sendingFailure, tabHasPreview } from "./publishing.js";
import { draftEntries, draftSize } from "./store.js";
import { say } from "./words.js";

export function draftBar() {
  const unsaved = unsavedNote();
  if (draftSize() === 0) return unsaved && el("div.bar", { id: "draft-bar" }, unsaved);
  const toDraft = () => goTo("draft");
  return el(
    "div.bar",
    { id: "draft-bar" },
    el(
      "p",
      { role: "status" },
      el("strong", {}, say("unpublished", contents(draftEntries().map(([, entry]) => entry)))),
      " ",
      tabHasPreview() && outlook(),
    ),
    tabHasPreview()
      ? actions(navigation.tab !== "draft" && button(say("seeDraft"), toDraft), publishButton())
      : actions(primaryButton(say("previewAndPublish"), toDraft)),
    unsaved,
    sendingFailure(),
  );
}

function unsavedNote() {
  const keys = [...overdueKeys()];
  if (keys.length === 0) return null;
  // Putting an entry aside writes two keys, and is one change.
  const changes = keys.filter((key) => !key.startsWith(ASIDE)).length || keys.length;
  const cause = entries.failure ? reason(entries.failure) : say("noAnswerYet");
  return el("p.failure", { role: "alert", "data-key": "unsaved" }, say("notSaved", changes, cause));
}

function outlook() {
  const { fresh, failure } = preview();
  const text = (/** @type {string} */ tone, /** @type {string} */ words) => el(`span.outlook.${tone}`, {}, words);
  if (failure) return text("bad", say("previewFailed"));
  if (!fresh) return text("quiet", say("trying"));
  if (fresh.conflicts.length > 0) return text("bad", say("hasConflicts"));
  if (!fresh.ok) return text("bad", say("hasErrors"));
  if (fresh.marks.some(({ holds }) => !holds)) return text("bad", say("hasOverruledMarks"));
  if (brokenTests(fresh).length > 0) return text("bad", say("breaksTests", brokenTests(fresh).length));
  if (fresh.overwritten > 0) return text("bad", say("overwritesNote", whoseWork(fresh), fresh.overwritten));
  return fresh.trial && text("quiet", say("wouldChange", fresh.trial.changed + fresh.trial.marked));
}
