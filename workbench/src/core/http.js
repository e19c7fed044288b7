// Calls to the admin listener: the language, the session, time limits and refusals.

/** @import { DiagnosticJson } from "./replies.js" */
import { language } from "./language.js";
import { store, stored } from "./storage.js";
import { say } from "./words.js";

/** Several servers may stand behind one proxy, under different paths. */
const SESSION_KEY = `intentgate.session:${location.pathname}`;
/** Reports, uploads and previews may each take a minute, and wait for another. */
const DEFAULT_TIMEOUT_MS = 180_000;

/** Kept here only if storage won't take it. @type {string | null} */
let unstoredSession = null;

/** The server answered, and said no. */
export class Refusal extends Error {
  /** @param {number} status @param {{error?: string, diagnostics?: DiagnosticJson[], readOnly?: boolean} | null} body */
  constructor(status, body) {
    super(body?.error ?? `HTTP ${status}`);
    this.status = status;
    this.diagnostics = body?.diagnostics ?? [];
    this.isOfStore = body?.readOnly === true;
  }
}

/** @param {unknown} failure @param {number} status */
export const isRefusal = (failure, status) => failure instanceof Refusal && failure.status === status;

/** Why a call failed, in the page's language. @param {unknown} failure */
export function reason(failure) {
  if (failure instanceof Refusal) return failure.message;
  const isTimeout = failure instanceof DOMException && failure.name === "AbortError";
  return say(isTimeout ? "timedOut" : "unreachable");
}

/** @param {string | null} session */
export function keepSession(session) {
  unstoredSession = store(SESSION_KEY, session) ? null : session;
}

/**
 * @typedef {object} Options
 * @property {Record<string, string | number | null>} [query] Empty values are left out.
 * @property {string | Blob} [body] Makes it a POST. A string is JSON.
 * @property {number} [timeoutMs]
 */

/** @param {string} path @param {Options} options */
async function send(path, { query = {}, body, timeoutMs = DEFAULT_TIMEOUT_MS }) {
  // fetch() refuses a plain relative URL if the page's own address had a password in it.
  const url = new URL(path, location.origin + location.pathname);
  for (const [key, value] of Object.entries({ ...query, lang: language })) {
    if (value !== null && value !== "") url.searchParams.set(key, String(value));
  }
  // Asked for JSON, a sign-in proxy whose session has ended answers 401, not with a redirect that fetch() can't follow.
  const headers = new Headers({ Accept: "application/json", "X-Intentgate-Page": "1" });
  const session = unstoredSession ?? stored(SESSION_KEY);
  if (session) headers.set("X-Intentgate-Session", session);
  if (typeof body === "string") headers.set("Content-Type", "application/json");

  const method = body === undefined ? "GET" : "POST";
  // It runs on after the headers, since it is for the body too.
  const limit = new AbortController();
  setTimeout(() => limit.abort(), timeoutMs);
  const response = await fetch(url, { method, headers, body, signal: limit.signal });
  if (response.ok) return response;
  // A proxy in between may answer with a page of its own.
  throw new Refusal(response.status, await response.json().catch(() => null));
}

/** @param {string} path @param {Options} [options] */
export async function call(path, options = {}) {
  return (await send(path, options)).json();
}

/** A plain link can't carry the session. @param {string} fileName @param {string} path @param {Options} options */
export async function download(fileName, path, options) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send(path, options)).blob());
  link.download = fileName;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DEFAULT_TIMEOUT_MS);
}
