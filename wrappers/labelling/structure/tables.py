"""Tables with a header row."""

from collections import Counter
from collections.abc import Iterator

from wrappers.labelling.structure.elements import Element
from wrappers.labelling.structure.found import Column, FoundList
from wrappers.labelling.structure.names import identifier

_MAX_COLUMNS = 200
_MAX_CAPTION = 60
_Line = list[Element]
"""A row's cell in each column. A cell that spans several columns or rows stands in each of them."""


def headed_table(table: Element) -> FoundList | None:
    """The rows of a table that has a header row, in columns named after it."""
    rows = list(_rows(table))
    lines = _grid(rows)
    least = 2 if any(len(line) > 1 for line in lines) else 1  # a row of one wide cell is a title or a note
    full = [(row, line) for row, line in zip(rows, lines, strict=True) if len(set(line)) >= least]
    if not full:
        return None
    in_head = {row for part in table.children if part.tag == "thead" for row in part.children}
    headers = 0
    while headers < len(full) and (full[headers][0] in in_head or _is_header(full[headers][1], headers == 0)):
        headers += 1
    if not headers and _stands_out([line for _, line in full]):
        headers = 1
    if not headers or headers == len(full):
        return None

    width = max(len(line) for _, line in full[:headers])
    titles = [[line[at] for _, line in full[:headers] if at < len(line)] for at in range(width)]
    header_texts = [[cell.text for cell in line] for _, line in full[:headers]]
    body = [
        (row, line)
        for row, line in full[headers:]
        if [cell.text for cell in line] not in header_texts
        and row.text
        and len(set(line)) * 2 >= min(width, 4)
    ]
    columns: list[Column] = []
    for at, title in enumerate(titles):
        # A cell counts where it is written, since a wrapper reads each row by itself.
        cells = [
            line[at]
            if at < len(line) and line[at] in row.children and (not at or line[at - 1] is not line[at])
            else None
            for row, line in body
        ]
        name = identifier(" ".join(cell.text for cell in dict.fromkeys(title))) or f"column_{at + 1}"
        columns += _columns(name, cells)
    if not columns:
        return None
    caption = next((child.text for child in table.children if child.tag == "caption"), "")
    name = identifier(caption) if len(caption.split()) <= 2 else ""
    return FoundList(name or "rows", columns, [row for row, _ in body], is_table=True)


def _columns(name: str, cells: list[Element | None]) -> Iterator[Column]:
    texts = [(cell.text or None) if cell else None for cell in cells]
    if any(texts):
        yield Column(name, texts)
    links = [
        list(dict.fromkeys(each.link for each in cell.walk() if each.link)) if cell else [] for cell in cells
    ]
    if sum(map(bool, links)) * 2 > len(cells):
        first = [found[0] if found else None for found in links]
        yield Column(f"{name.rstrip('_')}_link" if any(texts) else name, first, is_address=True)


def _rows(table: Element) -> Iterator[Element]:
    for part in table.children:
        rows = part.children if part.tag in ("thead", "tbody") else [part]
        yield from (row for row in rows if row.tag == "tr")


def cells_of(row: Element) -> list[Element]:
    return [cell for cell in row.children if cell.tag in ("td", "th")]


def _grid(rows: list[Element]) -> list[_Line]:
    lines = []
    hanging: dict[int, tuple[Element, int]] = {}  # by column: a cell, and the first row that it leaves free
    for number, row in enumerate(rows):
        line: _Line = []
        waiting = cells_of(row)[::-1]
        while len(line) < _MAX_COLUMNS:
            if len(line) in hanging and hanging[len(line)][1] > number:
                line.append(hanging[len(line)][0])
            elif waiting:
                cell = waiting.pop()
                for _ in range(min(_span(cell, "colspan"), _MAX_COLUMNS)):
                    hanging[len(line)] = (cell, number + _span(cell, "rowspan"))
                    line.append(cell)
            else:
                break
        lines.append(line)
    return lines


def _span(cell: Element, attribute: str) -> int:
    written = cell.attributes.get(attribute, "").strip()
    return max(1, int(written)) if written.isdecimal() and len(written) < 6 else 1


def _is_header(line: _Line, first: bool) -> bool:
    """All of its cells with text are `th`. The first row may be in bold instead."""
    cells = [cell for cell in dict.fromkeys(line) if cell.text]
    if len(cells) < 2 and not all(cell.tag == "th" for cell in line):
        return False
    return all(
        cell.tag == "th" or (first and len(cell.text) <= _MAX_CAPTION and is_emphasised(cell))
        for cell in cells
    )


def is_emphasised(cell: Element) -> bool:
    return any(each.tag in ("th", "b", "strong") and each.text == cell.text for each in cell.walk())


def _stands_out(lines: list[_Line]) -> bool:
    """Whether the first row is a header in plain cells: short words over a column that has digits."""

    def has_digit(cell: Element) -> bool:
        return any(map(str.isdigit, cell.text))

    first, *rest = lines
    if min(len(first), len(rest)) < 2 or not all(
        0 < len(cell.text) < 30 and not has_digit(cell) for cell in first
    ):
        return False
    if any(cell.text.endswith(":") for cell in rest[0]):
        return False
    digits = Counter(at for line in rest for at, cell in enumerate(line) if has_digit(cell))
    return max(digits.values(), default=0) >= 0.9 * len(rest)
