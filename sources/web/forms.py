"""The request that a browser would send for a form, a button or an ASP.NET postback."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from urllib.parse import quote, unquote, urlencode

from selectolax.lexbor import LexborHTMLParser, LexborNode

from sources.config.document import nearest
from sources.problems import SourceError
from sources.web import urls
from sources.web.exchange import Request

_POSTBACK = re.compile(
    r"""(?:__doPostBack|PostBackOptions)\(\s*\\?['"]([^'"\\]*)\\?['"]\s*,\s*\\?['"]([^'"\\]*)"""
)
_SUBMIT = re.compile(r"""(?:['"]([\w$:.-]{1,200})['"][\])]|\b(\w{1,200})\]?)\.submit\(\)""")
_ASSIGNMENT = re.compile(r"""(?:\b(\w{1,99})|['"]([\w$-]{1,99})['"][\])])\.value\s*=\s*['"]?([^'";]*)""")
_LOCATION = re.compile(r"""location(?:\.href)?\s*=\s*['"]([^'"]+)['"]""")
_CONTROLS = "a, button, input[type=submit i], input[type=button i], input[type=image i]"
_FIELDS = "input, select, textarea, button"
_IN_NAMES = " $:[]"
_BOUNDARY = "skipto-7f3a9c1e5b2d4806"


class Forms:
    """The forms and controls of one page. `reveal` puts back secrets that the page had echoed."""

    def __init__(self, text: str, url: str, encoding: str, reveal: Callable[[str], str] = str) -> None:
        self._tree = LexborHTMLParser(text)
        self._url = url
        self._base = urls.base_of(text, url)
        self._encoding = encoding
        self._reveal = reveal
        self._forms = self._tree.css("form")

    def fill(self, fields: Mapping[str, str], name: str | None, button: str | None) -> Request:
        """Submit the form that has this name or else these fields, with its other fields as they stand."""
        forms = [form for form in self._forms if name is None or name in _names(form)]
        if not forms:
            known = [each for form in self._forms for each in _names(form)]
            hint = nearest(name, known) if name else "If the page is a login or bot check, set `headers`."
            raise SourceError(
                f"{self._url} has no form{f' {name}' if name else ''}. {hint}", "unreadable", self._url
            )
        form = max(forms, key=lambda form: len(fields.keys() & self._field_names(form)))
        known = self._field_names(form)
        for field in fields:
            if field not in known and name is None:
                raise SourceError(
                    f"The form on {self._url} has no field {field}. {nearest(field, known)} To send a field "
                    "that a script adds, give the form's `name`.",
                    "unreadable",
                    self._url,
                )
        buttons = [each for each in self._fields(form) if _submits(each)]
        chosen = [each for each in buttons if button is None or _is_called(each, button)]
        if button and not chosen:
            hint = nearest(button, (label for each in buttons for label in _labels(each)))
            raise SourceError(
                f"The form on {self._url} has no button {button}. {hint}", "unreadable", self._url
            )
        return self._submit(form, fields, chosen[0] if chosen else None)

    def click(self, label: str, page: int) -> Request | None:
        """The request behind the link or button with this label, or None if there is no live one.

        `{page}` in the label is the number of the page that is wanted.
        """
        wanted = label.replace("{page}", str(page))
        controls = self._tree.css(_CONTROLS)
        found = [each for each in controls if _is_called(each, wanted)]
        if wanted != label:  # an ASP.NET pager shows "..." where its next page number would be
            found = [each for each in controls if f"'Page${page}'" in _script(each)] or found
        else:
            decorated = re.compile(rf"\W*{re.escape(wanted)}[\W\d]*", re.IGNORECASE)
            found = found or [each for each in controls if any(map(decorated.fullmatch, _labels(each)))]
        return next(filter(None, map(self._activate, found)), None)

    def has_control(self, label: str) -> bool:
        return any(_is_called(each, label) for each in self._tree.css(_CONTROLS))

    def is_switched_off(self, label: str) -> bool:
        """Whether the page shows such a control as disabled, or as plain text."""
        return any(
            _is_called(each, label) and (each.tag == "span" or _is_disabled(each))
            for each in self._tree.css(f"{_CONTROLS}, span")
            if each.tag != "span" or (each.child is not None and each.child.next is None)
        )

    def follow(self, href: str) -> Request | None:
        """The request behind a link that is not an address: a script, or `#` with an onclick."""
        links = [
            each for each in self._tree.css("a[href]") if (each.attributes["href"] or "").strip() == href
        ]
        if len({_script(each) for each in links}) == 1:
            return self._activate(links[0])
        return self._run(unquote(href), None)

    def _activate(self, control: LexborNode) -> Request | None:
        attributes = control.attributes
        if _is_disabled(control):
            return None
        href, script = (attributes.get("href") or "").strip(), _script(control)
        if (
            href
            and not href.lower().startswith("javascript:")
            and (href[0] != "#" or href[1:2] in ("/", "!"))
        ):
            return Request(self._resolve(href))
        form = self._owners.get(control.mem_id)
        if (
            form is not None
            and _submits(control)
            and not _POSTBACK.search(script.replace("PostBackOptions", ""))
        ):
            return self._submit(form, _assigned(script), control)
        return self._run(script, form)

    def _run(self, script: str, around: LexborNode | None) -> Request | None:
        """Do what the few scripts do that Next buttons commonly have."""
        if postback := _POSTBACK.search(script):
            stateful = [form for form in self._forms if "__VIEWSTATE" in self._field_names(form)]
            for form in [around] if around is not None else (stateful or self._forms)[:1]:
                return self._submit(form, {"__EVENTTARGET": postback[1], "__EVENTARGUMENT": postback[2]})
        elif submit := _SUBMIT.search(script):
            name = submit[1] or submit[2]
            named = [each for index, each in enumerate(self._forms) if name in (*_names(each), str(index))]
            for form in named or ([around] if around is not None and name == "form" else []):
                return self._submit(form, _assigned(script))
        elif location := _LOCATION.search(script):
            return Request(self._resolve(location[1]))
        if re.fullmatch(
            r"(?:void\(?0\)?|returnfalse|;)*", "".join(script.removeprefix("javascript:").split())
        ):
            return None
        raise SourceError(
            f"The way to the next page of {self._url} is a script, {script[:80]!r}, which skipto cannot run. "
            "Find the URL that it loads, and page through that with `next: {number: page}`.",
            "refused",
            self._url,
        )

    def _submit(
        self, form: LexborNode, given: Mapping[str, str], button: LexborNode | None = None
    ) -> Request:
        pairs: list[tuple[str, str]] = []
        unsent = dict(given)
        for control in self._fields(form):
            name = control.attributes.get("name") or ""
            if name in unsent:
                pairs.append((name, _option(control, unsent.pop(name))))
            elif button is not None and control.mem_id == button.mem_id and _type(control) == "image":
                pairs += [(f"{name}.{axis}".lstrip("."), "0") for axis in "xy"]
            elif name and name not in given and "disabled" not in control.attributes:
                pressed = button is not None and control.mem_id == button.mem_id
                pairs += [(name, self._reveal(value)) for value in _values(control, pressed)]
        pairs += unsent.items()

        def setting(name: str) -> str:
            own = button.attributes.get(f"form{name}") if button is not None else None
            return (own or form.attributes.get(name) or "").strip()

        action = self._resolve(setting("action")) if setting("action") else self._url
        encoding = (
            "utf-8"
            if "utf-8" in setting("accept-charset").lower() or "16" in self._encoding
            else self._encoding
        )
        if setting("method").lower() == "post" and setting("enctype").lower() == "multipart/form-data":
            return Request(action, _multipart(pairs, encoding), f"multipart/form-data; boundary={_BOUNDARY}")
        query = urlencode(pairs, encoding=encoding, errors="xmlcharrefreplace")
        if setting("method").lower() == "post":
            return Request(action, query.encode())
        return Request(urls.normalise(f"{action.partition('?')[0]}?{query}"))

    def _resolve(self, link: str) -> str:
        try:
            return urls.resolve(self._base, link, self._encoding)
        except ValueError as error:
            raise SourceError(
                f"{self._url} has a broken link, {link[:200]}: {error}.", "refused", self._url
            ) from None

    @cached_property
    def _owners(self) -> dict[int, LexborNode]:
        """The form that each control belongs to, by the control's `mem_id`."""
        owners = {each.mem_id: form for form in self._forms for each in form.css(f"{_FIELDS}, a")}
        by_id = {form.id: form for form in self._forms if form.id}
        loose = None
        for node in self._tree.css(f"form, {_FIELDS}"):
            if node.tag == "form":
                # A form that opens between table rows is parsed as empty, and owns the controls after it.
                in_table = node.parent is not None and node.parent.tag in ("table", "tbody", "tr")
                loose = node if in_table else None
            elif (named := by_id.get(node.attributes.get("form") or "")) is not None:
                owners[node.mem_id] = named
            elif loose is not None:
                owners.setdefault(node.mem_id, loose)
        return owners

    @cached_property
    def _members(self) -> dict[int, list[LexborNode]]:
        members: dict[int, list[LexborNode]] = {form.mem_id: [] for form in self._forms}
        for node in self._tree.css(_FIELDS):
            if node.mem_id in self._owners:
                members[self._owners[node.mem_id].mem_id].append(node)
        return members

    def _fields(self, form: LexborNode) -> list[LexborNode]:
        return self._members[form.mem_id]

    def _field_names(self, form: LexborNode) -> list[str]:
        return [name for each in self._fields(form) if (name := each.attributes.get("name"))]


def _names(node: LexborNode) -> list[str]:
    return [value for key in ("name", "id") if (value := node.attributes.get(key))]


def _labels(control: LexborNode) -> list[str]:
    image = control.css_first("img[alt]")
    texts = [control.text(), image.attributes["alt"] if image is not None else None]
    texts += map(control.attributes.get, ("value", "aria-label", "title", "alt", "rel"))
    return [" ".join(text.split()) for text in texts if text and text.strip()]


def _is_called(control: LexborNode, label: str) -> bool:
    return label.casefold() in (each.casefold() for each in _labels(control) + _names(control))


def _is_disabled(control: LexborNode) -> bool:
    attributes = control.attributes
    return "disabled" in attributes or attributes.get("aria-disabled") == "true"


def _type(control: LexborNode) -> str:
    return (control.attributes.get("type") or ("submit" if control.tag == "button" else "text")).lower()


def _submits(control: LexborNode) -> bool:
    return control.tag != "a" and _type(control) in ("submit", "image")


def _script(control: LexborNode) -> str:
    href = (control.attributes.get("href") or "").strip()
    in_href = unquote(href[11:]) if href.lower().startswith("javascript:") else ""
    return ";".join(filter(None, (control.attributes.get("onclick"), in_href)))


def _assigned(script: str) -> dict[str, str]:
    return {match[1] or match[2]: match[3].strip() for match in _ASSIGNMENT.finditer(script)}


def _option_value(option: LexborNode) -> str:
    attributes = option.attributes
    return (attributes["value"] or "") if "value" in attributes else " ".join(option.text().split())


def _option(control: LexborNode, given: str) -> str:
    """A menu's choice may be given by the text that a person sees."""
    options = {" ".join(each.text().split()): _option_value(each) for each in control.css("option")}
    return given if given in options.values() else options.get(given, given)


def _values(control: LexborNode, pressed: bool) -> list[str]:
    attributes, kind = control.attributes, _type(control)
    if control.tag == "textarea":
        return [control.text()]
    if control.tag == "select":
        options = control.css("option")
        chosen = [each for each in options if "selected" in each.attributes]
        return list(map(_option_value, chosen if "multiple" in attributes else chosen[-1:] or options[:1]))
    if kind in ("checkbox", "radio"):
        return [attributes.get("value", "on") or ""] if "checked" in attributes else []
    if kind in ("submit", "image", "button", "reset", "file") and not pressed:
        return []
    return [attributes.get("value") or ""]


def _multipart(pairs: list[tuple[str, str]], encoding: str) -> bytes:
    parts = [
        f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="{quote(name, safe=_IN_NAMES)}"\r\n\r\n'
        f"{value.replace(_BOUNDARY, '')}\r\n"
        for name, value in pairs
    ]
    return f"{''.join(parts)}--{_BOUNDARY}--\r\n".encode(encoding, "xmlcharrefreplace")
