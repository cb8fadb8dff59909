// Elements and words. Text always enters the page as a text node, never as markup.

function filled(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") setStyle(element, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** `h("p.note", {title: "..."}, "text")`: a tag with its classes, attributes and children. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = filled(document.createElement(tag), properties, children);
  if (classes.length) element.classList.add(...classes);
  return element;
}

export function s(tag, properties = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function setStyle(element, style) {
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
}

/** An integer of any size, with commas. */
export const grouped = (integer) => BigInt(integer).toLocaleString("en-US");
export const counted = (n, noun) => `${grouped(n)} ${noun}${String(n) === "1" ? "" : "s"}`;
export const sentence = (text) => text[0].toUpperCase() + text.slice(1).replace(/[^.?]$/, "$&.");
export const isStill = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
