// Messages that come and go, and questions that need an answer.
import { button, h, prose } from "./dom.js";

const SECONDS_SHOWN = 6;
const area = () => document.getElementById("notices");

export const clearNotices = () => area().replaceChildren();

export function inform(text, ...actions) {
  const notice = h("div.notice", h("p", prose(text)), actions);
  area().replaceChildren(notice);
  setTimeout(() => notice.remove(), SECONDS_SHOWN * 1000);
}

/** An error stays until it is closed, or until the next action. */
export function report(error) {
  const close = button("Close", clearNotices);
  area().replaceChildren(h("div.notice.failed", { role: "alert" }, h("p", prose(error.message)), close));
}

/** Show a modal dialog, which leaves the document when it is closed. */
export function openDialog(selector, ariaLabel, ...children) {
  const dialog = h(`dialog${selector}`, { ariaLabel, onclose: () => dialog.remove() }, children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to the label of the chosen button, or to "" if the question is dismissed. */
export function ask(title, text, ...choices) {
  const buttons = ["Cancel", ...choices].map((label, n) => button(label, () => dialog.close(n ? label : "")));
  const dialog = openDialog(".question", title, h("h2", title), h("p", prose(text)), h("div.buttons", buttons));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue)));
}
