// The labelling screen: the page, the EC tree beside it and the tables below, kept in step with the bench.
import { button, entry, fill, h, prose, redraw } from "../dom.js";
import { inform } from "../notices.js";
import { PageFrame } from "../page/frame.js";
import { listen } from "../page/pointing.js";
import { Bench } from "./bench.js";
import { advice, pageBar, pageNote } from "./pages.js";
import { Popover } from "./popover.js";
import { register } from "./register.js";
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
  const [head, fields, next, pages] = [h("div.head"), h("div"), h("div"), h("div")];
  const element = h(
    "div.bench",
    h("div.stage", bar, note, h("div.page", frame.element, prompt), below),
    h("aside", head, h("div.scroll", fields, next, pages)),
    popover.element,
  );
  let chosenTable = null;
  let awaited = null;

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
    const { isNew, isUnsaved, canUndo, canRedo, fields } = bench.view;
    const rename = (name) => bench.act("rename", { name });
    const tool = (sign, ariaLabel, can) =>
      button(sign, () => bench.act(ariaLabel.toLowerCase()), { ariaLabel, title: ariaLabel, disabled: !can });
    redraw(
      head,
      entry("input.name.grow", bench.name, "Name of the source", rename, { readOnly: !isNew }),
      tool("↶", "Undo", canUndo),
      tool("↷", "Redo", canRedo),
      button(isUnsaved ? "Save" : "Saved", save, { kind: "primary", disabled: !isUnsaved || !fields.length }),
    );
  }

  function drawTables() {
    const choose = (key) => {
      chosenTable = key;
      drawTables();
    };
    const scrolled = below.querySelector(".scroll")?.scrollTop;
    redraw(below, tables(bench, chosenTable, choose, (value, at) => popover.openOnCell(value, at)));
    below.querySelector(".scroll")?.scrollTo({ top: scrolled });
  }

  async function draw(error) {
    const { view } = bench;
    if (!element.isConnected) return;
    if (!view) {
      const back = h("p", h("a", { href: "#sources" }, "Back to the sources"));
      return element.replaceWith(h("div.home", h("p.box.bad", prose(error.message)), back));
    }
    const href = `#label/${encodeURIComponent(bench.name)}`;
    history.replaceState(null, "", href);
    Object.assign(document.getElementById("to-label"), { href, hidden: false, textContent: `Label ${bench.name}` });
    drawHead();
    drawTables();
    redraw(bar, pageBar(bench));
    fill(note, pageNote(bench));
    redraw(fields, tree(bench));
    redraw(pages, register(bench, point));
    await frame.show(view.frame.src);
    frame.highlight(bench.values, bench.colourOf, view.missed);
    if (!error) advice(bench).then((part) => view === bench.view && redraw(next, part), () => fill(next));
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
