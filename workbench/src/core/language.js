// The page's language. Each folder has its own words.js, with every phrase in English and Chinese.

/** @import { Child } from "./dom.js" */
import { store, stored } from "./storage.js";

const STORAGE_KEY = "intentgate.language";

/** @type {string} */
export let language = (stored(STORAGE_KEY) ?? navigator.language).startsWith("zh") ? "zh-CN" : "en";

export function switchLanguage() {
  language = language === "en" ? "zh-CN" : "en";
  store(STORAGE_KEY, language);
}

/**
 * Makes a folder's `say`, which fills the gaps {0}, {1}… with values.
 * A gap such as {0:file|files} takes the first form if the value is 1.
 * @template {string} Word
 * @param {Record<Word, readonly [string, string]>} words
 * @returns {(word: Word, ...values: (string | number)[]) => string}
 */
export function speaker(words) {
  return (word, ...values) => {
    const phrase = words[word][language === "en" ? 0 : 1];
    return phrase.replace(/\{(\d)(?::([^|}]*)\|([^}]*))?\}/g, (_, at, one, many) => {
      const value = values[at] ?? "";
      if (one !== undefined) return value === 1 ? one : many;
      return typeof value === "number" ? value.toLocaleString("en") : value;
    });
  };
}

/**
 * As `speaker`, for phrases whose gaps hold elements. It gives the children of a sentence.
 * @template {string} Word
 * @param {Record<Word, readonly [string, string]>} words
 * @returns {(word: Word, ...values: (Child | Child[])[]) => Child[]}
 */
export function composer(words) {
  return (word, ...values) => {
    const parts = words[word][language === "en" ? 0 : 1].split(/\{(\d)\}/);
    return parts.flatMap((part, at) => (at % 2 === 1 ? values[Number(part)] : part));
  };
}
