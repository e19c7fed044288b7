// The rule files, with the path of one decision lit up.

/** @import { Explanation, Rules, Step } from "./api.js" */
import { el, highlight } from "./dom.js";
import { typeName } from "./parts.js";
import { say } from "./words.js";

/**
 * @param {Rules} rules
 * @param {Explanation | null} explanation Made under these very rules.
 * @param {Map<string, boolean>} unfolded The files that the reader has opened or closed.
 */
export function sources(rules, explanation, unfolded) {
  const decidedBy = explanation?.decidedBy;
  return rules.files.map(({ file, text }) => {
    const steps = explanation?.steps.filter((step) => step.file === file) ?? [];
    const role = decidedBy?.file === file ? "decidedHere" : steps.length > 0 ? "passed" : "notReached";
    const isOpen = unfolded.get(file) ?? role === (decidedBy ? "decidedHere" : "passed");
    const heading = el(
      "button",
      { type: "button", "data-file": file, "aria-expanded": isOpen },
      el("code", {}, file),
      explanation && el("span.role", {}, say(role)),
    );
    return el(
      "div.file",
      { "data-key": file, "data-role": explanation ? role : undefined },
      el("h3", {}, heading),
      isOpen && listing(text, steps),
    );
  });
}

/** @param {string} text @param {Step[]} steps */
function listing(text, steps) {
  const list = el("ol");
  const lines = text.trimEnd().split(/\r\n|\r|\n/);
  lines.forEach((source, index) => list.append(line(source, index + 1, steps)));
  return list;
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
  const notes = steps.filter((step) => step.endLine === number).map(note);
  return el(
    `li.${lineKind(source, steps)}`,
    { "data-line": number },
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

/** @param {Exclude<Step, {step: "branch"}>} step */
function outcome(step) {
  if (step.step === "test") return step.result ? "true" : "false";
  return step.wrote ? "wrote" : "empty";
}

/** A step's result in words, so that it doesn't rest on colour alone. @param {Step} step */
function note(step) {
  if (step.step === "branch") return null;
  const kind = outcome(step);
  if (step.step === "write") return el(`span.${kind}`, {}, say(kind, typeName(step.wrote ?? "")));
  // What a test of the question read is on show already.
  const readsQuestion = /^\w+\(\s*(wording|question)\s*,/.test(step.source);
  const detail = step.matched
    ? say("found", step.matched.text)
    : !readsQuestion && say("read", JSON.stringify(step.value));
  return el(`span.${kind}`, {}, say(kind), detail && el("bdi", {}, ` · ${detail}`));
}
