// The form for "these words, in this subject, go to this mode", and the routes that are published.

/** @import { Listing } from "../core/replies.js" */
import { isLimited, mayChangeIn, ownSubjects, subjectOrOwn } from "../core/access.js";
import { el } from "../core/dom.js";
import { byline, itemText } from "../core/items.js";
import { goTo } from "../core/navigation.js";
import { TYPES, actions, field, hint, oneSubjectOptions, select, subjectOptions, typeOptions } from "../core/parts.js";
import { knownSubjects } from "../core/server.js";
import { removeButton } from "../draft/parts.js";
import { putRoute } from "../draft/store.js";
import { say } from "./words.js";

/** The comma of 1,000万 is none. */
const SEPARATORS = /[\r\n\t，、;；|｜]|(?<!\d),|,(?!\d{3}(?!\d))/;
/** English has phrases, but Chinese is written without spaces. */
const SPACE_WITHIN_CHINESE = /(?<=\p{Script=Han})\s+(?=\p{Script=Han})/u;
/** People often quote each word, and don't mean the quotes to be searched for. */
const QUOTED = /^["“'‘「『](.+)["”'’」』]$/;

const form = { words: "", subject: "", type: "AnalysisBreak", isSubmitted: false };

const isIncomplete = () => keywordsIn(form.words).length === 0 && subjectOrOwn(form.subject) === "";

/** @param {Listing} listing */
export function keywordForm({ routes }) {
  const words = el("textarea", {
    rows: 2,
    value: form.words,
    placeholder: say("wordsSample"),
    oninput: (event) => (form.words = event.target.value),
  });
  const subjects = isLimited() ? oneSubjectOptions(ownSubjects()) : subjectOptions(knownSubjects(), form.subject);
  const rows = routes.map(routeRow);
  return [
    el("h2", {}, say("keywordsTitle")),
    el(
      "form.stack",
      { id: "keywords", onsubmit: add },
      hint(say("keywordsHint")),
      field(say("words"), words),
      field(say("inSubject"), select(subjectOrOwn(form.subject), (id) => (form.subject = id), subjects)),
      field(say("goTo"), select(form.type, (type) => (form.type = type), typeOptions(TYPES))),
      form.isSubmitted && isIncomplete() && el("p.failure", { role: "alert" }, say("needsWords")),
      actions(el("button.primary", {}, say("addRule"))),
    ),
    rows.length > 0 && el("div", { id: "routes" }, el("h3", {}, say("publishedRoutes")), el("ol.lines.items", {}, ...rows)),
  ];
}

/** @param {Listing["routes"][number]} route */
function routeRow(route) {
  const removal = mayChangeIn(route.subject) ? removeButton("route", route) : el("span.tag", {}, say("forAllSubjects"));
  return el("li", { "data-key": route.key }, itemText(route), byline(route), removal);
}

function add() {
  form.isSubmitted = true;
  if (isIncomplete()) return;
  putRoute({ words: keywordsIn(form.words), subject: subjectOrOwn(form.subject) || null, type: form.type });
  Object.assign(form, { words: "", isSubmitted: false });
  goTo("draft");
}

/** @param {string} text As a person typed it. */
function keywordsIn(text) {
  const parts = text.split(SEPARATORS).flatMap((part) => part.split(SPACE_WITHIN_CHINESE));
  const keywords = parts.map((part) => part.trim().replace(QUOTED, "$1").trim());
  return [...new Set(keywords.filter(Boolean))];
}
