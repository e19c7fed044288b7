// The header: the tabs, how the rules stand, and who is signed in.

/** @import { Tab } from "../core/navigation.js" */
import { isGuest, offeredTabs } from "../core/access.js";
import { el } from "../core/dom.js";
import { switchLanguage } from "../core/language.js";
import { addressOf, navigation } from "../core/navigation.js";
import { button, userText } from "../core/parts.js";
import { diskState, isProxySessionOver, isStoreDown, poll, server } from "../core/server.js";
import { draftSize } from "../draft/store.js";
import { passwordButton } from "./password.js";
import { signInOrOut } from "./sign-in.js";
import { say } from "./words.js";

/** The worst thing that is so. */
export function health() {
  const { status, fault } = server;
  if (isStoreDown()) return "readOnly";
  if (fault) return isProxySessionOver() ? "locked" : "offline";
  if (!status) return null;
  if (diskState(status) === "refused") return "refused";
  if (status.held.length > 0 || diskState(status) === "held") return "held";
  return status.error || status.warning || status.alerts.length > 0 ? "warning" : "live";
}

export function title() {
  const standing = health();
  const prefix = standing && standing !== "live" ? `⚠ ${say(standing)} · ` : "";
  return `${prefix}intentgate ${say("workbench")}`;
}

/** @param {boolean} hasTabs */
export function header(hasTabs) {
  const standing = health();
  return [
    el("h1", {}, "intentgate ", el("span", {}, say("workbench"))),
    hasTabs && el("nav", {}, ...offeredTabs().map(tabLink)),
    el("div", { id: "live" }, standing && button(say(standing), () => scrollTo(0, 0), { class: "health" })),
    account(),
    button(say("otherLanguage"), changeLanguage, { id: "language" }),
  ];
}

function account() {
  const { session } = server;
  if (!session?.user) return null;
  return el(
    "div",
    { id: "account" },
    el("strong", { title: session.user }, userText(session.user)),
    session.role && el("span.tag", {}, say(session.role)),
    passwordButton(),
    ...signInOrOut(),
  );
}

/** @param {Tab} tab */
function tabLink(tab) {
  const size = tab === "draft" ? draftSize() : 0;
  return el(
    "a",
    { href: addressOf(tab), "aria-current": tab === navigation.tab ? "page" : undefined },
    say(tab === "edit" && isGuest() ? "files" : tab),
    size > 0 && el("span.bubble", { "aria-hidden": true }, String(size)),
  );
}

function changeLanguage() {
  switchLanguage();
  if (!isProxySessionOver()) void poll();
}
