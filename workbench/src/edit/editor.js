// The code editor. This module and CodeMirror are loaded only when a file is first opened.

/** @import { DiagnosticJson, Role } from "../core/replies.js" */
/** @import { LintDiagnostic, Text, ViewUpdate } from "../vendor/codemirror.js" */
import { byId } from "../core/dom.js";
import { language } from "../core/language.js";
import * as cm from "../vendor/codemirror.js";
import { complete } from "./completion.js";
import { syntaxOf } from "./syntax.js";
import { PHRASES, say } from "./words.js";

/**
 * @typedef {object} Content
 * @property {string} id Another id is another file, with its own undo history.
 * @property {string} name
 * @property {Role} role
 * @property {string} text
 * @property {boolean} isReadOnly
 * @property {DiagnosticJson[] | null} diagnostics Null while this text is still being checked.
 * @property {(text: string) => void} onChange
 */

const THEME = cm.EditorView.theme({
  "&": { height: "100%", fontSize: "0.8125rem", backgroundColor: "var(--card)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.65" },
  "&.cm-editor .cm-content": { caretColor: "var(--ink)" },
  "&.cm-editor .cm-gutters": { backgroundColor: "var(--sunken)", color: "var(--quiet)", borderColor: "var(--line)" },
  "&.cm-editor .cm-activeLine": { backgroundColor: "rgb(128 150 200 / 12%)" },
  "&.cm-editor .cm-tooltip, &.cm-editor .cm-panels": { backgroundColor: "var(--card)", color: "var(--ink)" },
  "&.cm-editor .cm-button": { background: "var(--sunken)" },
  ".cm-completionDetail": { fontStyle: "normal", opacity: "0.75" },
  ".cm-tooltip-lint": { maxWidth: "min(32rem, 90vw)" },
});

const wording = new cm.Compartment();
/** @type {cm.EditorView | undefined} */
let view;
/** @type {Content | undefined} */
let shown;
let shownLanguage = language;

const styleNonce = () => cm.EditorView.cspNonce.of(byId("style-nonce").nonce ?? "");

/** Brings the editor into `host`, and in step with `content`. @param {HTMLElement} host @param {Content} content */
export function showIn(host, content) {
  // In a shadow root CodeMirror's styles are adopted sheets, which the page's security policy allows. Older browsers use the nonce.
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  view ??= new cm.EditorView({ root, parent: root, extensions: styleNonce() });
  if (view.dom.parentNode !== root) {
    root.append(view.dom);
    view.setRoot(root);
  }
  const before = shown?.id === content.id ? shown : null;
  shown = content;
  if (!before) view.setState(cm.EditorState.create({ doc: content.text, extensions: extensions(content) }));
  else if (shownLanguage !== language) view.dispatch({ effects: wording.reconfigure(words(content)) });
  shownLanguage = language;

  // Redrawing a line would break off what an input method is composing in it. A later draw catches up.
  if (view.composing) {
    shown = { ...content, diagnostics: null };
    return;
  }
  takeOutsideChange(view, content.text);
  const { diagnostics } = content;
  if (diagnostics && JSON.stringify(diagnostics) !== JSON.stringify(before?.diagnostics)) {
    const { doc } = view.state;
    view.dispatch(cm.setDiagnostics(view.state, diagnostics.flatMap((diagnostic) => underline(doc, diagnostic))));
  }
}

/** @param {number} number */
export function goToLine(number) {
  if (!view) return;
  const { from } = view.state.doc.line(Math.min(number, view.state.doc.lines));
  view.dispatch({ selection: { anchor: from }, effects: cm.EditorView.scrollIntoView(from, { y: "center" }) });
  view.focus();
}

/** @param {Content} content */
function extensions(content) {
  const hasNames = ["rule", "after", "prompt"].includes(content.role);
  return [
    THEME,
    styleNonce(),
    syntaxOf(content.role),
    wording.of(words(content)),
    cm.EditorState.readOnly.of(content.isReadOnly),
    cm.EditorView.lineWrapping,
    cm.EditorView.updateListener.of(onUpdate),
    cm.lineNumbers(),
    cm.lintGutter(),
    cm.highlightActiveLine(),
    cm.highlightSpecialChars(),
    cm.bracketMatching(),
    cm.history(),
    cm.search({ top: true }),
    cm.indentUnit.of("\t"),
    hasNames ? cm.autocompletion({ override: [complete], icons: false }) : [],
    cm.keymap.of([
      { key: "Tab", run: cm.acceptCompletion },
      // Each change is in the draft already, and the browser would offer to save the page.
      { key: "Mod-s", run: () => true },
      ...(hasNames ? [cm.indentWithTab] : []),
      ...cm.defaultKeymap,
      ...cm.historyKeymap,
      ...cm.searchKeymap,
    ]),
  ];
}

/** @param {Content} content */
function words({ name }) {
  return [
    cm.EditorView.contentAttributes.of({ "aria-label": say("editorLabel", name) }),
    cm.EditorState.phrases.of(language === "en" ? {} : PHRASES),
  ];
}

/** @param {ViewUpdate} update */
function onUpdate({ docChanged, state, transactions }) {
  const isFromOutside = transactions.some((transaction) => transaction.annotation(cm.Transaction.remote));
  if (docChanged && !isFromOutside) shown?.onChange(state.doc.toString());
}

/** From another tab, or from the server. Only what differs is replaced, so the cursor stays. */
function takeOutsideChange(/** @type {cm.EditorView} */ view, /** @type {string} */ text) {
  const old = view.state.doc.toString();
  if (old === text) return;
  const shorter = Math.min(old.length, text.length);
  let head = 0;
  while (head < shorter && old[head] === text[head]) head++;
  let tail = 0;
  while (tail < shorter - head && old[old.length - 1 - tail] === text[text.length - 1 - tail]) tail++;
  view.dispatch({
    changes: { from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) },
    annotations: [cm.Transaction.remote.of(true), cm.Transaction.addToHistory.of(false)],
  });
}

/** @param {Text} doc @param {DiagnosticJson} diagnostic @returns {LintDiagnostic[]} */
function underline(doc, { severity, message, help, line, column, excerpt }) {
  if (line === null) return [];
  const { from: start, to: end, text } = doc.line(Math.min(line, doc.lines));
  // Columns count code points, and the editor UTF-16 units.
  const from = start + [...text].slice(0, (column ?? 1) - 1).join("").length;
  const to = column !== null && excerpt ? Math.min(end, from + excerpt.marked.length) : end;
  return [{ from, to, severity, message: help ? `${message}\n${help}` : message }];
}
