// Times and days, always in the server's zone, since its filters, reports and audits count days there.

import { server } from "./server.js";

const HALF_A_YEAR_MS = 182 * 86_400_000;

/** By zone. Null for one that this browser doesn't know. @type {Map<string, Intl.DateTimeFormat | null>} */
const formats = new Map();

/** @param {string} timeZone */
function formatIn(timeZone) {
  if (!formats.has(timeZone)) {
    try {
      const numeric = "numeric";
      const fields = /** @type {const} */ ({ year: numeric, month: numeric, day: numeric, hour: numeric, minute: numeric, second: numeric });
      formats.set(timeZone, new Intl.DateTimeFormat("en-US", { timeZone, hourCycle: "h23", ...fields }));
    } catch {
      formats.set(timeZone, null);
    }
  }
  return formats.get(timeZone);
}

/** @param {Date} date */
const browsersOffsetMs = (date) => -date.getTimezoneOffset() * 60_000;

/** How far the server's clocks were ahead of UTC at that time. @param {Date} date */
function offsetMs(date) {
  const { status } = server;
  if (!status) return browsersOffsetMs(date);
  const parts = formatIn(status.timeZone)?.formatToParts(date);
  if (!parts) return status.utcOffsetSeconds * 1000;
  const part = (/** @type {string} */ name) => Number(parts.find(({ type }) => type === name)?.value);
  const local = Date.UTC(part("year"), part("month") - 1, part("day"), part("hour"), part("minute"), part("second"));
  return local + date.getUTCMilliseconds() - date.getTime();
}

/** As YYYY-MM-DDThh:mm:ss. @param {Date} date */
const serversTime = (date) => new Date(date.getTime() + offsetMs(date)).toISOString().slice(0, 19);

/** As YYYY-MM-DD. @param {Date} date */
export const day = (date) => serversTime(date).slice(0, 10);

/** The time of day, with the date unless it is today. @param {string} time */
export function clock(time) {
  const [date, ofDay = ""] = serversTime(new Date(time)).split("T");
  return date === day(new Date()) ? ofDay : `${date} ${ofDay}`;
}

/** @param {import("./replies.js").Status} status */
export const zoneName = ({ timeZone }) => timeZone.replace(/^[+-]/, "UTC$&");

/** The name of the server's zone, if the browser's clocks differ from its own in summer or in winter. */
export function otherZone() {
  const dates = [new Date(), new Date(Date.now() - HALF_A_YEAR_MS)];
  if (!server.status || dates.every((date) => offsetMs(date) === browsersOffsetMs(date))) return null;
  return zoneName(server.status);
}
