import random
from html import escape

import pytest

from wrappers.drafting import draft
from wrappers.errors import SkiptoError


def table(rows):
    cells = "".join(
        "<tr>" + "".join(f"<td>{escape(cell or '')}</td>" for cell in row) + "</tr>\n" for row in rows
    )
    return (
        f"<h1>Stock</h1><table><tr><th>Part</th><th>Count</th><th>Note</th></tr>\n{cells}</table><p>End</p>"
    )


def records(rows):
    return [dict(zip(("part", "count", "note"), row, strict=True)) for row in rows]


def test_a_long_list_is_drafted_by_its_first_rows_and_read_whole():
    rows = [(f"Bolt M{n}", str(n * 7), f"bin {n + 40}") for n in range(1, 31)]
    drafted = draft(table(rows))
    assert drafted.data == {"rows": [*records(rows[:3]), "..."]}
    assert drafted.extracted == {"rows": records(rows)}
    assert (drafted.doubtful, drafted.left_out) == ((), ())


def test_rows_are_labelled_until_every_column_has_a_value():
    rows = [(f"Bolt M{n}", str(n * 7), "rusty" if n in (6, 20) else None) for n in range(1, 31)]
    drafted = draft(table(rows))
    assert drafted.data["rows"][3:] == ["...", records(rows)[5], "..."]
    assert drafted.extracted == {"rows": records(rows)}


@pytest.mark.parametrize("seed", range(12))
def test_a_table_of_awkward_cells_needs_no_editing(seed):
    rng = random.Random(seed)
    awkward = [None, "0", "1", "no", "Part", "a < b & c", "4.50", "01234", "x: y", "Nut, hex", "null", "#3"]
    rows = [(f"Bolt {n}", rng.choice(awkward), rng.choice(awkward)) for n in range(rng.randint(5, 25))]
    assert draft(table(rows)).extracted == {"rows": records(rows)}


def test_a_page_without_data_is_refused():
    with pytest.raises(SkiptoError, match="no table"):
        draft("<p>Closed for the winter.</p>")
