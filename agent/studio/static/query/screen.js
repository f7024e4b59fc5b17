// The query screen: an editor beside the tables, and below it the answer, its plan and its problems.
import { busy, call, callForFile } from "../api.js";
import { button, counted, fill, h, prose, redraw } from "../dom.js";
import { problemsGrid, rowsGrid } from "./answer.js";
import { catalog, preview } from "./catalog.js";

const FORMATS = { csv: "CSV", json: "JSON", parquet: "Parquet" };
const OPTIONS = {
  offline: ["Stored pages only", "Fetch nothing"],
  refresh: ["Fetch again", "Do not use stored pages"],
  partial: ["Allow a partial answer", "Answer even if some pages fail"],
};
let screen = null;

/** The screen is made once, so that an answer is still there on coming back. `table` is shown at once. */
export function queryScreen(table) {
  screen ??= build();
  return { element: screen.element, enter: () => screen.enter(table) };
}

function build() {
  const editor = h("textarea", {
    ariaLabel: "SQL",
    placeholder: "SELECT … FROM …   (DuckDB SQL)",
    spellcheck: false,
    value: sessionStorage.getItem("sql") ?? "",
    oninput: () => sessionStorage.setItem("sql", editor.value),
    onkeydown(event) {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
    },
  });
  const boxes = Object.fromEntries(Object.keys(OPTIONS).map((name) => [name, h("input", { type: "checkbox" })]));
  const checks = Object.entries(OPTIONS).map(([name, [label, title]]) => h("label.check", { title }, boxes[name], label));
  const start = button("Run", run, { kind: "primary", title: "Ctrl+Enter" });
  const cancel = button("Cancel", () => state.run && call("cancel", { run: state.run }), { disabled: true });
  const [list, tabs, body] = [h("div.scroll"), h("div.tabs", { role: "tablist" }), h("div.scroll")];
  const element = h(
    "div.querying",
    h("aside", h("h2", "Tables"), list),
    h("div.stage", h("div.editor", editor, h("div.buttons", start, cancel, h("span.grow"), checks)), h("div.answer", tabs, body)),
  );
  let state = {};
  let tab = "Rows";

  function draw() {
    const { answer, doing } = state;
    const names = { Rows: answer?.count, Plan: null, Problems: answer?.problemCount };
    const choose = (name) => () => {
      tab = name;
      draw();
    };
    redraw(
      tabs,
      Object.entries(names).map(([name, count]) =>
        button([name, " ", count > 0 && h(name === "Problems" ? "span.badge.doubt" : "span.badge", count.toLocaleString("en"))], choose(name), {
          role: "tab",
          ariaSelected: String(name === tab),
        }),
      ),
      h("span.grow"),
      answer && [
        h("span.soft.cost", `${counted(answer.requests, "request")}, ${counted(answer.cacheHits, "stored page")} · Download`),
        Object.entries(FORMATS).map(([format, label]) => button(label, () => download(format), { kind: "small", ariaLabel: `Download ${label}` })),
      ],
    );
    start.disabled = Boolean(doing);
    cancel.disabled = !doing;
    fill(body, tab === "Plan" ? plan() : outcome());
  }

  function outcome() {
    const { answer, doing, error } = state;
    if (doing) return h("p.empty.working", { role: "status" }, doing);
    if (error) return failure(error);
    if (!answer) return h("p.empty", "Write a query and press Ctrl+Enter, or choose Show beside a table.");
    const partial = "This answer is incomplete: some pages could not be read. See Problems.";
    return tab === "Problems" ? problemsGrid(answer) : [!answer.isComplete && h("p.box.bad", partial), limitNote(), state.grid];
  }

  /** Show puts a LIMIT in the query, and its rows must not be downloaded as the whole table. */
  function limitNote() {
    const limit = /\s+LIMIT\s+(\d+)[\s;]*$/i.exec(state.sql);
    if (!limit || Number(limit[1]) !== state.answer.count) return null;
    const whole = state.sql.slice(0, limit.index);
    const all = () => {
      editor.select();
      insert(whole);
      run();
    };
    return h("div.note.doubt", h("span.grow", `LIMIT stopped this answer at ${counted(state.answer.count, "row")}. There may be more.`), button("Get all rows", all));
  }

  function plan() {
    if (!editor.value.trim()) return h("p.empty", "The plan shows which pages a query needs, without fetching them.");
    const shown = h("div", h("p.empty.working", "Planning"));
    call("explain", { sql: editor.value, offline: boxes.offline.checked, refresh: boxes.refresh.checked }).then(
      (text) => fill(shown, h("pre.plan", text)),
      (error) => fill(shown, failure(error)),
    );
    return shown;
  }

  async function run() {
    if (state.doing || !editor.value.trim()) return;
    const flags = Object.fromEntries(Object.entries(boxes).map(([name, box]) => [name, box.checked]));
    const sql = editor.value;
    [state, tab] = [{ doing: "Planning" }, "Rows"];
    draw();
    try {
      state.run = await call("query", { sql, ...flags });
      let status;
      while ((status = await call("status", { run: state.run })).doing) {
        state.doing = status.doing;
        if (tab !== "Plan") fill(body, outcome());
      }
      state = { run: state.run, sql, answer: status, grid: rowsGrid(state.run, status) };
    } catch (error) {
      state = { error };
    }
    draw();
  }

  async function download(format) {
    const href = URL.createObjectURL(await busy("Preparing the file", callForFile("download", { run: state.run, format })));
    h("a", { href, download: `answer.${format}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  /** Typed as the user would type it, so that Ctrl+Z takes it back. */
  function insert(text) {
    editor.focus();
    document.execCommand("insertText", false, text);
  }

  function show(table) {
    editor.select();
    insert(preview(table));
    if (!table.required.length) run();
  }

  async function enter(wanted) {
    history.replaceState(null, "", "#query");
    editor.focus();
    draw();
    try {
      const tables = await busy("Listing the tables", call("tables"));
      fill(list, catalog(tables, show, insert));
      const table = tables.find(({ name }) => name === wanted);
      if (table) show(table);
    } catch (error) {
      fill(list, h("p.box.bad", { role: "alert" }, prose(error.message)));
    }
  }

  return { element, enter };
}

function failure(error) {
  const isDiagram = /^\s*\^+\s*$/m.test(error.message); // a caret under the faulty SQL needs even letters
  const health = error.kind === "drift" && h("p.hint", h("a", { href: "#sources" }, "Check and repair it under Sources"));
  return [h(error.kind === "cancelled" ? "p.empty" : isDiagram ? "pre.box.bad" : "p.box.bad", { role: "alert" }, isDiagram ? error.message : prose(error.message)), health];
}
