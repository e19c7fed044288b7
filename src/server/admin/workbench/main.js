// The page's state, the poll that keeps it fresh, and what each control does.

/** @import { Decision, Explanation, Recent, Rules, Status } from "./api.js" */
/** @import { Word } from "./words.js" */
import { answer } from "./answer.js";
import * as api from "./api.js";
import { byId, el, render } from "./dom.js";
import { drawForm, listenToForm, tryOnSubject } from "./form.js";
import { drawRecent, isChanged, moveInList } from "./recent.js";
import { sources } from "./sources.js";
import { drawStatus } from "./status.js";
import { language, say, switchLanguage } from "./words.js";

const POLL_MS = 1_000;

/**
 * The question on show.
 * @typedef {object} Open
 * @property {() => Promise<Explanation>} ask
 * @property {string} [id] Of a recent decision.
 * @property {{explanation: Explanation, rules: Rules}} [result]
 * @property {unknown} [failure] Of the last try.
 * @property {boolean} [isPending]
 */

const state = {
  status: /** @type {Status | null} */ (null),
  recent: /** @type {Recent | null} */ (null),
  rules: /** @type {Rules | null} */ (null),
  open: /** @type {Open | null} */ (null),
  /** Why the last poll failed: the server's words, or "" if there were none. */
  fault: /** @type {string | null} */ (null),
  justSaved: false,
  approvalFault: /** @type {string | null} */ (null),
  onlyChanged: false,
  unfolded: /** @type {Map<string, boolean>} */ (new Map()),
};

function drawWords() {
  document.documentElement.lang = language;
  for (const element of document.querySelectorAll("[data-word]")) {
    element.textContent = say(/** @type {Word} */ (element.getAttribute("data-word")));
  }
  byId("language").textContent = say("otherLanguage");
  drawForm();
}

function draw() {
  const { status, recent, open } = state;
  drawStatus(status, state);
  if (recent) drawRecent(recent, { openId: open?.id, onlyChanged: state.onlyChanged });
  byId("answer").setAttribute("aria-busy", String(open?.isPending ?? false));
  // The last answer stays until the next one comes, so that the page doesn't jump.
  if (open?.isPending) return;
  const decision = recent?.decisions.find(({ id }) => id === open?.id);
  render(byId("answer"), open ? openAnswer(open, decision) : [el("p.quiet", {}, say("idle"))]);
  const rules = open?.result?.rules ?? state.rules;
  if (rules) render(byId("sources"), sources(rules, open?.result?.explanation ?? null, state.unfolded));
}

/** @param {Open} open @param {Decision | undefined} decision */
function openAnswer({ result, failure }, decision) {
  if (!failure) return result ? answer(result.explanation, decision) : [];
  const refusal = failure instanceof api.Refusal ? failure : null;
  const why = refusal?.status === 404 ? say("gone") : say("failed", refusal?.message ?? say("offlineTitle"));
  const stale = result ? ` ${say("stale", result.explanation.revision)}` : "";
  return [el("p.failure", { "data-key": "failure" }, why, stale), ...(result ? answer(result.explanation, decision) : [])];
}

/** @param {string} revision */
async function rulesOf(revision) {
  if (state.rules?.revision !== revision) state.rules = await api.rules();
  return state.rules;
}

/** @param {Open} open */
async function explain(open) {
  open.isPending = true;
  draw();
  try {
    let explanation, rules;
    // Steps point into one revision's sources, and a save can fall between the two requests.
    do {
      explanation = await open.ask();
      rules = await rulesOf(explanation.revision);
    } while (rules.revision !== explanation.revision);
    Object.assign(open, { result: { explanation, rules }, failure: undefined });
  } catch (failure) {
    open.failure = failure;
  }
  open.isPending = false;
  draw();
}

/** @param {Open} open */
async function show(open) {
  state.open = open;
  state.unfolded.clear();
  await explain(open);
  if (state.open === open) byId("answer").scrollIntoView({ block: "nearest" });
}

/** @param {Open} open @param {string} revision The live one. */
function isOutdated({ isPending, failure, result }, revision) {
  // A refusal would only be repeated; a lost connection is worth another try.
  const isFinal = failure instanceof api.Refusal && failure.status < 500;
  return !isPending && !isFinal && result?.explanation.revision !== revision;
}

async function poll() {
  try {
    const [status, recent] = await Promise.all([api.status(), api.recent()]);
    await rulesOf(status.revision);
    state.justSaved ||= state.status !== null && state.status.revision !== status.revision;
    state.onlyChanged &&= recent.decisions.some(isChanged);
    Object.assign(state, { status, recent, fault: null });
    if (state.open && isOutdated(state.open, status.revision)) void explain(state.open);
  } catch (failure) {
    state.fault = failure instanceof api.Refusal ? failure.message : "";
  }
  setTimeout(poll, POLL_MS);
  draw();
}

/** @param {string} revision */
async function approveEdit(revision) {
  state.approvalFault = null;
  try {
    await api.approve(revision);
  } catch (failure) {
    state.approvalFault = failure instanceof api.Refusal ? failure.message : say("offlineTitle");
  }
  draw();
}

/** Buttons come and go with each draw, so they say what they do in `data-` attributes. @param {HTMLElement} button */
function press(button) {
  const { decision, subject, file, reveal, filter, dismiss, approve } = button.dataset;
  if (decision !== undefined) void show({ id: decision, ask: () => api.explainRecent(decision) });
  if (subject !== undefined) tryOnSubject(button.textContent, subject);
  if (file !== undefined) state.unfolded.set(file, button.getAttribute("aria-expanded") !== "true");
  if (reveal !== undefined) state.unfolded.set(reveal, true);
  if (filter !== undefined) state.onlyChanged = !state.onlyChanged;
  if (approve !== undefined) void approveEdit(approve);
  if (dismiss !== undefined) state.justSaved = false;
  draw();
  if (reveal !== undefined) document.querySelector('[data-role="decidedHere"] .deciding')?.scrollIntoView({ block: "center" });
}

document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element && target.closest("button");
  if (button) press(button);
});
byId("language").addEventListener("click", () => {
  switchLanguage();
  drawWords();
});
byId("decisions").addEventListener("keydown", moveInList);
listenToForm((body) => void show({ ask: () => api.explain(body) }));
drawWords();
draw();
void poll();
