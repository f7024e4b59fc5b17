// Watching a table for changes, and a chart of how a number went.
import { call } from "../api.js";
import { button, h } from "../dom.js";
import { openDialog } from "../notices.js";
import { palette } from "../page/values.js";
import { NUMERIC } from "./answer.js";

const [WIDTH, HEIGHT, LEFT, EDGE] = [720, 260, 70, 24];
const MOST_LINES = 12;

/** Ask which columns tell a table's rows apart, and have each sync keep its changes. */
export function watch(table, onDone) {
  const names = Object.keys(table.columns).filter((name) => !name.startsWith("_") || name === "_url");
  const boxes = names.map((value) => h("input", { type: "checkbox", value }));
  const accept = async () => {
    const key = boxes.filter((box) => box.checked).map((box) => box.value);
    if (!key.length) return boxes[0].focus();
    dialog.close();
    await call("watch", { table: table.name, key });
    onDone();
  };
  const dialog = openDialog(
    ".question",
    "Watch for changes",
    h("h2", `Watch ${table.name}`),
    h("p", "Which columns tell a row from all others? Each Sync then keeps what was added, changed and removed."),
    h("p.buttons", boxes.map((box) => h("label.check", box, box.value))),
    h("div.buttons", button("Cancel", () => dialog.close()), button("Watch", accept, { kind: "primary" })),
  );
}

/** The columns of an answer that a chart can show: a time, the numbers, and a text that names each line. */
export function chartable({ columns, types }) {
  const time = columns.findIndex((name) => name === "_valid_from" || name === "_synced_at");
  const own = (test) => columns.flatMap((name, n) => (!name.startsWith("_") && test(types[n]) ? [n] : []));
  const numbers = own((type) => NUMERIC.test(type));
  return time >= 0 && numbers.length ? { time, numbers, names: own((type) => type === "VARCHAR") } : null;
}

export function chart(answer) {
  const { time, numbers, names } = chartable(answer);
  const menu = (ariaLabel, choices, value) =>
    h("select", { ariaLabel, onchange: () => draw() }, choices.map((n) => h("option", { value: n, selected: n === value }, answer.columns[n])));
  const [number, by] = [menu("Number", numbers, numbers.at(-1)), menu("A line for each", [...names, ...numbers], names[0])];
  const until = answer.columns.indexOf("_valid_to");
  const picture = h("div");
  function draw() {
    const points = answer.rows
      .map((row) => ({ name: row[by.value] ?? "NULL", at: Date.parse(row[time]), end: Date.parse(row[until]), value: Number(row[number.value] ?? NaN) }))
      .filter(({ at, value }) => Number.isFinite(at) && Number.isFinite(value))
      .sort((a, b) => a.at - b.at);
    const lines = [...Map.groupBy(points, ({ name }) => name)].sort((a, b) => b[1].length - a[1].length);
    const isPart = lines.length > MOST_LINES || answer.count > answer.rows.length;
    picture.replaceChildren(
      ...(points.length ? drawing(lines.slice(0, MOST_LINES)) : [h("p.empty", "There are no numbers to show.")]),
      isPart ? h("p.soft", `It shows up to ${MOST_LINES} lines, from the first ${answer.rows.length} rows. Choose others with WHERE.`) : "",
    );
  }
  draw();
  return h("div.chart", h("div.buttons", number, "for each", by), picture);
}

function drawing(lines) {
  const all = lines.flatMap(([, points]) => points);
  const range = (key) => [Math.min(...all.map((each) => each[key])), Math.max(...all.map((each) => each[key]))];
  const [[first, last], [low, high]] = [range("at"), range("value")];
  const x = (at) => LEFT + ((at - first) / (last - first || 1)) * (WIDTH - LEFT - EDGE);
  const y = (value) => HEIGHT - EDGE - ((value - low) / (high - low || 1)) * (HEIGHT - 2 * EDGE);
  const colourOf = palette("the chart", lines.map(([name]) => name));
  const text = (words, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, words);
  const tail = ({ end }) => `H${x(end < last ? end : last)}`; // a value holds until its row is removed
  const line = ([name, points]) => [
    svg("path", { stroke: colourOf(name), d: points.map(({ at, value }, n) => (n ? `H${x(at)}V${y(value)}` : `M${x(at)},${y(value)}`)).join("") + tail(points.at(-1)) }),
    ...points.map(({ at, value }) => svg("circle", { cx: x(at), cy: y(value), r: 3.5, fill: colourOf(name) }, svg("title", {}, `${name}: ${value}`))),
  ];
  const picture = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Chart" },
    ...[low, high].map((value) => text(value.toLocaleString("en"), LEFT - 10, y(value) + 4, "end")),
    text(new Date(first).toLocaleString(), LEFT, HEIGHT - 4, "start"),
    text(new Date(last).toLocaleString(), WIDTH - EDGE, HEIGHT - 4, "end"),
    ...lines.flatMap(line),
  );
  return [picture, h("div.legend", lines.map(([name]) => h("span", h("span.swatch", { colour: colourOf(name) }), name)))];
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
