"""The terminals that could stand for a token in a landmark, and how far each can be trusted."""

import re
from functools import lru_cache

from wrappers.induction.setting import Choice, Setting
from wrappers.page.captions import is_caption
from wrappers.page.markup import attributes, opening, tag_name
from wrappers.ranking.traits import without_hash
from wrappers.ranking.weights import RULE
from wrappers.rules.interpreted import Page
from wrappers.rules.syntax import Landmark, Tag, Terminal, Wildcard
from wrappers.rules.terminals import BUILT_IN, acceptor

_PAPER = [Wildcard(name) for name in BUILT_IN if name not in ("BlockTag", "Heading")]
_NARROW = [Wildcard(name) for name in ("Numeric", "AllCaps", "Capitalized", "Alphabetic", "Punctuation")]
_NAMING = re.compile(
    r"id|name|itemprop|itemtype|property|rel|role|type|parent|for|headers|slot|data-[\w-]+|aria-label"
)
_CONTENT = ("href", "src", "alt", "title", "content", "value", "style", "srcset")
_GENERATED = re.compile(r"\d|(?<![a-z])[a-z]{0,2}[A-Z]{2}[a-z]|^(?:css|sc|jsx|svelte)-")
_STEM = re.compile(r"(.{3,}?(?:[-_:]|(?<=[a-z])(?=\d+$)))(?=[^-_]*\d)|(.{3,}?__)(?=[\w-]{5,6}$)")
_ONE_TO_A_PAGE = ("h1", "title", "main", "article", "address", "time")


def choices(page: Page, at: int, setting: Setting) -> list[Choice]:
    """List the token itself, at each level of detail, and the wildcards that match it."""
    if (known := setting.choices.get((page, at))) is None:
        known = setting.choices[page, at] = _choices(page, at, setting)
    return known


def _choices(page: Page, at: int, setting: Setting) -> list[Choice]:
    token = page.tokens[at]
    own = [
        Choice(wildcard, RULE.user_wildcard, True)
        for wildcard in setting.wildcards
        if acceptor(wildcard)(token)
    ]
    # Another field's value is poor ground: that field may be absent or written otherwise.
    shaky = RULE.on_data * ((page, at) in setting.data)
    if page.names[at]:
        found = [_wary_of_data(choice, setting) for choice in tag_choices(opening(token))]
    elif (page, at) in setting.data and token.isalnum():
        found = []
    else:
        found = [Choice(token, _word_risk(page, at) + shaky, token.isalpha() or not token.isascii())]
    if setting.is_plain:
        return found + own + [Choice(wildcard, 0, False) for wildcard in _PAPER if acceptor(wildcard)(token)]
    return (
        found
        + own
        + [
            Choice(wildcard, RULE.wildcard + shaky, False)
            for wildcard in _NARROW
            if acceptor(wildcard)(token)
        ][:2]
    )


def _wary_of_data(choice: Choice, setting: Setting) -> Choice:
    """A title or a link that repeats a label changes with it."""
    assert isinstance(choice.terminal, Tag)
    texts = [
        value for name, value in choice.terminal.attributes if name not in ("class", "name", "type", "parent")
    ]
    if texts and not setting.data_words.isdisjoint(re.findall(r"[^\W_]+", texts[0].lower())):
        return choice._replace(risk=choice.risk + RULE.repeats_label)
    return choice


def _word_risk(page: Page, at: int) -> float:
    token = page.tokens[at]
    if not token.isalnum():
        return 0
    if token.isdecimal() or is_caption(page, at):
        return RULE.number if token.isdecimal() else 0
    # What follows a caption is a value, though nobody labelled it.
    return (
        RULE.word_after_colon
        if ":" in page.tokens[max(page.break_before(at) + 1, at - 6) : at]
        else RULE.word
    )


@lru_cache(maxsize=8192)
def tag_choices(tag: str) -> tuple[Choice, ...]:
    """List a tag bare, by each class and naming attribute, and by all of its classes."""
    name, given = tag_name(tag), attributes(tag)
    found = [Choice(Tag(name), 0, name in _ONE_TO_A_PAGE)]
    if name[0] == "/":
        return tuple(found)
    classes = [word for word in given.get("class", "").split() if _writable(word)]
    for word in sorted(classes, key=lambda word: (_is_generated(word), -len(word)))[:5]:
        found += _by_value(name, "class", word)
    if 1 < len(classes) <= 8:
        risk = RULE.each_class * len(classes) + RULE.generated_among * any(map(_is_generated, classes))
        found.append(Choice(Tag(name, (("class", " ".join(classes)),)), risk, True))
    if name == "member":
        own = ("name", given.get("name", ""))
        pairs = [(own,), *((own, (key, given[key])) for key in ("parent", "type") if key in given)]
        return tuple(Choice(Tag(name, pair), 0, True) for pair in pairs if all(_writable(v) for _, v in pair))
    for key, value in list(given.items())[:8]:
        if key == "class" or not re.fullmatch(r"[\w:-]+", key):
            continue
        if key not in _CONTENT and 0 < len(value) <= 60 and _writable(value):
            found += _by_value(name, key, value, 0 if _NAMING.fullmatch(key) else RULE.odd_attribute)
        elif key == "href" and (
            folder := re.match(r"(?:[a-z]+:(?://[^/]*)?)?/?[\w./-]*?[a-zA-Z]{3}[/?]|[a-z]+:", value)
        ):
            found.append(
                Choice(
                    Tag(name, ((key, folder[0] + "*"),)),
                    RULE.link_folder + RULE.generated_folder * _is_generated(folder[0]),
                    True,
                )
            )
        elif key in ("style", "title", "alt") and 0 < len(value) <= 60 and _writable(value):
            found.append(
                Choice(Tag(name, ((key, value),)), RULE.style if key == "style" else RULE.title, True)
            )
        elif key.startswith("data-"):
            found.append(Choice(Tag(name, ((key, "*"),)), RULE.any_value, True))
    if not classes and name in ("p", "li", "div", "span", "tr", "td", "ul"):
        found.append(Choice(Tag(name, (("class", ""),)), RULE.no_class, False))
    return tuple(found)


def _by_value(name: str, key: str, value: str, risk: float = 0) -> list[Choice]:
    if (lasting := without_hash(value)) != value:
        return [Choice(Tag(name, ((key, lasting + "*"),)), risk, True)]
    found = [Choice(Tag(name, ((key, value),)), risk + RULE.generated * _is_generated(value), True)]
    if stem := _STEM.match(value):
        found.append(Choice(Tag(name, ((key, (stem[1] or stem[2]) + "*"),)), risk + RULE.stem, True))
    return found


def _is_generated(word: str) -> bool:
    return bool(_GENERATED.search(word))


def _writable(value: str) -> bool:
    return not value.endswith("*") and not ('"' in value and "'" in value) and value.isprintable()


@lru_cache(maxsize=8192)
def mentions(terminal: Terminal, name: str) -> bool:
    """Say whether a caption or an attribute repeats a word of the field's name."""
    if isinstance(terminal, Wildcard):
        return False
    text = terminal if isinstance(terminal, str) else " ".join(value for _, value in terminal.attributes)
    return any(word in text.lower() for word in _stems(name))


@lru_cache(maxsize=256)
def _stems(name: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"[^\W\d_]{3,}", name.lower())]


def shape_terminals(page: Page, first: int, last: int) -> Landmark | None:
    """Write some words of a value as their pattern: `Numeric : Numeric AllCaps`."""
    tokens = page.tokens[first : last + 1]
    if any(page.names[first : last + 1]) or not any(map(str.isdecimal, tokens)):
        return None
    return tuple(next((one for one in _NARROW[:4] if acceptor(one)(token)), token) for token in tokens)
