// Tells a save that hangs from one that takes its usual moment, so that a warning doesn't flicker with each key.

import { redraw } from "./redraw.js";

const USUAL_MS = 1_000;

export class Overdue {
  isSo = false;
  #timer = 0;

  /** If it is counting already, it counts on. */
  start() {
    if (this.#timer) return;
    this.#timer = setTimeout(() => {
      this.isSo = true;
      redraw();
    }, USUAL_MS);
  }

  clear() {
    clearTimeout(this.#timer);
    this.#timer = 0;
    this.isSo = false;
  }
}
