"""The request that a browser would send for a form, a button or an ASP.NET postback."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from sources.config.document import nearest
from sources.problems import SourceError
from sources.web import urls
from sources.web.controls import Controls, is_disabled, kind_of, option_value
from sources.web.exchange import Request
from sources.web.form_encoding import Entry, body_of, charset_for, query_of

_POSTBACK = re.compile(
    r"""(?:__doPostBack|PostBackOptions)\(\s*\\?['"]([^'"\\]*)\\?['"]\s*,\s*\\?['"]([^'"\\]*)"""
)
_SUBMIT = re.compile(r"""(?:['"]([\w$:.-]{1,200})['"][\])]|\b(\w{1,200})\]?)\.submit\(\)""")
_ASSIGNMENT = re.compile(r"""(?:\b(\w{1,99})|['"]([\w$-]{1,99})['"][\])])\.value\s*=\s*['"]?([^'";]*)""")
_LOCATION = re.compile(r"""location(?:\.href)?\s*=\s*['"]([^'"]+)['"]""")
_CONTROLS = "a, button, input[type=submit i], input[type=button i], input[type=image i]"
_DIRECTED = ("text", "search", "textarea")


class Forms:
    """The forms and controls of one page. `reveal` puts back secrets that the page had echoed."""

    def __init__(self, text: str, url: str, encoding: str, reveal: Callable[[str], str] = str) -> None:
        self._controls = Controls(text)
        self._tree, self._forms = self._controls.tree, self._controls.forms
        self._url = url
        self._base = urls.base_of(text, url)
        self._encoding = encoding
        self._reveal = reveal

    def fill(self, fields: Mapping[str, str], name: str | None, button: str | None) -> Request:
        """Submit the form that has this name or else these fields, with its other fields as they stand."""
        forms = [form for form in self._forms if name is None or name in _names(form)]
        if not forms:
            known = [each for form in self._forms for each in _names(form)]
            hint = nearest(name, known) if name else "If the page asks for a login, give the source one."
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

    def boxes(self) -> list[tuple[list[str], list[str]]]:
        """For each form, the names of its password boxes and of its other boxes to type in."""
        found = []
        for form in self._forms:
            kinds = [(kind_of(each), each.attributes.get("name") or "") for each in self._fields(form)]
            typed = [name for kind, name in kinds if kind in ("text", "email", "tel", "number")]
            found.append(([name for kind, name in kinds if kind == "password"], typed))
        return found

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
        form = self._controls.owner(control)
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
            "Set `render: true` and `next: {button: LABEL}`, or page through the URL that it loads.",
            "refused",
            self._url,
        )

    def _submit(
        self, form: LexborNode, given: Mapping[str, str], button: LexborNode | None = None
    ) -> Request:
        def setting(name: str) -> str:
            if button is not None and f"form{name}" in button.attributes:
                return (button.attributes[f"form{name}"] or "").strip()
            return (form.attributes.get(name) or "").strip()

        charset, charset_name = charset_for(form.attributes.get("accept-charset") or "", self._encoding)
        entries = self._entries(form, given, button, charset_name)
        action = self._resolve(setting("action")) if setting("action") else self._url
        if setting("method").lower() == "post":
            return Request(action, *body_of(entries, setting("enctype").lower(), charset), page=self._url)
        address = re.split("[?#]", action)[0]
        return Request(urls.normalise(f"{address}?{query_of(entries, charset)}"), page=self._url)

    def _entries(
        self, form: LexborNode, given: Mapping[str, str], button: LexborNode | None, charset: str
    ) -> list[Entry]:
        entries, unsent = [], dict(given)
        for control, values in self._controls.values(form, button):
            name, kind = control.attributes.get("name") or "", kind_of(control)
            if name in unsent:
                entries.append(Entry(name, _option(control, unsent.pop(name))))
            elif not values or name in given:
                continue
            elif kind == "image":
                entries += [Entry(f"{name}.{axis}" if name else axis, "0") for axis in "xy"]
            elif kind == "hidden" and name.lower() == "_charset_":
                entries.append(Entry(name, charset))
            elif name:
                entries += [Entry(name, self._reveal(value), kind == "file") for value in values]
                if kind in _DIRECTED and (key := control.attributes.get("dirname")):
                    entries.append(Entry(key, "rtl" if control.attributes.get("dir") == "rtl" else "ltr"))
        return entries + [Entry(*each) for each in unsent.items()]

    def _resolve(self, link: str) -> str:
        try:
            return urls.resolve(self._base, link, self._encoding)
        except ValueError as error:
            raise SourceError(
                f"{self._url} has a broken link, {link[:200]}: {error}.", "refused", self._url
            ) from None

    def _fields(self, form: LexborNode) -> list[LexborNode]:
        return self._controls.fields(form)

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
    return is_disabled(control) or control.attributes.get("aria-disabled") == "true"


def _submits(control: LexborNode) -> bool:
    return kind_of(control) in ("submit", "image")


def _script(control: LexborNode) -> str:
    href = (control.attributes.get("href") or "").strip()
    in_href = unquote(href[11:]) if href.lower().startswith("javascript:") else ""
    return ";".join(filter(None, (control.attributes.get("onclick"), in_href)))


def _assigned(script: str) -> dict[str, str]:
    return {match[1] or match[2]: match[3].strip() for match in _ASSIGNMENT.finditer(script)}


def _option(control: LexborNode, given: str) -> str:
    """A menu's choice may be given by the text that a person sees."""
    options = {" ".join(each.text().split()): option_value(each) for each in control.css("option")}
    return given if given in options.values() else options.get(given, given)
