// The controls and captions that the views share.

import { h, s } from "./dom.js";

const ICONS = {
  first: "M6 5v14M18 6l-8 6 8 6z",
  last: "M18 5v14M6 6l8 6-8 6z",
  back: "M15 5l-7 7 7 7",
  forward: "M9 5l7 7-7 7",
  play: "M8 5l11 7-11 7z",
  pause: "M8 5v14M16 5v14",
  theme: "M12 4a8 8 0 1 0 0 16a8 8 0 1 0 0-16v16M12 8h6M12 12h8M12 16h6",
};

export const icon = (name) =>
  s(
    "svg",
    { class: `icon ${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" },
    s("path", { d: ICONS[name] }),
  );

/** Unlike `disabled`, this leaves the keyboard's focus where it is. A dimmed button does nothing. */
export const dim = (control, isDim) => control.setAttribute("aria-disabled", isDim);

const unlessDim = (action) => (event) => event.currentTarget.ariaDisabled === "true" || action();

export const button = (label, action, title) =>
  h("button", { type: "button", onclick: unlessDim(action), title }, label);

export function iconButton(name, label, action) {
  const element = button(icon(name), action, label);
  return Object.assign(element, { className: "square", ariaLabel: label });
}

export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

export const options = (labels) =>
  Object.entries(labels).map(([value, label]) => h("option", { value }, label));

export const select = (labels, onchange) =>
  h("select", { onchange: (event) => onchange?.(event.target.value) }, options(labels));

/** A row of buttons, of which one is chosen. To choose that one again does nothing. */
export function segments(name, labels, onchoose) {
  const onclick = ({ currentTarget: { ariaPressed, value } }) =>
    ariaPressed === "true" || onchoose(value);
  const buttons = Object.entries(labels).map(([value, label]) =>
    h("button", { type: "button", value, onclick }, label),
  );
  const element = h("div.segments", { role: "group", "aria-label": name }, buttons);
  const show = (value) => buttons.forEach((b) => b.setAttribute("aria-pressed", b.value === value));
  return { element, buttons, show };
}

export const figures = (pairs) =>
  pairs.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)));

export const keyHelp = (...pairs) =>
  h(
    "p.keys",
    {},
    pairs.map(([keys, what]) =>
      h(
        "span",
        {},
        keys
          .split(" ")
          .filter(Boolean)
          .map((key) => h("kbd", {}, key)),
        what,
      ),
    ),
  );

export const heading = (title, lead, ...controls) =>
  h(
    "div.heading",
    {},
    h("div", {}, h("h1", {}, title), h("p", {}, lead)),
    h("div.controls", {}, controls),
  );
