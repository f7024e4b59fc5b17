"""The wrapper file: YAML that a person can read, diff and edit."""

from __future__ import annotations

import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn, cast, get_args

import yaml

from wrappers.doubt import Doubt
from wrappers.errors import WrapperError
from wrappers.files import replacing
from wrappers.page.noise import KEEP_ALL, KEEP_NONE, Keep, Noise
from wrappers.profile import FieldProfile, Profile
from wrappers.ranking.expectations import Expectation
from wrappers.rules.notation import describe, read_steps, write_steps
from wrappers.rules.syntax import (
    END_OPS,
    SEARCH_OPS,
    START_OPS,
    Disjunct,
    Landmark,
    Op,
    Rule,
    Step,
    Steps,
    Terminal,
)
from wrappers.rules.terminals import SPACE, user_wildcards
from wrappers.tree import PLAIN, Field, ListNode, Node, NodePath, walk
from wrappers.values.types import ValueType

FORMAT = 2
_READABLE = ("1", "2")
_HEADER = "# A skipto wrapper. You may edit its rules; keep the closing ... line.\n"
_MAX_PARTS = 200_000
_CURE = "Mend the file, or make it again with `skipto learn`."
_LEARNED = ("origin", "template", "rivals", "profile", "headers", "gates", "replaced", "expected", "doubts")
_DOUBT = ("sign", "message", "value", "page", "label")
_EXPECTED = ("always", "patterns", "whole", "inner", "strays")
_COUNTS = ("seen", "found", "rows", "distinct")
_TEXTS = ("samples", "captions", "marks", "around", "echoes", "neighbours")


@dataclass(frozen=True)
class Contents:
    """What a wrapper file holds."""

    nodes: tuple[Node, ...]
    wildcards: Mapping[str, list[str] | str] = field(default_factory=dict)
    origin: str = ""
    """A fingerprint of the files that it was learned from."""
    template: tuple[Landmark, ...] = ()
    """Landmarks that every page had when it was learned, outside the values."""
    rivals: tuple[tuple[NodePath, Node], ...] = ()
    """Other rules that fitted the labels, each of which could stand at its path."""
    profile: Profile = field(default_factory=Profile)
    """What it extracted when it was learned, for `check` and `repair`."""
    raw: bool = False
    """Whether its rules see into templates, textareas and the like, as those of format 1 do."""


class _Line(dict[str, Any]):
    """A mapping that is written on one line, since nobody needs to read it."""


class _Words(list[str]):
    """A list that is written on one line."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(
    _Line, lambda dumper, line: dumper.represent_mapping("tag:yaml.org,2002:map", line, flow_style=True)
)
_Dumper.add_representer(
    _Words, lambda dumper, words: dumper.represent_sequence("tag:yaml.org,2002:seq", words, flow_style=True)
)


def save_wrapper(wrapper: Contents, path: Path) -> None:
    text = _text(wrapper)
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode())


def _text(wrapper: Contents) -> str:
    wildcards = wrapper.wildcards
    digests = _digests(wrapper.nodes)
    learned = {
        "origin": wrapper.origin,
        "template": [write_steps((Step(Op.TO, landmark),), wildcards) for landmark in wrapper.template],
        "rivals": [{"path": list(path), **_write_node(node, wildcards)} for path, node in wrapper.rivals],
        "profile": [
            _Line(path=list(path), **_filled(asdict(trace))) for path, trace in wrapper.profile.traces.items()
        ],
        "expected": [
            _Line(path=list(path), rule=digests[path], **_filled(asdict(each)))
            for path, each in wrapper.profile.expectations.items()
        ],
        "doubts": [
            _Line(_filled(asdict(doubt)), rule=digests[doubt.path]) for doubt in wrapper.profile.doubts
        ],
        "headers": wrapper.profile.order,
        "gates": wrapper.profile.gates,
        "replaced": {node.name: _write_node(node, wildcards) for node in wrapper.profile.replaced},
    }
    document = {
        "format": FORMAT,
        "raw": wrapper.raw,
        "wildcards": dict(wildcards),
        "fields": {node.name: _write_node(node, wildcards) for node in wrapper.nodes},
        "learned": _filled(learned),
    }
    body = yaml.dump(
        _filled(document), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6, explicit_end=True
    )
    return _HEADER + body


def _filled(mapping: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if value}


def _write_node(node: Node, wildcards: Mapping[str, object]) -> dict[str, Any]:
    def rule(disjuncts: Rule) -> list[dict[str, str]]:
        return [
            _filled({"start": write_steps(start, wildcards), "end": write_steps(end, wildcards)})
            for start, end in disjuncts
        ]

    if isinstance(node, Field):
        keep = _Words(kind.value for kind in Noise if kind in node.keep)
        return {**_filled({"type": node.type, "locale": node.locale, "keep": keep}), "rule": rule(node.rule)}
    children = {child.name: _write_node(child, wildcards) for child in node.children}
    return {
        "rule": rule(node.rule),
        "items": rule(node.items),
        **_filled({"unless": rule(node.unless)}),
        **(children if node.plain else {"fields": children}),
    }


def load_wrapper(path: Path) -> Contents:
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise WrapperError(
            f"Cannot read the wrapper {path}: {error.strerror}. "
            "Check the path, or make it with `skipto learn`."
        ) from error
    except UnicodeDecodeError as error:
        raise WrapperError(
            f"The wrapper {path} is not UTF-8 text. Save it as UTF-8, or learn it again."
        ) from error
    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else path
        raise WrapperError(
            f"{where}: not valid YAML ({getattr(error, 'problem', 'unreadable')}). {_CURE}"
        ) from error
    if not isinstance(root, yaml.MappingNode):
        raise WrapperError(f"{path} is not a wrapper: it does not begin with `format: {FORMAT}`. {_CURE}")
    wrapper = _Reading(path).wrapper(root)
    if text.startswith(_HEADER) and "..." not in map(str.rstrip, text.splitlines()):
        raise WrapperError(f"The wrapper {path} is cut short: its closing ... line is missing. {_CURE}")
    return wrapper


class _Reading:
    """Turns YAML nodes, which know their lines, into a wrapper."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.wildcards: dict[str, Terminal] = {}
        self.is_format_1 = False
        self.parts = 0

    def wrapper(self, root: yaml.Node) -> Contents:
        version = self.mapping(root).get("format")
        if version is None:
            self.fail(root, f"this is not a wrapper, which begins with `format: {FORMAT}`")
        if self.text(version) not in _READABLE:
            self.fail(version, f"this skipto reads formats 1 and 2, not {version.value}", "Upgrade skipto.")
        self.is_format_1 = version.value == "1"
        if self.is_format_1:
            self.wildcards[SPACE.name] = SPACE.name  # It was a word like any other.
        keys = self.mapping(root, needed=("format", "fields"), optional=("raw", "wildcards", "learned"))
        definitions = self.definitions(keys.get("wildcards"))
        nodes = self.fields(keys["fields"], depth=0)
        learned = self.mapping(keys.get("learned"), optional=_LEARNED)
        template = [self.steps(line, (Op.TO,)) for line in self.sequence(learned.get("template"))]
        rivals = [self.rival(rival) for rival in self.sequence(learned.get("rivals"))]
        # The user may have deleted or renamed a field since.
        shapes = {(path, _shape(node)) for path, node in walk(nodes)}
        return Contents(
            nodes,
            definitions,
            self.text(learned.get("origin")),
            tuple(step.landmark for steps in template for step in steps),
            tuple((path, node) for path, node in rivals if (path, _shape(node)) in shapes),
            self.profile(learned, nodes),
            raw=self.flag(keys["raw"]) if "raw" in keys else self.is_format_1,
        )

    def flag(self, source: yaml.Node | None) -> bool:
        if source is None:
            return False
        if (text := self.text(source).lower()) not in ("true", "false"):
            self.fail(source, "expected true or false")
        return text == "true"

    def keep(self, source: yaml.Node | None) -> Keep:
        if source is None:
            return KEEP_ALL if self.is_format_1 else KEEP_NONE
        if unknown := set(self.texts(source)).difference(Noise):
            self.fail(source, f"a field cannot keep {min(unknown)}; use {', '.join(Noise)}")
        return frozenset(map(Noise, self.texts(source)))

    def profile(self, learned: dict[str, yaml.Node], nodes: tuple[Node, ...]) -> Profile:
        paths = {path for path, _ in walk(nodes)}
        traces = map(self.trace, self.sequence(learned.get("profile")))
        replaced = [self.node(name, part, 0) for name, part in self.mapping(learned.get("replaced")).items()]
        return Profile(
            {path: trace for path, trace in traces if path in paths},
            self.texts(learned.get("headers")),
            self.texts(learned.get("gates")),
            tuple(node for node in replaced if (node.name,) in paths),
            tuple(
                Doubt(path, *(self.text(keys.get(name)) for name in _DOUBT))
                for path, keys in self.unedited(learned.get("doubts"), nodes, _DOUBT)
            ),
            {
                path: Expectation(
                    self.flag(keys.get("always")),
                    self.texts(keys.get("patterns")),
                    self.flag(keys.get("whole")),
                    self.texts(keys.get("inner")),
                    self.texts(keys.get("strays")),
                )
                for path, keys in self.unedited(learned.get("expected"), nodes, _EXPECTED)
            },
        )

    def unedited(
        self, source: yaml.Node | None, nodes: tuple[Node, ...], names: Sequence[str]
    ) -> Iterator[tuple[NodePath, dict[str, yaml.Node]]]:
        """Yield the lines about rules that are as they were learned. Whoever edits one vouches for it."""
        digests = _digests(nodes)
        for line in self.sequence(source):
            keys = self.mapping(line, needed=("path", "rule"), optional=names)
            if digests.get(path := self.texts(keys["path"])) == self.text(keys["rule"]):
                yield path, keys

    def trace(self, source: yaml.Node) -> tuple[NodePath, FieldProfile]:
        keys = self.mapping(source, needed=("path",), optional=(*_COUNTS, *_TEXTS, "lengths", "medium"))
        parts: dict[str, Any] = {name: self.texts(keys.get(name)) for name in _TEXTS}
        parts |= {name: self.count(keys[name]) for name in _COUNTS if name in keys}
        lengths = tuple(map(self.count, self.sequence(keys.get("lengths"))))
        trace = FieldProfile(lengths=lengths, medium=self.text(keys.get("medium")), **parts)
        if {len(lengths), len(trace.around)} - {0, 2} or trace.found > trace.seen or "" in trace.samples:
            self.fail(source, "this line of the profile is damaged")
        return self.texts(keys["path"]), trace

    def count(self, source: yaml.Node) -> int:
        if not (text := self.text(source)).isdecimal() or len(text) > 12:
            self.fail(source, "expected a whole number")
        return int(text)

    def texts(self, source: yaml.Node | None) -> tuple[str, ...]:
        return tuple(map(self.text, self.sequence(source)))

    def definitions(self, source: yaml.Node | None) -> dict[str, list[str] | str]:
        found: dict[str, list[str] | str] = {}
        for name, part in self.mapping(source).items():
            is_list = isinstance(part, yaml.SequenceNode)
            found[name] = [self.text(word) for word in part.value] if is_list else self.text(part)
            try:
                self.wildcards |= user_wildcards({name: found[name]})
            except WrapperError as error:
                self.fail(part, str(error).removesuffix("."), "")
        return found

    def fields(self, source: yaml.Node, depth: int) -> tuple[Node, ...]:
        nodes = tuple(self.node(name, part, depth) for name, part in self.mapping(source).items())
        if not nodes:
            self.fail(source, "`fields` is empty")
        return nodes

    def node(self, name: str, source: yaml.Node, depth: int, also: Sequence[str] = ()) -> Node:
        if not name or name.startswith("_") or depth > 100:
            self.fail(source, "lists nest too deep" if depth > 100 else f"a field cannot be called {name!r}")
        if self.mapping(source).keys().isdisjoint(("items", "fields", PLAIN)):
            keys = self.mapping(source, needed=("rule", *also), optional=("type", "locale", "keep"))
            kind = self.text(keys.get("type")) or "text"
            if kind not in get_args(ValueType):
                self.fail(keys["type"], f"{kind} is no type; use one of {', '.join(get_args(ValueType))}")
            locale, keep = self.text(keys.get("locale")) or None, self.keep(keys.get("keep"))
            return Field(name, self.rule(keys["rule"]), cast("ValueType", kind), locale, keep)
        plain = PLAIN in self.mapping(source)
        keys = self.mapping(
            source, needed=("rule", "items", PLAIN if plain else "fields", *also), optional=("unless",)
        )
        children = (
            (self.node(PLAIN, keys[PLAIN], depth + 1),) if plain else self.fields(keys["fields"], depth + 1)
        )
        items = self.rule(keys["items"])
        if any(item.start and item.start[0].op not in SEARCH_OPS for item in items):
            self.fail(
                keys["items"], "an item's start begins with a Skip step; move this step to the list's `rule`"
            )
        return ListNode(name, children, plain, self.rule(keys["rule"]), items, self.rule(keys.get("unless")))

    def rival(self, source: yaml.Node) -> tuple[NodePath, Node]:
        path = self.texts(self.mapping(source).get("path"))
        return path, self.node(path[-1] if path else "", source, 0, also=("path",))

    def rule(self, source: yaml.Node | None) -> Rule:
        disjuncts = [source] if isinstance(source, yaml.MappingNode) else self.sequence(source)
        keys = [self.mapping(disjunct, optional=("start", "end")) for disjunct in disjuncts]
        return tuple(
            Disjunct(self.steps(k.get("start"), START_OPS), self.steps(k.get("end"), END_OPS)) for k in keys
        )

    def steps(self, source: yaml.Node | None, allowed: Sequence[Op]) -> Steps:
        text = self.text(source)
        try:
            return read_steps(text, allowed, self.wildcards)
        except WrapperError as error:
            assert source
            self.fail(source, str(error))

    def mapping(
        self, source: yaml.Node | None, needed: Sequence[str] = (), optional: Collection[str] | None = None
    ) -> dict[str, yaml.Node]:
        if source is None:
            return {}
        if not isinstance(source, yaml.MappingNode):
            self.fail(source, "expected keys and values")
        found: dict[str, yaml.Node] = {}
        known = [*needed, *(optional or ())]
        for key, value in source.value:
            name = self.text(key)
            if name in found:
                self.fail(key, f"`{name}` stands twice")
            if optional is not None and name not in known:
                near = get_close_matches(name, known, 1)
                self.fail(
                    key,
                    f"unknown key `{name}`; " + (f"did you mean `{near[0]}`?" if near else f"use {known}"),
                )
            found[name] = value
        for name in needed:
            if name not in found:
                self.fail(source, f"`{name}` is missing")
        return found

    def sequence(self, source: yaml.Node | None) -> list[yaml.Node]:
        if source is not None and not isinstance(source, yaml.SequenceNode):
            self.fail(source, "expected a list")
        return source.value if source else []

    def text(self, source: yaml.Node | None) -> str:
        if source is None:
            return ""
        self.parts += 1  # YAML aliases can make a small file endless.
        if self.parts > _MAX_PARTS:
            self.fail(source, f"the wrapper has more than {_MAX_PARTS:,} parts")
        if not isinstance(source, yaml.ScalarNode):
            self.fail(source, "expected text; put it in single quotes")
        return str(source.value)

    def fail(self, source: yaml.Node, complaint: str, cure: str = _CURE) -> NoReturn:
        stop = "" if complaint.endswith("?") else "."
        raise WrapperError(
            f"{self.path}, line {source.start_mark.line + 1}: {complaint}{stop} {cure}".rstrip()
        )


def _digests(nodes: tuple[Node, ...]) -> dict[NodePath, str]:
    """Give each node a fingerprint of its rules, and of those of the lists around it."""
    found: dict[NodePath, str] = {(): ""}
    for path, node in walk(nodes):
        rules = (node.rule,) if isinstance(node, Field) else (node.rule, node.items, node.unless)
        written = found[path[:-1]] + repr([describe(rule) for rule in rules])
        found[path] = f"{zlib.crc32(written.encode(errors='replace')):08x}"
    return found


def _shape(node: Node) -> tuple[tuple[NodePath, bool], ...]:
    return tuple((path, isinstance(one, Field)) for path, one in walk((node,)))
