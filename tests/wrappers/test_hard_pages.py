"""Pages and rules made to be hard give the right values or a clear error."""

import random

import pytest

from benchmarks.hard_pages import PAGES, WRAPPER, page
from wrappers.errors import WrapperError
from wrappers.extraction import read_record
from wrappers.page.markup import TOKEN
from wrappers.rules.interpreted import Page
from wrappers.rules.notation import read_steps, write_steps
from wrappers.rules.regions import whole
from wrappers.rules.syntax import START_OPS
from wrappers.rules.values import text_of

SWALLOW_THE_REST = ("unclosed comment", "unclosed script")


@pytest.mark.parametrize("kind", PAGES)
def test_the_values_after_a_hard_stretch_are_found_unless_it_hides_them(kind):
    text = page(kind, 300)
    record = WRAPPER.extract(text)
    assert record == read_record(WRAPPER.nodes, whole(Page(text)), text_of)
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


def test_an_end_tag_in_a_scripts_attribute_does_not_end_the_script():
    text = f'<script x="</script>">{"a;" * 1000}<h1>hidden</h1></script><h1>Yala</h1>'
    assert WRAPPER.extract(text)["name"] == "Yala"


def damaged(rng, text):
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice("()<>\"'=*\\/!-& \0\ud800\u0130") + text[at + rng.randint(0, 2) :]
    return text


def test_a_damaged_rule_is_refused_or_reads_back_the_same():
    rng, accepted = random.Random(0), 0
    for _ in range(2000):
        text = damaged(rng, 'SkipTo(Phone ":" Numeric) SkipInto(<a class="b c*">) Attribute(href)')
        try:
            steps = read_steps(text, START_OPS)
        except WrapperError:
            continue
        assert read_steps(write_steps(steps), START_OPS) == steps, text
        accepted += 1
    assert accepted > 50


def test_the_tokens_of_a_damaged_page_cover_it():
    rng = random.Random(0)
    for kind in [*PAGES] * 20:
        text = damaged(rng, page(kind, 2))
        assert "".join(token[0] for token in TOKEN.finditer(text)) == text
        assert WRAPPER.extract(text) == read_record(WRAPPER.nodes, whole(Page(text)), text_of), text


def test_an_endless_rule_is_refused():
    with pytest.raises(WrapperError, match="at most 100 steps"):
        read_steps("SkipTo(a) " * 2000, START_OPS)
