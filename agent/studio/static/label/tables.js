// The tables that the shown page gives.
import { button, counted, h } from "../dom.js";
import { keyOf } from "../page/values.js";

const ROWS_DRAWN = 200;

/** `chosen` holds the path of the table on show. `onCell` gets a cell's value and its element. */
export function tables(session, chosen, onChoose, onCell) {
  const all = session.view.tables;
  if (!all.length) {
    const why = session.view.failure ? "No tables, since the labels cannot be learned." : "Your tables appear here as you label.";
    return h("p.empty", why);
  }
  const table = all.find(({ path }) => keyOf(path) === chosen) ?? all.find(({ path }) => path.length) ?? all[0];
  const tabs = all.map((each) =>
    button([each.name, " ", h("span.badge", counted(each.count, "row"))], () => onChoose(keyOf(each.path)), {
      role: "tab",
      ariaSelected: String(each === table),
    }),
  );
  return [h("div.tabs", { role: "tablist" }, tabs), h("div.scroll", grid(session, table, onCell))];
}

function grid(session, table, onCell) {
  if (!table.count) return h("p.empty", "No rows are read on this page. If it has some, click a value in the first.");
  const isNested = table.path.length > 1;
  const paths = table.columns.map((name) => [...table.path, name]);
  const cell = (row, value, path) => {
    const onclick = (event) => onCell({ at: null, ...value, path, row: row.at }, event.currentTarget);
    const kind = value ? (value.isLabel ? "cell.label" : "cell") : "cell.null";
    return h("td", button(value?.text ?? "empty", onclick, { kind, colour: session.colourOf(path) }));
  };
  const head = paths.map((path) => h("th", h("span.swatch", { colour: session.colourOf(path) }), path.at(-1)));
  const rows = table.rows.slice(0, ROWS_DRAWN).map((row, n) =>
    h("tr", h("td.index", n + 1), isNested && h("td.index", row.parent), row.cells.map((value, c) => cell(row, value, paths[c]))),
  );
  return [
    h("table.grid", h("thead", h("tr", h("th.index", "#"), isNested && h("th.index", `# in ${table.path.at(-2)}`), head)), h("tbody", rows)),
    table.count > ROWS_DRAWN && h("p.empty", `And ${counted(table.count - ROWS_DRAWN, "more row")}, which a query will show.`),
  ];
}
