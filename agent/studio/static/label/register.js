// The source's entry in the config: which pages it reads, how it pages, and what follows from it.
import { button, entry, h } from "../dom.js";
import { report } from "../notices.js";
import { inOurWords } from "../wording.js";
import { followLink, pageBy } from "./links.js";

const lines = (value) => [value ?? []].flat().join("\n");

/** `point` asks the user to point at something on the page. */
export function register(session, point) {
  const { entry: keys, canPage, followers } = session.view;
  const set = (key) => (value) => session.act("set-key", { key, value });
  const pointAt = (prompt, action) => () => point(prompt, (target) => action(session, target));
  const next = keys.next && paging(keys.next);
  const isPaged = next && keys.next !== "false";
  const followed = Object.keys(followers).map((name) => h("a", { href: `#label/${encodeURIComponent(name)}` }, name));
  const counts = session.view.fields.filter((each) => each.path.length === 1 && (each.type === "integer" || each.path[0] === keys.total));
  const total = h(
    "select",
    { ariaLabel: "The field that counts the rows", onchange: (event) => set("total")(event.target.value) },
    h("option", { value: "" }, "not checked"),
    counts.map(({ path }) => h("option", { value: path[0], selected: path[0] === keys.total }, `must equal ${path[0]}`)),
  );
  return h(
    "section",
    h("h2", "Pages to read"),
    pages(session, set("pages")),
    h(
      "div.settings",
      canPage && [
        h("span", "Next page"),
        next
          ? h("div.line", h("span.grow.clipped", next), button("✕", () => set("next")(""), { kind: "quiet", ariaLabel: "Do not page" }))
          : h(
              "div.buttons",
              button("Point at the next link", pointAt("Click the link or button that leads to the next page, or loads more.", pageBy)),
              button("Scroll", () => session.act("scroll"), { title: "The page loads more rows as it is scrolled" }),
              button("None", () => set("next")("false"), { title: "One page is meant, even if it links to more" }),
            ),
      ],
      isPaged && [h("span", "Stop after"), entry("input", keys.max_pages ?? "", "Pages at most", set("max_pages"), { placeholder: "the last page", inputMode: "numeric" })],
      isPaged && counts.length > 0 && [h("span", "Row count"), total],
      h("span", "Detail pages"),
      h("div.buttons", followed, button("Point at a detail link", pointAt("Click a link that leads to a detail page.", followLink))),
    ),
    more(session, set),
  );
}

function paging(next) {
  if (typeof next === "string") return next === "false" ? "none: one page is meant" : `by the link in ${next}`;
  if (next.button) return next.button === "{page}" ? "by the page numbers" : `by the button “${next.button}”`;
  return next.scroll ? "by scrolling" : "as the config says";
}

let isUnfolded = false;

/** The settings that few sources need. */
function more(session, set) {
  const { entry: keys, canPage, logins } = session.view;
  const text = (tag, label, value, commit, placeholder) => [h("span", label), entry(tag, lines(value), label, commit, { placeholder })];
  const waitFor = (text) => session.act("wait-for", { text }, ({ message }) => report({ message: inOurWords(message) }));
  const login = h(
    "select",
    { ariaLabel: "Login", onchange: (event) => set("login")(event.target.value) },
    ["", ...logins].map((name) => h("option", { value: name, selected: name === keys.login }, name || "none")),
  );
  return h(
    "details",
    { open: isUnfolded, ontoggle: (event) => (isUnfolded = event.target.open) },
    h("summary.soft", "More settings"),
    h(
      "div.settings",
      !canPage && text("input", "Site address", keys.base_url, set("base_url"), "where the pages were saved from"),
      text("textarea", "No results", keys.empty_if, set("empty_if"), "text of a page that has no rows"),
      text("textarea", "Not found", keys.missing_if, set("missing_if"), "text of a page that does not exist"),
      keys.render && text("input", "Wait for", keys.render.wait_for_text, waitFor, "text of a finished page"),
      canPage && logins.length > 0 && [h("span", "Login"), login],
      text("input", "Locale", keys.locale, set("locale"), "such as en_US or de_DE"),
    ),
  );
}

function pages(session, commit) {
  const { pages, inputs: given = {} } = session.view.entry;
  if (pages.follow) return h("label.line", h("span.soft", "Each link in"), entry("input.grow", pages.follow, "Links to follow", commit));
  if (pages.constructor === Object) return h("pre", JSON.stringify(pages, null, 1));
  const inputs = session.view.inputs.map((name) => {
    if (given[name]?.sql) return [h("code", `{${name}}`), h("code", given[name].sql)];
    const placeholder = "One value a line. With none, each query says which.";
    const set = (values) => session.act("set-input", { name, values });
    return [h("code", `{${name}}`), entry("textarea", lines(given[name]), `Values of ${name}`, set, { placeholder })];
  });
  return [entry("textarea", lines(pages), "Pages", commit), h("div.buttons", variations(session)), h("div.settings", inputs)];
}

/** A button for each parameter of the address, which makes it an input. */
function variations(session) {
  const vary = (parameter) =>
    button(`Vary ${parameter}`, () => session.act("vary", { parameter }), { title: `Let each query give ${parameter}` });
  return session.view.parameters.map(vary);
}
