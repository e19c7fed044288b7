// Which tab is on show. It is kept in the address, so that reloading and going back work.

import { redraw } from "./redraw.js";

export const TABS = /** @type {const} */ (["decisions", "review", "edit", "draft", "history", "report", "trail"]);

/** @typedef {typeof TABS[number]} Tab */

export const navigation = {
  tab: tabInAddress(),
  /** Rises with each change of tab, for what is read afresh on each visit. */
  visit: 0,
  /** A place that the editor is asked to show. The file is named as diagnostics name it. */
  wanted: /** @type {{file: string, line: number | null} | null} */ (null),
};

/** @returns {Tab} */
function tabInAddress() {
  return TABS.find((tab) => location.hash === addressOf(tab)) ?? "decisions";
}

/** @param {Tab} tab */
export function addressOf(tab) {
  return `#/${tab}`;
}

/** @param {Tab} tab */
export function goTo(tab) {
  location.hash = addressOf(tab);
  followAddress();
}

/** @param {string} file @param {number | null} line */
export function goToFile(file, line) {
  navigation.wanted = { file, line };
  goTo("edit");
}

/** Leaves a tab that this user doesn't have. @param {Tab[]} offered */
export function keepToTabs(offered) {
  if (offered.includes(navigation.tab)) return;
  history.replaceState(null, "", addressOf("decisions"));
  followAddress();
}

function followAddress() {
  if (navigation.tab === tabInAddress()) return;
  navigation.tab = tabInAddress();
  navigation.visit++;
  scrollTo(0, 0);
  redraw();
}

addEventListener("hashchange", followAddress);
