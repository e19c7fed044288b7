// What the editor offers as one types a rule: directives, names, functions and types.

/** @import { Completion, CompletionContext } from "../vendor/codemirror.js" */
import { LABELS, typeName } from "../core/parts.js";
import { siteFiles } from "../core/server.js";
import { wholeDraft } from "../draft/store.js";
import { WORDS, say } from "./words.js";

const DIRECTIVES = ["@if (", "@elseif (", "@else", "@endif", "@switch (", "@case(", "@default", "@endswitch"];
const KEYWORDS = ["and", "or", "not", "null", "true", "false"];

/** @param {CompletionContext} context */
export function complete(context) {
  const line = context.state.doc.lineAt(context.pos);
  const outsideQuotes = line.text.slice(0, context.pos - line.from).replace(/"(?:\\.|[^"\\])*"|“[^”]*”/g, "");
  if (outsideQuotes.split(/["“]/)[0]?.includes("@#")) return null;
  if (/["“]/.test(outsideQuotes)) {
    // A regex may name a list, in braces. All else in quotes is the writer's own text.
    const list = context.matchBefore(/\{[\w.]*/);
    return list && { from: list.from + 1, options: names().filter((name) => name.startsWith("list.")).map(option) };
  }
  const directive = context.matchBefore(/@\w*/);
  if (directive) {
    // In the order above, and not the alphabet's, which would offer @case first.
    return { from: directive.from, options: DIRECTIVES.map((text, index) => ({ ...option(text), boost: -index })) };
  }

  const word = context.matchBefore(/[A-Za-z_][\w.]*/);
  if (!word && !context.explicit) return null;
  const functions = (siteFiles().value?.functions ?? []).map((name) => `${name}(`);
  const types = LABELS.map((label) => ({ label, detail: typeName(label) === label ? undefined : typeName(label) }));
  return { from: word?.from ?? context.pos, options: [...[...names(), ...functions, ...KEYWORDS].map(option), ...types] };
}

/** The server's names, and those of the lists that the draft adds. */
function names() {
  const lists = wholeDraft().files.flatMap(({ name, text }) => {
    const list = name.match(/^lists\/(.+)\.\w+$/)?.[1];
    return list && text !== null ? `list.${list}` : [];
  });
  return [...new Set([...(siteFiles().value?.names ?? []), ...lists])];
}

/** @param {string} text What is inserted. @returns {Completion} */
function option(text) {
  const label = text.replace(/ ?\($/, "");
  const word = `about ${label}`;
  if (!Object.keys(WORDS).includes(word)) return { label, apply: text };
  return { label, apply: text, detail: say(/** @type {keyof typeof WORDS} */ (word)), boost: 1 };
}
