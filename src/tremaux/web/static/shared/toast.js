// The message at the top of the page.

import { button } from "./controls.js";
import { fill, sentence } from "./dom.js";

const toast = document.getElementById("toast");
const NOTICE_TIME = 6000;
let timer;

/** A passing remark, such as why a move is illegal. No message clears the toast. */
export function tell(message) {
  clearTimeout(timer);
  fill(toast, message && sentence(message));
  timer = setTimeout(() => fill(toast), NOTICE_TIME);
}

/** An error stays until the user does something that works. */
export function warn(message, retry) {
  clearTimeout(timer);
  fill(toast, sentence(message), retry && button("Try again", retry));
}
