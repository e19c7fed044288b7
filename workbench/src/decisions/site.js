// The subjects seen lately, and facts about the server. Both are folded away until someone asks.

/** @import { Child } from "../core/dom.js" */
/** @import { Recent, SeenSubject, Status } from "../core/replies.js" */
/** @import { WORDS } from "./words.js" */
import { withCode } from "../core/diagnostics.js";
import { el } from "../core/dom.js";
import { badge, count, fact, hint, linkButton, userText } from "../core/parts.js";
import { knownSubject } from "../core/subjects.js";
import { clock, zoneName } from "../core/time.js";
import { trySample } from "./form.js";
import { say } from "./words.js";

/** @param {string} id @param {string} title @param {Child[]} content */
const foldedCard = (id, title, ...content) => el("details.card", { id }, el("summary", {}, title), ...content);

/** @param {Recent} recent */
export function subjectsCard({ enabled, subjects }) {
  // The server's order changes with each question, and rows that jump can't be read or copied.
  const sorted = [...subjects].sort((a, b) => a.id.localeCompare(b.id));
  return foldedCard(
    "subjects",
    say("subjects"),
    hint(say(!enabled ? "recentOff" : sorted.length > 0 ? "subjectsHint" : "subjectsEmpty")),
    el("ul", {}, ...sorted.map(subjectRow)),
  );
}

/** @param {SeenSubject} subject */
function subjectRow({ id, sample, count, cells }) {
  const name = knownSubject(id)?.name;
  return el(
    "li",
    { "data-key": id },
    el("span", {}, name && el("strong", {}, userText(name), " "), el("code", {}, userText(id))),
    el("span.quiet.count", {}, `× ${count}`),
    linkButton(userText(sample), () => trySample(cells)),
  );
}

/** @param {Status} status */
export function siteCard(status) {
  const dirs = status.rulesDirs.map((dir) => el("p", {}, el("code", {}, dir)));
  const paths = [...status.chatPaths]
    .sort((a, b) => a.path.localeCompare(b.path))
    .map(({ path, count }) => el("p", { "data-key": path }, el("code", {}, path), ` × ${count}`));
  const upstreams = status.upstreams.map(({ upstream, address, healthy }) =>
    el(
      "p",
      {},
      el("code", { title: address ?? undefined }, upstream),
      " ",
      healthy ? say("healthy") : el("strong.bad", {}, say("unhealthy")),
    ),
  );
  const isGateway = upstreams.length > 0;
  /** @param {keyof typeof WORDS} word @param {Child[]} value */
  const row = (word, ...value) => fact(word, say(word), ...value);
  const facts = el(
    "dl.facts",
    {},
    row("rulesDirs", ...(status.source === "builtIn" ? withCode(say("builtIn")) : dirs)),
    row("revision", el("code", { id: "revision" }, status.revision)),
    row("loadedAt", clock(status.loadedAt)),
    row("timeZone", zoneName(status)),
    row("modes", ...status.modes.flatMap((mode) => [badge(mode), " "])),
    row("examples", count(status.examples)),
    row("tests", count(status.tests)),
    isGateway && row("chatPaths", ...(paths.length > 0 ? paths : [say("chatPathsEmpty")])),
    isGateway && row("upstreams", ...upstreams),
    row("version", status.version),
  );
  return foldedCard("site", say("site"), facts);
}
