// The values in a page's tables, and the colour of each field.
const COLOURS = [
  "#f2b600", "#2f9bf0", "#35b865", "#f0629b", "#9a6df0", "#f5822a",
  "#14b8b0", "#9dbb1f", "#c98860", "#6478e8", "#d45fe0", "#8494a8",
];

export const keyOf = (path) => JSON.stringify(path);

const numbersBySource = new Map();

/** A function from a field's path to its colour. A source's fields keep their colours on every screen. */
export function palette(source, paths, formerName = source) {
  const numbers = numbersBySource.get(formerName) ?? new Map();
  numbersBySource.set(source, numbers);
  const keys = paths.map(keyOf);
  for (const key of numbers.keys()) if (!keys.includes(key)) numbers.delete(key);
  for (const key of keys.filter((each) => !numbers.has(each))) {
    const taken = new Set(numbers.values());
    numbers.set(key, keys.findIndex((_, number) => !taken.has(number)));
  }
  return (path) => COLOURS[(numbers.get(keyOf(path)) ?? 0) % COLOURS.length];
}

/** The values of a plain list go by the list's name. */
export const dotted = (path) => (path.length > 1 && path.at(-1) === "value" ? path.slice(0, -1) : path).join(".");

export const columnsOf = (tables) => tables.flatMap((table) => table.columns.map((name) => [...table.path, name]));

/** Each cell that has a value, with its field's `path` and the extent of its `row`. */
export function valuesOf(tables) {
  return tables.flatMap((table) =>
    table.rows.flatMap((row) =>
      row.cells.flatMap((cell, n) => (cell ? [{ ...cell, path: [...table.path, table.columns[n]], row: row.at }] : [])),
    ),
  );
}
