// What the page knows of the server, and the poll that keeps it fresh.

/** @import { Recent, Session, Status } from "./types.js" */
import * as api from "./api.js";
import { isRefusal } from "./http.js";
import { language } from "./language.js";
import { Query } from "./query.js";
import { redraw } from "./redraw.js";

const POLL_MS = 1_000;

export const server = {
  session: /** @type {Session | null} */ (null),
  status: /** @type {Status | null} */ (null),
  recent: /** @type {Recent | null} */ (null),
  /** Why the last poll failed. */
  fault: /** @type {unknown} */ (null),
  /** The revision that went live while the page was open, until anything else happens to the rules. */
  justLive: /** @type {string | null} */ (null),
  /** This page has written files, and nothing has happened to the rules since. */
  isGoingLive: false,
};

/** Rises when the server is found again, when someone signs in, and when this page writes files. */
let epoch = 0;
let polls = 0;
let nextPoll = 0;

export const isEditor = () => server.session?.role === "editor";
export const isTokenWrong = () => isRefusal(server.fault, 401);

/** An input for any query that should be tried again on a new connection. */
export const connection = () => [epoch, language];

/** An input for any query whose answer depends on the rules, on disk or live. */
export const rulesState = () => [connection(), server.status?.loadedAt, server.status && standing(server.status)];

/** @param {Status} status */
function standing({ revision, pid, modes, diagnostics, lastEdit }) {
  const faults = diagnostics.map(({ code, file, line, column }) => [code, file, line, column]);
  return JSON.stringify([revision, pid, modes, faults, lastEdit?.held ? lastEdit.revision : null]);
}

/** @type {Query<import("./types.js").Files>} */
const listing = new Query();

/** The rule files as they are on disk. */
export const siteFiles = () => listing.need(rulesState(), api.files);

/** Those with names, and those that questions have had, up to the last poll. */
export function knownSubjects() {
  const subjects = [...(siteFiles().value?.subjects ?? []), ...(server.recent?.subjects ?? [])];
  return [...new Map(subjects.map((subject) => [subject.id.toLowerCase(), subject])).values()];
}

/** Follows a write of this page's, which takes a moment to go live. @param {{revision: string}} written */
export function awaitLive({ revision }) {
  const isLive = server.status?.revision === revision;
  server.justLive = isLive ? revision : null;
  server.isGoingLive = !isLive;
}

/** Reads everything again, as after a write. */
export function refresh() {
  epoch++;
  return poll();
}

export async function poll() {
  clearTimeout(nextPoll);
  const turn = ++polls;
  try {
    const seen = await look();
    if (turn !== polls) return;
    noteChanges(seen);
    Object.assign(server, seen, { fault: null });
  } catch (failure) {
    if (turn !== polls) return;
    server.fault = failure;
    server.justLive = null;
    server.isGoingLive = false;
  }
  // Each further try with a wrong token would make the browser ask for it again.
  if (!isTokenWrong()) nextPoll = setTimeout(poll, POLL_MS);
  redraw();
}

async function look() {
  const session = await api.session();
  const signedOut = { session: { ...session, user: null, role: null }, status: null, recent: null };
  if (session.role === null) return signedOut;
  try {
    const [status, recent] = await Promise.all([api.status(), api.recent()]);
    return { session, status, recent };
  } catch (failure) {
    if (isRefusal(failure, 401) && session.canSignIn) return signedOut;
    throw failure;
  }
}

/** @param {{session: Session, status: Status | null}} seen */
function noteChanges({ session, status }) {
  if (server.fault || session.role !== server.session?.role) epoch++;
  const before = server.status;
  if (!before || !status || standing(before) === standing(status)) return;
  server.justLive = before.revision === status.revision ? null : status.revision;
  server.isGoingLive = false;
}
