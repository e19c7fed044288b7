// The form for "these words, in this subject, go to this mode".

import * as api from "../core/api.js";
import { el } from "../core/dom.js";
import { language } from "../core/language.js";
import { goTo } from "../core/navigation.js";
import { TYPES, actions, failed, field, hint, select, subjectName, subjectOptions, typeName, typeOptions } from "../core/parts.js";
import { Action } from "../core/query.js";
import { knownSubjects } from "../core/server.js";
import { keywordsIn, ruleText, withRuleFirst } from "./keyword-rule.js";
import { changeText, draftedText, readFromDisk } from "./own-file.js";
import { say } from "./words.js";

/** Among the shipped rules, this name runs after the examples and before the model. */
const SITE_RULES = "07-site.rule";

const form = { words: "", subject: "", type: "AnalysisBreak", isIncomplete: false };
const adding = new Action();

export function keywordForm() {
  const rule = ruleOfForm();
  const words = el("textarea", {
    rows: 2,
    value: form.words,
    placeholder: say("wordsSample"),
    oninput: (event) => (form.words = event.target.value),
  });
  const subjects = subjectOptions(knownSubjects(), form.subject);
  return [
    el("h2", {}, say("keywordsTitle")),
    el(
      "form.stack",
      { id: "keywords", onsubmit: () => add(rule) },
      hint(say("keywordsHint")),
      field(say("words"), words),
      field(say("inSubject"), select(form.subject, (id) => (form.subject = id), subjects)),
      field(say("goTo"), select(form.type, (type) => (form.type = type), typeOptions(TYPES))),
      rule !== null && el("div.written", {}, hint(say("willWrite", SITE_RULES)), el("pre", {}, rule)),
      rule === null && form.isIncomplete && el("p.failure", { role: "alert" }, say("needsWords")),
      failed(adding.failure),
      actions(el("button.primary", { disabled: adding.isPending }, say("addRule"))),
    ),
  ];
}

function ruleOfForm() {
  const subjects = knownSubjects();
  const keywords = keywordsIn(form.words);
  const subject = form.subject ? (subjects.find(({ id }) => id === form.subject) ?? { id: form.subject, name: null }) : null;
  if (keywords.length === 0 && !subject) return null;
  const which = keywords.length > 0 ? say("commentWords", keywords.join(language === "en" ? ", " : "、")) : say("commentAll");
  const comment = subject
    ? say("commentInSubject", which, typeName(form.type), subjectName(subject))
    : say("comment", which, typeName(form.type));
  return ruleText({ keywords, subject, type: typeName(form.type), comment });
}

/** @param {string | null} rule */
function add(rule) {
  form.isIncomplete = rule === null;
  if (rule === null) return;
  void adding.run(async () => {
    const onDisk = await readFromDisk(await api.files(), SITE_RULES);
    changeText(onDisk, withRuleFirst(draftedText(onDisk), rule));
    form.words = "";
    goTo("draft");
  });
}
