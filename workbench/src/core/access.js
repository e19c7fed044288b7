// What this user may do, so that the page offers only that. The server enforces it.

/** @import { Cells } from "./types.js" */
import { TABS } from "./navigation.js";
import { server } from "./server.js";
import { knownSubjects } from "./subjects.js";

const SUBJECT = "sentence.subjectId";

export const isEditor = () => server.session?.role === "editor";

/** At a new site, before its first account. A guest reads rules and tries questions, and has no draft. */
export const isGuest = () => server.session?.isGuest ?? false;

export const isLimited = () => Boolean(server.session?.subjects);

/** A file bears on every subject. */
export const mayDraftFiles = () => !isGuest() && !isLimited();

/** How the command for this site's accounts starts. */
export const accountCommand = () => server.session?.accountCommand ?? "intentgate user";

export function offeredTabs() {
  if (isGuest()) return TABS.filter((tab) => tab === "decisions" || tab === "edit");
  return TABS.filter((tab) => tab !== "trail" || server.session?.readsTrail);
}

/** Whether this user may change what holds in this subject, or with none, in all. @param {string | null | undefined} id */
export function mayChangeIn(id) {
  return server.session?.subjects?.some((subject) => subject.id.toLowerCase() === id?.toLowerCase()) ?? true;
}

export const ownSubjects = () => knownSubjects().filter(({ id }) => mayChangeIn(id));

/** A form's subject. For a limited account it is always one of its own. @param {string} chosen */
export const subjectOrOwn = (chosen) => (mayChangeIn(chosen) ? chosen : (ownSubjects()[0]?.id ?? ""));

/**
 * The cells of this user's mark on a question, or null if they can make none. A limited account's mark is limited to
 * the question's subject, which for a question with none is the account's only one.
 * @param {Cells} cells @returns {Cells | null}
 */
export function markableCells(cells) {
  const subjects = server.session?.subjects;
  if (!subjects) return isGuest() ? null : cells;
  const { "subject.name": name, ...rest } = cells;
  const meant = subjects.filter((subject) => !name || subject.name?.toLowerCase() === name.toLowerCase());
  const id = cells[SUBJECT] ?? (meant.length === 1 ? meant[0]?.id : undefined);
  if (!id || !mayChangeIn(id)) return null;
  const limits = new Set(["subject", ...(cells.only ?? "").split(",").filter(Boolean)]);
  return { ...rest, [SUBJECT]: id, only: [...limits].join(",") };
}
