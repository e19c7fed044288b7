// What the page sends, and its own data. The server's replies are in replies.d.ts.

/** @import { Mark, Route, SubjectName } from "./replies.js" */

/**
 * @typedef {Record<string, string>} Cells A question as a row of a table, by header.
 * @typedef {"approve" | "drop" | "revert" | "restore" | "retry"} ChangeAction
 *
 * @typedef {object} DraftFile
 * @property {string} name
 * @property {string | null} base The hash that it was opened at, or null for a new file.
 * @property {string | null} text Null to delete it.
 *
 * @typedef {Pick<Mark, "cells" | "expected" | "checkedBy">} DraftMark With `checkedBy`, it confirms a published mark.
 * @typedef {Pick<Route, "words" | "subject" | "type">} DraftRoute
 * @typedef {DraftMark | DraftRoute | SubjectName} RuleItem What analysts publish, besides files.
 * @typedef {{kind: "mark" | "route" | "subject", key: string}} ItemKey
 * @typedef {{files: DraftFile[], marks: DraftMark[], routes: DraftRoute[], subjects: SubjectName[], remove: ItemKey[]}} Draft
 *
 * @typedef {{added: string[], removed: string[]}} TermChanges
 * @typedef {"discarded" | "dropped" | "tookTheirs" | "replaced"} AsideCause
 * @typedef {Omit<DraftEntry, "time">} EntryContent
 *
 * @typedef {object} DraftEntry One thing in a draft. Drafts outlive releases, so no field may change its meaning.
 * @property {number} time
 * @property {DraftFile} [file]
 * @property {DraftFile} [typed] Beside a `file` that is deleted, what had been typed in it.
 * @property {TermChanges} [terms] Beside the glossary's `file`, what its text changes.
 * @property {DraftMark} [mark]
 * @property {DraftRoute} [route]
 * @property {SubjectName} [subject]
 * @property {ItemKey} [remove] Beside a `mark` or a `route`, the published one that it replaces.
 * @property {RuleItem} [removed] What a lone `remove` takes out, to show it.
 * @property {{time: number, cause: AsideCause}} [aside] When and why it left the draft.
 */

export {};
