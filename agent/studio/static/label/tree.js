// The EC tree beside the page: each field with its colour, rule and doubts.
import { button, counted, entry, h, prose } from "../dom.js";
import { keyOf } from "../page/values.js";

const unfolded = new Set();

export function tree(bench) {
  const { fields, failure } = bench.view;
  const draft = button("Draft the fields for me", () => bench.actHere("draft"));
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
    branches(bench, []),
  );
}

function branches(bench, above) {
  const own = bench.view.fields.filter(({ path }) => keyOf(path.slice(0, -1)) === keyOf(above));
  return h("ul.tree", own.map((field) => h("li", node(bench, field), field.isList && !field.isPlain && branches(bench, field.path))));
}

function node(bench, field) {
  const { path } = field;
  const name = path.at(-1);
  const leaf = field.isPlain ? bench.field([...path, "value"]) : field.isList ? null : field;
  const parts = [...new Set([field, leaf])].filter(Boolean);
  const doubts = parts.flatMap((each) => each.doubts);
  const kind = field.isPlain ? `list of ${leaf?.type ?? "values"}` : field.isList ? "table" : field.type;
  const tool = (sign, ariaLabel, onclick, more) => button(sign, onclick, { kind: "quiet", ariaLabel, title: ariaLabel, ...more });
  const deny = () => bench.actHere(field.isDenied ? "forget" : "deny", { path });
  return h(
    "div.node",
    h(
      "div.line",
      leaf ? h("span.swatch", { colour: bench.colourOf(leaf.path) }) : h("span.swatch.table"),
      entry("input.name.grow", name, `Name of ${name}`, (typed) => bench.act("rename-field", { path, name: typed }), { title: "Rename" }),
      h("span.soft.kind", kind),
      path.length === 1 && tool("∅", `${name} is not on this page`, deny, { ariaPressed: String(field.isDenied) }),
      tool("✕", `Delete ${name}`, () => bench.act("delete-field", { path })),
    ),
    field.coverage && rule(field, parts),
    doubts.map((doubt) => h("p.box.doubt", prose(doubt))),
  );
}

function rule(field, parts) {
  const key = keyOf(field.path);
  const [matched, all] = field.coverage;
  const lines = parts.flatMap((each) => each.rule);
  const where = `${matched.toLocaleString("en")} of ${counted(all, field.path.length > 1 ? "row" : "page")}`;
  const ontoggle = (event) => (event.target.open ? unfolded.add(key) : unfolded.delete(key));
  return h(
    "details.rule",
    { open: unfolded.has(key), ontoggle },
    h("summary.clipped", field.isDenied && "not on this page · ", where, " · ", h("code", lines.find((line) => line.includes("(")) ?? "")),
    h("pre", lines.join("\n") || "No rule yet"),
  );
}
