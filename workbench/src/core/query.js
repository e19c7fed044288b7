// Calls in flight, as state that a view can draw.

import { isRefusal } from "./http.js";
import { redraw } from "./redraw.js";

const RETRY_WHEN_BUSY_MS = 2_000;

/**
 * Something that a view reads from the server. Each draw says what it needs, and it is fetched
 * again whenever that differs from the time before.
 * @template T
 */
export class Query {
  /** The last answer, which is out of date while `isPending`. @type {T | null} */
  value = null;
  /** @type {unknown} */
  failure = null;
  isPending = false;

  #key = "";
  #turn = 0;
  #delayMs;
  #running = Promise.resolve();

  /** @param {number} [delayMs] For costly calls: waits for this much quiet, and makes one at a time. */
  constructor(delayMs = 0) {
    this.#delayMs = delayMs;
  }

  /** The answer to what is needed now, once it has come. */
  get fresh() {
    return this.isPending ? null : this.value;
  }

  /** @param {unknown[]} inputs All that the answer depends on. @param {() => Promise<T>} fetch */
  need(inputs, fetch) {
    const key = JSON.stringify(inputs);
    if (key === this.#key) return this;
    this.#key = key;
    this.isPending = true;
    this.failure = null;
    const turn = ++this.#turn;
    const run = () => this.#run(turn, fetch);
    if (this.#delayMs === 0) void run();
    else setTimeout(() => (this.#running = this.#running.then(run)), this.#delayMs);
    return this;
  }

  /** Fetches it again at the next draw. */
  expire() {
    this.#key = "";
    redraw();
  }

  /** @param {number} turn @param {() => Promise<T>} fetch */
  async #run(turn, fetch) {
    if (turn !== this.#turn) return;
    let value = null;
    let failure = null;
    try {
      value = await fetch();
    } catch (error) {
      failure = error;
    }
    if (turn !== this.#turn) return;
    Object.assign(this, { value, failure, isPending: false });
    if (isRefusal(failure, 503)) setTimeout(() => turn === this.#turn && this.expire(), RETRY_WHEN_BUSY_MS);
    redraw();
  }
}

/** Something that a button does. A second press while it runs does nothing. */
export class Action {
  /** Of the last try. @type {unknown} */
  failure = null;
  isPending = false;

  /** @param {() => Promise<unknown>} work */
  async run(work) {
    if (this.isPending) return;
    this.isPending = true;
    this.failure = null;
    redraw();
    try {
      await work();
    } catch (failure) {
      this.failure = failure;
    }
    this.isPending = false;
    redraw();
  }
}
