// The admin listener's routes.

/** @import * as T from "./types.js" */
import { call, download } from "./http.js";

/** Short, so that a server that hangs is soon shown as lost. */
const POLLED = { timeoutMs: 12_000 };

const segment = encodeURIComponent;
/** @param {string} path @param {unknown} [value] */
const post = (path, value = {}) => call(path, { body: JSON.stringify(value) });

/** @returns {Promise<T.Session>} */
export const session = () => call("workbench/session", POLLED);

/** @param {string} name @param {string} password @returns {Promise<{session: string}>} */
export const signIn = (name, password) => post("workbench/sign-in", { name, password });

export const signOut = () => post("workbench/sign-out");

/** @returns {Promise<T.Status>} */
export const status = () => call("status", POLLED);

/** @returns {Promise<T.Recent>} */
export const recent = () => call("workbench/recent", POLLED);

/** @returns {Promise<T.Rules>} */
export const rules = () => call("workbench/rules");

/** @param {Record<string, string | number | null>} query @returns {Promise<T.Page>} */
export const decisions = (query) => call("workbench/decisions", { query });

/** @param {T.Decision} decision @returns {Promise<T.Explanation>} */
export const explainDecision = ({ id, at }) => call(`workbench/recent/${segment(id)}`, { query: { at } });

/** @param {string} body A request or cells, as JSON. @returns {Promise<T.Explanation>} */
export const explain = (body) => call("explain", { body });

/** @param {string} subject @returns {Promise<T.Queue>} */
export const queue = (subject) => call("workbench/queue", { query: { subject } });

/** @param {File} table @param {string | null} encoding @returns {Promise<T.Survey>} */
export const classify = (table, encoding) =>
  call("workbench/classify", { query: { name: table.name, encoding }, body: table });

/** @returns {Promise<T.Files>} */
export const files = () => call("workbench/files");

/** @param {string} name @param {number | null} directory @returns {Promise<T.FileText>} */
export const file = (name, directory) => call("workbench/file", { query: { name, directory } });

/** @param {{text: string, offset: number} | {question: string}} query @returns {Promise<T.Marks>} */
export const marks = (query) => call("workbench/marks", { query });

/** @returns {Promise<{entries: Record<string, T.DraftEntry>}>} */
export const draft = () => call("workbench/draft");

/** @param {Record<string, T.DraftEntry | null>} entries Null removes one. */
export const saveDraft = (entries) => post("workbench/draft", { entries });

/** @param {T.Draft} draft @returns {Promise<T.Check>} */
export const check = (draft) => post("workbench/check", draft);

/** @param {T.Draft} draft @returns {Promise<T.Preview>} */
export const preview = (draft) => post("workbench/preview", draft);

/** @param {T.Draft} draft @returns {Promise<T.Verdict>} */
export const publish = (draft) => post("workbench/publish", draft);

/** @param {T.Draft} draft */
export const downloadDraft = (draft) =>
  download("intentgate-draft.zip", "workbench/download", { body: JSON.stringify(draft) });

/** @param {number | null} before @returns {Promise<T.Changes>} */
export const changes = (before) => call("workbench/changes", { query: { before } });

/** @param {number} id @returns {Promise<T.ChangeDetails>} */
export const change = (id) => call(`workbench/changes/${id}`);

/** @param {number} id @param {T.ChangeAction} action @returns {Promise<T.Verdict | {}>} A drop has no verdict. */
export const actOnChange = (id, action) => post(`workbench/changes/${id}/${action}`);

/** @typedef {{since: string, until: string}} Period Either date may be empty. */

/** @param {Period} period @returns {Promise<T.Report>} */
export const report = (period) => call("workbench/report", { query: period });

/** @param {Period} period @param {"xlsx" | "html"} format */
export function downloadReport(period, format) {
  const name = ["intentgate-report", period.since, period.until].filter(Boolean).join("_");
  return download(`${name}.${format}`, "workbench/report", { query: { ...period, format } });
}

/** @returns {Promise<{audits: T.Score[]}>} */
export const audits = () => call("workbench/audits");

/** @param {Period} period @param {number} size @returns {Promise<T.Audit>} */
export const drawAudit = ({ since, until }, size) =>
  post("workbench/audits", { since: since || null, until: until || null, size });

/** @param {string} name @returns {Promise<T.Audit>} */
export const audit = (name) => call(`workbench/audits/${segment(name)}`);

/** @param {string} name @param {string} id @param {string} mark @returns {Promise<T.Audit>} */
export const markAudit = (name, id, mark) => post(`workbench/audits/${segment(name)}`, { id, mark });
