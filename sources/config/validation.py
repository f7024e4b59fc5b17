"""Checking a document against the config's keys, with messages that point into the file."""

from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sources.config import model
from sources.config.document import Document, nearest
from sources.config.model import Section
from sources.problems import ConfigError

S = TypeVar("S", bound=Section)
_SHOWN = 5
_NAMING = ("logins", "sources", "views", "links", "history", "inputs")
"""Under these keys stand names of the user's own."""
_FORMS: dict[str, type[Section]] = {
    "<follow>": model.FollowPages,
    "<sitemap>": model.SitemapPages,
    "<warc>": model.WarcPages,
    "<form>": model.FormPages,
    "<post>": model.PostPages,
    "<button>": model.NextButton,
    "<number>": model.NextNumber,
    "<cursor>": model.NextCursor,
    "<login form>": model.FormLogin,
    "<cookies>": model.CookiesLogin,
    "<header>": model.NextHeader,
    "<scroll>": model.NextScroll,
    "<click>": model.ClickStep,
    "<fill>": model.FillStep,
    "<press>": model.PressStep,
    "<sql>": model.SqlValues,
    "<union>": model.UnionConfig,
}
_EXPECTED = {
    "model_type": "must hold keys and their values",
    "dict_type": "must hold keys and their values",
    "string_type": "must be one piece of text. Put quotes around it if it begins with { or [",
    "missing": "is missing. Add it",
    "too_short": "is empty",
}


def validate(section: type[S], document: Document) -> S:
    data = {} if document.data is None else document.data
    if isinstance(data, dict):  # a heading with nothing under it yet is as good as none
        data = {key: value for key, value in data.items() if value is not None or key not in _keys(section)}
    try:
        return section.model_validate(data)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling is the thing to say.
        details = [each for each in error.errors() if each["type"] == "extra_forbidden"] or error.errors()
        lines = [_message(section, document, each) for each in details[:_SHOWN]]
        raise ConfigError("\n".join(lines)) from None  # the cause would quote values, credentials too


def _message(root: type[Section], document: Document, detail: ErrorDetails) -> str:
    place = [step for step in detail["loc"] if not str(step).startswith("<")]
    where, kind = document.where(*place), detail["type"]
    name = ".".join(step for step in place if isinstance(step, str)) or "the file"
    if kind == "extra_forbidden":
        key = str(place[-1])
        known = _keys(_section_at(root, detail["loc"][:-1]))
        if "http" in known and key in _keys(model.HttpConfig):
            return f"{where}: unknown key {key}. Move it under `http:`."
        return f"{where}: unknown key {key}. {nearest(key, known)}"
    if kind == "no_form" and detail["input"]:
        key = str(next(iter(detail["input"])))
        known = detail["msg"].partition(": ")[2].split(", ")
        return f"{document.where(*place, key)}: unknown key {key}. {nearest(key, known)}"
    if kind in ("model_type", "dict_type") and place[:1] == ["history"]:
        return f"{where}: give each table its key, as in `history: {{prices: {{key: [isbn]}}}}`."
    if kind == "value_error":
        return f"{where}: {name}: {detail['ctx']['error']}."
    return f"{where}: {name} {_EXPECTED.get(kind) or detail['msg'].removeprefix('Input ')}."


def _keys(section: type[Section]) -> list[str]:
    return [info.alias or name for name, info in section.model_fields.items()]


def _section_at(section: type[Section], steps: tuple[int | str, ...]) -> type[Section]:
    named = False
    for step in map(str, steps):
        if step in _FORMS:
            section = _FORMS[step]
        elif not named and step in section.model_fields:
            section = next(_sections_in(section.model_fields[step].annotation), section)
        named = not named and step in _NAMING
    return section


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections_in(argument)
