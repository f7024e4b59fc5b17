"""`union:` views."""

import pytest

from agent.mediator.unions import common_type
from skipto import SkiptoError


def test_tables_are_put_together_by_column_name(monitor):
    monitor.write("c.csv", "Stars,NAME\n4,mine\n")
    monitor.configure(
        "views: {u: {union: ['A_r*', c]}, w: {union: [u, b_results]}}", sources="  c: {file: c.csv}"
    )
    rows = monitor.query(
        "SELECT _source, name, price, stars FROM w WHERE name IN ('a1', 'b2', 'mine') ORDER BY 1"
    )
    assert rows == [("a", "a1", 1, None), ("b", "b2", 2, None), ("c", "mine", None, 4)]


@pytest.mark.parametrize("condition", ["_source = 'b'", "_source <> 'a'", "_source LIKE 'b%' AND price > 0"])
def test_a_condition_on_the_source_skips_the_other_sites(monitor, condition):
    monitor.configure("views: {u: {union: '*_results'}}")
    assert monitor.query(f"SELECT count(*) FROM u WHERE {condition}") == [(7,)]
    assert monitor.server.count("/a") == 0


def test_a_pattern_matches_no_history_and_nothing_that_is_made_of_the_union(monitor):
    views = "views: {a_all: {union: 'a_*'}, a_cheap: FROM a_all WHERE price < 3, a_more: SELECT 'x' AS name}"
    monitor.configure(f"{views}\nhistory: {{a_results: {{key: name}}}}")
    monitor.sync()
    assert monitor.query("SELECT _source, count(*) FROM a_all GROUP BY 1 ORDER BY 1") == [
        ("a", 7),
        ("a_more", 1),
    ]


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ("'a*'", "both a and a_results, which is a list inside it"),
        ("a_results, cheap", "both a_results and cheap, which is a view of it"),
        ("a_results, words", r"price is DECIMAL\(24,4\) in a_results but VARCHAR in words"),
        ("a_results, 'z*'", "matches no table"),
        ("a_reslts", "no table. Did you mean a_results"),
        ("u", "holds itself"),
    ],
)
def test_a_union_that_would_mislead_gets_a_message(monitor, entries, message):
    monitor.configure(
        f"views: {{u: {{union: [{entries}]}}, cheap: FROM a_results, words: SELECT 'x' AS price}}"
    )
    with pytest.raises(SkiptoError, match=f"line .*{message}"):
        monitor.query("FROM u")


def test_numbers_widen_but_money_is_never_rounded():
    assert common_type("BIGINT", "DOUBLE") == "DOUBLE"
    assert common_type("BIGINT", "DECIMAL(24,4)") == "DECIMAL(24,4)"
    assert common_type("DOUBLE", "DECIMAL(24,4)") is None
