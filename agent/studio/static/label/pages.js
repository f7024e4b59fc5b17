// Above the page: which page is shown, what to know about it, and the page most worth labelling next.
import { call } from "../api.js";
import { button, counted, entry, h } from "../dom.js";
import { openDialog } from "../notices.js";
import { columnsOf, dotted } from "../page/values.js";
import { opener } from "../sources/opener.js";

const SURE_LENGTH = 40; // a reason may leave out the middle of a longer value

export function pageBar(session) {
  const { pages, shown, tables } = session.view;
  const show = (page) => session.act("show-page", { page });
  const at = pages.findIndex((page) => page.id === shown);
  const step = (sign, ariaLabel, page) => button(sign, () => show(page.id), { ariaLabel, title: ariaLabel, disabled: !page });
  const options = pages.map((page) =>
    h("option", { value: page.id, selected: page.id === shown }, `${page.title}${page.isLabelled ? "  ✓ labelled" : ""}`),
  );
  const restyle = (event) => session.restyle(event.target.checked);
  const confirm = { title: "Take what is highlighted as this page's labels", disabled: !tables.length };
  return [
    step("‹", "Previous page", pages[at - 1]),
    h("span.soft", `${at + 1} of ${pages.length}`),
    step("›", "Following page", pages[at + 1]),
    h("select.grow", { ariaLabel: "Shown page", onchange: (event) => show(event.target.value) }, options),
    button("Add pages", () => addPages(session)),
    button("This page is right", () => session.actHere("confirm-page"), confirm),
    h(
      "label.check",
      { title: "Turn the page's styles off to reach text that is hidden or covered" },
      h("input", { type: "checkbox", checked: session.styled, onchange: restyle, ariaLabel: "Styles" }),
      "Styles",
    ),
  ];
}

function addPages(session) {
  const open = async (address) => {
    let refusal = null;
    await session.act("add-pages", { address }, (error) => (refusal = error));
    if (refusal) throw refusal;
    dialog.close();
  };
  const close = h("div.buttons", button("Cancel", () => dialog.close()));
  const dialog = openDialog(".question", "Add pages", h("h2", "Add pages of the same kind"), opener(open), close);
}

/** `isHidden` says that the page's styles keep its text out of sight. */
export function pageNote(session, isHidden = false) {
  if (isHidden && session.styled) {
    const unstyle = button("Show it without styles", () => session.restyle(false));
    return h("div.note.doubt", h("span.grow", "This page's styles hide or cover its text."), unstyle);
  }
  if (session.view.needsAddress) {
    const set = (value) => session.act("set-key", { key: "base_url", value });
    const box = entry("input", "", "The site's address", set, { placeholder: "https://example.com/page" });
    return h("div.note.doubt", h("span.grow", "Its links are relative. At what address was this page saved?"), box);
  }
  const { frame, looksScripted, entry: keys, fields, isLive, isNew } = session.view;
  if (looksScripted && !fields.length && !keys.render?.wait_for_text) {
    if (keys.render) return h("div.note.doubt", "If the page has not finished loading, fill in “Wait for”, under More settings.");
    const canRender = isLive && isNew;
    const cure = canRender ? "" : " If your values are missing, open its web address with “Run its scripts first”.";
    const render = canRender && button("Run its scripts first", () => session.actHere("render"));
    return h("div.note.doubt", h("span.grow", `This page has little text, so scripts may build it.${cure}`), render);
  }
  return (
    frame.withheld > 0 &&
    h(
      "div.note",
      h("span.grow", "This saved page has styles or images on the web. They were not fetched."),
      button("Fetch them", () => session.actHere("show-page", { online: true })),
    )
  );
}

/** Resolves to the advice on what to label next, or to nothing while there is no wrapper. */
export async function advice(session, showCell) {
  const { tables, canPage, pages, shown } = session.view;
  if (!tables.length) return null;
  const { page, reasons, count } = await call("suggest", { source: session.name });
  const more = canPage && button("Find more pages", () => session.gather());
  if (!page) {
    const text = count
      ? `No page stands out among the ${counted(count, "unlabelled page")}.`
      : "The rules have not been tried on other pages. More pages make them surer.";
    return h("section", h("h2", "Label next"), h("p.soft", text), h("div.buttons", more || button("Add pages", () => addPages(session))));
  }
  const title = pages.find((each) => each.id === page)?.title ?? page;
  const show = async ({ field, value }) => {
    if (page !== session.view.shown && !(await session.act("show-page", { page }))) return;
    const path = columnsOf(session.view.tables).find((each) => dotted(each) === field);
    if (path) showCell(path, (cell) => (value === null ? !cell : cell?.text.startsWith(value.slice(0, SURE_LENGTH))));
  };
  const reason = (each) => h("li", button(each.text, () => show(each), { kind: "reason", title: "Show this value" }));
  return h(
    "section",
    h("h2", "Label next"),
    page === shown
      ? h("p", "This page. Correct it, or say that it is right.")
      : h("div.line", h("span.grow.clipped", { title }, title.replace(/^\w+:\/\/[^/]+/, "")), button("Show that page", () => show(reasons[0]))),
    h("ul.reasons", reasons.map(reason)),
  );
}
