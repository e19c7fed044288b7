// The admin listener's JSON, as far as the page reads it.

/**
 * @typedef {{file: string, line: number}} Place
 * @typedef {{keyword: string, list: string | null, text: string}} Match
 *
 * @typedef {object} Edit
 * @property {string} revision
 * @property {string | null} held Why it waits for approval.
 * @property {boolean} pageMayApprove
 * @property {{name: string}[]} files
 * @property {number} questions
 * @property {number} changed
 * @property {{from: string, to: string, questions: number}[]} changes
 * @property {{question: string, from: string, to: string, decidedBy: Place | null}[]} examples
 *
 * @typedef {object} Status
 * @property {Edit | null} lastEdit
 * @property {{subjects: string[], percent: number | null} | null} rollout
 * @property {string} version
 * @property {string} revision
 * @property {string} loadedAt
 * @property {string | null} error
 * @property {string | null} warning
 * @property {{kind: string, message: string}[]} alerts
 * @property {"files" | "builtIn" | "state" | "partial"} source
 * @property {string[]} rulesDirs
 * @property {string[]} modes
 * @property {number} examples
 * @property {number} tests
 * @property {boolean} observe
 * @property {{path: string, count: number}[]} chatPaths
 * @property {{upstream: string, address: string | null, healthy: boolean}[]} upstreams
 *
 * @typedef {{revision: string, files: {file: string, text: string}[]}} Rules
 *
 * @typedef {object} Decision
 * @property {string} id
 * @property {string} time
 * @property {string} question
 * @property {string} type
 * @property {Place | null} decidedBy
 * @property {{type: string, decidedBy: Place | null, lacksLlmAnswer: boolean} | null} now
 *   What the live rules make of it, if other rules made it.
 *
 * @typedef {{id: string, name: string | null, sample: string, count: number}} Subject
 * @typedef {{enabled: boolean, decisions: Decision[], subjects: Subject[]}} Recent
 *
 * @typedef {Place & {column: number, endLine: number, endColumn: number, source: string}} Span
 * @typedef {{matched: Match | null, blanked: Match | null, span: {start: number, end: number} | null}} Found
 * @typedef {Span & Found & {step: "test", result: boolean, value: unknown}} Test
 * @typedef {Test | Span & ({step: "branch", taken: boolean} | {step: "write", wrote: string | null})} Step
 *
 * @typedef {object} Guess
 * @property {string} type
 * @property {number} confidence
 * @property {number} none
 * @property {number} followUp
 * @property {"builtIn" | "encoder"} model
 * @property {{text: string, weight: number}[]} features
 *
 * @typedef {object} Explanation
 * @property {string} question
 * @property {string} wording
 * @property {string} incoming
 * @property {string} type
 * @property {"rule" | "nothingWritten" | "modeOff" | "notRoutable" | "tooCostly"} reason
 * @property {Place | null} decidedBy
 * @property {string} revision
 * @property {{question: string, type: string}[]} history
 * @property {Step[]} steps
 * @property {{type: string, decidedBy: Place | null} | null} overruled
 * @property {{id: string, name: string | null} | null} subject
 * @property {Place | null} example
 * @property {Guess | null} guess
 * @property {string | null} llmCause
 * @property {string | null} llm A type, or why there is none.
 */

import { language } from "./words.js";

const TIMEOUT_MS = 5_000;
/** A trial may wait for the site's LLM. */
const TRIAL_TIMEOUT_MS = 60_000;

/** The server answered, and said no. */
export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} path @param {RequestInit} [init] */
async function call(path, init) {
  // fetch() refuses a plain relative URL if the page's own address had a password in it.
  const url = new URL(path, location.origin + location.pathname);
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS), ...init });
  if (response.ok) return response.json();
  // A proxy in between may answer with a page of its own.
  const body = await response.json().catch(() => null);
  throw new Refusal(response.status, body?.error ?? `HTTP ${response.status}`);
}

/** @returns {Promise<Status>} */
export const status = () => call(`status?lang=${language}`);

/** @param {string} revision @returns {Promise<unknown>} */
export const approve = (revision) =>
  call(`workbench/approve/${encodeURIComponent(revision)}?lang=${language}`, { method: "POST" });
/** @returns {Promise<Rules>} */
export const rules = () => call("workbench/rules");

/** @returns {Promise<Recent>} */
export const recent = () => call("workbench/recent");

/** @param {string} id @returns {Promise<Explanation>} */
export const explainRecent = (id) => call(`workbench/recent/${encodeURIComponent(id)}`);

/** @param {string} body @returns {Promise<Explanation>} */
export const explain = (body) =>
  call(`explain?lang=${language}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body,
    signal: AbortSignal.timeout(TRIAL_TIMEOUT_MS),
  });
