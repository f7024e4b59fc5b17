"""What a check finds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from wrappers.doubt import shorten
from wrappers.tree import NodePath

Kind: TypeAlias = Literal["missing", "wrong", "swapped", "short", "unrecognised", "blocked"]

DRIFT_EXIT = 3


@dataclass(frozen=True)
class Fault:
    """`old` is what the field gave when learned, `new` what it gives now, `shown` what the page has.

    A fault of a whole page has no field and an empty path.
    """

    field: str | None
    path: NodePath
    kind: Kind
    page: str
    reason: str
    old: tuple[str, ...] = ()
    new: tuple[str, ...] = ()
    shown: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        samples = (("was", self.old), ("now", self.new), ("page", self.shown))
        return [
            f"{self.field}: {self.reason}" if self.field else f"{self.page} {self.reason}",
            *(
                f"  {name:4}  {quoted(values)}"
                for name, values in samples
                if values or (name == "now" and self.field)
            ),
        ]

    def summary(self) -> str:
        values = self.new or self.shown
        return f"{self.field} {self.reason}{f': {quoted(values)}' if values else ''}."

    def as_json(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("field", "kind", "page", "reason", "old", "new", "shown")
        }


@dataclass(frozen=True)
class Verdict:
    """`faults` mean that the wrapper is broken. `oddities` are single values that look wrong."""

    pages: int
    faults: tuple[Fault, ...] = ()
    oddities: tuple[Fault, ...] = ()


def quoted(values: tuple[str, ...]) -> str:
    return ", ".join(f'"{shorten(value, 50)}"' for value in values[:3]) or "nothing"
