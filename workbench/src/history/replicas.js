// The replicas, each with its version and the revision that it serves.

/** @import { Replica } from "../core/replies.js" */
import { el } from "../core/dom.js";
import { card, userText } from "../core/parts.js";
import { server } from "../core/server.js";
import { say } from "./words.js";

/** Each reports once a second. */
const SILENT_SECONDS = 10;

export function replicasCard() {
  const { status } = server;
  if (!status || status.replicas.length === 0) return null;
  const heads = /** @type {const} */ (["host", "version", "revision", "standing"]).map((word) => el("th", {}, say(word)));
  const rows = status.replicas.map((replica) =>
    el(
      "tr",
      { "data-key": replica.id },
      el("td", {}, userText(replica.host)),
      el("td", {}, replica.version),
      el("td", {}, el("code", {}, replica.revision)),
      el("td", {}, standing(replica, status.revision)),
    ),
  );
  return card("replicas", say("replicas"), el("table", {}, el("thead", {}, el("tr", {}, ...heads)), el("tbody", {}, ...rows)));
}

/** @param {Replica} replica @param {string} revision */
function standing(replica, revision) {
  if (replica.silentSeconds >= SILENT_SECONDS) return say("silent", replica.silentSeconds);
  return say(replica.revision === revision ? "inStep" : "lags");
}
