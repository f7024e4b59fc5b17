"""Pages and rules made to be hard give the right values or a clear error."""

import pytest

from benchmarks.hard_pages import PAGES, WRAPPER, page
from wrappers.errors import WrapperError
from wrappers.extraction import read_record, text_of
from wrappers.rules.apply import whole
from wrappers.rules.interpreted import TokenPage
from wrappers.rules.notation import read_steps
from wrappers.rules.syntax import START_OPS

SWALLOW_THE_REST = ("unclosed comment", "unclosed script")


@pytest.mark.parametrize("kind", PAGES)
def test_the_values_after_a_hard_stretch_are_found_unless_it_hides_them(kind):
    text = page(kind, 300)
    record = WRAPPER.extract(text)
    assert record == read_record(WRAPPER.nodes, whole(TokenPage(text)), text_of)
    expected = (None, None) if kind in SWALLOW_THE_REST else ("508-1570", "/call")
    assert (record["name"], record["phone"], record["link"]) == ("Yala", *expected)


def test_a_hundred_thousand_rows_are_all_read():
    rows = WRAPPER.only([("rows", "value")]).extract(page("rows", 100_000))["rows"]
    assert rows == ["row 1"] * 100_000 + ["last"]


@pytest.mark.parametrize("kind", ["nested elements", "long text (30 MB)"])
def test_a_value_is_found_after_a_deep_or_long_stretch(kind):
    assert WRAPPER.only([("phone",), ("outer",)]).extract(page(kind, 100_000))["phone"] == "508-1570"


@pytest.mark.parametrize("tag", ['<div clas"p=price">', '<d"a>b">', '<a-href="*on(<script>)SkipU">'])
def test_a_tag_with_misplaced_quotes_is_refused(tag):
    with pytest.raises(WrapperError, match=r"column 8 .* write a tag as"):
        read_steps(f"SkipTo({tag})", START_OPS)


def test_an_endless_rule_is_refused():
    with pytest.raises(WrapperError, match="at most 100 steps"):
        read_steps("SkipTo(a) " * 2000, START_OPS)
