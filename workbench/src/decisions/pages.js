// A search of the decisions, a page at a time.

/** @import { Decision } from "../core/replies.js" */
import * as api from "../core/api.js";
import { redraw } from "../core/redraw.js";
import { connection } from "../core/server.js";

/** The server searches for about a second a call. With fewer than this found, it is asked to go on. */
const ENOUGH = 20;

export class Pages {
  /** Newest first. @type {Decision[]} */
  decisions = [];
  /** @type {number | null} */
  next = null;
  /** How far back the search has come. @type {string | null} */
  backTo = null;
  source = "store";
  /** @type {unknown} */
  failure = null;
  isPending = false;

  #key = "";
  #connection = "";
  #turn = 0;
  /** @type {Record<string, string>} */
  #filters = {};

  /**
   * Starts afresh if these differ from the time before. A search that failed goes on when the server is found again.
   * @param {Record<string, string>} filters @param {unknown} [inputs] Whatever else should start it afresh.
   */
  need(filters, inputs) {
    const key = JSON.stringify([filters, inputs]);
    const isNew = key !== this.#key;
    const mayWorkNow = this.failure && this.#connection !== String(connection());
    if (isNew) Object.assign(this, { decisions: [], next: null, backTo: null });
    this.#key = key;
    this.#connection = String(connection());
    this.#filters = filters;
    if (isNew || mayWorkNow) void this.more();
    return this;
  }

  async more() {
    const turn = ++this.#turn;
    const goal = this.decisions.length + ENOUGH;
    Object.assign(this, { isPending: true, failure: null });
    try {
      do {
        const { decisions, next, backTo, source } = await api.decisions({ ...this.#filters, cursor: this.next });
        if (turn !== this.#turn) return;
        Object.assign(this, { decisions: [...this.decisions, ...decisions], next, backTo, source });
        redraw();
      } while (this.next !== null && this.decisions.length < goal);
    } catch (failure) {
      if (turn !== this.#turn) return;
      this.failure = failure;
    }
    this.isPending = false;
    redraw();
  }

  stop() {
    this.#turn++;
    this.isPending = false;
  }
}
