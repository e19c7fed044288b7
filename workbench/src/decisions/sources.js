// The rule files, with the path of one decision lit up.

/** @import { Explanation, Step } from "../core/replies.js" */
/** @import { Result } from "./open.js" */
import { el, find, highlight } from "../core/dom.js";
import { goToFile } from "../core/navigation.js";
import { card, fileLabel, itemKindOf, linkButton, note, typeName } from "../core/parts.js";
import { afterDraw } from "../core/redraw.js";
import { server } from "../core/server.js";
import { decidingItem } from "./deciding-item.js";
import { explanation, open, rulesOnShow } from "./open.js";
import { say } from "./words.js";

const MAX_DECIDING_LINES = 4;

/** The files that the reader has opened or closed, for one question. */
let folds = { open, isOpen: /** @type {Map<string, boolean>} */ (new Map()) };

/** @param {string} text */
const linesOf = (text) => text.trimEnd().split(/\r\n|\r|\n/);

export function sourcesCard() {
  if (folds.open !== open) folds = { open, isOpen: new Map() };
  const rules = rulesOnShow();
  const explained = explanation()?.value?.explanation ?? null;
  return card(
    "rules",
    say("rules"),
    rules && !server.fault && server.status?.error && note("warn", say("notWhatIsOnDisk")),
    el("div", { id: "sources" }, ...(rules?.files ?? []).map(({ file, text }) => source(file, text, explained))),
  );
}

/** @param {string} file @param {string} text @param {Explanation | null} explained Made under this very text. */
function source(file, text, explained) {
  const decidedBy = explained?.decidedBy?.file === file ? explained.decidedBy : null;
  const steps = explained?.steps.filter((step) => step.file === file) ?? [];
  const role = decidedBy ? "decidedHere" : steps.length > 0 ? "passed" : "notReached";
  // Word routes and marks are read in their own lists, and not as rules.
  const isOfItems = itemKindOf(file) !== undefined || (explained !== null && decidingItem(explained) !== null);
  const isOpen = folds.isOpen.get(file) ?? (!isOfItems && role === (explained?.decidedBy ? "decidedHere" : "passed"));
  const heading = el(
    "button.fold",
    { type: "button", "aria-expanded": isOpen, onclick: () => folds.isOpen.set(file, !isOpen) },
    el("code", {}, fileLabel(file)),
    explained && el("span.role", {}, say(role)),
  );
  return el(
    "div.file",
    { "data-key": file, "data-role": explained ? role : undefined },
    el("h3", {}, heading, isOpen && linkButton(say("openFile"), () => goToFile(file, decidedBy?.line ?? null))),
    isOpen && el("ol.listing", {}, ...linesOf(text).map((source, index) => line(source, index + 1, steps))),
  );
}

/** @param {string} file */
export function revealDecidingLine(file) {
  folds.isOpen.set(file, true);
  afterDraw(() => {
    const deciding = find('[data-role="decidedHere"] .deciding');
    deciding?.scrollIntoView({ block: "center" });
    deciding?.focus({ preventScroll: true });
  });
}

/** The line that wrote the type and the condition that led to it, to show beside the type. @param {Result} result */
export function decidingLines({ explanation: { decidedBy, steps }, rules }) {
  const text = rules.files.find(({ file }) => file === decidedBy?.file)?.text;
  if (!decidedBy || text === undefined) return null;
  const lines = linesOf(text);
  const before = steps.filter((step) => step.file === decidedBy.file && step.line <= decidedBy.line);
  const branch = before.filter((step) => step.step === "branch" && step.taken).slice(-1)[0];
  const between = lines.slice(branch?.line, decidedBy.line - 1);
  const isWithinBranch = branch && !between.some((source) => /^\s*@end/i.test(source));
  const first = isWithinBranch ? branch.line : decidedBy.line;
  const excerpt = lines.slice(first - 1, decidedBy.line).map((source) => source.trim());
  if (excerpt.length > MAX_DECIDING_LINES) excerpt.splice(1, excerpt.length - 2, "…");
  const written = excerpt.pop();
  return el("code.deciding-lines", {}, el("span", {}, excerpt.join(" ")), el("strong", {}, written));
}

/** @param {string} source @param {number} number @param {Step[]} allSteps */
function line(source, number, allSteps) {
  const steps = allSteps.filter((step) => step.line <= number && number <= step.endLine);
  // Columns count code points, as spreading a string does.
  const characters = [...source];
  const stretches = steps
    .filter((step) => step.step !== "branch")
    .map((step) => ({
      start: step.line === number ? step.column - 1 : source.search(/\S|$/),
      end: step.endLine === number ? step.endColumn - 1 : characters.length,
      wrap: (/** @type {string} */ text) => el(`mark.${outcome(step)}`, {}, text),
    }));
  const notes = steps.filter((step) => step.endLine === number).map(remark);
  const kind = lineKind(source, steps);
  return el(
    `li.line.${kind}`,
    { "data-line": number, tabindex: kind === "deciding" ? -1 : undefined },
    el("code", {}, ...highlight(characters, stretches)),
    notes.some(Boolean) && el("p.notes", {}, ...notes),
  );
}

/** @param {string} source @param {Step[]} steps */
function lineKind(source, steps) {
  if (steps.some((step) => step.step === "write" && step.wrote)) return "deciding";
  if (steps.some((step) => step.step === "branch" && step.taken)) return "taken";
  if (steps.length > 0) return "visited";
  return source.trimStart().startsWith("@#") ? "comment" : "plain";
}

/**
 * A test under `not` shows the condition's result, which is the opposite of its own.
 * @param {Exclude<Step, {step: "branch"}>} step
 */
function outcome(step) {
  if (step.step === "test") return step.result !== step.negated ? "true" : "false";
  return step.wrote ? "wrote" : "empty";
}

/** A step's result in words, so that it doesn't rest on colour alone. @param {Step} step */
function remark(step) {
  if (step.step === "branch") return null;
  const kind = outcome(step);
  if (step.step === "write") return el(`span.${kind}`, {}, say(kind, typeName(step.wrote ?? "")));
  // What a test of the question read is on show already.
  const readsQuestion = /^\w+\(\s*(wording|question)\s*,/.test(step.source);
  const detail = step.matched
    ? say("found", step.matched.text)
    : !readsQuestion && say("read", JSON.stringify(step.value));
  return el(`span.${kind}`, {}, say(kind), step.negated && say("negated"), detail && el("bdi", {}, ` · ${detail}`));
}
