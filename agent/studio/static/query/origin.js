// The page that a row came from, with its values highlighted and the row itself in view.
import { busy, call } from "../api.js";
import { button, h } from "../dom.js";
import { openDialog } from "../notices.js";
import { PageFrame } from "../page/frame.js";
import { columnsOf, dotted, palette, valuesOf } from "../page/values.js";

export async function showOrigin(url, cells) {
  const { source, canLabel, frame: shown, tables, row, path } = await busy("Opening the page", call("origin", { url, cells }));
  const frame = new PageFrame();
  const columns = columnsOf(tables);
  const colourOf = palette(source, columns);
  const correct = async () => {
    dialog.close();
    await call("label-origin", { url, cells });
    location.hash = `label/${encodeURIComponent(source)}`;
  };
  const dialog = openDialog(
    ".origin",
    "The row's page",
    h(
      "div.bar",
      h("b", source),
      h("span.soft.grow.clipped", url),
      canLabel && button("Correct this page", correct),
      button("Close", () => dialog.close(), { autofocus: true }),
    ),
    h("div.legend", columns.map((each) => h("span", h("span.swatch", { colour: colourOf(each) }), dotted(each)))),
    !row && h("div.note.doubt", "The answer's columns cannot tell which row this is. Select its name or title too."),
    h("div.page", frame.element),
  );
  await frame.show(shown.src);
  const isOwn = ({ at }) => path.length > 0 && row[0] <= at[0] && at[1] <= row[1];
  frame.highlight(valuesOf(tables).map((value) => ({ ...value, isLabel: isOwn(value) })), colourOf);
  frame.offsets?.document.addEventListener("keydown", (event) => event.key === "Escape" && dialog.close());
  const holder = row && frame.reveal(path.length ? row : [row[0], row[0] + 1]);
  if (path.length) holder?.setAttribute("data-skipto-picked", "");
}
