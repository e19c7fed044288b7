// The edit tab: the lists of what analysts publish, and the files themselves.

/** @import { Listing } from "../core/replies.js" */
import { isGuest } from "../core/access.js";
import { el } from "../core/dom.js";
import { navigation } from "../core/navigation.js";
import { awaiting, hint } from "../core/parts.js";
import { siteFiles } from "../core/server.js";
import { awaitingDraft } from "../draft/parts.js";
import { whyNotPublish } from "../draft/publishing.js";
import { filePane } from "./file.js";
import { keywordForm } from "./keyword-form.js";
import { markList } from "./mark-list.js";
import { menu } from "./menu.js";
import { newFileForm } from "./new-file.js";
import { allFiles, offeredForms, pane, showPlace } from "./pane.js";
import { routeList } from "./route-list.js";
import { secondLookPane } from "./second-look.js";
import { subjectForm } from "./subject-form.js";
import { termList } from "./term-list.js";
import { say } from "./words.js";

export function draw() {
  const query = siteFiles();
  const listing = query.value;
  const waiting = awaitingDraft();
  if (waiting || !listing) return [waiting || awaiting(query)];
  const files = allFiles(listing);
  if (navigation.wanted) {
    showPlace(files, navigation.wanted.file, navigation.wanted.line);
    navigation.wanted = null;
  }
  return [!isGuest() && whyNotPublish(), menu(files), el("section.card", { id: "pane" }, ...content(listing))];
}

/** @param {Listing} listing */
function content(listing) {
  if (pane.kind !== "file" && !offeredForms().includes(pane.kind)) return [hint(say("chooseFile"))];
  switch (pane.kind) {
    case "file":
      return filePane(pane, listing);
    case "keywords":
      return [el("h2", {}, say("keywordsTitle")), keywordForm(), routeList(listing)];
    case "subjects":
      return subjectForm(listing);
    case "marks":
      return markList();
    case "secondLook":
      return secondLookPane();
    case "terms":
      return termList(listing);
    case "new":
      return newFileForm(listing);
  }
}
