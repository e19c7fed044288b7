// Draws the page. Each tab is a folder with a view.js; core/ has what they share, and frame/ what
// stands round them.

/** @import { Child } from "./core/dom.js" */
/** @import { Tab } from "./core/navigation.js" */
import { offeredTabs } from "./core/access.js";
import { byId, el, find, render } from "./core/dom.js";
import { isShortcut } from "./core/keys.js";
import { language } from "./core/language.js";
import { keepToTabs, navigation } from "./core/navigation.js";
import { drawWith, redraw } from "./core/redraw.js";
import { poll, server } from "./core/server.js";
import * as decisions from "./decisions/view.js";
import { draftBar } from "./draft/bar.js";
import { followAccount } from "./draft/entries.js";
import { moveLeftovers } from "./draft/leftovers.js";
import { unforeseenBar } from "./draft/overwrites.js";
import { onPublishKey, publishIfAwaited } from "./draft/publishing.js";
import * as draft from "./draft/view.js";
import * as edit from "./edit/view.js";
import { alerts, news, notices } from "./frame/banners.js";
import { gate } from "./frame/gate.js";
import { header, health, title } from "./frame/header.js";
import { actionFailure } from "./history/actions.js";
import * as history from "./history/view.js";
import * as report from "./report/view.js";
import * as review from "./review/view.js";
import * as trail from "./trail/view.js";

/**
 * @typedef {object} View
 * @property {() => Child[]} draw
 * @property {(event: KeyboardEvent) => boolean} [onKey] Returns whether the key was one of its own.
 */

/** @type {Record<Tab, View>} */
const VIEWS = { decisions, review, edit, draft, history, report, trail };

const showsTab = () => server.status !== null && gate() === null;

const content = () => (showsTab() ? el(`div.${navigation.tab}-view`, {}, ...VIEWS[navigation.tab].draw()) : gate());

drawWith(() => {
  followAccount();
  moveLeftovers();
  if (server.status) keepToTabs(offeredTabs());
  publishIfAwaited();
  document.documentElement.lang = language;
  document.title = title();
  document.body.dataset.health = health() ?? "";
  render(header(showsTab()), byId("header"));
  byId("header").classList.toggle("crowded", find("#account button + button") !== null);
  render(alerts(), byId("alerts"));
  render(showsTab() ? notices() : [], byId("notices"));
  render(content(), byId("view"));
  render(showsTab() ? [actionFailure(), news(), unforeseenBar(), draftBar()] : [], byId("dock"));
});

document.addEventListener("keydown", (event) => {
  if (!showsTab() || !isShortcut(event) || !(VIEWS[navigation.tab].onKey?.(event) || onPublishKey(event))) return;
  event.preventDefault();
  redraw();
});

// The header and the dock stay in view, and wrap; whatever is scrolled to must land between them.
const bars = new ResizeObserver(() => {
  for (const id of ["header", "dock"]) {
    document.documentElement.style.setProperty(`--${id}-height`, `${byId(id).offsetHeight}px`);
  }
});
bars.observe(byId("header"));
bars.observe(byId("dock"));

void poll();
