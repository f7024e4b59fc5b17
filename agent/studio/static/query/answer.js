// An answer's rows and its problems, as grids.
import { busy, call } from "../api.js";
import { button, counted, h, prose } from "../dom.js";
import { showOrigin } from "./origin.js";
import { inOurWords } from "../wording.js";

export const NUMERIC = /^(U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DECIMAL.*\)|DOUBLE|FLOAT)$/;
const LONGEST = 1000;

export function rowsGrid(run, answer) {
  const { columns, types, count } = answer;
  if (!count) return h("p.empty", "The query gave no rows.");
  const url = columns.indexOf("_url");
  const align = types.map((type, n) => (NUMERIC.test(type) ? ".number" : "") + (columns[n].startsWith("_") ? ".soft" : ""));
  const line = (row, number) => {
    const open = () => showOrigin(row[url], Object.fromEntries(columns.map((name, n) => [name, row[n]])));
    const canOpen = typeof row[url] === "string";
    const index = canOpen ? button(`${number} ↗`, null, { kind: "quiet", ariaLabel: `Open the page of row ${number}` }) : number;
    const onclick = () => canOpen && getSelection().isCollapsed && open();
    return h(canOpen ? "tr.opens" : "tr", { onclick }, h("td.index", index), row.map((value, n) => cell(value, align[n])));
  };
  const body = h("tbody");
  const more = button("", async () => {
    more.disabled = true;
    add(await call("rows", { run, start: body.rows.length }).finally(() => (more.disabled = false)));
  });
  const foot = h("p.empty", more);
  const add = (rows) => {
    const had = body.rows.length;
    body.append(...rows.map((row, n) => line(row, had + n + 1)));
    more.textContent = `Show more (${counted(count - body.rows.length, "row")} left)`;
    foot.hidden = body.rows.length >= count;
  };
  add(answer.rows);
  const head = columns.map((name, n) => h(`th${align[n]}`, { title: types[n] }, name));
  return [
    h("table.grid", { ariaLabel: "Answer" }, h("thead", h("tr", h("th.index", "#"), head)), body),
    foot,
    url < 0 && h("p.hint", prose("Select a table's `_url` too, and each row opens the page that it came from.")),
  ];
}

function cell(value, align) {
  if (value === null) return h(`td.null${align}`, "NULL");
  const text = value.slice(0, LONGEST);
  return h(`td${align}`, { title: text.length > 40 ? text : "" }, text);
}

export function problemsGrid({ problems, problemCount }) {
  if (!problemCount) return h("p.empty", "The query met no problems.");
  const keys = ["source", "field", "kind", "message", "url"];
  return [
    h(
      "table.grid.wrapping",
      h("thead", h("tr", keys.map((key) => h("th", key)), h("th"))),
      h("tbody", problems.map((problem) => h("tr", keys.map((key) => h(`td.${key}`, shown(problem, key))), h("td", reviewButton(problem))))),
    ),
    problemCount > problems.length && h("p.hint", prose("These are the first. `FROM _problems` gives them all.")),
  ];
}

const isReviewable = ({ kind, url, field }) => (kind === "doubt" || kind === "odd") && url && field;

/** A doubt's advice is to edit a file. Here its button does that. */
function shown(problem, key) {
  if (key !== "message") return problem[key];
  return isReviewable(problem) ? problem.message.split(" To settle it, ")[0] : prose(inOurWords(problem.message));
}

function reviewButton(problem) {
  const { source, url, field, message } = problem;
  const open = async () => {
    await busy("Opening the page", call("review-problem", { source, url, field, message }));
    location.hash = `label/${encodeURIComponent(source)}`;
  };
  return isReviewable(problem) && button("Review", open, { kind: "small" });
}
