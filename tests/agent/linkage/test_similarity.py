import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.linkage.similarity import similarity


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Café Søren", "CAFE  SOREN"),
        ("Art’s Fish & Chips", "arts fish and chips"),
        ("(310) 246-1501", "310/246 1501"),
        ("DMC-FS3", "ｄｍｃｆｓ３"),
        ("", ""),
    ],
)
def test_case_accents_and_punctuation_do_not_count(a, b):
    assert similarity(a, b) == 1


def test_the_score_is_the_cosine_of_the_trigram_sets():
    # " ab", "abc" and "bcd" are shared, of four and five trigrams.
    assert similarity("abcd", "abcde") == pytest.approx(3 / 20**0.5)


@pytest.mark.parametrize(("a", "b"), [("abc", "xyz"), ("", "abc"), ("?", "!"), ("कि", "का")])
def test_texts_with_nothing_in_common_score_zero(a, b):
    assert similarity(a, b) == 0


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.text(max_size=12), st.text(max_size=12))
def test_it_is_symmetric_and_bounded(a, b):
    assert 0 <= similarity(a, b) == similarity(b, a) <= similarity(a, a) == 1
