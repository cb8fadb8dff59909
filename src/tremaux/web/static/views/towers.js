// Three pegs and their discs, which can be tapped or dragged.

import { fill, h, isStill, setStyle } from "../shared/dom.js";

const FLOOR = 13; // heights are percentages of the stage
const CEILING = 89;

export class Towers {
  /** The peg whose top disc is in hand. */
  held = null;
  #stacks = [[], [], []];
  #discs = [];
  #drag = null;
  #layer = h("div.discs", { "aria-hidden": "true" });

  constructor(onmove) {
    this.onmove = onmove;
    this.pegs = [1, 2, 3].map((peg) =>
      // A click that has no `detail` comes from the keyboard; a pointer is followed below.
      h(
        "button.peg",
        { type: "button", onclick: (event) => event.detail || this.choose(peg) },
        h("span", {}, peg),
      ),
    );
    const events = {
      onpointerdown: (event) => this.#press(event),
      onpointermove: (event) => this.#pull(event),
      onpointerup: (event) => this.#release(event),
      onpointercancel: () => this.hold(null),
    };
    this.element = h("div.towers", events, this.pegs, this.#layer);
  }

  draw(stacks, { isPlayed, beat, hint }) {
    const count = stacks.flat().length;
    const before = new Map(this.#stacks.flatMap((stack, peg) => stack.map((disc) => [disc, peg])));
    if (count !== this.#discs.length) this.#makeDiscs(count);
    const moved = stacks.flatMap((stack, peg) => stack.filter((disc) => before.get(disc) !== peg));
    Object.assign(this, { isPlayed, held: isPlayed ? this.held : null });
    this.#stacks = stacks;
    const flyer = moved.length === 1 && before.size === count && this.#discs[moved[0] - 1];
    const from = flyer && { left: flyer.style.left, bottom: flyer.style.bottom };
    this.#place();
    if (flyer && beat >= 90 && !isStill()) this.#fly(flyer, from, Math.min(beat * 0.85, 380));
    this.element.classList.toggle("played", isPlayed);
    this.pegs.forEach((peg, i) => {
      peg.disabled = !isPlayed;
      peg.ariaLabel = `Peg ${i + 1}: ${stacks[i].join(" ") || "empty"}`;
      peg.dataset.hint = { [hint?.source]: "from", [hint?.target]: "to" }[i + 1] ?? "";
    });
  }

  /** Pick up from a peg, or put down on it. */
  choose(peg) {
    if (!this.isPlayed) return;
    const source = this.held;
    if (source && source !== peg) {
      this.held = this.#drag = null;
      this.onmove(source, peg);
    } else {
      this.hold(source ? null : peg);
    }
  }

  hold(peg) {
    this.held = peg;
    this.#drag = null;
    this.#place();
  }

  #makeDiscs(count) {
    this.held = this.#drag = null;
    this.thickness = Math.min(8.5, 68 / count);
    this.#discs = Array.from({ length: count }, (_, i) => {
      const style = {
        width: `${7 + (23 * (i + 1)) / count}%`,
        height: `${this.thickness}%`,
        "--hue": 35 + (235 * i) / count,
      };
      return h("div.disc", { style }, count <= 14 && String(i + 1));
    });
    this.element.classList.toggle("thin", count > 20);
    fill(this.#layer, this.#discs);
  }

  #place() {
    this.#stacks.forEach((stack, i) => {
      this.pegs[i].ariaPressed = this.held === i + 1;
      stack.forEach((disc, level) => {
        const isHeld = this.held === i + 1 && level === stack.length - 1;
        const bottom = isHeld ? CEILING : FLOOR + level * this.thickness;
        setStyle(this.#discs[disc - 1], {
          left: `${(100 * (i + 0.5)) / 3}%`,
          bottom: `${bottom}%`,
        });
      });
    });
  }

  #fly(disc, from, duration) {
    const to = { left: disc.style.left, bottom: disc.style.bottom };
    const up = { bottom: `${CEILING}%` };
    disc.animate([from, { ...from, ...up }, { ...to, ...up }, to], {
      duration,
      easing: "ease-in-out",
    });
  }

  #where({ clientX }) {
    const box = this.element.getBoundingClientRect();
    const x = Math.min(Math.max((clientX - box.left) / box.width, 0), 0.999);
    return { x, peg: Math.floor(3 * x) + 1 };
  }

  #press(event) {
    const { peg } = this.#where(event);
    if (!this.isPlayed || event.button || !(this.held || this.#stacks[peg - 1].length)) return;
    this.choose(peg);
    if (!this.held) return;
    this.#drag = this.#discs[this.#stacks[peg - 1].at(-1) - 1];
    this.element.setPointerCapture(event.pointerId);
  }

  #pull(event) {
    if (this.#drag) this.#drag.style.left = `${100 * this.#where(event).x}%`;
  }

  #release(event) {
    if (!this.#drag) return;
    const { peg } = this.#where(event);
    if (peg === this.held) this.hold(peg);
    else this.choose(peg);
  }
}
