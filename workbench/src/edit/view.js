// The edit tab: simple forms, and the files themselves.

/** @import { Files } from "../core/types.js" */
import { el } from "../core/dom.js";
import { navigation } from "../core/navigation.js";
import { awaiting } from "../core/parts.js";
import { siteFiles } from "../core/server.js";
import { whyNotPublish } from "../draft/publishing.js";
import { fileList } from "./file-list.js";
import { filePane } from "./file.js";
import { keywordForm } from "./keyword-form.js";
import { newFileForm } from "./new-file.js";
import { OWN_DIRECTORY, allFiles, fileAt, pane, showFile } from "./pane.js";
import { subjectForm } from "./subject-form.js";

export function draw() {
  const query = siteFiles();
  const listing = query.value;
  if (!listing) return [awaiting(query)];
  const files = allFiles(listing);
  if (navigation.wanted) {
    const { file: path, line } = navigation.wanted;
    const { name, directory } = fileAt(files, path) ?? { name: path, directory: OWN_DIRECTORY };
    showFile(name, directory, line);
    navigation.wanted = null;
  }
  return [whyNotPublish(), fileList(files), el("section.card", { id: "pane" }, ...content(listing))];
}

/** @param {Files} listing */
function content(listing) {
  switch (pane.kind) {
    case "file":
      return filePane(pane, listing);
    case "keywords":
      return keywordForm();
    case "subjects":
      return subjectForm(listing);
    case "new":
      return newFileForm(listing);
  }
}
