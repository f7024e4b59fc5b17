"""Changing a YAML file's data while its comments, and all that did not change, stay as typed."""

import json
import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path
from typing import Any, ClassVar

import yaml

from sources.config.document import Document
from sources.problems import ConfigError
from wrappers.example import MORE

_WIDTH = 100
_NULLS = ("", "~", "null")
_ONE_LINERS = ("_text", "follow", "button", "header", "cursor", "number", "scroll")
_Pair = tuple[int | None, int | None]


class _Dumper(yaml.SafeDumper):
    """Our files take every scalar for text, so only what would read as null needs quotes for its type."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        "<": [("tag:yaml.org,2002:merge", re.compile("<<$"))],
        **{first: [("tag:yaml.org,2002:null", re.compile("(~|null|)$"))] for first in ("~", "n", "")},
    }


def changed_file(path: Path, change: Callable[[Any], Any], header: str = "") -> bytes:
    """What a YAML or JSON file must hold for its data to be changed so. A new one begins with `header`."""
    content = path.read_bytes() if path.exists() else b""
    encoding = json.detect_encoding(content)
    if path.suffix.lower() == ".json":
        old = Document.read(path, ConfigError, 1).data if content else None
        new = change(old)
        return content if new == old else f"{json.dumps(new, indent=2, ensure_ascii=False)}\n".encode()
    text = content.decode(encoding) or header
    return edited(text, change(parsed(text)), path.name).encode(encoding)


def parsed(text: str) -> Any:
    """The data as `edited` sees it: scalars are text or None, and `<<` is a key like any other."""
    return _data(yaml.compose(text, yaml.BaseLoader))


def edited(text: str, new: Any, name: str) -> str:
    """The text, changed as little as it takes for its data to be `new`."""
    unix = text.replace("\r\n", "\n")
    root = yaml.compose(unix, yaml.BaseLoader)
    if root is None or _data(root) is None:
        result = unix + "\n" * (not unix.endswith("\n") and bool(unix)) + _block(new, 0) + "\n"
    else:
        editor, start = _Editor(unix, root), root.start_mark.index
        end = editor.line_end(root)
        result = unix[:start] + editor.rewritten(root, new, start, end) + unix[end:]
    try:
        is_right = parsed(result) == new
    except yaml.YAMLError:
        is_right = False
    if not is_right:
        raise ConfigError(
            f"Cannot change {name} without rewriting it. Spell out the YAML anchors in the part that changes."
        )
    return result.replace("\n", "\r\n") if "\r\n" in text else result


class _Editor:
    def __init__(self, text: str, root: yaml.Node) -> None:
        self._text = text
        self._scalars = {(each.start_mark.index, each.end_mark.index) for each in _scalars(root)}

    def line_end(self, node: yaml.Node, at_least: int = 0) -> int:
        """Where the node's last line ends, with any comment on it."""
        while _is_block(node):
            last = node.value[-1]
            if isinstance(last, tuple):  # an alias has the marks of its anchor, which lies before its key
                at_least, last = max(at_least, last[0].end_mark.index), last[1]
            node = last
        end = max(at_least, len(self._text[: node.end_mark.index].rstrip()))
        found = self._text.find("\n", end)
        return len(self._text) if found < 0 else found

    def rewritten(self, node: yaml.Node, new: Any, start: int, end: int, key: str | None = None) -> str:
        """The text from `start` to `end`, which holds the node with its key or dash, given a new value."""
        text, old = self._text, _data(node)
        if old == new:
            return text[start:end]
        before, column = text[start : node.start_mark.index], start - text.rfind("\n", 0, start) - 1
        if _is_block(node) and type(old) is type(new) and new:
            return before + self._children(node, old, new)
        is_item = key is None and text[start] == "-"
        if (
            not _is_block(node)
            and "\n" not in text[start:end]
            and _fits_a_line(new, is_item)
            and old is not None
        ):
            return before + _inline(new) + text[node.end_mark.index : end]
        whole = [new] if is_item else new if key is None else {key: new}
        return _joined([*self._comments(start, end), _block(whole, column)], column)

    def _children(self, node: yaml.Node, old: Any, new: Any) -> str:
        text, column = self._text, node.start_mark.column
        is_mapping = isinstance(new, dict)
        bounds = list(self._bounds(node))
        before, after = (list(each.items()) if is_mapping else each for each in (old, new))
        pieces: list[str] = []
        for was, now in _aligned(
            *(list(each) if is_mapping else list(map(_identity, each)) for each in (old, new))
        ):
            if was is None:
                assert now is not None
                pieces.append(_block(dict([after[now]]) if is_mapping else [after[now]], column))
                continue
            start, end = bounds[was]
            gap = text[bounds[was - 1][1] : start].split("\n")[1:-1] if was else []
            pieces += ["\n" + line for line in gap]
            if now is None:
                pieces += self._comments(start, end)
            elif is_mapping:
                (key, value), (name, held) = node.value[was], after[now]
                piece = self.rewritten(value, held, start, end, name)
                spelled = text[start : key.end_mark.index]
                is_renamed = before[was][0] != name and piece.startswith(f"{spelled}:")
                pieces.append(_inline(name) + piece[len(spelled) :] if is_renamed else piece)
            else:
                pieces.append(self.rewritten(node.value[was], after[now], start, end))
        return _joined(pieces, column)

    def _bounds(self, node: yaml.Node) -> Iterator[tuple[int, int]]:
        """Where each entry begins, at its key or dash, and where its last line ends."""
        dash, end = re.compile(rf"\n {{{node.start_mark.column}}}(?=-)"), None
        for child in node.value:
            if isinstance(child, tuple):
                start, child = child[0].start_mark.index, child[1]
            else:
                found = dash.search(self._text, end) if end else None
                start = found.end() if found else node.start_mark.index
            end = self.line_end(child, start)
            yield start, end

    def _comments(self, start: int, end: int) -> list[str]:
        """Those in a stretch that is about to go."""
        found = re.compile(r"(?<=\s)#(?=(.*))").finditer(self._text, start, end)
        by_line: dict[int, str] = {}
        for each in found:
            if not any(lo <= each.start() < hi for lo, hi in self._scalars):
                by_line.setdefault(each.end(1), f"#{each[1]}")
        return list(by_line.values())


def _joined(pieces: list[str], column: int) -> str:
    """Pieces on lines of their own. One that begins with a line feed has its own indentation."""
    lines = [each if each.startswith("\n") else "\n" + " " * column + each for each in pieces]
    return "".join(lines).removeprefix("\n" + " " * column)


def _aligned(old: list[str], new: list[str]) -> Iterator[_Pair]:
    for _, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        yield from zip_longest(range(a, b), range(c, d))


def _identity(item: Any) -> str:
    """An item is known by its first value: an example by its page, a row by its first field."""
    return json.dumps(next(iter(item.values()), None) if isinstance(item, dict) else item)


def _is_block(node: yaml.Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and not node.flow_style and bool(node.value)


def _scalars(node: yaml.Node) -> Iterator[yaml.Node]:
    if isinstance(node, yaml.ScalarNode):
        yield node
        return
    for child in node.value:
        for each in child if isinstance(child, tuple) else (child,):
            yield from _scalars(each)


def _data(node: yaml.Node | None) -> Any:
    if isinstance(node, yaml.MappingNode):
        return {key.value: _data(value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return [_data(each) for each in node.value]
    return None if node is None or (not getattr(node, "style", None) and node.value in _NULLS) else node.value


def _inline(value: Any) -> str:
    if value == MORE:
        return MORE
    options: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": 2**30}
    if isinstance(value, list | dict):
        return str(yaml.dump(value, Dumper=_Dumper, default_flow_style=True, **options)).strip()
    text: str = yaml.dump([value], Dumper=_Dumper, default_flow_style=False, **options)[2:-1]
    return json.dumps(value) if "\n" in text else text


def _fits_a_line(value: Any, is_item: bool) -> bool:
    if not isinstance(value, list | dict) or not value:
        return True
    held = list(value.values() if isinstance(value, dict) else value)
    is_flat = not any(isinstance(each, list | dict) or each == MORE for each in held)
    is_small = is_item or isinstance(value, list) or next(iter(value)) in _ONE_LINERS
    return is_flat and is_small and len(_inline(value)) <= _WIDTH


def _block(value: Any, column: int) -> str:
    """A list or mapping in block style, to be put where the cursor stands at `column`."""
    if not value:
        return _inline(value)
    inner = column + 2
    if isinstance(value, list):
        lines = [f"- {_inline(each) if _fits_a_line(each, True) else _block(each, inner)}" for each in value]
    else:
        lines = [
            _inline(key)
            + (
                f": {_inline(each)}"
                if _fits_a_line(each, False)
                else f":\n{' ' * inner}{_block(each, inner)}"
            )
            for key, each in value.items()
        ]
    return _joined(lines, column)
