// One view's talk with the server. The position lives in the address, and nowhere else.

import { sentence } from "./dom.js";

const toast = document.getElementById("toast");
let toastTimer;

export function tell(message) {
  clearTimeout(toastTimer);
  toast.textContent = message ? sentence(message) : "";
  toastTimer = setTimeout(() => (toast.textContent = ""), 6000);
}

// Browsers allow only about three changes of the address a second, beyond a first hundred.
const BURST = 30;
const PAUSE = 400;
let credit = BURST;
setInterval(() => (credit = Math.min(credit + 1, BURST)), PAUSE);

export class Session {
  isOpen = true;
  answer = null;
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
   * turns, and one with a `key` replaces its like in the queue. Resolves to whether it was made.
   */
  send(change = {}, key = null) {
    this.#followUp?.abort();
    if (key && this.#waiting.at(-1)?.key === key) this.#waiting.pop().resolve(false);
    return new Promise((resolve) => {
      this.#waiting.push({ change, key, resolve });
      this.#running ??= this.#work();
    });
  }

  /** A change that gives up a game. The browser's Back returns to it. */
  begin(change) {
    return this.send(() => {
      credit = Math.max(credit, 1);
      this.#writeAddress();
      history.pushState(null, "");
      return change;
    });
  }

  close() {
    this.isOpen = false;
    this.#followUp?.abort();
  }

  async #work() {
    this.#mark("busy");
    while (this.#waiting.length) {
      const { change, resolve } = this.#waiting.shift();
      resolve(await this.#ask(typeof change === "function" ? change(this.position) : change));
    }
    this.#running = null;
    this.#follow();
  }

  /** Slow work goes on a piece at a time, until the user asks for something else. */
  async #follow() {
    const { signal } = (this.#followUp = new AbortController());
    this.#mark("following");
    while (
      this.answer?.next &&
      !signal.aborted &&
      (await this.#ask({ do: this.answer.next }, signal))
    );
    if (!signal.aborted) this.#mark("idle");
  }

  #writeAddress() {
    clearTimeout(this.#retry);
    // If the address is not the one last written, the user has just gone elsewhere.
    if (!this.isOpen || location.hash !== this.#written || location.hash === this.hash) return;
    if (credit > 0) {
      credit -= 1;
      history.replaceState(null, "", this.hash);
      this.#written = location.hash;
    } else {
      this.#retry = setTimeout(() => this.#writeAddress(), PAUSE);
    }
  }

  #mark(activity) {
    if (this.isOpen) document.body.dataset.activity = activity;
  }

  async #ask(change, signal) {
    const fields = Object.entries({ ...this.position, ...change }).map(([k, v]) => [k, String(v)]);
    const body = JSON.stringify(Object.fromEntries(fields));
    const answer = await fetch(`api/${this.view}`, { method: "POST", body })
      .then((response) => response.json())
      .catch(() => ({ error: "the server does not answer. Start it again with: tremaux serve" }));
    if (!this.isOpen || signal?.aborted) return false;
    if (answer.error && !this.answer) {
      this.fail(answer.error);
      return false;
    }
    if (!signal || answer.error) tell(answer.error ?? answer.refusal);
    // After an error the last answer is drawn again, so that the controls agree with it.
    this.answer = answer.error ? { ...this.answer, next: null } : answer;
    this.position = this.answer.position;
    this.#writeAddress();
    this.draw(this.answer);
    return !answer.error;
  }
}
