// What a click or a selection on the page may mean: its text at several widths, and the addresses around it.
import { tagOf } from "./offsets.js";

const WIDEST = 6;
const BREAKS = "br, hr, p, div, ul, ol, dl, table, h1, h2, h3, h4, h5, h6";
const ATTRIBUTES = { alt: "Image text", title: "Tooltip", datetime: "Exact date", content: "Hidden value" };

/** Call `onTarget` with each thing that the user points at. */
export function listen(offsets, onTarget) {
  const { document } = offsets;
  let hovered = null;
  const hover = (element) => {
    hovered?.removeAttribute("data-skipto-hover");
    hovered = element?.matches("html, body") ? null : element;
    hovered?.setAttribute("data-skipto-hover", "");
  };
  document.addEventListener("mouseover", (event) => hover(event.buttons ? null : event.target));
  document.addEventListener("mouseout", () => hover(null));
  document.addEventListener("mousedown", (event) => event.detail === 1 && document.getSelection().removeAllRanges());
  document.addEventListener("mouseup", (event) => event.button === 0 && onTarget(targetOf(offsets, event)));
}

/** An empty link or box often lies over a whole card. The click is meant for the text that shows through it. */
function targetOf(offsets, event) {
  const top = targetAt(offsets, event, event.target);
  const [x, y] = top.point;
  const stack = offsets.document.elementsFromPoint(x, y);
  const covers = stack.slice(0, stack.findIndex((each) => each.textContent.trim() || !each.matches("a, div, span")));
  if (top.hasText || !covers.length) return top;
  for (const each of covers) each.setAttribute("data-skipto-cover", "");
  const under = targetAt(offsets, event, offsets.document.elementFromPoint(x, y), top.link);
  for (const each of covers) each.removeAttribute("data-skipto-cover");
  const boxes = under.offset === null ? [] : [...(under.widths[0]?.range.getClientRects() ?? [])];
  return boxes.some((box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom) ? under : top;
}

function targetAt(offsets, event, clicked, linkAbove = null) {
  const { document } = offsets;
  const selection = document.getSelection();
  const selected = selection.isCollapsed ? null : selection.getRangeAt(0).cloneRange();
  const caret = document.caretPositionFromPoint(event.clientX, event.clientY);
  const inside = selected?.commonAncestorContainer ?? clicked;
  const element = inside.nodeType === Node.TEXT_NODE ? inside.parentElement : inside;
  const text = caret && element.contains(caret.offsetNode) && offsets.byNode.has(caret.offsetNode) && caret.offsetNode;
  selection.removeAllRanges();

  const line = !selected && text && lineAround(element, text);
  const bare = line && bareText(element, text);
  const ranges = [bare, selected ?? line];
  for (let each = element; each && !each.matches("html, body") && ranges.length <= WIDEST + 1; each = each.parentElement) {
    ranges.push(document.createRange());
    ranges.at(-1).selectNodeContents(each);
  }
  const widths = new Map();
  for (const range of ranges.filter(Boolean)) {
    const at = offsets.extent(range);
    if (at && !widths.has(String(at))) widths.set(String(at), { pick: { lo: at[0], hi: at[1] }, range });
  }
  const hasInner = bare && offsets.extent(bare) && String(offsets.extent(bare)) !== String(offsets.extent(line));
  const link = linkAbove ?? element.closest("[data-skipto-href]") ?? only(element.querySelectorAll("[data-skipto-href]"));
  const control = element.closest("a, button, input");
  return {
    element,
    link,
    widths: [...widths.values()],
    likeliest: hasInner && !isNumbered(line, bare) ? 1 : 0,
    attributes: attributesOf(element, link),
    hasText: Boolean(selected || element.textContent.trim()),
    isSelection: Boolean(selected),
    offset: text && !selected ? offsets.offset(text, caret.offset) : null,
    caption: control && (control.textContent.trim() || control.value || control.title || control.ariaLabel),
    point: [event.clientX, event.clientY],
  };
}

/** The text of a range as the wrapper would give it, with a space for each break. */
export function textOf(range) {
  const copy = range.cloneContents();
  for (const each of copy.querySelectorAll("style")) each.remove();
  for (const each of copy.querySelectorAll(`${BREAKS}, li, td, th, dd, dt`)) {
    each.before(" ");
    each.after(" ");
  }
  return copy.textContent.replace(/\s+/g, " ").trim();
}

/** The part of an element between the line breaks on either side of `node`. */
function lineAround(element, node) {
  let first = node;
  while (first.parentNode !== element) first = first.parentNode;
  let last = first;
  const goesOn = (sibling) => sibling && !sibling.matches?.(BREAKS);
  while (goesOn(first.previousSibling)) first = first.previousSibling;
  while (goesOn(last.nextSibling)) last = last.nextSibling;
  const range = element.ownerDocument.createRange();
  range.setStartBefore(first);
  range.setEndAfter(last);
  return range;
}

/** The same line without the elements at its two ends, such as a caption or a badge. */
function bareText(element, node) {
  const line = lineAround(element, node);
  const nodes = [...element.childNodes].slice(line.startOffset, line.endOffset);
  const own = nodes.filter((each) => each.nodeType === Node.TEXT_NODE && each.data.trim());
  if (!own.includes(node)) return null;
  line.setStartBefore(own[0]);
  line.setEndAfter(own.at(-1));
  return line;
}

/** A step's number in an element of its own would run into the sentence: "1Peel the apples". */
function isNumbered(line, bare) {
  const [whole, rest] = [textOf(line), textOf(bare)];
  return /^\p{Lu}[\p{Ll} ]/u.test(rest) && whole.endsWith(rest) && /^\d+[.)]?$/.test(whole.slice(0, -rest.length));
}

function attributesOf(element, link) {
  const image = element.matches("img") ? element : only(element.querySelectorAll("img"));
  const source = ["data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazysrc", "lazy-src", "src"].find((name) =>
    image?.hasAttribute(`data-skipto-${name}`),
  );
  const offers = [
    ["Link address", link, "href", "data-skipto-href"],
    ["Image address", source && image, source, `data-skipto-${source}`],
    ...Object.entries(ATTRIBUTES).map(([name, label]) => [label, element, name, name]),
  ];
  return offers
    .filter(([, holder, , stored]) => holder?.getAttribute(stored)?.trim())
    .map(([label, holder, attribute, stored]) => ({
      label,
      text: holder.getAttribute(stored),
      pick: { lo: tagOf(holder), hi: tagOf(holder) + 1, attribute },
    }));
}

/** How many elements stand where this one does, going by the names and first classes of those around it. */
export function countAlike(element) {
  const steps = [];
  for (let each = element; each && !each.matches("html, body"); each = each.parentElement) {
    const isRow = each.localName === "tr"; // rows often take turns at two classes
    const style = each.classList.length && !isRow ? `.${CSS.escape(each.classList[0])}` : "";
    steps.unshift(CSS.escape(each.localName) + style + (each.localName === "td" ? `:nth-child(${each.cellIndex + 1})` : ""));
  }
  return steps.length ? element.ownerDocument.querySelectorAll(`body > ${steps.join(" > ")}`).length : 0;
}

const only = (elements) => (elements.length === 1 ? elements[0] : null);

/** The target's link, unless a script stands behind it. */
export const addressOf = (target) =>
  target.attributes.find((each) => each.pick.attribute === "href" && !/^\s*(#$|javascript:)/i.test(each.text));

/** The one thing that a click means for a known field, which holds either addresses or text. */
export function pickFor(target, wantsAddress) {
  const offers = [target.widths[target.likeliest], target.attributes[0]];
  return (wantsAddress || !target.hasText ? offers.reverse() : offers).find(Boolean)?.pick;
}
