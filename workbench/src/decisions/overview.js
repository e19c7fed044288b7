// The counts above the list of decisions. Each is of the rows that the list has.

/** @import { Decision } from "../core/replies.js" */
/** @import { Outcomes } from "./outcomes.js" */
import { el } from "../core/dom.js";
import { TYPES, button, failed, linkButton, typeName } from "../core/parts.js";
import { isChanged } from "./outcomes.js";
import { say } from "./words.js";

/** Only the reader turns it on or off. */
export let onlyChanged = false;

/** @param {Decision[]} decisions */
export const narrowed = (decisions) => (onlyChanged ? decisions.filter(isChanged) : decisions);

/** How many of them the live rules would change. @param {Outcomes} outcomes */
export function effect({ decisions, awaited }) {
  const [changed, earlier] = [decisions.filter(isChanged).length, decisions.filter(({ now }) => now).length];
  if (earlier === 0 && !onlyChanged && !awaited?.failure) return null;
  const counts = earlier > 0 ? say("changed", changed, earlier) : say("noneEarlier");
  const failure = awaited && failed(awaited.failure, linkButton(say("retry"), () => awaited.expire()));
  return el(
    changed > 0 ? "div.effect.changed" : "div.effect",
    { "aria-busy": awaited !== null },
    failure || el("span", {}, awaited ? say("tryingLiveRules") : counts),
    (changed > 0 || onlyChanged) && button(say("onlyChanged"), () => (onlyChanged = !onlyChanged), { "aria-pressed": onlyChanged }),
  );
}

/** @param {Decision[]} decisions */
export function chart(decisions) {
  const columns = TYPES.map((type) => {
    const count = decisions.filter((decision) => decision.type === type).length;
    const now = decisions.filter((decision) => (decision.now ?? decision).type === type).length;
    const bar = el("rect", { width: `${(100 * count) / Math.max(1, decisions.length)}%`, height: "100%", rx: 2 });
    return el(
      "li",
      { "data-type": type },
      el("span.name", {}, typeName(type)),
      el("span.count", {}, now === count ? String(count) : `${count} → ${now}`),
      el("svg", { "aria-hidden": true }, bar),
    );
  });
  return el("ul.chart", {}, ...columns);
}
