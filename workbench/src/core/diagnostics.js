// Errors and warnings about files, each with its line and the faulty part marked.

/** @import { DiagnosticJson } from "./replies.js" */
import { el } from "./dom.js";
import { goToFile } from "./navigation.js";
import { fileLabel, itemKindOf, linkButton, placeLabel } from "./parts.js";
import { say } from "./words.js";

/** @param {DiagnosticJson[]} diagnostics @param {{canOpen?: boolean}} [options] */
export function diagnosticList(diagnostics, { canOpen = true } = {}) {
  if (diagnostics.length === 0) return null;
  const errorsFirst = [...diagnostics].sort((a, b) => a.severity.localeCompare(b.severity));
  return el("ul.diagnostics", { tabindex: 0 }, ...errorsFirst.map((diagnostic) => entry(diagnostic, canOpen)));
}

/** @param {DiagnosticJson} diagnostic @param {boolean} canOpen */
function entry({ severity, code, message, file, name, line, notes, help, excerpt }, canOpen) {
  const where = whereLabel(file, name ?? fileLabel(file), line);
  return el(
    `li.${severity}`,
    {},
    el("p.message", {}, el("strong", {}, say(severity)), " ", ...withCode(message)),
    el("p.where", {}, canOpen ? linkButton(where, () => goToFile(file, line)) : where, ` · ${code}`),
    excerpt && el("code.excerpt", {}, excerpt.before.trimStart(), el("mark", {}, excerpt.marked), excerpt.after),
    ...notes.map((text) => el("p.remark", {}, ...(canOpen ? withLinks(text) : withCode(text)))),
    help !== null && el("p.help", {}, el("strong", {}, say("help")), ...withCode(help)),
  );
}

/** @param {string} file @param {string} name @param {number | null} line */
function whereLabel(file, name, line) {
  if (itemKindOf(file)) return line === null ? fileLabel(file) : placeLabel({ file, line });
  return line === null ? name : say("fileLine", name, String(line));
}

/** A failed test stands in its table, but what needs mending is most often the rule that it names. */
function withLinks(/** @type {string} */ text) {
  const [, before = "", file, line, after = ""] = text.match(/^([^`"“]* )(\S+\.rule):(\d+)(.*)$/) ?? [];
  if (!file) return withCode(text);
  return [before, linkButton(placeLabel({ file, line: Number(line) }), () => goToFile(file, Number(line))), ...withCode(after)];
}

/** Messages set names and commands between backticks. @param {string} text */
export function withCode(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 === 1 ? el("code.inline", {}, part) : part));
}
