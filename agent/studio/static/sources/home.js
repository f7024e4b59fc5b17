// The first screen: open a site, or go on with a source of the project.
import { busy, call, callAsking } from "../api.js";
import { button, h, prose, redraw } from "../dom.js";
import { badge, findings } from "../health/findings.js";
import { ask } from "../notices.js";
import { opener } from "./opener.js";

/** The source that is named `due` is checked at once; with `*`, all are. */
export function homeScreen(due) {
  const render = h("input", { type: "checkbox" });
  const start = async (address) => {
    const name = await call("start", { address, render: render.checked });
    location.hash = `label/${encodeURIComponent(name)}`;
  };
  const title = "For a page that JavaScript builds. It is loaded in a browser of its own, outside the studio.";
  const list = h("section");
  const element = h(
    "div.home",
    h(
      "section",
      h("h1", "Turn a web site into tables"),
      h("p.soft", "Open a page and click a few of its values. skipto learns to read the rest of the site."),
      opener(start, h("label.check", { title }, render, "Run its scripts first")),
    ),
    list,
  );

  async function check(names) {
    for (const name of names) await busy(`Checking ${name}`, call("check", { name }).then(draw));
  }

  async function draw() {
    const { folder, sources, failures } = await call("overview");
    const checkable = sources.filter(canCheck).map(({ name }) => name);
    redraw(
      list,
      h(
        "div.line",
        h("h2", "Sources"),
        h("span.soft.clipped.grow", { title: "The project folder" }, "in ", folder),
        checkable.length > 1 && button("Check all", () => check(checkable)),
      ),
      failures.map((failure) => h("p.box.bad", { role: "alert" }, prose(failure))),
      sources.map((source) => card(source, draw, check)),
      !sources.length && !failures.length && h("p.card.empty", "None yet. What you save is written to this folder."),
    );
    return checkable;
  }

  return {
    element,
    enter() {
      element.querySelector("input").focus();
      history.replaceState(null, "", "#sources");
      draw().then((checkable) => due && check(due === "*" ? checkable : [due]));
    },
  };
}

const canCheck = ({ entry, isNew }) => !isNew && Boolean(entry.examples ?? entry.wrapper);

function card(source, onChange, check) {
  const { name, entry, isNew, isUnsaved, health } = source;
  const link = (screen, label) =>
    h("a.button", { href: `#${screen}/${encodeURIComponent(name)}`, ariaLabel: `${label} ${name}` }, label);
  const discard = async () => {
    const text = `The labels of \`${name}\` that are not saved will be lost. The project's files stay as they are.`;
    if (!(await ask("Discard what is unsaved?", text, "Discard"))) return;
    await call("discard", { name });
    document.getElementById("to-label").hidden = true;
    onChange();
  };
  const remove = async () => {
    const text = `\`${name}\` is taken out of the project. Its examples, wrapper and pages stay in the folder.`;
    if (!(await ask(`Delete ${name}?`, text, "Delete")) || !(await callAsking("delete", { name }))) return;
    document.getElementById("to-label").hidden = true;
    onChange();
  };
  return h(
    "article.card",
    { ariaLabel: name },
    h(
      "div.line",
      h(
        "div.grow",
        h("div.line", h("h3", name), isUnsaved && h("span.badge.doubt", "unsaved"), canCheck(source) && badge(health)),
        h("p.soft.clipped", origin(entry)),
      ),
      isUnsaved && button("Discard", discard, { kind: "quiet", ariaLabel: `Discard ${name}` }),
      !isNew && button("Delete", remove, { kind: "quiet", ariaLabel: `Delete ${name}` }),
      health?.status === "broken" && link("repair", "Repair"),
      canCheck(source) && button("Check", () => check([name]), { ariaLabel: `Check ${name}`, title: "Compare fresh pages with what was learned" }),
      (isNew || entry.examples) && link("label", "Label"),
      !isNew && link("query", "Query"),
    ),
    findings(health),
  );
}

function origin({ file, pages }) {
  if (pages?.follow) return `each link in ${pages.follow}`;
  return file ?? pages.sitemap ?? pages.form ?? pages.post ?? pages.warc ?? [pages].flat().join(", ");
}
