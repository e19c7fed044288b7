// The conversation round a decision: what was asked before it, and after.

/** @import { Decision } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { badge, busy, failed, linkButton, userText } from "../core/parts.js";
import { server } from "../core/server.js";
import { clock } from "../core/time.js";
import { showDecision } from "./open.js";
import { Pages } from "./pages.js";
import { say } from "./words.js";

/** Only on request, since it may take a search of all decisions. */
let shown = { sessionId: "", pages: new Pages() };

/** @param {Decision} decision */
export function conversation({ id, sessionId }) {
  if (!sessionId) return null;
  if (shown.sessionId !== sessionId) {
    const showIt = () => (shown = { sessionId, pages: new Pages() });
    return el("p.conversation", {}, linkButton(say("showConversation"), showIt));
  }
  const pages = shown.pages.need({ session: sessionId });
  const latest = server.recent?.decisions.filter((turn) => turn.sessionId === sessionId) ?? [];
  const turns = new Map([...latest, ...pages.decisions].map((turn) => [turn.id, turn]));
  const oldestFirst = [...turns.values()].reverse().sort((a, b) => Date.parse(a.time) - Date.parse(b.time));
  return el(
    "div.conversation",
    {},
    el("h3", {}, say("conversation")),
    pages.isPending && busy(say("searching")),
    failed(pages.failure),
    pages.next !== null && !pages.isPending && linkButton(say("earlier"), () => pages.more()),
    el("ol", {}, ...oldestFirst.map((turn) => turnRow(turn, turn.id === id))),
  );
}

/** @param {Decision} turn @param {boolean} isOpen */
function turnRow(turn, isOpen) {
  return el(
    "li",
    { "data-key": turn.id, "aria-current": isOpen },
    el("time.quiet", { datetime: turn.time }, clock(turn.time)),
    badge(turn.type),
    linkButton(userText(turn.question), () => showDecision(turn)),
  );
}
