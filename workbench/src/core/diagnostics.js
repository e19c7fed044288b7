// Errors and warnings about files, each with its line and the faulty part marked.

/** @import { DiagnosticJson } from "./replies.js" */
import { el } from "./dom.js";
import { goToFile } from "./navigation.js";
import { fileLabel, linkButton } from "./parts.js";
import { say } from "./words.js";

/** @param {DiagnosticJson[]} diagnostics @param {{canOpen?: boolean}} [options] */
export function diagnosticList(diagnostics, { canOpen = true } = {}) {
  if (diagnostics.length === 0) return null;
  const errorsFirst = [...diagnostics].sort((a, b) => a.severity.localeCompare(b.severity));
  return el("ul.diagnostics", { tabindex: 0 }, ...errorsFirst.map((diagnostic) => entry(diagnostic, canOpen)));
}

/** @param {DiagnosticJson} diagnostic @param {boolean} canOpen */
function entry({ severity, code, message, file, name, line, notes, help, excerpt }, canOpen) {
  const where = line === null ? (name ?? fileLabel(file)) : say("fileLine", name ?? fileLabel(file), String(line));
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

/** A failed test stands in its table, but what needs mending is most often the rule that it names. */
function withLinks(/** @type {string} */ text) {
  const [, before = "", file, line, after = ""] = text.match(/^([^`"“]* )(\S+\.rule):(\d+)(.*)$/) ?? [];
  if (!file) return withCode(text);
  return [before, linkButton(`${fileLabel(file)}:${line}`, () => goToFile(file, Number(line))), ...withCode(after)];
}

/** Messages set names and commands between backticks. @param {string} text */
export function withCode(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 === 1 ? el("code.inline", {}, part) : part));
}
