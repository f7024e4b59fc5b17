"""A page's form controls: which form owns each, and what it sends. The rules are the HTML standard's."""

from __future__ import annotations

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from wrappers.page.markup import MARKUP, names, tag_name

_FIELDS = "input, select, textarea, button"
_MARK = "data-skipto-form"
_MARKED = names("input select textarea button a")
_RAW_TEXT = names("textarea title xmp iframe noembed noframes")
_SPACE = " \t\n\f\r"
_NUMBER = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_DAY = r"\d{4,}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])"
_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,3})?)?"
_VALID = {
    "number": _NUMBER,
    "date": _DAY,
    "month": r"\d{4,}-(?:0[1-9]|1[0-2])",
    "week": r"\d{4,}-W(?:0[1-9]|[1-4]\d|5[0-3])",
    "time": _TIME,
    "datetime-local": f"{_DAY}[T ]{_TIME}",
}
_INPUT_TYPES = _VALID.keys() | names(
    "hidden search tel url email password range color checkbox radio file submit image reset button"
)


class Controls:
    def __init__(self, text: str) -> None:
        self.tree = LexborHTMLParser(_with_marks(text))
        self.forms = self.tree.css("form")
        self._marked = {each.attributes.get(_MARK): each for each in self.forms if _MARK in each.attributes}
        self._fields: dict[int, list[LexborNode]] = {each.mem_id: [] for each in self.forms}
        self._by_id = {each.id: each for each in reversed(self.forms) if each.id}
        for control in self.tree.css(_FIELDS):
            if (form := self.owner(control)) is not None:
                self._fields[form.mem_id].append(control)

    def fields(self, form: LexborNode) -> list[LexborNode]:
        return self._fields[form.mem_id]

    def owner(self, control: LexborNode) -> LexborNode | None:
        attributes = control.attributes
        if "form" in attributes:
            return self._by_id.get(attributes["form"] or "")
        if (form := self._marked.get(attributes.get(_MARK))) is not None:
            return form
        return next((each for each in _ancestors(control) if each.tag == "form"), None)

    def values(self, form: LexborNode, button: LexborNode | None) -> Iterator[tuple[LexborNode, list[str]]]:
        """Each field of the form, with the values that it sends when `button` is pressed."""
        fields = self.fields(form)
        radios = {
            each.attributes.get("name"): each.mem_id
            for each in fields
            if kind_of(each) == "radio" and "checked" in each.attributes
        }
        for control in fields:
            kind = kind_of(control)
            is_idle = (
                (kind == "radio" and radios.get(control.attributes.get("name")) != control.mem_id)
                or (kind == "checkbox" and "checked" not in control.attributes)
                or (kind in ("submit", "image") and (button is None or button.mem_id != control.mem_id))
                or kind in ("reset", "button")
            )
            yield control, [] if is_idle or is_disabled(control) else _values(control, kind)


def kind_of(control: LexborNode) -> str:
    """An input's or a button's type, and any other element's name."""
    kind = (control.attributes.get("type") or "").lower()
    if control.tag == "button":
        return kind if kind in ("reset", "button") else "submit"
    if control.tag == "input":
        return kind if kind in _INPUT_TYPES else "text"
    return control.tag or ""


def is_disabled(control: LexborNode) -> bool:
    """A disabled fieldset disables all that it holds outside its first legend."""
    below = control
    for above in _ancestors(control) if control.tag != "a" else ():
        if above.tag == "fieldset" and "disabled" in above.attributes:
            legend = next((each for each in above.iter() if each.tag == "legend"), None)
            if legend is None or legend.mem_id != below.mem_id:
                return True
        below = above
    return "disabled" in control.attributes


def option_value(option: LexborNode) -> str:
    if "value" in option.attributes:
        return option.attributes["value"] or ""
    return re.sub(f"[{_SPACE}]+", " ", option.text()).strip(" ")


def _with_marks(text: str) -> str:
    """A control belongs to the form whose tags it lies between in the text, wherever the tree puts it.

    The parser keeps that to itself, so each form and its controls are given a number first.
    """
    pieces: list[str] = []
    end = templates = 0
    form = raw = None
    for tag in MARKUP.finditer(text):
        name = tag_name(tag[0])
        if raw:
            raw = None if name == f"/{raw}" else raw
            continue
        raw = name if name in _RAW_TEXT else None
        templates = max(0, templates + (name == "template") - (name == "/template"))
        if templates:
            continue
        if name == "/form":
            form = None
        elif (name == "form" and form is None) or (name in _MARKED and form is not None):
            form, at = tag.start() if form is None else form, tag.start() + 1 + len(name)
            pieces += text[end:at], f' {_MARK}="{form}"'
            end = at
    return "".join([*pieces, text[end:]])


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    above = node.parent
    while above is not None and above.is_element_node:
        yield above
        above = above.parent


def _values(control: LexborNode, kind: str) -> list[str]:
    attributes = control.attributes
    value = attributes.get("value") or ""
    if kind == "select":
        return [option_value(each) for each in _selected(control) if not _is_off(each)]
    if kind == "textarea":
        return [control.text()]
    if kind in ("checkbox", "radio") and "value" not in attributes:
        return ["on"]
    if kind == "submit" and control.tag == "input" and "value" not in attributes:
        return ["Submit"]
    if kind == "range":
        return [_slider(attributes)]
    if kind == "color":
        return [value.lower() if re.fullmatch(r"#[0-9a-fA-F]{6}", value) else "#000000"]
    if kind == "file" or (kind in _VALID and not re.fullmatch(_VALID[kind], value, re.ASCII)):
        return [""]
    if kind in ("text", "search", "tel", "password", "url", "email"):
        value = re.sub("[\r\n]", "", value)
    return [value.strip(_SPACE) if kind in ("url", "email") else value]


def _selected(select: LexborNode) -> list[LexborNode]:
    """A menu always shows a choice. A list box of several lines need not."""
    options = select.css("option")
    chosen = [each for each in options if "selected" in each.attributes]
    if "multiple" in select.attributes:
        return chosen
    size = re.match(r"\s*\+?(\d{1,9})", select.attributes.get("size") or "")
    if chosen or (size and int(size[1]) > 1):
        return chosen[-1:]
    return [each for each in options if not _is_off(each)][:1]


def _is_off(option: LexborNode) -> bool:
    group = option.parent
    is_in_one = group is not None and group.tag == "optgroup" and "disabled" in group.attributes
    return is_in_one or "disabled" in option.attributes


def _slider(attributes: dict[str, str | None]) -> str:
    """Its value, or else its middle, moved to the nearest step within its range."""
    from decimal import ROUND_HALF_UP, Decimal

    def number(name: str, otherwise: Decimal | int) -> Decimal:
        text = attributes.get(name) or ""
        is_usable = re.fullmatch(_NUMBER, text, re.ASCII) and len(text) < 13 and "e" not in text.lower()
        return Decimal(text if is_usable else otherwise)

    low = number("min", 0)
    high = max(low, number("max", 100))
    value = min(max(number("value", (low + high) / 2), low), high)
    if attributes.get("step") != "any":
        step, base = max(number("step", 1), Decimal(0)) or Decimal(1), number("min", number("value", 0))
        near = base + ((value - base) / step).to_integral_value(ROUND_HALF_UP) * step
        near += step * ((near < low) - (near > high))
        value = near if low <= near <= high else value
    return f"{value.normalize():f}"
