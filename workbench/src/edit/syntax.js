// Highlighting for the rule language, prompts and lists. It only colours: the server says what is wrong.

/** @import { Role } from "../core/replies.js" */
/** @import { StringStream } from "../vendor/codemirror.js" */
import { HighlightStyle, StreamLanguage, syntaxHighlighting, tags } from "../vendor/codemirror.js";

/** @typedef {[RegExp, string][]} Patterns The first that matches gives the text its style. */

const TYPE = /^(?:(?:DataQuery|AnalysisBreak|Knowledge|none)\b|问数据|问思路|问知识|不改)/i;
const MARKER = /^\{\/?[\w.\p{L}]+\}/u;

/** @type {Patterns} */
const RULE = [
  [/^@#.*/, "comment"],
  [/^@\s*[a-z]+/i, "keyword"],
  [/^"(?:\\.|[^"\\])*"?|^“[^”]*”?/, "string"],
  [MARKER, "variableName"],
  [TYPE, "typeName"],
  [/^(?:and|or|not)\b|^&&|^\|\|/i, "keyword"],
  [/^(?:null|true|false)\b|^[a-z]+(?=\s*[(（])/i, "atom"],
  [/^\d+(?:\.\d+)?(?!\w)/, "number"],
  [/^[a-z_]\w*(?:\.[\w\p{L}-]+)*/iu, "variableName"],
  [/^[\w\p{L}]+/u, "string"],
];

/** @type {Patterns} */
const PROMPT = [
  [/^@(?:if|elseif|else|endif|switch|case|default|endswitch|setTemperature|setTokens)\b/i, "keyword"],
  [MARKER, "variableName"],
];

/** @type {Patterns} */
const TABLE = [
  [/^"(?:""|[^"])*"/, "string"],
  [new RegExp(`${TYPE.source}(?=[,;\\t]|$)`, "i"), "typeName"],
  [/^[^,;\t]+/, ""],
];

/** @param {Patterns} patterns @param {string} [comment] What starts a line that is a comment. */
function language(patterns, comment) {
  return StreamLanguage.define({
    languageData: comment ? { commentTokens: { line: comment } } : {},
    token(/** @type {StringStream} */ stream) {
      if (comment && stream.sol() && stream.match(new RegExp(`^\\s*${comment}.*`))) return "comment";
      for (const [pattern, style] of patterns) {
        if (stream.match(pattern)) return style || null;
      }
      stream.next();
      return null;
    },
  });
}

const rule = language(RULE, "@#");
const table = language(TABLE);

const COLOURS = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.comment, color: "var(--quiet)" },
    { tag: tags.keyword, color: "var(--violet)", fontWeight: "600" },
    { tag: tags.string, color: "var(--good)" },
    { tag: tags.number, color: "var(--warn)" },
    { tag: tags.atom, color: "var(--teal)" },
    { tag: tags.variableName, color: "var(--accent)" },
    { tag: tags.typeName, color: "var(--warn)", fontWeight: "600" },
  ]),
);

const LANGUAGES = {
  rule,
  after: rule,
  prompt: language(PROMPT, "@#"),
  list: language([], "#"),
  example: table,
  test: table,
  subjects: table,
};

/** @param {Role} role */
export const syntaxOf = (role) => [LANGUAGES[role], COLOURS];
