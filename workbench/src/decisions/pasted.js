// Tells a pasted request from a question, even if it was damaged on the way.

/** A field of FineChatBI's request, in quotes of any kind. */
const FIELD = /["'“”‘’]\s*(sentence|queryType|query|subjectId|sessionId|tokens)\s*\\?["'“”‘’]\s*[:：]/;

/**
 * @typedef {object} Damage
 * @property {"curl" | "quotes" | "brace" | "notJson"} kind
 * @property {string | null} mended The request, if it could be got out.
 */

/** Cut-off JSON counts too, so that the server says where it breaks. @param {string} text */
export const isRequest = (text) => /^\s*\{\s*"/.test(text);

/** What is wrong with text that looks like a request, and isn't one. @param {string} text @returns {Damage | null} */
export function damageOf(text) {
  if (parseObject(text)) return null;
  const inBraces = text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1);
  if (/^\s*(\$\s*)?curl(\.exe)?\s.*(https?:|\s-)/is.test(text)) {
    // A shell's quoting: '\'' in sh, \" within double quotes, and ^ in Windows' cmd.
    const unquoted = [inBraces.replaceAll("'\\''", "'"), inBraces.replaceAll("^", "").replaceAll('\\"', '"')];
    return { kind: "curl", mended: unquoted.find(parseObject) ?? null };
  }
  if (!FIELD.test(text)) return null;
  if (parseObject(`{${text}`)) return { kind: "brace", mended: `{${text.trim()}` };
  if (/[“”]\s*[:：]/.test(text)) {
    const straight = text.replace(/[“”]/g, '"').replace(/"\s*：/g, '":').replace(/，(?=\s*["{])/g, ",");
    return { kind: "quotes", mended: parseObject(straight) ? straight : null };
  }
  return isRequest(text) ? null : { kind: "notJson", mended: parseObject(inBraces) ? inBraces : null };
}

/** @param {string} text @returns {Record<string, unknown> | null} */
export function parseObject(text) {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
}
