// The live revision, the banners, and the facts about the server.

/** @import { Status } from "./api.js" */
/** @import { Child } from "./dom.js" */
import { byId, el, render } from "./dom.js";
import { heldEdit } from "./edit.js";
import { badge, clock, fact } from "./parts.js";
import { say } from "./words.js";

/**
 * @param {Status | null} status The last that the server gave.
 * @param {{fault: string | null, justSaved: boolean, approvalFault: string | null}} seen Why the last poll
 *   failed, whether the revision changed while the page was open, and why an approval failed.
 */
export function drawStatus(status, { fault, justSaved, approvalFault }) {
  const held = status?.lastEdit?.held ? status.lastEdit : null;
  const standing = held ? "held" : status?.error ? "refused" : "live";
  const health = fault !== null ? "offline" : standing;
  document.body.dataset.health = health;
  document.title = `${health === "live" ? "" : `⚠ ${say(health)} · `}intentgate ${say("workbench")}`;
  render(byId("live"), [
    (status || fault !== null) && el("a.health", { href: "#banners" }, say(health)),
    status && el("span", {}, `${say("revision")} `, el("code", { id: "revision" }, status.revision)),
    status && el("span.quiet", {}, say("loadedAt", clock(status.loadedAt))),
  ]);
  render(byId("alerts"), [
    fault !== null && banner("offline", say("offlineTitle"), say("offlineText"), fault && ` (${fault})`),
    status && held && heldEdit(held, status.revision, approvalFault),
    status?.error &&
      !held &&
      banner("refused", say("refusedTitle"), say("refusedText", status.revision), report(status.error)),
  ]);
  if (!status) return;
  const dismiss = el("button", { type: "button", "data-dismiss": "" }, say("dismiss"));
  render(byId("notices"), [
    justSaved && health === "live" && banner("saved", say("savedTitle", status.revision), dismiss),
    ...status.alerts.map(({ kind, message }) => banner(`alert-${kind}`, say("alertTitle"), report(message))),
    status.source === "state" && banner("state", say("stateTitle"), say("stateText")),
    status.observe && banner("observe", say("observeTitle"), say("observeText")),
    !status.observe && status.rollout && rollout(status.rollout),
    status.warning &&
      el("details.banner", { "data-key": "warnings" }, el("summary", {}, say("warnings")), report(status.warning)),
  ]);
  render(byId("site"), [site(status)]);
}

/** @param {string} kind @param {string} title @param {Child[]} rest */
function banner(kind, title, ...rest) {
  return el("div.banner", { "data-key": kind }, el("strong", {}, title), " ", ...rest);
}

/** @param {NonNullable<Status["rollout"]>} rollout */
function rollout({ subjects, percent }) {
  const inSubjects = subjects.length > 0 && say("rolloutSubjects", subjects.join(", "));
  const forUsers = percent !== null && say("rolloutPercent", percent);
  return banner("observe", say("rolloutTitle"), inSubjects, forUsers, say("rolloutText"));
}

/** Diagnostics, as `intentgate check` prints them. @param {string} text */
const report = (text) => el("pre", { tabindex: 0 }, text);

/** @param {Status} status */
function site(status) {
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
  return el(
    "dl.facts",
    {},
    fact("rulesDirs", ...(status.source === "builtIn" ? [say("builtIn")] : dirs)),
    fact("modes", ...status.modes.flatMap((mode) => [badge(mode), " "])),
    fact("examples", String(status.examples)),
    fact("tests", String(status.tests)),
    isGateway && fact("chatPaths", ...(paths.length > 0 ? paths : [say("chatPathsEmpty")])),
    isGateway && fact("upstreams", ...upstreams),
    fact("version", status.version),
  );
}
