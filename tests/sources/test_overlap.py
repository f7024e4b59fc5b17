"""Telling the new rows of a list that grows, slides or recycles its elements."""

import random

import pytest

from sources.crawl.overlap import overlap


def read(views, is_scrolled=True):
    rows, last, doubts = [], [], 0
    for view in views:
        change = overlap(last, [dict(row) for row in view], is_scrolled=is_scrolled)
        rows, last = rows + change.new, change.rows
        doubts += is_scrolled and (change.has_gap or change.is_unsure)
    return rows, doubts


def named(*names):
    return [{"name": name} for name in names]


@pytest.mark.parametrize("kind", ["grows", "slides", "recycles", "ticks"])
def test_any_scrolling_gives_each_row_once(kind):
    for seed in range(100):
        chance = random.Random(seed)
        truth = [{"name": f"Item {n} of the shop", "size": chance.choice("SML")} for n in range(60)]
        for at in chance.sample(range(1, 60), 4) if kind in ("grows", "slides") else ():
            truth[at] = truth[at - 1]
        views, end = [], 12
        while end < 60:
            end = min(60, end + chance.randint(1, 7) * bool(views))
            first = end - 12
            shown = list(range(0 if kind == "grows" else first, end))
            shown.sort(key=lambda n: n % 12 if kind == "recycles" else n)
            age = {"age": f"{len(views)} min"} if kind == "ticks" else {}
            views.append([truth[n] | age for n in shown])
        rows, doubts = read(views)
        assert (sorted(row["name"] for row in rows), doubts) == (sorted(row["name"] for row in truth), 0), (
            seed
        )


def test_rows_that_were_skipped_or_cannot_be_told_apart_raise_doubt():
    assert read([named(*"abcd"), named(*"wxyz")])[1] == 1
    assert read([named(*"Pbcdefgh"), named(*"Pstuvwxy")])[1] == 1
    assert read([named(*"aabcde"), named(*"axbcde")])[1] == 1


def test_a_next_page_keeps_rows_that_resemble_those_of_the_last():
    pages = [
        [{"rank": str(n + 1), "name": f"{page}{n}"} for n in range(size)]
        for page, size in (("a", 3), ("b", 4))
    ]
    assert read(pages, is_scrolled=False)[0] == pages[0] + pages[1]
    assert read([named(*"abc"), named(*"cde")], is_scrolled=False)[0] == named(*"abccde")
    assert read([named(*"Pbcd"), named(*"Pefg")], is_scrolled=False)[0] == named(*"Pbcdefg")


def test_placeholders_are_no_rows_and_late_values_are_filled_in():
    views = [
        [{"name": "a", "image": None}, {"name": None, "image": None}],
        [{"name": "a", "image": "a.png"}, {"name": "b", "image": "b.png"}],
    ]
    assert read(views)[0] == views[1]


def test_a_group_that_gains_rows_gives_just_those():
    views = [[{"day": "Mon", "talks": ["a"]}], [{"day": "Mon", "talks": ["a", "b"]}]]
    assert read(views, is_scrolled=False)[0] == [
        {"day": "Mon", "talks": ["a"]},
        {"day": "Mon", "talks": ["b"]},
    ]
