// What the page knows of the server, and the poll that keeps it fresh.

/** @import { Listing, Outcome, Recent, Session, Status } from "./replies.js" */
import * as api from "./api.js";
import { Refusal, isRefusal } from "./http.js";
import { language } from "./language.js";
import { Query } from "./query.js";
import { redraw } from "./redraw.js";

const POLL_MS = 1_000;
const HELD_ON_DISK = "IG601";
const SET_ASIDE_ON_DISK = "IG602";

export const server = {
  session: /** @type {Session | null} */ (null),
  status: /** @type {Status | null} */ (null),
  recent: /** @type {Recent | null} */ (null),
  /** Why the last poll failed. */
  fault: /** @type {unknown} */ (null),
  /** What became of the latest change while the page was open, until anything else happens to the rules. */
  news: /** @type {Pick<Outcome, "verdict" | "change" | "revision" | "skipped"> & {colleague?: string | null} | null} */ (null),
};

/** Rises when the server is found again, when someone signs in, and when this page makes a change. */
let epoch = 0;
let polls = 0;
let nextPoll = 0;
/** Who last had a role on this page, and in which subjects. */
let lastReader = "";

/** Only a sign-in proxy in front of the server refuses to say who is signed in. */
export const isProxySessionOver = () => isRefusal(server.fault, 401);

export const isStoreDown = () => server.fault instanceof Refusal && server.fault.isOfStore;

/** An input for any query that should be tried again on a new connection. */
export const connection = () => [epoch, language];

/** An input for any query whose answer depends on the rules, on disk or live. */
export const rulesState = () => [connection(), server.status && !hasReplicas(server.status) && server.status.loadedAt, server.status && standing(server.status)];

/** Each poll may then reach another process, with files of its own. @param {Status} status */
const hasReplicas = ({ replicas }) => replicas.length > 1;

/** @param {Status} status */
function standing(status) {
  const { revision, pid, modes, diagnostics } = status;
  if (hasReplicas(status)) return JSON.stringify([revision, modes]);
  const faults = diagnostics.map(({ code, file, line, column }) => [code, file, line, column]);
  return JSON.stringify([revision, pid, modes, faults]);
}

/** @type {Query<Listing>} */
const listing = new Query();

/** The files, routes and names that serve. */
export const siteFiles = () => listing.need(rulesState(), api.files);

/** Why the files on disk aren't what serves, if so. @param {Status} status */
export function diskState({ error, diagnostics }) {
  if (!error) return null;
  if (diagnostics.some(({ code }) => code === HELD_ON_DISK)) return "held";
  return diagnostics.some(({ code }) => code === SET_ASIDE_ON_DISK) ? "setAside" : "refused";
}

/** Shows what became of a change that this page made. @param {Outcome | null} verdict */
export function announce(verdict) {
  server.news = verdict;
  redraw();
  return refresh();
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
    if (isAnotherReader(seen.session)) {
      // The views still hold questions that this one may not be allowed to read.
      location.reload();
    } else {
      noteChanges(seen);
      Object.assign(server, seen, { fault: null });
    }
  } catch (failure) {
    if (turn !== polls) return;
    server.fault = failure;
    server.news = null;
  }
  // If the proxy uses Basic authentication, each further try would make the browser ask again.
  if (!isProxySessionOver()) nextPoll = setTimeout(poll, POLL_MS);
  redraw();
}

async function look() {
  const session = await api.session();
  if (session.role === null && !session.isGuest) return { session, status: null, recent: null };
  try {
    const [status, recent] = await Promise.all([api.status(), session.isGuest ? null : api.recent()]);
    return { session, status, recent };
  } catch (failure) {
    if (!isRefusal(failure, 401) && !isRefusal(failure, 403)) throw failure;
    // The session ended, or lost its role, between the calls.
    const after = await api.session();
    if (JSON.stringify(after) === JSON.stringify(session)) throw failure;
    return { session: after, status: null, recent: null };
  }
}

/** @param {Session} session */
function isAnotherReader({ user, role, subjects }) {
  if (role === null) return false;
  const before = lastReader;
  lastReader = JSON.stringify([user, subjects?.map(({ id }) => id.toLowerCase())]);
  return before !== "" && before !== lastReader;
}

/** @param {{session: Session, status: Status | null}} seen */
function noteChanges({ session, status }) {
  if (server.fault || session.role !== server.session?.role || session.user !== server.session?.user) epoch++;
  const { status: before, news } = server;
  if (news?.verdict === "held" && !status?.held.some(({ id }) => id === news.change)) server.news = null;
  if (!before || !status || standing(before) === standing(status)) return;
  if (before.revision === status.revision) server.news = null;
  // A verdict that announced this revision has more to say than a poll.
  else if (news?.verdict !== "live" || news.revision !== status.revision) {
    const { revision, lastEdit } = status;
    const change = lastEdit?.revision === revision && lastEdit.held === null ? lastEdit.change : null;
    const colleague = change !== null && lastEdit?.author !== session.user ? lastEdit?.author : null;
    server.news = { verdict: "live", change, revision, skipped: 0, colleague };
  }
}
