// How often the LLM agrees with people, so that a bad teacher is seen before it is believed.

/** @import { Labelling } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { note, percent } from "../core/parts.js";
import { say } from "./words.js";

/** @typedef {Labelling["agreement"]} Agreement */

const MIN_ASKED = 20;
const MIN_SHARE = 0.85;

/** @param {Agreement} agreement */
const isLow = ({ asked, agreed }) => asked >= MIN_ASKED && agreed / asked < MIN_SHARE;

/** @param {Agreement} agreement */
export function agreementText(agreement) {
  const { asked, agreed } = agreement;
  if (asked < MIN_ASKED) return say("agreementUnknown", asked, MIN_ASKED);
  return say("agreement", agreed, asked, percent(agreed, asked)) + (isLow(agreement) ? say("agreementIsLow", 100 * MIN_SHARE) : "");
}

/** @param {Agreement} agreement */
export function agreementNote(agreement) {
  const tone = agreement.asked < MIN_ASKED ? "info" : isLow(agreement) ? "warn" : "good";
  return note(tone, el("p.agreement", {}, agreementText(agreement)));
}

/** @param {Agreement} settled */
export const settledLine = ({ asked, agreed }) => asked > 0 && el("p.settled", {}, say("settled", agreed, asked, percent(agreed, asked)));
