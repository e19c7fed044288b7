// The question on show, and its explanation under the live rules.

/** @import { Decision, Explanation, Sources } from "../core/replies.js" */
/** @import { Cells } from "../core/types.js" */
import * as api from "../core/api.js";
import { find } from "../core/dom.js";
import { isRefusal } from "../core/http.js";
import { Query } from "../core/query.js";
import { afterDraw } from "../core/redraw.js";
import { rulesState, server } from "../core/server.js";

/**
 * @typedef {object} Open
 * @property {"decision" | "typed" | "request" | "sample"} origin
 * @property {string} body For POST /explain.
 * @property {Decision} [decision]
 * @property {string} [sessionId] Of a pasted request, whose conversation a trial doesn't have.
 *
 * @typedef {object} Result
 * @property {Open} open
 * @property {Explanation} explanation
 * @property {Sources} rules Of the explanation's revision.
 * @property {boolean} isFromCells The server no longer has the decision, so its cells were tried instead.
 */

/** @type {Open | null} */
export let open = null;
let opened = 0;
/** @type {Query<Result>} */
const explaining = new Query();
/** @type {Query<Sources>} */
const liveRules = new Query();
/** @type {Sources | null} */
let lastRules = null;

/** @param {Open | null} next */
export function show(next) {
  if (open === null) explaining.value = null;
  open = next;
  opened++;
}

/** @param {Decision} decision */
export const showDecision = (decision) => show({ origin: "decision", decision, body: JSON.stringify(decision.cells) });

/** The last answer stays until the next one comes, so that the page doesn't jump. */
export function explanation() {
  const asked = open;
  return asked && explaining.need([opened, rulesState()], () => explain(asked));
}

export const rulesOnShow = () => explanation()?.value?.rules ?? liveRules.need(rulesState(), api.rules).value;

/** What a mark of the open question would be made of, once that is known. */
export function openCells() {
  const result = explanation()?.fresh;
  return open?.decision?.cells ?? (result && cellsOf(result));
}

/** @param {Result} result @returns {Cells} */
export function cellsOf({ open, explanation }) {
  // The server's text has personal data masked, as the traffic's has.
  if (open.origin === "typed") return { ...JSON.parse(open.body), query: explanation.question };
  if (open.origin !== "request") return JSON.parse(open.body);
  const { question, incoming, history, subject, tokens } = explanation;
  /** @type {Cells} */
  const cells = { query: question, incoming };
  if (history[0]) cells.previous = history[0].type;
  if (subject) cells["sentence.subjectId"] = subject.id;
  for (const { kind, text } of tokens.filter(({ kind }) => OWN_DATA.includes(kind))) {
    cells[`tokens.${kind}`] = [cells[`tokens.${kind}`], text].filter(Boolean).join("、");
  }
  return cells;
}

/** The kinds of token that name a table, a column or a value in one. */
export const OWN_DATA = ["METRIC", "DIMENSION", "DIMENSION_ENUM", "DATE_DIMENSION", "TABLE_NAME"];

/** @param {Open} asked @returns {Promise<Result>} */
async function explain(asked) {
  const isFirstAnswer = explaining.value?.open !== asked;
  // Steps point into one revision's sources, and a save can fall between the two requests.
  for (;;) {
    const answer = await ask(asked);
    const { revision } = answer.explanation;
    if (lastRules?.revision !== revision) lastRules = await api.rules();
    if (lastRules.revision !== revision) continue;
    if (isFirstAnswer) setTimeout(() => afterDraw(() => open === asked && bringIntoView()));
    return { open: asked, rules: lastRules, ...answer };
  }
}

/** @param {Open} asked */
async function ask({ decision, body }) {
  try {
    if (decision) return { explanation: await api.explainDecision(decision), isFromCells: false };
  } catch (failure) {
    if (!isRefusal(failure, 404) || !decision?.cells.query) throw failure;
  }
  return { explanation: await api.explain(body), isFromCells: decision !== undefined };
}

/** Scrolls no further than it must, since the list beside it may be under the pointer. */
function bringIntoView() {
  find("#answer .gist")?.scrollIntoView({ block: "nearest" });
}

/** The open decision, if the live rules are not the ones that made it. */
export const earlierDecision = () => (open?.decision?.revision === server.status?.revision ? null : open?.decision);
