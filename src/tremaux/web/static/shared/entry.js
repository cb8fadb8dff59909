// A box that the user types in. It never overwrites their text, and keeps its own error beside it.

import { button, field } from "./controls.js";
import { fill, h, sentence } from "./dom.js";

const MOST_ROWS = 12;

export class Entry {
  #shown = "";
  #isEdited = false;
  #isSent = false;
  #complaint = h("p.complaint", { role: "alert" });

  /**
   * `name` is the field of a request that it fills. `oncommit(text)` sends the text, and resolves
   * to whether it was taken. Without `oncommit`, the view reads `value` when it needs it.
   */
  constructor(session, name, label, control, oncommit) {
    Object.assign(this, { name, control, oncommit });
    session.entries.push(this);
    this.element = h("div.entry", {}, field(label, control), this.#complaint);
    control.autocomplete = "off";
    control.addEventListener("input", () => this.#edit());
    control.addEventListener("change", () => this.#commit());
    control.addEventListener("blur", () => this.#commit());
    control.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.revert();
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.#commit();
    });
  }

  /** A number box hides text that is no number. The server must still refuse it. */
  get value() {
    return this.control.validity.badInput ? "?" : this.control.value;
  }

  /** Whether the user can see that this box disagrees with the position. */
  get isRefused() {
    return Boolean(this.oncommit) && this.#complaint.hasChildNodes() && this.isVisible;
  }

  get isVisible() {
    return this.element.checkVisibility();
  }

  /** The position's value. It waits while the user is in the box, or has left text in it. */
  show(value) {
    this.#shown = value;
    if (!this.#isEdited && this.control !== document.activeElement) this.#write(value);
  }

  /** As if the user had typed `text` in place of everything, and pressed Enter. */
  enter(text) {
    this.#write(text);
    this.#edit();
    this.#commit();
  }

  refuse(message) {
    const revert = button("Revert", () => this.revert(), "Put the last good value back (Escape)");
    revert.classList.add("quiet");
    fill(this.#complaint, h("span", {}, sentence(message)), revert);
    this.control.ariaInvalid = true;
  }

  /** A request that set this field has worked. */
  accept() {
    const isTyping = this.#isEdited && !this.#isSent && this.control === document.activeElement;
    if (isTyping) this.#forgive();
    else this.revert();
  }

  revert() {
    this.#isEdited = this.#isSent = false;
    this.#write(this.#shown);
    this.#forgive();
  }

  #forgive() {
    fill(this.#complaint);
    this.control.ariaInvalid = null;
  }

  #edit() {
    [this.#isEdited, this.#isSent] = [true, false];
    this.#fit();
  }

  #write(text) {
    if (this.value !== text) this.control.value = text;
    this.#fit();
  }

  #fit() {
    if (this.control.rows) this.control.rows = Math.min(this.value.split("\n").length, MOST_ROWS);
  }

  async #commit() {
    if (this.#isSent) return;
    if (!this.#isEdited || !this.value.trim() || this.value === this.#shown) return this.revert();
    if (!this.oncommit) return;
    this.#isSent = true;
    if (!(await this.oncommit(this.value)) && !this.isRefused) this.#isSent = false;
  }
}
