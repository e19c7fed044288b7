// What the live rules make of listed decisions. The poll says so only for the latest ones.

/** @import { Decision, DecisionNow, Recent } from "../core/replies.js" */
import * as api from "../core/api.js";
import { Query } from "../core/query.js";
import { rulesState } from "../core/server.js";

const MAX_PER_CALL = 2_000;
const RETRY_MS = 1_000;

/**
 * @typedef {object} Outcomes
 * @property {Decision[]} decisions Each with its `now`.
 * @property {Query<void> | null} awaited The call that some of them wait for.
 */

/** @type {Query<void>} */
const asking = new Query();
/** By a decision's position. An answer under earlier rules stands in until the next comes, so that rows don't jump. */
const answers = /** @type {Map<number, {rules: string, now: DecisionNow | null}>} */ (new Map());

/** @param {Decision} decision */
export const isChanged = ({ type, now }) => now !== null && now.type !== type;

/** @param {Decision[]} decisions @param {Recent} recent @returns {Outcomes} */
export function withOutcomes(decisions, recent) {
  const rules = JSON.stringify([recent.revision, rulesState()]);
  const polled = new Map(recent.decisions.map(({ id, now }) => [id, now]));
  /** @type {number[]} */
  const unknown = [];
  /** @param {Decision} decision */
  const nowOf = ({ id, at, revision }) => {
    const now = polled.get(id) ?? null;
    if (now) answers.set(at, { rules, now });
    if (polled.has(id) || revision === recent.revision) return now;
    if (answers.get(at)?.rules !== rules) unknown.push(at);
    return answers.get(at)?.now ?? null;
  };
  const current = decisions.map((decision) => ({ ...decision, now: nowOf(decision) }));
  const positions = unknown.slice(0, MAX_PER_CALL);
  const awaited = positions.length > 0 ? asking.need([rules, positions], () => ask(positions, rules, recent.revision)) : null;
  forgetAllBut(decisions);
  return { decisions: current, awaited };
}

/** @param {number[]} positions @param {string} rules @param {string} revision */
async function ask(positions, rules, revision) {
  const reply = await api.outcomes(positions);
  // The rules have changed meanwhile, or the replica that answered is behind.
  if (reply.revision !== revision) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  else {
    const outcomes = new Map(reply.outcomes.map(({ at, now }) => [at, now]));
    for (const at of positions) answers.set(at, { rules, now: outcomes.get(at) ?? null });
  }
  asking.expire();
}

/** @param {Decision[]} listed */
function forgetAllBut(listed) {
  const positions = new Set(listed.map(({ at }) => at));
  for (const at of answers.keys()) {
    if (!positions.has(at)) answers.delete(at);
  }
}
