"""What the learner has to say of each node: its rule, how often it matched, and its doubts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wrappers.doubt import shorten
from wrappers.rules.notation import describe
from wrappers.rules.syntax import WHOLE
from wrappers.tree import Field, NodePath, Record, values_at, walk
from wrappers.values.conversion import locale_hint
from wrappers.values.locales import is_unsettled
from wrappers.wrapper import Wrapper


@dataclass(frozen=True)
class Report:
    """`matched` of `parents` pages or rows had the node. `type` is `list` for a list."""

    name: str
    path: NodePath
    type: str
    rule: tuple[str, ...]
    matched: int
    parents: int
    samples: tuple[str, ...]
    doubts: tuple[str, ...]


def reports(wrapper: Wrapper, records: Sequence[Record]) -> Iterator[Report]:
    for path, node in walk(wrapper.nodes):
        values = [value for record in records for value in values_at(wrapper.nodes, record, path)]
        found = [value for value in values if value]
        rule = describe(node.rule, wrapper.wildcards)
        doubts = [doubt.message for doubt in wrapper.profile.doubts if doubt.path == path]
        doubts += [] if node.rule or doubts else ["No rule: label a page that shows it."]
        if isinstance(node, Field):
            rule = ["the whole item"] if node.rule == WHOLE else rule
            kind, samples = str(node.type), [shorten(text) for text in dict.fromkeys(found[:100])][:3]
            doubts += [f"It stays text: {locale_hint(node.type)}"] * is_unsettled(node.locale)
        else:
            sizes = sorted({min(map(len, found)), max(map(len, found))}) if found else []
            kind, samples = "list", [" to ".join(map(str, sizes)) + " rows"] * bool(sizes)
            for caption, inner in (("items", node.items), ("unless", node.unless)):
                rule += [f"{caption}: {line}" for line in describe(inner, wrapper.wildcards)]
        name = ".".join(path)
        yield Report(name, path, kind, tuple(rule), len(found), len(values), tuple(samples), tuple(doubts))
