// The values in a page's tables, and the colour of each field.
const COLOURS = [
  "#f2b600", "#2f9bf0", "#35b865", "#f0629b", "#9a6df0", "#f5822a",
  "#14b8b0", "#9dbb1f", "#c98860", "#6478e8", "#d45fe0", "#8494a8",
];

export const keyOf = (path) => JSON.stringify(path);

/** A function from a field's path to its colour. `paths` are all the fields, in a steady order. */
export function palette(paths) {
  const numbers = new Map(paths.map((path, number) => [keyOf(path), number]));
  return (path) => COLOURS[(numbers.get(keyOf(path)) ?? 0) % COLOURS.length];
}

export const columnsOf = (tables) => tables.flatMap((table) => table.columns.map((name) => [...table.path, name]));

/** Each cell that has a value, with its field's `path` and the extent of its `row`. */
export function valuesOf(tables) {
  return tables.flatMap((table) =>
    table.rows.flatMap((row) =>
      row.cells.flatMap((cell, n) => (cell ? [{ ...cell, path: [...table.path, table.columns[n]], row: row.at }] : [])),
    ),
  );
}
