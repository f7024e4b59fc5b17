"""The data in a script, written as markup so that the same rules reach into it.

    {"@type": "Offer", "tags": ["new"]}

becomes, less the member for `@type`,

    <item><member name="tags" type="Offer"><item>new</item></member></item>

A member names its key, the key of the member above it (`parent`) and its object's JSON-LD `type`.
The reader is lenient: it also finds `price = 12` and `{city: 'Rome'}` in JavaScript.
"""

import json
import re
from dataclasses import dataclass, field

from wrappers.page.markup import BLOCKS, VOID

_LEXEME = re.compile(
    r"""(?:/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|//[^\n]*+)"""
    r"""|("(?:[^"\\]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|-?[\w$][\w$.]*+(?:(?<=\d[eE])[-+]\d++)?)"""
    r"""(\s*+(?::|=(?![=>])))?|([\[\]{};])""",
    re.DOTALL,
)
_ESCAPE = re.compile(r"""\\x([0-9a-fA-F]{2})|(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\(.?)|(")""", re.DOTALL)
_decode_json = json.JSONDecoder(strict=False).decode
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_HTML = (BLOCKS | VOID | {"a", "b", "i", "u", "em", "strong", "span", "sup", "sub", "small", "font"}) - {
    "member",
    "item",
    "script",
    "style",
}
_ANGLE = re.compile(rf"""(</?(?:{"|".join(sorted(_HTML))})(?=[\s/>])(?:[^<>"']|"[^<>"]*"|'[^<>']*')*+>)|<""")
_ESCAPED_LETTER = re.compile(r"""\\(?:u00(?:3[0-9]|[4-7])|u(?![0-9a-fA-F]{4})|(?![bfnrtu])[a-zA-Z0-9_])""")


@dataclass
class _Container:
    name: str
    closer: str
    is_array: bool
    type: str = ""
    members: list[int] = field(default_factory=list)


def script_markup(script: str) -> str:
    parts: list[str] = []
    stack = [_Container("", "", is_array=False)]
    keys: dict[str, str] = {}
    key = None
    for lexeme, is_key, bracket in _LEXEME.findall(script):
        inside = stack[-1]
        if is_key:
            key = keys.get(lexeme) or keys.setdefault(lexeme, _attribute(string_of(lexeme)))
        elif bracket in ("}", "]", ";"):
            key = None
            if bracket != ";" and len(stack) > 1:
                _close(stack.pop(), parts)
        elif bracket or lexeme:
            value = _value(lexeme)
            if key is not None:
                inside.members.append(len(parts))
                parts.append(f'<member name="{key}"' + (f' parent="{inside.name}">' if inside.name else ">"))
            elif value or bracket or inside.is_array:
                parts.append("<item>")
            else:
                continue
            closer = "</item>" if key is None else "</member>"
            if bracket:
                stack.append(_Container((key or inside.name)[:80], closer, is_array=bracket == "["))
            else:
                parts += value, closer
                if key == "@type":
                    inside.type = _attribute(value)[:80]
                elif inside.is_array and inside.name == "@type":
                    stack[-2].type = stack[-2].type or _attribute(value)[:80]
            key = None
    while stack:
        _close(stack.pop(), parts)
    return "".join(parts)


def may_have_key(script: str, word: str) -> bool:
    """Say no only if no key in the script holds this word, which is of ASCII letters, digits and `_`."""
    return word in script or _ESCAPED_LETTER.search(script) is not None


def _close(container: _Container, parts: list[str]) -> None:
    if container.type:
        for at in container.members:
            parts[at] = f'{parts[at][:-1]} type="{container.type}">'
    parts.append(container.closer)


def _value(lexeme: str) -> str:
    """Keep strings, numbers and truth values. HTML in a string stays HTML; any other `<` is text."""
    if lexeme[:1] in ("'", '"'):
        text = string_of(lexeme)
        return _ANGLE.sub(lambda m: m[1] or "&lt;", text) if "<" in text else text
    return lexeme if lexeme.lstrip("-")[:1].isdigit() or lexeme in ("true", "false") else ""


def string_of(lexeme: str) -> str:
    if lexeme[0] not in "'\"":
        return lexeme
    text = lexeme[1:].removesuffix(lexeme[0])
    if "\\" not in text:
        return text
    try:
        decoded = _decode_json(f'"{text}"')
    except ValueError:
        as_json = _ESCAPE.sub(lambda m: f"\\u00{m[1]}" if m[1] else m[2] or ('\\"' if m[4] else m[3]), text)
        decoded = _decode_json(f'"{as_json}"')
    return _SURROGATE.sub("\ufffd", decoded)


def _attribute(text: str) -> str:
    return text.replace('"', "'").replace("<", "&lt;")
