"""The parts of a source whose pages should be alike. Each is sampled and judged on its own."""

from typing import NamedTuple

from sources.opened_source import OpenedSource


class Group(NamedTuple):
    """Pages that should be alike: those of one host, and of one value of each listed input."""

    host: str
    inputs: tuple[tuple[str, str], ...]

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.host, *(f"{name} = {value!r}" for name, value in self.inputs))))


class Grouping:
    def __init__(self, opened: OpenedSource) -> None:
        root = (*opened.lineage, opened.source)[0]
        self._listed = {each.name for each in root.inputs if not each.required}

    def __call__(self, url: str, inputs: tuple[tuple[str, str], ...]) -> Group:
        host = url.partition("://")[2].partition("/")[0]
        return Group(host, inputs and tuple(pair for pair in inputs if pair[0] in self._listed))
