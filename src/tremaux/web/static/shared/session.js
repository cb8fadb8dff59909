// One view's talk with the server. The position lives in the address, and nowhere else.

import { tell, warn } from "./toast.js";

const SILENT = "the server does not answer. Start it again with: tremaux serve";

// Browsers allow only about three changes of the address a second, beyond a first hundred.
const BURST = 30;
const PAUSE = 400;
let credit = BURST;
setInterval(() => (credit = Math.min(credit + 1, BURST)), PAUSE);

export class Session {
  isOpen = true;
  answer = null;
  /** The view's boxes. An error in one of their fields is shown beside it. */
  entries = [];
  #waiting = [];
  #running = null;
  #followUp = null;
  #written = location.hash;
  #retry;

  /** `draw(answer)` shows each answer; `fail(message)` is for a position that cannot be shown. */
  constructor(view, position, { draw, fail }) {
    Object.assign(this, { view, position, draw, fail });
  }

  get hash() {
    const query = new URLSearchParams(Object.entries(this.position).filter(([, value]) => value));
    return `#${this.view}?${query}`;
  }

  /**
   * Ask for a change: some fields, or a function of the position that gives them. Changes take
   * turns. Resolves to whether this one was made. The options are:
   * - `key`: it replaces a waiting change with the same key;
   * - `begins`: it gives up some work, to which the browser's Back then returns;
   * - `leaves`: it goes to other controls, so a refused box does not hold it up.
   */
  send(change = {}, options = {}) {
    this.#followUp?.abort();
    const { key } = options;
    if (key && this.#waiting.at(-1)?.options.key === key) this.#waiting.pop().resolve(false);
    return new Promise((resolve) => {
      this.#waiting.push({ change, options, resolve });
      this.#running ??= this.#work();
    });
  }

  begin(change) {
    return this.send(change, { begins: true });
  }

  close() {
    this.isOpen = false;
    this.#followUp?.abort();
  }

  async #work() {
    this.#mark("busy");
    while (this.#waiting.length) {
      const { change, options, resolve } = this.#waiting.shift();
      const fields = typeof change === "function" ? change(this.position) : change;
      resolve(await this.#try(fields, options));
    }
    this.#running = null;
    this.#follow();
  }

  /** While a box is refused nothing else runs, or it would seem to run on what the box shows. */
  async #try(fields, options) {
    const refused = this.entries.filter((entry) => entry.isRefused);
    if (!refused.length || options.leaves || refused.some(({ name }) => name in fields))
      return this.#ask(fields, options);
    refused[0].control.focus();
    return false;
  }

  /** Slow work goes on a piece at a time, until the user asks for something else. */
  async #follow() {
    const { signal } = (this.#followUp = new AbortController());
    this.#mark("following");
    while (
      this.answer?.next &&
      !signal.aborted &&
      (await this.#ask({ do: this.answer.next }, { signal }))
    );
    if (!signal.aborted) this.#mark("idle");
  }

  /** If the address is not the one last written, the user has just gone elsewhere. */
  get #ownsAddress() {
    return this.isOpen && location.hash === this.#written;
  }

  #writeAddress() {
    clearTimeout(this.#retry);
    if (!this.#ownsAddress || location.hash === this.hash) return;
    if (credit > 0) {
      credit -= 1;
      history.replaceState(null, "", this.hash);
      this.#written = location.hash;
    } else {
      this.#retry = setTimeout(() => this.#writeAddress(), PAUSE);
    }
  }

  /** Leave the address `before` in the browser's history, unless nothing has changed. */
  #remember(before) {
    if (!this.#ownsAddress || before === this.hash) return;
    history.replaceState(null, "", before);
    history.pushState(null, "", this.hash);
    this.#written = location.hash;
  }

  #mark(activity) {
    if (this.isOpen) document.body.dataset.activity = activity;
  }

  async #ask(change, { signal, begins }) {
    const fields = Object.entries({ ...this.position, ...change }).map(([k, v]) => [k, String(v)]);
    const body = JSON.stringify(Object.fromEntries(fields));
    const [answer, status] = await fetch(`api/${this.view}`, { method: "POST", body })
      .then(async (response) => [await response.json(), response.status])
      .catch(() => [{ error: SILENT }]);
    if (!this.isOpen || signal?.aborted) return false;
    const entries = this.entries.filter(({ name }) => name in change);
    if (answer.error) {
      const entry = entries.find(({ name, isVisible }) => name === answer.field && isVisible);
      const retry = () => this.send(signal ? {} : change, { begins });
      this.#report(answer.error, entry, status !== 400 && retry);
      return false;
    }
    const before = this.hash;
    [this.answer, this.position] = [answer, answer.position];
    if (begins) this.#remember(before);
    this.#writeAddress();
    if (!signal) tell(answer.notice);
    this.draw(answer);
    entries.forEach((entry) => entry.accept());
    return true;
  }

  #report(error, entry, retry) {
    if (!this.answer) return this.fail(error);
    if (entry) entry.refuse(error);
    else warn(error, retry);
    // The last answer is drawn again, so that the controls agree with it.
    this.answer = { ...this.answer, next: null };
    this.draw(this.answer);
  }
}
