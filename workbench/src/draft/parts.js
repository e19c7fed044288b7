// Pieces of the draft that several tabs show.

/** @import { Keyed } from "../core/replies.js" */
/** @import { Cells, ItemKey, RuleItem } from "../core/types.js" */
import { el } from "../core/dom.js";
import { busy, failed, linkButton } from "../core/parts.js";
import { entries, overdueKeys } from "./entries.js";
import { markKeys } from "./entry-keys.js";
import { isRemoved, putRemoval } from "./store.js";
import { say } from "./words.js";

/** Stands in for a tab until the draft has come, since an edit would write over what it holds. */
export const awaitingDraft = () => !entries.isLoaded && (failed(entries.failure) || busy());

/** Goes beside a question whose mark hasn't reached the server. @param {Cells} cells */
export const unsavedTag = (cells) => markKeys(cells).some((key) => overdueKeys().has(key)) && el("span.tag.bad.unsaved", { "data-key": "unsaved" }, say("unsaved"));

/**
 * Drafts the removal of a published item, or takes that back.
 * @param {ItemKey["kind"]} kind @param {Keyed<RuleItem>} item
 * @param {() => void} [dropChange] Takes any other change to it out of the draft.
 */
export function removeButton(kind, item, dropChange) {
  const key = { kind, key: item.key };
  const remove = () => {
    dropChange?.();
    putRemoval(key, item);
  };
  return el(
    "span.removal",
    {},
    isRemoved(key) && el("span.tag.removed", {}, say("willBeRemoved")),
    " ",
    isRemoved(key) ? linkButton(say("keep"), () => putRemoval(key, null)) : linkButton(say("remove"), remove),
  );
}
