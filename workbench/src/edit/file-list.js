// The edit tab's menu: its forms, the analysts' own files, and the operators'.

/** @import { Child } from "../core/dom.js" */
/** @import { ListedFile } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { draftFile } from "../draft/store.js";
import { OWN, offeredForms, pane, showFile, showPane } from "./pane.js";
import { say } from "./words.js";

const ROLES = /** @type {const} */ (["rule", "after", "list", "test", "example", "subjects", "prompt"]);

/** On a narrow screen the files are folded away, or they would push the editor out of view. */
let showsFiles = false;

/** @param {ListedFile[]} files */
export function fileList(files) {
  const own = files.filter(({ directory }) => directory === OWN);
  const others = files.filter(({ directory }) => directory !== OWN);
  const forms = offeredForms().map((kind) => entry(kind, pane.kind === kind, () => showPane({ kind }), say(`${kind}Title`)));
  const isUnfolded = showsFiles || (forms.length === 0 && pane.kind !== "file");
  return el(
    "nav.card",
    { id: "files", "aria-label": say("files") },
    forms.length > 0 && el("ul.forms", {}, ...forms),
    el("button.fold", { type: "button", "aria-expanded": isUnfolded, onclick: () => (showsFiles = !showsFiles) }, say("files")),
    el(
      "div.file-groups",
      {},
      ...groups(own),
      others.length > 0 &&
        el("details", { id: "operators-files", open: true }, el("summary", {}, say("operatorsFiles")), ...groups(others)),
    ),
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
  const open = () => {
    showFile(name, directory);
    showsFiles = false;
  };
  return entry(`${directory}/${name}`, isCurrent, open, el("code", {}, name), drafted && el(`span.tag.${change}`, {}, say(change)));
}

/** @param {string} key @param {boolean} isCurrent @param {() => unknown} onclick @param {Child[]} label */
function entry(key, isCurrent, onclick, ...label) {
  return el("li", { "data-key": key }, el("button.entry", { type: "button", "aria-current": isCurrent, onclick }, ...label));
}
