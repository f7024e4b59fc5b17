// The labelling screen: the page, the EC tree beside it and the tables below, kept in step with the bench.
import { button, entry, fill, h, prose, redraw, released } from "../dom.js";
import { inform } from "../notices.js";
import { PageFrame } from "../page/frame.js";
import { listen } from "../page/pointing.js";
import { keyOf } from "../page/values.js";
import { Bench } from "./bench.js";
import { advice, pageBar, pageNote } from "./pages.js";
import { Popover } from "./popover.js";
import { register } from "./register.js";
import { review } from "./review.js";
import { tables } from "./tables.js";
import { tree } from "./tree.js";

export function labelScreen(name) {
  const bench = new Bench(name, draw);
  const frame = new PageFrame((offsets) => {
    listen(offsets, onTarget);
    offsets.document.addEventListener("keydown", onKey);
    offsets.document.addEventListener("mousedown", () => popover.close());
  });
  const popover = new Popover(bench, frame, point);
  const [bar, note, prompt, below] = ["bar", "notes", "notes", "below"].map((kind) => h(`div.${kind}`));
  const [head, doubts, fields, next, pages] = [h("div.head"), h("div"), h("div"), h("div"), h("div.pinned")];
  const element = h(
    "div.bench",
    h("div.stage", bar, note, h("div.page", frame.element, prompt), below),
    h("aside", head, h("div.scroll", doubts, fields, next), pages),
    popover.element,
  );
  let chosenTable = null;
  let awaited = null;
  let drawn = null;
  let isReviewing = false;

  /** Have the next click on the page go to `accept`; with no arguments, stop waiting for one. */
  function point(text, accept = null) {
    popover.close();
    awaited = accept;
    fill(prompt, accept && h("div.note.prompt", h("span.grow", prose(text)), button("Cancel", () => point())));
  }

  async function onTarget(target) {
    const accept = awaited;
    point();
    await bench.idle; // what the click means depends on the labels before it
    if (accept) accept(target);
    else if (target.element.ownerDocument === frame.offsets?.document) popover.open(target);
  }

  function onKey(event) {
    const key = event.ctrlKey || event.metaKey ? event.key.toLowerCase() : null;
    const isTyping = event.target.matches?.("input, textarea") && event.target.checkVisibility();
    if (event.key === "Escape") return point();
    if (key !== "s" && (isTyping || (key !== "z" && key !== "y"))) return;
    event.preventDefault();
    popover.close();
    document.activeElement.blur();
    if (key === "s") save();
    else bench.act(key === "y" || event.shiftKey ? "redo" : "undo");
  }

  function onPress(event) {
    if (!popover.element.contains(event.target)) popover.close();
  }

  async function save() {
    if (!(await bench.act("save"))) return;
    const { tables } = bench.view;
    const table = (tables.find(({ path }) => path.length) ?? tables[0]).name;
    const query = button("Query it", () => (location.hash = `query/${encodeURIComponent(table)}`));
    inform(`Saved \`${bench.name}\`: its examples, its wrapper and its entry in the config.`, query);
  }

  function drawHead() {
    const { isUnsaved, canUndo, canRedo, fields } = bench.view;
    const rename = (name) => bench.act("rename", { name });
    const tool = (sign, ariaLabel, can) =>
      button(sign, () => bench.act(ariaLabel.toLowerCase()), { ariaLabel, title: ariaLabel, disabled: !can });
    redraw(
      head,
      entry("input.source.grow", bench.name, "Name of the source", rename, { title: "The name of the source, and of its tables" }),
      tool("↶", "Undo", canUndo),
      tool("↷", "Redo", canRedo),
      button(isUnsaved ? "Save" : "Saved", save, { kind: isUnsaved ? "primary" : "", disabled: !fields.length }),
    );
  }

  /** Show the table to which a label was just added. */
  function followLabel(before) {
    const had = new Set(before.map(({ path, at }) => keyOf([path, at])));
    const added = bench.values.filter(({ path, at, isLabel }) => isLabel && !had.has(keyOf([path, at])));
    const tables = new Set(added.filter(({ path }) => path[0] !== bench.view.entry.next).map(({ path }) => keyOf(path.slice(0, -1))));
    if (tables.size) chosenTable = tables.size === 1 ? [...tables][0] : null;
  }

  /** Open the card of a field's first cell that `isSought`, where it can be corrected. */
  function showCell(path, isSought) {
    const table = bench.view.tables.find((each) => keyOf(each.path) === keyOf(path.slice(0, -1)));
    const column = table?.columns.indexOf(path.at(-1)) ?? -1;
    const number = column < 0 ? -1 : table.rows.findIndex((row) => isSought(row.cells[column]));
    if (number < 0) return;
    chosenTable = keyOf(table.path);
    drawTables();
    const row = table.rows[number];
    const cell = below.querySelector("tbody").rows[number]?.querySelectorAll("button")[column];
    cell?.scrollIntoView({ block: "center" });
    popover.openOnCell({ at: null, ...row.cells[column], path, row: row.at }, cell ?? below);
  }

  function showPlace(at) {
    if (at) frame.reveal(at);
    frame.spotlight(at);
  }

  function drawTables() {
    const choose = (key) => {
      chosenTable = key;
      drawTables();
    };
    const scrolled = below.querySelector(".scroll")?.scrollTop;
    redraw(below, tables(bench, chosenTable, choose, (value, cell) => popover.openOnCell(value, cell)));
    below.querySelector(".scroll")?.scrollTo({ top: scrolled });
  }

  async function draw(error) {
    await released();
    const { view } = bench;
    if (!element.isConnected) return;
    if (!view) {
      const back = h("p", h("a", { href: "#sources" }, "Back to the sources"));
      return element.replaceWith(h("div.home", h("p.box.bad", prose(error.message)), back));
    }
    const href = `#label/${encodeURIComponent(bench.name)}`;
    history.replaceState(null, "", href);
    Object.assign(document.getElementById("to-label"), { href, hidden: false, textContent: `Label ${bench.name}` });
    const isSamePage = drawn?.page === view.shown;
    const isFirstSight = !isSamePage || !drawn.hadFields;
    if (isSamePage) followLabel(drawn.labels);
    drawn = { page: view.shown, hadFields: view.fields.length > 0, labels: bench.values.filter((value) => value.isLabel) };
    drawHead();
    drawTables();
    redraw(bar, pageBar(bench));
    fill(note, pageNote(bench));
    redraw(doubts, review(bench, point, showPlace, () => (isReviewing = true)));
    redraw(fields, tree(bench, showCell));
    redraw(pages, register(bench, point));
    await frame.show(view.frame.src);
    frame.highlight(bench.values, bench.colourOf, view.missed);
    if (isFirstSight) frame.revealAny(bench.values);
    if (!isSamePage || isReviewing) showPlace(view.review.find(({ page }) => page === view.shown)?.at);
    isReviewing = false;
    frame.loaded().then(() => view === bench.view && fill(note, pageNote(bench, frame.hidesText())));
    if (!error) advice(bench, showCell).then((part) => view === bench.view && redraw(next, part), () => fill(next));
  }

  return {
    element,
    enter() {
      document.addEventListener("keydown", onKey);
      document.addEventListener("mousedown", onPress);
      bench.act("view");
    },
    leave() {
      document.removeEventListener("keydown", onKey);
      document.removeEventListener("mousedown", onPress);
    },
  };
}
