// The list of tables beside the editor.
import { button, h, prose } from "../dom.js";

const unfolded = new Set();
const KINDS = { pages: "a row a page", list: "list", file: "file", view: "view", link: "matches", changes: "what each sync found", history: "every version" };

const quoted = (name) => (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(name) ? name : `"${name.replaceAll('"', '""')}"`);

/** A first query on a table, with a place for each input that it needs. */
export function preview(table) {
  const inputs = table.required.map((name) => `${quoted(name)} = '${(table.sample[name] ?? "").replaceAll("'", "''")}'`).join(" AND ");
  return `SELECT * FROM ${quoted(table.name)}${inputs && `\nWHERE ${inputs}`}\nLIMIT 100`;
}

/** The table that a first query is most likely about. */
export const likeliest = (tables) => tables.find(({ kind }) => kind === "list") ?? tables[0];

export function catalog({ tables, failures }, onPreview, insert, onWatch) {
  const broken = Object.entries(failures).map(([name, why]) => h("p.box.bad", { role: "alert" }, h("b", name), "\n", prose(why)));
  const depth = ({ parent }) => (parent ? 1 + depth(tables.find(({ name }) => name === parent)) : 0);
  const canWatch = ({ name, kind }) => !["changes", "history"].includes(kind) && !tables.some((each) => each.name === `${name}_changes`);
  if (!tables.length && !broken.length) return h("p.empty", "No tables yet. ", h("a", { href: "#sources" }, "Label a page"), " and save it.");
  const entry = (table) => {
    const { name } = table;
    const column = ([name, type]) =>
      button(
        [h("span.grow.clipped", name), table.required.includes(name) && h("span.badge.doubt", "required"), h("small", shortType(type))],
        () => insert(quoted(name)),
        { kind: name.startsWith("_") ? "column.soft" : "column" },
      );
    const onclick = (event) => {
      event.preventDefault();
      onPreview(table);
    };
    return h(
      `details.depth-${Math.min(depth(table), 3)}`,
      { open: unfolded.has(name), ontoggle: (event) => (event.target.open ? unfolded.add(name) : unfolded.delete(name)) },
      h("summary", { title: `${name}: ${KINDS[table.kind]}` }, h("span.grow.clipped", name), button("Show", onclick, { kind: "quiet", ariaLabel: `Show ${name}` })),
      Object.entries(table.columns).map(column),
      table.joins.map((join) => button(["Joins on ", h("code", join)], () => insert(join), { kind: "column.join" })),
      canWatch(table) && button("Watch it for changes", () => onWatch(table), { kind: "column.join" }),
    );
  };
  return [tables.map(entry), broken];
}

const shortType = (type) => ({ VARCHAR: "text", BIGINT: "integer" })[type] ?? type.split(/[ (]/)[0].toLowerCase();
