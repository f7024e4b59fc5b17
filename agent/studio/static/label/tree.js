// The EC tree beside the page: each field with its colour, rule and doubts.
import { button, counted, entry, h, prose } from "../dom.js";
import { keyOf } from "../page/values.js";

const unfolded = new Set();

/** `showCell` opens the first cell of a field that passes a test. */
export function tree(session, showCell) {
  const { fields, failure } = session.view;
  const draft = button("Draft the fields for me", () => session.actHere("draft"));
  if (!fields.length) {
    const steps = [
      "Click a value on the page, or select part of its text, and name it.",
      "For things that repeat, choose Add table or Add list. A row or two is enough.",
      "Correct what is highlighted wrongly, and save.",
    ];
    return h("section", h("h2", "Fields"), h("ol.steps", steps.map((step) => h("li", step))), h("div.buttons", draft));
  }
  return h(
    "section",
    h("h2", "Fields"),
    failure && h("p.box.bad", { role: "alert" }, prose(failure)),
    branches(session, [], showCell),
  );
}

function branches(session, above, showCell) {
  const own = session.view.fields.filter(({ path }) => keyOf(path.slice(0, -1)) === keyOf(above));
  const inner = (field) => field.isList && !field.isPlain && branches(session, field.path, showCell);
  return h("ul.tree", own.map((field) => h("li", node(session, field, showCell), inner(field))));
}

function node(session, field, showCell) {
  const { path } = field;
  const name = path.at(-1);
  const leaf = field.isPlain ? session.field([...path, "value"]) : field.isList ? null : field;
  const parts = [...new Set([field, leaf])].filter(Boolean);
  const doubts = [...new Set(parts.map((each) => each.warning))].filter(Boolean);
  const kind = field.isPlain ? `list of ${leaf?.type ?? "values"}` : field.isList ? "table" : field.type;
  const tool = (sign, ariaLabel, onclick, more) => button(sign, onclick, { kind: "quiet", ariaLabel, title: ariaLabel, ...more });
  const deny = () => session.actHere(field.isDenied ? "forget" : "deny", { path });
  const table = session.view.tables.find((each) => keyOf(each.path) === keyOf(path.slice(0, -1)));
  const gaps = field.isList || field.isDenied ? 0 : (table?.rows.filter((row) => row.cells[table.columns.indexOf(name)] === null).length ?? 0);
  const toGap = () => showCell(path, (cell) => !cell);
  return h(
    "div.node",
    h(
      "div.line",
      leaf ? h("span.swatch", { colour: session.colourOf(leaf.path) }) : h("span.swatch.table"),
      entry("input.name.grow", name, `Name of ${name}`, (typed) => session.act("rename-field", { path, name: typed }), { title: "Rename" }),
      gaps > 0 && button(path.length > 1 ? `${gaps} empty` : "empty", toGap, { kind: "badge.doubt", title: "Show where it is empty on this page" }),
      h("span.soft.kind", kind),
      path.length === 1 && tool("∅", `${name} is not on this page`, deny, { ariaPressed: String(field.isDenied) }),
      tool("✕", `Delete ${name}`, () => session.act("delete-field", { path })),
    ),
    field.coverage && rule(field, parts, mover(session, field)),
    doubts.map((doubt) => h("p.box.doubt", prose(doubt))),
  );
}

/** A menu that moves a single value to the page, or into a table. */
function mover(session, { path, isList }) {
  const tables = session.view.fields.filter((each) => each.isList);
  if (isList || !tables.length) return null;
  const onchange = (event) => session.act("move-field", { path, parent: JSON.parse(event.target.value) });
  return h("label.line", "It belongs", parentMenu(tables, path.slice(0, -1), { ariaLabel: `Where ${path.at(-1)} belongs`, onchange }));
}

export function parentMenu(tables, chosen, properties) {
  const option = (path, label) => h("option", { value: keyOf(path), selected: keyOf(path) === keyOf(chosen) }, label);
  return h("select", properties, option([], "to the page"), tables.map(({ path }) => option(path, `to each row of “${path.at(-1)}”`)));
}

function rule(field, parts, move) {
  const key = keyOf(field.path);
  const [matched, all] = field.coverage;
  const lines = parts.flatMap((each) => each.rule);
  const where = `${matched.toLocaleString("en")} of ${counted(all, field.path.length > 1 ? "row" : "page")}`;
  const ontoggle = (event) => (event.target.open ? unfolded.add(key) : unfolded.delete(key));
  return h(
    "details.rule",
    { open: unfolded.has(key), ontoggle },
    h("summary.clipped", field.isDenied && "not on this page · ", `in ${where}`),
    move,
    h("pre", lines.join("\n") || "No rule yet"),
  );
}
