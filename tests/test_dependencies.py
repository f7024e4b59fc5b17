"""What skipto needs of its dependencies. `.ci/run` also runs this on the oldest releases that are allowed."""

import importlib
import pkgutil
import tomllib
from datetime import UTC, datetime
from pathlib import Path

import pytest

from skipto import Agent
from sources.web.decoding import decode

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]


def test_every_dependency_has_a_lower_bound():
    assert [each for each in PROJECT["dependencies"] if ">=" not in each] == []


@pytest.mark.parametrize("package", ["wrappers", "sources", "agent"])
def test_every_module_can_be_imported(package):
    found = pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    assert [importlib.import_module(each.name) for each in found if not each.name.endswith("__main__")]


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        (b"caf\xe9 \x80\x81", "text/html; charset=iso-8859-1", "café €\x81"),
        (b'<!-- <meta charset="koi8-r"> --><meta charset="utf-8">caf\xc3\xa9', None, "café"),
        (b"<meta charset=utf-16>caf\xc3\xa9", "text/html", "café"),
        (b"<meta charset=x-sjis>\x95\x5c", None, "表"),
    ],
)
def test_a_page_is_decoded_as_a_browser_decodes_it(body, content_type, text):
    assert decode(body, "page", content_type).endswith(text)


def test_a_time_with_a_zone_reaches_python():
    with Agent() as agent:
        rows = agent.query("SELECT TIMESTAMPTZ '2026-01-02 03:04:05+00'").fetchall()
    assert rows == [(datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC),)]
