// The form that starts a new file in the draft.

/** @import { Listing } from "../core/replies.js" */
import { withCode } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { actions, field, hint, input, select } from "../core/parts.js";
import { putFile } from "../draft/store.js";
import { OWN, allFiles, listFor, showFile } from "./pane.js";
import { say } from "./words.js";

const TABLE_HEADER = "query,expected";
const KINDS = {
  rule: { folder: "", extension: ".rule", sample: "07-finance", start: () => say("ruleTemplate") },
  after: { folder: "after/", extension: ".rule", sample: "site", start: () => say("afterTemplate") },
  list: { folder: "lists/", extension: ".txt", sample: "jargon", start: () => say("listTemplate") },
  test: { folder: "tests/", extension: ".csv", sample: "site", start: () => TABLE_HEADER },
  example: { folder: "examples/", extension: ".csv", sample: "site", start: () => TABLE_HEADER },
};
const ROLES = /** @type {(keyof typeof KINDS)[]} */ (Object.keys(KINDS));

const form = { role: /** @type {keyof typeof KINDS} */ ("rule"), name: "", isSubmitted: false };

/** @param {Listing} listing */
export function newFileForm(listing) {
  const { folder, extension, sample, start } = KINDS[form.role];
  const typed = form.name.trim();
  const stem = typed.endsWith(extension) ? typed.slice(0, -extension.length) : typed;
  const name = folder + stem + extension;
  const fault = faultOf(stem, name, listing);
  const create = () => {
    form.isSubmitted = true;
    if (fault) return;
    const text = `${start()}\n`;
    putFile({ name, base: null, text });
    showFile(name, OWN, text.split("\n").length);
    Object.assign(form, { name: "", isSubmitted: false });
  };
  const kinds = ROLES.map((role) => [role, say(`${role}Files`)]);
  return [
    el("h2", {}, say("newTitle")),
    el(
      "form.stack",
      { id: "new-file", onsubmit: create },
      field(say("kind"), select(form.role, (role) => Object.assign(form, { role }), kinds)),
      hint(...withCode(say(`${form.role}Hint`))),
      field(say("fileName"), input(form.name, (text) => (form.name = text), { placeholder: sample })),
      stem !== "" && !fault && hint(say("savedAs"), el("code", {}, name)),
      form.isSubmitted && fault && el("p.failure", { role: "alert" }, fault),
      actions(el("button.primary", {}, say("create"))),
    ),
  ];
}

/** @param {string} stem @param {string} name @param {Listing} listing */
function faultOf(stem, name, listing) {
  if (!/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,59}$/u.test(stem)) return say("badName");
  if (listFor(name.toLowerCase())) return say("nameReserved", name);
  // A draft can be downloaded, and some file systems don't tell letter case apart.
  const own = allFiles(listing).filter(({ directory }) => directory === OWN);
  return own.some((file) => file.name.toLowerCase() === name.toLowerCase()) ? say("nameTaken", name) : null;
}
