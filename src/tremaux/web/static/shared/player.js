// The buttons that step through anything, and play it at a chosen speed.

import { dim, icon, iconButton } from "./controls.js";
import { fill, grouped, h } from "./dom.js";

const SPEEDS = [0.5, 1, 2, 3, 5, 10, 20, 50, 100, 1e3, 1e4, 1e5, 1e6];
const FRAME = 40; // milliseconds; past a step a frame, steps are taken several at once

export class Player {
  #run = null;
  #isLast = false;

  /** `move(steps)`, `first()` and `last()` each resolve to whether they worked. */
  constructor(session, { move, first, last, speed, fastest }) {
    Object.assign(this, { session, move, first });
    const paused = (action) => () => (this.pause(), action());
    const step = (by) => paused(() => move(by));
    this.backwards = [
      iconButton("first", "To the start", paused(first)),
      iconButton("back", "Step back", step(-1)),
    ];
    this.forwards = [iconButton("forward", "Step forward", step(1))];
    if (last) this.forwards.push(iconButton("last", "To the end", paused(last)));
    this.toggle = iconButton("play", "Play", () => (this.#run ? this.pause() : this.play()));
    this.toggle.classList.add("primary");
    const reading = h("span.reading");
    const showSpeed = () => {
      reading.textContent = `${this.speed < 1 ? this.speed : grouped(this.speed)}/s`;
      this.slider.ariaValueText = `${this.speed} steps a second`;
    };
    const range = { min: 0, max: SPEEDS.indexOf(fastest), value: SPEEDS.indexOf(speed) };
    this.slider = h("input", {
      type: "range",
      ...range,
      "aria-label": "Speed",
      oninput: showSpeed,
    });
    showSpeed();
    this.element = h(
      "div.player",
      {},
      h("div.buttons", {}, this.backwards, this.toggle, this.forwards),
      h("label.speed", {}, h("span", {}, "Speed"), this.slider, reading),
    );
    this.keys = { ArrowLeft: this.backwards[1], ArrowRight: this.forwards[0], p: this.toggle };
  }

  get speed() {
    return SPEEDS[this.slider.value];
  }

  /** How many milliseconds a step has to move in. */
  get beat() {
    return this.#run ? 1000 / this.speed : Infinity;
  }

  show(isFirst, isLast) {
    this.#isLast = isLast;
    this.backwards.forEach((control) => dim(control, isFirst));
    this.forwards.forEach((control) => dim(control, isLast));
  }

  async play() {
    const run = this.#setRun({});
    if (this.#isLast) await this.first();
    let before = -Infinity;
    while (this.#run === run && this.session.isOpen && !this.#isLast) {
      const now = performance.now();
      const due = (Math.min(now - before, 4000) * this.speed) / 1000;
      if (due >= 1) {
        const steps = before < 0 ? 1 : Math.ceil(Math.min(Math.floor(due), this.speed / 4));
        before = steps > 1 || due < 2 ? now - ((due % 1) * 1000) / this.speed : now;
        if (!(await this.move(steps))) break;
      }
      await new Promise((resolve) => setTimeout(resolve, now + FRAME - performance.now()));
    }
    if (this.#run === run) this.pause();
  }

  pause() {
    if (this.#run) this.#setRun(null);
  }

  #setRun(run) {
    this.toggle.title = this.toggle.ariaLabel = run ? "Pause" : "Play";
    fill(this.toggle, icon(run ? "pause" : "play"));
    return (this.#run = run);
  }
}
