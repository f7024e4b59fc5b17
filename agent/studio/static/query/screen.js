// The query screen: an editor beside the tables, and below it the answer, its plan and its problems.
import { busy, call, callForFile } from "../api.js";
import { button, counted, fill, h, prose, redraw } from "../dom.js";
import { clearNotices } from "../notices.js";
import { problemsGrid, rowsGrid } from "./answer.js";
import { catalog, likeliest, preview } from "./catalog.js";
import { chart, chartable, watch } from "./history.js";
import { inOurWords, OPTIONS } from "../wording.js";

const FORMATS = { csv: "CSV", json: "JSON", parquet: "Parquet" };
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
    oninput() {
      sessionStorage.setItem("sql", editor.value);
      if (tab === "Plan") fill(body, h("p.empty", "The SQL has changed. ", button("Plan it again", draw)));
    },
    onkeydown(event) {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
    },
  });
  const boxes = Object.fromEntries(Object.keys(OPTIONS).map((name) => [name, h("input", { type: "checkbox" })]));
  const checks = Object.entries(OPTIONS).map(([name, [label, title]]) => h("label.check", { title }, boxes[name], label));
  const start = button("Run", () => run(), { kind: "primary", title: "Ctrl+Enter" });
  const cancel = button("Cancel", () => state.run && call("cancel", { run: state.run }), { disabled: true });
  const sync = button("Sync", () => run(true), { hidden: true, title: "Read the watched tables afresh, and show what has changed" });
  const [list, tabs, body] = [h("div.scroll"), h("div.tabs", { role: "tablist" }), h("div.scroll")];
  const element = h(
    "div.querying",
    h("aside", h("h2", "Tables"), list),
    h("div.stage", h("div.editor", editor, h("div.buttons", start, cancel, sync, h("span.grow"), h("div.buttons", checks))), h("div.answer", tabs, body)),
  );
  let state = {};
  let tab = "Rows";

  function draw() {
    const { answer, doing } = state;
    const names = { Rows: answer?.count, Plan: null, Problems: answer?.problemCount, ...(answer && chartable(answer) && { Chart: null }) };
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
      answer && h(
        "div.line",
        h("span.soft.cost", `${counted(answer.requests, "request")}, ${counted(answer.cacheHits, "stored page")} · Download`),
        Object.entries(FORMATS).map(([format, label]) => button(label, () => download(format), { kind: "small", ariaLabel: `Download ${label}` })),
      ),
    );
    start.disabled = sync.disabled = Boolean(doing);
    cancel.disabled = !doing;
    fill(body, tab === "Plan" ? plan() : outcome());
  }

  function outcome() {
    const { answer, doing, error } = state;
    if (doing) return h("p.empty.working", { role: "status" }, doing);
    if (error) return failure(error);
    if (!answer) return h("p.empty", "Write a query and press Ctrl+Enter, or choose Show beside a table.");
    const partial = "This answer is incomplete: some pages could not be read. See Problems.";
    if (tab === "Problems") return problemsGrid(answer);
    if (tab === "Chart") return chart(answer);
    const see = button("See them", () => ((tab = "Problems"), draw()));
    const problems = answer.problemCount > 0 && h("div.note.doubt", h("span.grow", `${counted(answer.count, "row")}, with ${counted(answer.problemCount, "problem")}.`), see);
    const grid = state.sql || answer.count ? state.grid : h("p.empty", "Nothing has changed since the last sync.");
    return [!answer.isComplete && h("p.box.bad", partial), problems, limitNote(), grid];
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

  async function run(isSync = false) {
    if (state.doing || !(isSync || editor.value.trim())) return;
    clearNotices();
    const flags = Object.fromEntries(Object.entries(boxes).map(([name, box]) => [name, box.checked]));
    const sql = isSync ? "" : editor.value;
    [state, tab] = [{ doing: "Planning" }, "Rows"];
    draw();
    try {
      state.run = await call("query", { sql, sync: isSync, ...flags });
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
    clearNotices();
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
    if (table.required.every((name) => name in table.sample)) run();
  }

  async function enter(wanted) {
    history.replaceState(null, "", "#query");
    boxes.refresh.checked ||= Boolean(sessionStorage.getItem("refresh"));
    sessionStorage.removeItem("refresh");
    editor.focus();
    draw();
    try {
      const listing = await busy("Listing the tables", call("tables"));
      const { tables } = listing;
      fill(list, catalog(listing, show, insert, (table) => watch(table, enter)));
      sync.hidden = !tables.some(({ kind }) => kind === "changes");
      if (!editor.value && tables.length) editor.value = preview(likeliest(tables));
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
  const health = error.kind === "drift" && h("p.hint", h("a", { href: "#sources/*" }, "Check and repair it"));
  return [h(error.kind === "cancelled" ? "p.empty" : isDiagram ? "pre.box.bad" : "p.box.bad", { role: "alert" }, isDiagram ? inOurWords(error.message) : prose(inOurWords(error.message))), health];
}
