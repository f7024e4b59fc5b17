"""Names for drafted fields, which become SQL columns that need no quotes."""

import re
import unicodedata
from collections.abc import Iterable

from wrappers.page.elements import Element
from wrappers.page.inert import is_xml

_MAX_WORDS = 5
_RESERVED = re.compile(
    """all|analyse|analyze|and|anti|any|array|as|asc|asof|asymmetric|at|authorization|binary|both|by|case|cast|check
    |collate|collation|column|concurrently|constraint|create|cross|default|deferrable|desc|describe|distinct
    |do|else|end|except|false|fetch|for|foreign|freeze|from|full|glob|group|having|ilike|in|initially|inner
    |intersect|into|is|isnull|join|lambda|lateral|leading|left|like|limit|natural|not|notnull|null|offset|on
    |only|or|order|outer|overlaps|pivot|pivot_longer|pivot_wider|placing|positional|primary|qualify
    |references|returning|right|select|semi|show|similar|some|summarize|symmetric|table|tablesample|then|to
    |trailing|true|union|unique|unpack|unpivot|using|variadic|verbose|when|where|window|with""",
    re.VERBOSE,
)
_OF_LAYOUT = re.compile(
    r"""col|cols|column|row|cell|grid|flex|block|inline|container|wrapper|wrap|inner|outer|box|card|field
    |views?|content|element|item|items|list|group|left|right|center|top|bottom|first|last|odd|even|active
    |clearfix|clear|small|large|big|bold|font|color|has|is|js|btn|icon|xs|sm|md|lg|xl|[mp][trblxy]?|[wh]
    |relative|absolute|hidden|full|auto|none|base|default|normal|style|css|wp|gap|justify|align|module""",
    re.VERBOSE,
)


def identifier(words: str) -> str:
    """`Date Filed:` is `date_filed`, and `recipeYield` is `recipe_yield`. It is empty if no word is left."""
    words = words.replace("#", " number ").replace("%", " percent ")
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", words)
    words = re.sub(r"(?<=[a-z])[\u0300-\u036f]+|['’]|\(s\)", "", unicodedata.normalize("NFKD", words).lower())
    spaced = "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in words)
    name = unicodedata.normalize("NFC", "_".join(spaced.split()[:_MAX_WORDS]))[:40].rstrip("_")
    if name[:1].isdigit():
        return f"n_{name}"
    return f"{name}_" if _RESERVED.fullmatch(name) else name


def declared(element: Element) -> str:
    """What the markup calls an element: its `itemprop`, or the end of a class that is not about layout."""
    if name := identifier(element.attribute("name" if element.tag == "member" else "itemprop")):
        return name
    if element.tag and not element.in_script and is_xml(element.root.source):
        return identifier(element.tag.rpartition(":")[2])
    for name in element.attribute("class").split():
        words = identifier(name.partition("--")[0].rpartition("__")[2]).strip("_").split("_")
        if (
            not re.search(r"[\d:\[]|^(?:text|font)-", name)
            and len(words[-1]) > 2
            and not _OF_LAYOUT.fullmatch(words[-1])
        ):
            return identifier(words[-1])
    return ""


def distinct(names: Iterable[str]) -> list[str]:
    """The names, numbered where they repeat or would clash with the columns beside a typed one."""
    taken: set[str] = set()
    chosen: dict[str, None] = {}
    numbers: dict[str, int] = {}
    for name in names:
        candidate = name
        while candidate in taken or f"{candidate}_text" in chosen or f"{candidate}_currency" in chosen:
            numbers[name] = numbers.get(name, 1) + 1
            candidate = f"{name}_{numbers[name]}"
        taken |= {candidate, f"{candidate}_text", f"{candidate}_currency"}
        chosen[candidate] = None
    return list(chosen)
