"""What a wrapper file holds that learning it again would lose."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

from sources.schema import Source
from sources.training import learned_wrapper
from wrappers.errors import SkiptoError
from wrappers.tree import Field, NodePath, dotted, walk
from wrappers.wrapper import Wrapper


def hand_edits(source: Source, path: Path, new: Wrapper | None) -> list[str]:
    """Name the comments and rules in the file at `path` that neither `new` nor its own examples give."""
    old = Wrapper.load(path)
    written = set(_comments(as_written(old)))
    edits = ["comments"] * any(
        each not in written for each in _comments(path.read_text("utf-8-sig", "replace"))
    )
    repaired, fresh = {node.name for node in old.profile.replaced}, _rules(new) if new else None
    changed = {
        where: rule
        for where, rule in _rules(old).items()
        if (fresh is None or fresh.get(where, rule) != rule) and where[0] not in repaired
    }
    if changed:
        given = _relearned(source, old)
        edits += [
            f"the rule of `{dotted(old.nodes, where)}`"
            for where, rule in changed.items()
            if given.get(where, rule) != rule
        ]
    return edits


def as_written(wrapper: Wrapper) -> str:
    with tempfile.TemporaryDirectory() as folder:
        wrapper.save(scratch := Path(folder, "wrapper.yaml"))
        return scratch.read_text("utf-8")


def _relearned(source: Source, old: Wrapper) -> dict[NodePath, object]:
    """The rules that the saved examples give, if the wrapper was learned from those."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder, "wrapper.yaml")
        replace(old, origin="").save(scratch)
        try:
            wrapper, _ = learned_wrapper(source, scratch, offline=True, progress=None)
        except SkiptoError:
            return {}
    return _rules(wrapper) if wrapper.origin == old.origin else {}


def _rules(wrapper: Wrapper) -> dict[NodePath, object]:
    return {
        path: node.rule if isinstance(node, Field) else (node.rule, node.items, node.unless)
        for path, node in walk(wrapper.nodes)
    }


def _comments(text: str) -> list[str]:
    """What may be a comment. A `#` in a rule or a value is also in the wrapper as it is written anew."""
    return [each.strip("'\" \r") for each in re.findall(r"(?:^|(?<=\s))#.*", text)]
