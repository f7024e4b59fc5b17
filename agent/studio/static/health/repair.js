// The repair screen: a changed page with what the repair reads there, beside the old and new values and rules.
import { busy, call, callAsking } from "../api.js";
import { button, fill, h, prose, redraw } from "../dom.js";
import { ask, clearNotices, inform, report } from "../notices.js";
import { PageFrame } from "../page/frame.js";
import { listen, pickFor } from "../page/pointing.js";
import { columnsOf, dotted, keyOf, palette, valuesOf } from "../page/values.js";
import { beforeAndAfter, samples } from "./findings.js";

export function repairScreen(name) {
  const frame = new PageFrame((offsets) => {
    listen(offsets, onTarget);
    offsets.document.addEventListener("keydown", onKey);
  });
  const [bar, prompt, head, side] = [h("div.bar"), h("div.notes"), h("div.head"), h("div.scroll")];
  const element = h("div.session.repair", h("div.stage", bar, h("div.page", frame.element, prompt)), h("aside", head, side));
  let view = null;
  let awaited = null;

  function act(doing, command, args = {}) {
    point(null);
    clearNotices();
    const done = call(command, { name, ...args }).then((answer) => draw((view = answer)));
    return busy(doing, done).catch((error) => (view ? report(error) : fail(error)));
  }

  function fail(error) {
    const back = h("p", h("a", { href: "#sources" }, "Back to the sources"));
    element.replaceWith(h("div.home", h("section", h("p.box.bad", { role: "alert" }, prose(error.message)), back)));
  }

  function point(path) {
    awaited = path;
    const text = path && `Click the right \`${dotted(path)}\`${path.length > 1 ? " in any row" : ""}, or select its text.`;
    fill(prompt, path && h("div.note.prompt", h("span.grow", prose(text)), button("Cancel", () => point(null))));
  }

  function onKey(event) {
    if (event.key === "Escape") point(null);
  }

  function onTarget(target) {
    if (!awaited) return inform("Choose “Point at it” beside a field first.");
    const pick = pickFor(target, view.links.some((path) => keyOf(path) === keyOf(awaited)));
    if (pick) act("Learning", "correct-repair", { page: view.shown, path: awaited, pick });
  }

  async function accept() {
    const { kept } = await busy("Saving", call("accept-repair", { name }));
    sessionStorage.setItem("refresh", "yes"); // stored pages have the old design
    leaveWith(`Repaired \`${name}\`. The old wrapper is kept as \`${kept}\`. Queries will fetch its pages again.`);
  }

  async function drop(path) {
    const text = `\`${dotted(path)}\` is deleted from the labels, and queries no longer have that column.${view.isCorrected ? " The repair then starts again, without your corrections." : ""}`;
    if (!(await ask("Is this field gone?", text, "Delete the field"))) return;
    if (!(await busy("Saving", callAsking("drop-field", { name, path })))) return;
    const { sources } = await call("overview");
    if (sources.find((each) => each.name === name).health.status === "broken") act("Repairing", "offer-repair");
    else leaveWith(`Deleted \`${dotted(path)}\` from \`${name}\`.`);
  }

  function leaveWith(text) {
    addEventListener("hashchange", () => inform(text), { once: true });
    location.hash = `sources/${encodeURIComponent(name)}`;
  }

  async function draw() {
    if (!element.isConnected) return;
    const { pages, shown, tables, unsure, unseen, isReady, isCorrected } = view;
    const columns = columnsOf(tables);
    const [colourOf, values] = [palette(name, columns), valuesOf(tables)];
    const options = pages.map((url, n) => h("option", { value: n, selected: n === shown }, url));
    const onchange = (event) => act("Loading", "offer-repair", { page: Number(event.target.value) });
    const afresh = () => act("Repairing", "offer-repair", { page: shown, afresh: true });
    redraw(
      bar,
      h("span.soft", `${shown + 1} of ${pages.length}`),
      h("select.grow", { ariaLabel: "Shown page", onchange }, options),
      button("Forget my corrections", afresh, { disabled: !isCorrected }),
    );
    redraw(head, h("b.grow.clipped", `Repair ${name}`), button("Accept the repair", accept, { kind: "primary", disabled: !isReady }));
    const about = (list, path) => list.find((each) => keyOf(each.path) === keyOf(path));
    const isAffected = (path) => !isReady || about(view.changes, path);
    const card = (path) => {
      const here = values.filter((value) => keyOf(value.path) === keyOf(path)).map((value) => value.text);
      const isAbout = (name) => `${dotted(path)}.`.startsWith(`${name}.`);
      const isSought = unseen.some(isAbout) || unsure.some(([name]) => isAbout(name)) || (!isReady && !unsure.length);
      const isWaiting = !isReady && !isSought && !here.length && !view.changes.length;
      const onDrop = isSought && !here.length && (() => drop(path));
      return field(path, colourOf(path), isWaiting ? null : here, about(view.changes, path), about(view.faults, path), () => point(path), onDrop);
    };
    const but = unseen.length ? `, except ${unseen.map((each) => `\`${each}\``).join(", ")}, which few pages had` : "";
    const sound = columns.filter((path) => !isAffected(path));
    redraw(
      side,
      h(
        "section",
        isReady && h("p.box.good", prose(`Every field was found again${but}. Look at the highlights on a page or two, then accept.`)),
        unsure.map(([field, why]) => h("p.box.doubt", { role: "alert" }, h("b", field), " needs a label: ", prose(why))),
        !isReady && !unsure.length && h("p.box.doubt", "No repair was found. Point at the values that are wrong or missing."),
      ),
      columns.filter(isAffected).map(card),
      sound.length > 0 && [h("section", h("h2", "Unchanged")), sound.map(card)],
    );
    await frame.show(view.frame.src);
    frame.highlight(values, colourOf);
  }

  return {
    element,
    enter() {
      document.addEventListener("keydown", onKey);
      fill(side, h("p.empty.working", "Looking for the fields on the new pages"));
      act("Repairing", "offer-repair");
    },
    leave: () => document.removeEventListener("keydown", onKey),
  };
}

/** `here` are the field's values on the shown page, or null while the repair waits for another field. */
function field(path, colour, here, change, fault, point, drop) {
  const name = dotted(path);
  const old = (change ?? fault)?.old;
  const rule = (lines) => h("pre", lines.join("\n") || "none");
  return h(
    "section",
    { ariaLabel: name },
    h("div.line", h("span.swatch", { colour }), h("b.grow.clipped", name), button("Point at it", point, { ariaLabel: `Point at ${name}` })),
    !here && h("p.soft", "Shown once the fields that need a label are settled."),
    here && (old ? beforeAndAfter(samples(old), samples(here)) : samples(here.slice(0, 1))),
    drop && h("div.buttons", button("This field is gone", drop, { ariaLabel: `${name} is gone` })),
    change &&
      h(
        "details.rule",
        h("summary", "Rules · ", change.reads_old_pages ? "old pages still read" : "old pages no longer read"),
        beforeAndAfter(rule(change.old_rule), rule(change.new_rule)),
      ),
  );
}
