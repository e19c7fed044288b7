// The edit tab's menu: its lists, and under "Advanced" the analysts' own files and the operators'.

/** @import { Child } from "../core/dom.js" */
/** @import { ListedFile } from "../core/replies.js" */
/** @import { Form, Pane } from "./pane.js" */
import { el } from "../core/dom.js";
import { draftFile } from "../draft/store.js";
import { OWN, offeredForms, pane, showFile, showPane } from "./pane.js";
import { secondLookCount } from "./second-look.js";
import { say } from "./words.js";

const ROLES = /** @type {const} */ (["rule", "after", "list", "test", "example", "subjects", "prompt"]);

/** The reader's own choice, which lasts until they open something else. */
let fold = /** @type {{pane: Pane, isOpen: boolean} | null} */ (null);

/** @param {ListedFile[]} files */
export function menu(files) {
  const own = files.filter(({ directory }) => directory === OWN);
  const lists = offeredForms().filter((kind) => kind !== "new");
  const isNeeded = lists.length === 0 || pane.kind === "file" || pane.kind === "new" || own.some(({ name }) => draftFile(name));
  const isOpen = fold?.pane === pane ? fold.isOpen : isNeeded;
  const toggle = () => (fold = { pane, isOpen: !isOpen });
  return el(
    "nav.card",
    { id: "files", "aria-label": say("menu") },
    lists.length > 0 && el("ul.forms", {}, ...lists.map(formEntry)),
    el("button.fold", { type: "button", "aria-expanded": isOpen, onclick: toggle }, say("advanced")),
    isOpen && advanced(own, files.filter(({ directory }) => directory !== OWN)),
  );
}

/** @param {Form} kind */
function formEntry(kind) {
  const count = kind === "secondLook" ? secondLookCount() : 0;
  const bubble = count > 0 && el("span.tag.warn", {}, String(count));
  return entry(kind, pane.kind === kind, () => showPane({ kind }), say(`${kind}Title`), bubble);
}

/** @param {ListedFile[]} own @param {ListedFile[]} others */
function advanced(own, others) {
  return el(
    "div.file-groups",
    {},
    offeredForms().includes("new") && el("ul", {}, formEntry("new")),
    ...groups(own),
    others.length > 0 &&
      el("details", { id: "operators-files", open: true }, el("summary", {}, say("operatorsFiles")), ...groups(others)),
  );
}

/** @param {ListedFile[]} files */
function groups(files) {
  return ROLES.map((role) => {
    const ofRole = files.filter((file) => file.role === role);
    ofRole.sort((a, b) => (a.directory ?? 0) - (b.directory ?? 0) || a.name.localeCompare(b.name, "en", { numeric: true }));
    const heading = el("h3", {}, say(`${role}Files`));
    return ofRole.length > 0 && el("div", { "data-key": role }, heading, el("ul", {}, ...ofRole.map(fileEntry)));
  });
}

/** @param {ListedFile} file */
function fileEntry({ name, directory }) {
  const drafted = directory === OWN ? draftFile(name) : null;
  const change = drafted?.text === null ? "removed" : drafted?.base === null ? "added" : "edited";
  const isCurrent = pane.kind === "file" && pane.name === name && pane.directory === directory;
  const open = () => showFile(name, directory);
  return entry(`${directory}/${name}`, isCurrent, open, el("code", {}, name), drafted && el(`span.tag.${change}`, {}, say(change)));
}

/** @param {string} key @param {boolean} isCurrent @param {() => unknown} onclick @param {Child[]} label */
function entry(key, isCurrent, onclick, ...label) {
  return el("li", { "data-key": key }, el("button.entry", { type: "button", "aria-current": isCurrent, onclick }, ...label));
}
