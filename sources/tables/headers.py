"""Whether the first row of a CSV file is a header at all."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from wrappers.values.inference import infer_type

_SAMPLE = 200
_YEAR = re.compile("(1[89]|20)[0-9]{2}")


def looks_like_data(header: Sequence[str], table: pa.Table) -> bool:
    """Whether each column of numbers or dates is headed by one more, which is no year and no position."""
    samples = (pc.drop_null(each[:_SAMPLE]).to_pylist() for each in table.columns)
    typed = [
        (name, cells) for name, cells in zip(header, samples, strict=True) if name and _kind(cells) != "text"
    ]
    if not typed or any(_kind([name]) != _kind(cells) for name, cells in typed):
        return False
    names = [name for name, _ in typed]
    if all(map(_YEAR.fullmatch, names)):
        return all(_YEAR.fullmatch(cells[0]) for _, cells in typed)
    positions = (list(map(str, range(first, first + len(names)))) for first in (0, 1))
    return len(names) == 1 or names not in positions


def _kind(texts: Sequence[str]) -> str:
    """A zip code or an ISBN is no number, but it is as unlikely to name a column."""
    kind = infer_type("", ["1" if text.isdigit() else text for text in texts])
    return "decimal" if kind == "integer" else kind
