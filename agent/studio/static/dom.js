// Building elements. Strings only ever become text nodes, so a page's text cannot turn into markup.

/** `h("button.primary", {onclick}, "Save")`. Children that are false, null or undefined are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  const { colour, ...rest } = properties;
  if (colour) element.style.setProperty("--colour", colour);
  return Object.assign(fill(element, ...children), rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export function button(label, onclick, properties = {}) {
  const { kind, ...rest } = properties;
  return h(kind ? `button.${kind}` : "button", { type: "button", onclick, ...rest }, label);
}

/** A message of ours, in which `backticks` mark names and commands. */
export const prose = (text) => text.split(/`([^`\n]+)`/).map((part, n) => (n % 2 ? h("code", part) : part));

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** Draw a part anew, and give the keyboard back to the control that had it, with what was being typed. */
export function redraw(element, ...children) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  const typed = focused?.value !== focused?.defaultValue && focused.matches("input, textarea") && focused.value;
  if (focused) focused.onchange = null; // removing it would commit half a word
  fill(element, ...children);
  const name = (control) => control.ariaLabel ?? control.textContent;
  const twin = focused && [...element.querySelectorAll(focused.localName)].find((c) => name(c) === name(focused));
  twin?.focus({ preventScroll: true });
  if (twin && typed && !focused.dataset.sent) {
    twin.value = typed;
    twin.onblur = () => twin.value !== twin.defaultValue && !twin.dataset.sent && twin.onchange?.();
  }
}

/** A text box that hands its value to `commit` on Enter, or when it is left. Escape takes the typing back. */
export function entry(tag, value, ariaLabel, commit, properties = {}) {
  const box = h(tag, { defaultValue: value, ariaLabel, spellcheck: false, ...properties });
  box.onchange = () => {
    box.dataset.sent = "yes";
    commit(box.value);
  };
  box.onkeydown = (event) => {
    if (event.key === "Escape") box.value = value;
    if (event.key === "Escape" || (event.key === "Enter" && box.localName === "input")) box.blur();
  };
  return box;
}

let pressing = Promise.resolve();
let release = () => {};
addEventListener("pointerdown", (event) => {
  release();
  if (event.target.closest("button")) pressing = new Promise((resolve) => (release = resolve));
});
for (const name of ["pointerup", "pointercancel", "blur"]) addEventListener(name, () => setTimeout(release));

/** Resolves once no button is held down. One that is drawn anew in mid-press never gets its click. */
export const released = () => pressing;
