// What an audit found: our accuracy beside that of leaving the user's choice.

/** @import { Rate, Score } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { hint, note, percent, subjectName } from "../core/parts.js";
import { day } from "../core/time.js";
import { intervalChart } from "./charts.js";
import { say } from "./words.js";

/** The days, and any subjects, that it was drawn from. @param {Score} score */
export function auditScope({ since, until, onlyIn }) {
  const [first, last] = [day(new Date(since)), day(new Date(until))];
  const days = first === last ? first : say("fromTo", first, last);
  return onlyIn ? say("onlyIn", days, onlyIn.map(subjectName).join(say("separator"))) : days;
}

/** @param {Score | null} score */
export function scoreChart(score) {
  if (!score?.router || !score.usersChoice) {
    return [el("p.not-measured", {}, say("notMeasured")), hint(say("whyNotMeasured"))];
  }
  const { router, usersChoice, marked, size, unclear, waiting, population, picks } = score;
  return [
    el("dl.rates", {}, rate("router", router), rate("usersChoice", usersChoice)),
    el("p.picks", {}, say("picks", picks.overruled, picks.right, picks.mended, picks.wrong)),
    hint(say("basis", marked, population, auditScope(score)), unclear > 0 && say("leftOut", unclear)),
    marked + unclear < size && note("info", say("unfinished"), waiting > 0 && say("waitingMarks", waiting)),
  ];
}

/** @param {"router" | "usersChoice"} name @param {Rate} value */
function rate(name, value) {
  return el(
    `div.rate.${name}`,
    {},
    el("dt", {}, say(name)),
    el("dd", {}, el("strong", {}, percent(value.share)), el("span.quiet", {}, say("interval", percent(value.low), percent(value.high)))),
    el("dd.scale", {}, intervalChart(value)),
  );
}
