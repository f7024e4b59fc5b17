// What can be said of one extracted value, or of an empty cell.
import { button, h, shortened } from "../dom.js";
import { pickFor } from "../page/pointing.js";

/** Gives the likely corrections, then the rare ones. `act` sends an action. `point` asks the user to point at something, and hands it to a function. */
export function corrections(session, value, act, point) {
  const { path, at, isLabel } = value;
  const name = session.nameOf(path);
  const table = path.slice(0, -1);
  const row = table.length ? value.row : null;
  const isPlain = session.isPlainValue(path);
  const wantsAddress = session.field(path)?.type === "url";

  const pointAtIt = () =>
    point(`Click the right \`${name}\`${row ? " of that row" : ""}, or select its text.`, (target) => {
      const pick = pickFor(target, wantsAddress);
      if (pick) act("label", { pick, path, row });
    });
  const drop = (label, and_later) => button(label, () => act("drop-row", { path: table, row, and_later }));
  const said = at ? [isLabel ? " is labelled " : " is read as ", h("q", shortened(value.text, 40))] : " is empty here";
  const likely = [
    at && !isLabel && button("Right", () => act("confirm-value", { path, at })),
    button(at ? "Wrong: point at the right one" : "Point at it", pointAtIt),
    row && drop(isPlain ? "Not in the list" : "Not a row", false),
  ];
  const rare = [
    !isPlain && button(row ? "Not in this row" : "Not on this page", () => act("deny", { path, row })),
    isLabel && !isPlain && button("Remove the label", () => act("forget", { path, row })),
    row && drop("The list ends before this", true),
  ];
  const heading = h("p", h("span.swatch", { colour: session.colourOf(path) }), h("b", name), said);
  return [h("section.reading", heading, h("div.buttons", likely)), h("section.reading", h("div.buttons", rare))];
}
