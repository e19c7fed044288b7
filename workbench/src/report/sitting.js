// One user's work on an audit: which question they are at, and the marks on their way to the server.

/** @import { BlindAudit, BlindItem } from "../core/replies.js" */
import * as api from "../core/api.js";
import { isRefusal } from "../core/http.js";
import { Overdue } from "../core/overdue.js";
import { redraw } from "../core/redraw.js";

export class Sitting {
  /** The id of the question on show. Null when this user has none left to mark. @type {string | null} */
  #at = null;
  /** Oldest first. The next question doesn't wait for them. @type {{id: string, mark: string}[]} */
  unsent = [];
  overdue = new Overdue();
  /** The marks that a failed call has lost. @type {{count: number, failure: unknown} | null} */
  lost = null;
  /** The questions that a colleague marked first. @type {{question: string, failure: unknown}[]} */
  forestalled = [];

  /** @param {BlindAudit} audit As the server last had it. */
  constructor(audit) {
    this.audit = audit;
    this.#goToOpen();
  }

  get item() {
    return this.audit.items.find(({ id }) => id === this.#at) ?? null;
  }

  get isFinished() {
    return this.audit.items.every(({ mark }) => mark !== null);
  }

  /** With colleagues' marks, and those that are unsent. */
  get markedCount() {
    return this.audit.items.filter((item) => this.markOf(item) !== null).length;
  }

  /** @param {BlindItem} item */
  markOf(item) {
    return this.unsent.filter(({ id }) => id === item.id).slice(-1)[0]?.mark ?? item.mark;
  }

  /** @param {BlindItem} item */
  mayMark(item) {
    return item.isOwn || item.mark === null;
  }

  /** What Previous and Next go through. Colleagues' marks would sway someone who is still marking. */
  #walk() {
    const marked = this.audit.items.filter((item) => (item.isOwn || this.isFinished) && this.markOf(item) !== null);
    return marked.map(({ id }) => id);
  }

  #goToOpen() {
    this.#at = this.audit.items.find((item) => item.isOwn && this.markOf(item) === null)?.id ?? null;
  }

  /** Only an unbroken run of marks is scored, so no question can be skipped. @param {1 | -1} step */
  canMove(step) {
    const walk = this.#walk();
    const place = walk.indexOf(this.#at ?? "");
    return step > 0 ? place >= 0 : place !== 0 && walk.length > 0;
  }

  /** @param {1 | -1} step */
  move(step) {
    if (!this.canMove(step)) return;
    const walk = this.#walk();
    const place = walk.indexOf(this.#at ?? "");
    const next = walk[(place < 0 ? walk.length : place) + step];
    if (next) this.#at = next;
    else this.#goToOpen();
  }

  /** @param {BlindItem} item */
  show({ id }) {
    this.#at = id;
  }

  /** @param {string} label */
  mark(label) {
    const { item } = this;
    if (!item || !this.mayMark(item)) return;
    const isFirstMark = this.markOf(item) === null;
    this.unsent.push({ id: item.id, mark: label });
    this.lost = null;
    if (isFirstMark) this.#goToOpen();
    else this.move(1);
    if (this.unsent.length === 1) void this.#send();
  }

  /** Finds questions whose reservation has lapsed. */
  async reload() {
    this.#update(await api.audit(this.audit.score.name));
  }

  /** A question that is on show stays, so that a key never marks one that hasn't been read. @param {BlindAudit} audit */
  #update(audit) {
    this.audit = audit;
    if (!this.item) this.#goToOpen();
  }

  async #send() {
    for (let next = this.unsent[0]; next; next = this.unsent[0]) {
      this.overdue.start();
      try {
        const audit = await this.#save(next.id, next.mark);
        this.unsent.shift();
        this.#update(audit);
      } catch (failure) {
        this.lost = { count: this.unsent.splice(0).length, failure };
        this.#at = next.id;
      }
      this.overdue.clear();
      redraw();
    }
  }

  /** @param {string} id @param {string} mark */
  async #save(id, mark) {
    const { name } = this.audit.score;
    try {
      return await api.markAudit(name, id, mark);
    } catch (failure) {
      if (!isRefusal(failure, 409)) throw failure;
      const audit = await api.audit(name);
      this.forestalled.push({ question: audit.items.find((item) => item.id === id)?.question ?? "", failure });
      return audit;
    }
  }
}
