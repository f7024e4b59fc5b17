"""The parts of a rule. They are tuples because the learner hashes millions of them."""

from enum import StrEnum
from typing import NamedTuple, TypeAlias


class Tag(NamedTuple):
    """A tag of this name (`/b` for an end tag) with at least these attributes.

    `class` needs each of its words, or none at all if it is empty. A value or class that ends in `*`
    needs only to begin so.
    """

    name: str
    attributes: tuple[tuple[str, str], ...] = ()


class Wildcard(NamedTuple):
    """A class of tokens. A user's wildcard carries its pattern, so that a rule stands alone."""

    name: str
    pattern: str = ""


Terminal: TypeAlias = str | Tag | Wildcard
Landmark: TypeAlias = tuple[Terminal, ...]


class Op(StrEnum):
    TO = "SkipTo"
    UNTIL = "SkipUntil"
    INTO = "SkipInto"
    INTO_EACH = "SkipIntoEach"
    ATTRIBUTE = "Attribute"
    JSON = "Json"
    APP_DATA = "AppData"
    IMAGE = "Image"
    ROW = "Row"
    COLUMN = "Column"
    OWN_COLUMN = "OwnColumn"
    FILL_DOWN = "FillDown"
    ABOVE = "Above"
    STOP = "StopAt"
    CLOSE = "Close"
    BACK_TO = "BackTo"
    BACK_UNTIL = "BackUntil"


COLUMN_OPS = (Op.COLUMN, Op.OWN_COLUMN, Op.FILL_DOWN)
SEARCH_OPS = (Op.TO, Op.UNTIL, Op.INTO, Op.INTO_EACH, Op.ROW)
"""The start steps that search forward for a landmark, and so can find one item after another."""
PLAIN_OPS = (Op.TO, Op.UNTIL, Op.INTO, Op.INTO_EACH, Op.ATTRIBUTE, Op.JSON)
"""The start steps of format 1, which need nothing but the text that they pass."""
START_OPS = (*PLAIN_OPS, Op.APP_DATA, Op.IMAGE, Op.ROW, *COLUMN_OPS, Op.ABOVE)
END_OPS = (Op.TO, Op.UNTIL, Op.STOP, Op.CLOSE, Op.BACK_TO, Op.BACK_UNTIL)


class Step(NamedTuple):
    """One move. `Attribute`, and `Json` on an attribute, hold its name as a one-word landmark.

    So does `AppData`. A column's landmark is its headers, or its position as `#3`. `Image` has none.
    """

    op: Op
    landmark: Landmark


Steps: TypeAlias = tuple[Step, ...]


class Disjunct(NamedTuple):
    """No start steps mean the start of the parent; no end steps, the end of what the start leaves."""

    start: Steps = ()
    end: Steps = ()


Rule: TypeAlias = tuple[Disjunct, ...]
"""Ordered disjuncts. The empty rule matches nothing."""

WHOLE: Rule = (Disjunct(),)
