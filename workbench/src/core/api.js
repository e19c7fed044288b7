// The admin listener's routes.

/** @import * as R from "./replies.js" */
/** @import * as T from "./types.js" */
import { call, download } from "./http.js";

/** Short, so that a server that hangs is soon shown as lost. */
const POLLED = { timeoutMs: 12_000 };
/** After many wrong passwords, the server lets each try wait. */
const PACED = { timeoutMs: 20_000 };

const segment = encodeURIComponent;
/** @param {string} path @param {unknown} [value] @param {{timeoutMs?: number}} [options] */
const post = (path, value = {}, options = {}) => call(path, { body: JSON.stringify(value), ...options });

/** @returns {Promise<R.Session>} */
export const session = () => call("workbench/session", POLLED);

/** @param {string} name @param {string} password @param {string | null} browser @returns {Promise<R.SignedIn>} */
export const signIn = (name, password, browser) => post("workbench/sign-in", { name, password, browser }, PACED);

/** @param {string} key @param {string} name @param {string} password @returns {Promise<R.SignedIn>} */
export const makeFirstEditor = (key, name, password) => post("workbench/first-editor", { key, name, password }, PACED);

/** @param {string} current @param {string} next @returns {Promise<R.SignedIn>} */
export const changePassword = (current, next) => post("workbench/password", { current, new: next }, PACED);

export const signOut = () => post("workbench/sign-out");

/** @returns {Promise<R.Status>} */
export const status = () => call("status", POLLED);

/** @returns {Promise<R.Recent>} */
export const recent = () => call("workbench/recent", POLLED);

/** @returns {Promise<R.Sources>} */
export const rules = () => call("workbench/rules");

/** @param {Record<string, string | number | null>} query @returns {Promise<R.Found>} */
export const decisions = (query) => call("workbench/decisions", { query });

/** @param {R.Decision} decision @returns {Promise<R.Explanation>} */
export const explainDecision = ({ id, at }) => call(`workbench/recent/${segment(id)}`, { query: { at } });

/** @param {number[]} positions @returns {Promise<R.Outcomes>} */
export const outcomes = (positions) => post("workbench/outcomes", { positions });

/** @param {string} body A request or cells, as JSON. @returns {Promise<R.Explanation>} */
export const explain = (body) => call("explain", { body });

/** @param {string} subject @returns {Promise<R.Queue>} */
export const queue = (subject) => call("workbench/queue", { query: { subject } });

/** @param {File} table @param {string | null} encoding @returns {Promise<R.Classified>} */
export const classify = (table, encoding) =>
  call("workbench/classify", { query: { name: table.name, encoding }, body: table });

/** @returns {Promise<R.OwnUpload>} */
export const upload = () => call("workbench/upload");

export const removeUpload = () => post("workbench/upload/remove");

/** @returns {Promise<R.Labelling>} */
export const labelling = () => call("workbench/labelling");

/** @param {"traffic" | "upload"} source @returns {Promise<R.Labelling>} */
export const startLabelling = (source) => post("workbench/labelling/start", { source });

/** @param {"stop" | "resume" | "discard"} action @returns {Promise<R.Labelling>} */
export const actOnLabelling = (action) => post(`workbench/labelling/${action}`);

/** @returns {Promise<R.LlmLabels>} */
export const llmLabels = () => call("workbench/labelling/labels");

/** @returns {Promise<R.Outcome>} */
export const acceptLabels = () => post("workbench/labelling/accept");

/** @returns {Promise<R.Listing>} */
export const files = () => call("workbench/files");

/** @param {string} name @param {number | null} directory @returns {Promise<R.FileText>} */
export const file = (name, directory) => call("workbench/file", { query: { name, directory } });

/** @param {{text: string, offset: number, by?: string} | {question: string}} query @returns {Promise<R.Marks>} */
export const marks = (query) => call("workbench/marks", { query });

/** @returns {Promise<R.SecondLook>} */
export const secondLook = () => call("workbench/second-look");

/** @returns {Promise<R.Terms>} */
export const terms = () => call("workbench/terms");

/** @returns {Promise<{entries: Record<string, T.DraftEntry>}>} */
export const draft = () => call("workbench/draft");

/** @param {Record<string, T.DraftEntry | null>} entries Null removes one. */
export const saveDraft = (entries) => post("workbench/draft", { entries });

/** @param {T.Draft} draft @returns {Promise<R.Preview>} */
export const check = (draft) => post("workbench/check", draft);

/** @param {T.Draft} draft @returns {Promise<R.Preview>} */
export const preview = (draft) => post("workbench/preview", draft);

/** @param {T.Draft} draft @returns {Promise<R.Outcome>} */
export const publish = (draft) => post("workbench/publish", draft);

/** @param {T.Draft} draft */
export const downloadDraft = (draft) =>
  download("intentgate-draft.zip", "workbench/download", { body: JSON.stringify(draft) });

/** @param {File} zip @returns {Promise<R.LoadedDraft>} */
export const loadDraft = (zip) => call("workbench/load", { body: zip });

/** @param {number | null} before @returns {Promise<R.Changes>} */
export const changes = (before) => call("workbench/changes", { query: { before } });

/** @param {number} id @returns {Promise<R.ChangeDetail>} */
export const change = (id) => call(`workbench/changes/${id}`);

/** @param {number} id @param {T.ChangeAction} action @returns {Promise<R.Outcome | {}>} A drop has no verdict. */
export const actOnChange = (id, action) => post(`workbench/changes/${id}/${action}`);

/** @param {{before: number | null, who: string, action: string}} query @returns {Promise<R.Trail>} */
export const trail = (query) => call("workbench/trail", { query });

/** @typedef {{since: string, until: string}} Period Either date may be empty. */

/** @param {Period} period @returns {Promise<R.Usage>} */
export const report = (period) => call("workbench/report", { query: period });

/** @param {Period} period @param {"xlsx" | "html"} format */
export function downloadReport(period, format) {
  const name = ["intentgate-report", period.since, period.until].filter(Boolean).join("_");
  return download(`${name}.${format}`, "workbench/report", { query: { ...period, format } });
}

/** @returns {Promise<R.Audits>} */
export const audits = () => call("workbench/audits");

/** @param {Period} period @param {number} size @param {string} subject @returns {Promise<R.BlindAudit>} */
export const drawAudit = ({ since, until }, size, subject) =>
  post("workbench/audits", { since: since || null, until: until || null, size, subject: subject || null });

/** @param {string} name @returns {Promise<R.BlindAudit>} */
export const audit = (name) => call(`workbench/audits/${segment(name)}`);

/** @param {string} name @param {string} id @param {string} mark @returns {Promise<R.BlindAudit>} */
export const markAudit = (name, id, mark) => post(`workbench/audits/${segment(name)}`, { id, mark });
