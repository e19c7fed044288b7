// Puts a trail entry's `name=value` pairs into words.

/** @import { TrailEntry } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { subjectLabel } from "../core/items.js";
import { typeName, userText } from "../core/parts.js";
import { WORDS, say } from "./words.js";

/** A value with a space, a quote or an equals sign in it is a JSON string. */
const PAIR = /(\w+)=("(?:[^"\\]|\\.)*"|\S*)/g;

/** @param {string} word @returns {word is keyof typeof WORDS} */
const isWord = (word) => Object.keys(WORDS).includes(word);

/** @param {TrailEntry} entry */
export function details({ action, detail, quoted }) {
  const pairs = [...detail.matchAll(PAIR)].map(([, name = "", value = ""]) => pair(name, value.startsWith('"') ? JSON.parse(value) : value));
  const label = say(action === "openConversation" ? "conversation" : "words");
  return [quoted !== null && labelled(label, quoted), ...pairs];
}

/** A pair that has no words here is shown as it came. @param {string} name @param {string} value */
function pair(name, value) {
  const [phrase, label] = [`${name}=${value}`, `${name}=`];
  if (isWord(phrase)) return el("span", {}, say(phrase));
  return labelled(isWord(label) ? say(label) : label, valueText(name, value));
}

/** @param {string} label @param {string} value */
const labelled = (label, value) => el("span", {}, el("span.quiet", {}, label), userText(value));

/** @param {string} name @param {string} value */
function valueText(name, value) {
  if (name === "subject") return subjectLabel(value);
  if (name === "subjects") return value.split(",").map(subjectLabel).join(say("separator"));
  return name === "type" ? typeName(value) : value;
}
