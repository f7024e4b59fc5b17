// The labelling screen: the page, the EC tree beside it and the tables below, kept in step with the session.
import { button, entry, fill, h, prose, redraw, released } from "../dom.js";
import { inform } from "../notices.js";
import { PageFrame } from "../page/frame.js";
import { listen } from "../page/pointing.js";
import { keyOf } from "../page/values.js";
import { LabelSession } from "./session.js";
import { advice, pageBar, pageNote } from "./pages.js";
import { Popover } from "./popover.js";
import { register } from "./register.js";
import { review } from "./review.js";
import { tables } from "./tables.js";
import { tree } from "./tree.js";

export function labelScreen(name) {
  const session = new LabelSession(name, draw);
  const frame = new PageFrame((offsets) => {
    listen(offsets, onTarget);
    offsets.document.addEventListener("keydown", onKey);
    offsets.document.addEventListener("mousedown", () => popover.close());
  });
  const popover = new Popover(session, frame, point);
  const [bar, note, prompt, below] = ["bar", "notes", "notes", "below"].map((kind) => h(`div.${kind}`));
  const [head, doubts, fields, next, pages] = [h("div.head"), h("div"), h("div"), h("div"), h("div.pinned")];
  const element = h(
    "div.session",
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
    await session.idle; // what the click means depends on the labels before it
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
    else session.act(key === "y" || event.shiftKey ? "redo" : "undo");
  }

  function onPress(event) {
    if (!popover.element.contains(event.target)) popover.close();
  }

  async function save() {
    if (!(await session.act("save"))) return;
    const { tables } = session.view;
    const table = (tables.find(({ path }) => path.length) ?? tables[0]).name;
    const query = button("Query it", () => (location.hash = `query/${encodeURIComponent(table)}`));
    inform(`Saved \`${session.name}\`: its examples, its wrapper and its entry in the config.`, query);
  }

  function drawHead() {
    const { isUnsaved, canUndo, canRedo, fields } = session.view;
    const rename = (name) => session.act("rename", { name });
    const tool = (sign, ariaLabel, can) =>
      button(sign, () => session.act(ariaLabel.toLowerCase()), { ariaLabel, title: ariaLabel, disabled: !can });
    redraw(
      head,
      entry("input.source.grow", session.name, "Name of the source", rename, { title: "The name of the source, and of its tables" }),
      tool("↶", "Undo", canUndo),
      tool("↷", "Redo", canRedo),
      button(isUnsaved ? "Save" : "Saved", save, { kind: isUnsaved ? "primary" : "", disabled: !fields.length }),
    );
  }

  /** Show the table to which a label was just added. */
  function followLabel(before) {
    const had = new Set(before.map(({ path, at }) => keyOf([path, at])));
    const added = session.values.filter(({ path, at, isLabel }) => isLabel && !had.has(keyOf([path, at])));
    const tables = new Set(added.filter(({ path }) => path[0] !== session.view.entry.next).map(({ path }) => keyOf(path.slice(0, -1))));
    if (tables.size) chosenTable = tables.size === 1 ? [...tables][0] : null;
  }

  /** Open the card of a field's first cell that `isSought`, where it can be corrected. */
  function showCell(path, isSought) {
    const table = session.view.tables.find((each) => keyOf(each.path) === keyOf(path.slice(0, -1)));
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
    redraw(below, tables(session, chosenTable, choose, (value, cell) => popover.openOnCell(value, cell)));
    below.querySelector(".scroll")?.scrollTo({ top: scrolled });
  }

  async function draw(error) {
    await released();
    const { view } = session;
    if (!element.isConnected) return;
    if (!view) {
      const back = h("p", h("a", { href: "#sources" }, "Back to the sources"));
      return element.replaceWith(h("div.home", h("p.box.bad", prose(error.message)), back));
    }
    const href = `#label/${encodeURIComponent(session.name)}`;
    history.replaceState(null, "", href);
    Object.assign(document.getElementById("to-label"), { href, hidden: false, textContent: `Label ${session.name}` });
    const isSamePage = drawn?.page === view.shown;
    const isFirstSight = !isSamePage || !drawn.hadFields;
    if (isSamePage) followLabel(drawn.labels);
    drawn = { page: view.shown, hadFields: view.fields.length > 0, labels: session.values.filter((value) => value.isLabel) };
    drawHead();
    drawTables();
    redraw(bar, pageBar(session));
    fill(note, pageNote(session));
    redraw(doubts, review(session, point, showPlace, () => (isReviewing = true)));
    redraw(fields, tree(session, showCell));
    redraw(pages, register(session, point));
    await frame.show(view.frame.src);
    frame.highlight(session.values, session.colourOf, view.missed);
    if (isFirstSight) frame.revealAny(session.values);
    if (!isSamePage || isReviewing) showPlace(view.review.find(({ page }) => page === view.shown)?.at);
    isReviewing = false;
    frame.loaded().then(() => view === session.view && fill(note, pageNote(session, frame.hidesText())));
    if (!error) advice(session, showCell).then((part) => view === session.view && redraw(next, part), () => fill(next));
  }

  return {
    element,
    enter() {
      document.addEventListener("keydown", onKey);
      document.addEventListener("mousedown", onPress);
      session.act("view");
    },
    leave() {
      document.removeEventListener("keydown", onKey);
      document.removeEventListener("mousedown", onPress);
    },
  };
}
