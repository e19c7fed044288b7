// Asks before a change is dropped, undone, restored or proposed again, and says whose work that takes out.

/** @import { Summary } from "../core/replies.js" */
/** @import { ChangeAction } from "../core/types.js" */
import { confirmed } from "../core/confirm.js";
import { server } from "../core/server.js";
import { laterChanges } from "./pages.js";
import { say } from "./words.js";

let isAsking = false;

/** @param {Summary} change @param {Exclude<ChangeAction, "approve">} action */
export async function isConfirmed(change, action) {
  // A second click while the later changes are read would open a second dialog.
  if (isAsking) return false;
  isAsking = true;
  const id = String(change.id);
  const question = action === "restore" ? await restoreQuestion(change.id) : say(`${action}Question`, id, whose(change));
  isAsking = false;
  return confirmed(question, say(action));
}

/** @param {Summary} change */
function whose({ author }) {
  if (author === null) return say("someone");
  return author === server.session?.user ? say("you") : author;
}

/** @param {number} id */
async function restoreQuestion(id) {
  // If the history can't be read, the restore itself will say why.
  const later = await laterChanges(id).catch(() => []);
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const author of later.filter(({ isReverted }) => !isReverted).map(whose)) counts.set(author, (counts.get(author) ?? 0) + 1);
  const authors = [...counts].map(([author, count]) => say("changesBy", author, count));
  return authors.length > 0 ? say("restoreQuestion", String(id), authors.join(say("separator"))) : say("restoreAllQuestion", String(id));
}
