// The values in a page's tables, and the colour of each field.
const COLOURS = [
  "#f2b600", "#2f9bf0", "#35b865", "#f0629b", "#9a6df0", "#f5822a",
  "#14b8b0", "#9dbb1f", "#c98860", "#6478e8", "#d45fe0", "#8494a8",
];

export const keyOf = (path) => JSON.stringify(path);

/** A function from a field's path to its colour. Given the same `numbers` again, fields keep their colours. */
export function palette(paths, numbers = new Map()) {
  const keys = paths.map(keyOf);
  for (const key of numbers.keys()) if (!keys.includes(key)) numbers.delete(key);
  for (const key of keys.filter((each) => !numbers.has(each))) {
    const taken = new Set(numbers.values());
    numbers.set(key, keys.findIndex((_, number) => !taken.has(number)));
  }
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
