// The period that the report covers, and that an audit is drawn from.

/** @import { Period } from "../core/api.js" */
import { actions, button, field, input } from "../core/parts.js";
import { day } from "../core/time.js";
import { say } from "./words.js";

const PRESET_DAYS = [7, 30];
const DAY_MS = 86_400_000;

/** A number is of the last days, which move on with the server's date. @type {Period | number} */
let chosen = 30;

/** @param {Period | number} choice @returns {Period} */
function datesOf(choice) {
  if (typeof choice !== "number") return choice;
  const first = new Date(Date.parse(day(new Date())) - (choice - 1) * DAY_MS);
  return { since: first.toISOString().slice(0, 10), until: "" };
}

export const period = () => datesOf(chosen);

export function periodControls() {
  const { since, until } = period();
  /** @param {string} label @param {Period | number} choice */
  const preset = (label, choice) => button(label, () => (chosen = choice), { "aria-pressed": since === datesOf(choice).since && until === "" });
  return [
    actions(...PRESET_DAYS.map((days) => preset(say("lastDays", days), days)), preset(say("allTime"), { since: "", until: "" })),
    actions(
      field(say("since"), input(since, (date) => (chosen = { since: date, until }), { type: "date" })),
      field(say("until"), input(until, (date) => (chosen = { since, until: date }), { type: "date" })),
    ),
  ];
}
