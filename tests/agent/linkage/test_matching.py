import random
import re
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

from agent.linkage import candidates
from agent.linkage.matching import match
from benchmarks.invented_tables import albums, businesses, parts, people
from benchmarks.linkage import books, cases, f1, ours, thinned
from wrappers.errors import SkiptoError

ROOT = Path(__file__).parents[3]
CORPUS = ROOT.parent / "shared/corpus/linkage"


def table(*rows):
    return pa.table([list(column) for column in zip(*rows, strict=True)], names=list("kabc")[: len(rows[0])])


def pairs(result):
    return {(row["left_key"], row["right_key"]) for row in result.to_pylist()}


LEFT = table(
    ("art", "Art's Delicatessen", "12224 Ventura Blvd."),
    ("odile", "Chez Odile", "12 Mill Lane"),
    ("harbor", "Harbor Grill", "1 Pier Road"),
    ("dragon", "Golden Dragon", "77 Hill Street"),
)
RIGHT = table(
    (1, "Arts Deli", "12224 Ventura Boulevard"),
    (2, "The Old Mill", "12 Mill Ln"),
    (3, "Harbor Grill Bar", "1 Pier Road"),
    (4, "Golden Lantern", "905 Lake Street"),
    (5, "The Harbour Grill", "1 Pier Rd"),
)


def test_other_spellings_match_and_mere_likeness_does_not():
    result = match(LEFT, RIGHT)
    assert result.schema == pa.schema(
        {"left_key": pa.string(), "right_key": pa.int64(), "score": pa.float64()}
    )
    assert pairs(result) == {("art", 1), ("harbor", 3)}


def test_a_given_threshold_is_obeyed():
    assert pairs(match(LEFT, RIGHT, threshold=1)) == set()
    assert ("dragon", 4) in pairs(match(LEFT, RIGHT, threshold=0.1))


def test_without_one_to_one_every_pair_above_the_threshold_is_listed():
    assert pairs(match(LEFT, RIGHT, threshold=0.45, one_to_one=False)) == {
        ("art", 1),
        ("harbor", 3),
        ("harbor", 5),
    }


def test_many_alike_rows_are_not_cut_to_the_nearest_few():
    branches = table(*[(n, f"International House of Waffles, branch {n}") for n in range(60)])
    assert len(match(branches, branches, threshold=0.001, one_to_one=False)) == 60 * 60


def test_equal_rows_are_all_paired_off():
    same = table(*[(n, "Subs") for n in range(500)])
    assert match(same, same).to_pylist() == [{"left_key": n, "right_key": n, "score": 1} for n in range(500)]


@pytest.mark.parametrize("threshold", [None, 0.3])
@pytest.mark.parametrize("maker", ["", "Acme "])
@pytest.mark.parametrize(
    "endings", [("S21", "S21+"), ("C", "C#", "C++"), ("A+", "A-", "A"), ("1.5 l", "15 l"), ("-18", "18")]
)
def test_rows_that_differ_only_in_a_sign_get_their_own_partners(endings, maker, threshold):
    left = table(*((at, f"Polar Star {each}") for at, each in enumerate(endings)))
    right = table(*((-at, f"{maker}POLAR STAR {each}") for at, each in enumerate(endings)))
    assert pairs(match(left, right, threshold=threshold)) == {(at, -at) for at in range(len(endings))}
    assert pairs(match(left.slice(0, 1), right, threshold=threshold)) == {(0, 0)}


def test_too_many_pairs_are_refused():
    same = table(*[(n, "Subs") for n in range(4000)])
    with pytest.raises(SkiptoError, match="one_to_one"):
        match(same, same, one_to_one=False)


def test_a_key_in_several_rows_is_matched_once_by_its_best():
    chain = table(("c", "Crab Shack", "1 Ocean Ave"), ("c", "Crab Shack", "52 Desert Way"))
    others = table((1, "Crab Shack", "1 Ocean Avenue"), (2, "Crab Shack", "52 Desert Way"))
    assert pairs(match(chain, others)) == {("c", 2)}


def test_empty_values_and_null_keys_match_nothing():
    holes = table((1, None, ""), (None, "Yala", "Colfax"), (3, "?", None), (4, "Yala", None))
    assert pairs(match(holes, holes)) == {(4, 4)}


@pytest.mark.parametrize("one_to_one", [True, False])
def test_empty_and_unrelated_sides_give_an_empty_table(one_to_one):
    for right in (RIGHT.slice(0, 0), table((1, "zzz", "qqq"))):
        result = match(LEFT, right, one_to_one=one_to_one)
        assert (len(result), result.schema.field("right_key").type) == (0, pa.int64())


def test_columns_may_differ_in_type():
    assert match(table((1, 180)), table((2, Decimal("180.000"))))["score"].to_pylist() == [1]


def test_the_order_of_rows_does_not_matter():
    left, right, _ = businesses(300)
    order = random.Random(1).sample(range(300), 300)
    assert match(left.take(order), right.take(order)) == match(left, right)


def test_sides_with_no_partners_get_no_pairs():
    left, right, _ = businesses(2000)
    assert len(match(left.slice(0, 1000), right.slice(1000))) == 0


def test_partners_are_found_through_rare_trigrams_alone(monkeypatch):
    monkeypatch.setattr(candidates, "_LOOKUPS_IN_ALL", 0)
    monkeypatch.setattr(candidates, "_LOOKUPS_A_ROW", 100)
    left, right, truth = businesses(2000)
    assert f1(ours(left, right), truth) > 0.97


@pytest.mark.parametrize(
    ("invent", "least"), [(businesses, 0.95), (albums, 0.95), (parts, 0.7), (people, 0.7)]
)
def test_few_partners_are_told_from_rows_that_are_merely_alike(invent, least):
    left, right, truth = invent(600, seed=7)
    left, right, truth = thinned((left, right, sorted(truth)), 0.2, seed=7)
    assert f1(ours(left, right), truth) >= least


def test_an_artist_alone_makes_no_pair():
    left, right, truth = albums(1000, seed=8)
    left, right, _ = thinned((left, right, sorted(truth)), 0, seed=8)
    assert len({*left["artist"].to_pylist()} & {*right["artist"].to_pylist()}) > 100
    assert len(match(left, right)) <= 3


def test_equal_rows_match_however_alike_the_others_are():
    rooms = table(*[(n, f"Grand Harbor Hotel and Conference Centre, room {n}") for n in range(100)])
    assert pairs(match(rooms, rooms)) == {(n, n) for n in range(100)}


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the corpus")
def test_real_tables_link_with_default_settings_whether_all_or_few_have_partners():
    floors = [(0.98, 0.98), (0.89, 0.75), (0.98, 0.96), (0.93, 0.85), (0.93, 0.85)]
    for (name, case), least in zip(cases(CORPUS, seed=1), floors, strict=False):
        for kept, floor in zip((1, 0.3), least, strict=True):
            left, right, truth = thinned(case, kept, seed=1)
            assert f1(ours(left, right), truth) >= floor, (name, left.column_names, kept)


@pytest.mark.skipif(not CORPUS.exists(), reason="needs the corpus")
def test_two_book_shops_that_share_few_books_get_few_false_pairs():
    left, right, truth = books(CORPUS.parent / "books")
    found = ours(left, right)
    assert len(found - set(truth)) <= 1
    assert len(found & set(truth)) >= 10


@pytest.fixture
def decide(tmp_path):
    def run(text, encoding="utf-8", **options):
        path = tmp_path / "decisions.yaml"
        path.write_bytes(text.encode(encoding))
        return match(LEFT, RIGHT, decisions=path, **options)

    return run


DOCUMENTED = re.search(r"```yaml\n(format.*?)```", (ROOT / "docs/linkage.md").read_text("utf-8"), re.DOTALL)[
    1
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_documented_decisions_confirm_one_pair_and_free_a_row_for_another(decide, encoding):
    result = decide(DOCUMENTED.replace("\n", "\r\n"), encoding, threshold=0.45)
    assert pairs(result) == {("odile", 2), ("art", 1), ("harbor", 5)}
    assert result.to_pylist()[0] == {"left_key": "odile", "right_key": 2, "score": 1}


def test_a_forbidden_pair_is_no_rival_to_the_next_best(decide):
    assert pairs(decide(DOCUMENTED)) == {("odile", 2), ("art", 1), ("harbor", 5)}


def test_decisions_hold_without_one_to_one(decide):
    assert pairs(decide(DOCUMENTED, threshold=0.45, one_to_one=False)) == {
        ("odile", 2),
        ("art", 1),
        ("harbor", 5),
    }


def test_a_confirmed_pair_ousts_a_better_one(decide):
    found = pairs(
        decide("confirm: [{left: [HARBOR GRILL, 1 pier road], right: [The Old Mill, 12 Mill Ln.]}]")
    )
    assert found == {("harbor", 2), ("art", 1)}


@pytest.mark.parametrize("text", ["", "# none yet\n", "confirm:\nforbid: []\n"])
def test_an_empty_file_decides_nothing(decide, text):
    assert decide(text) == match(LEFT, RIGHT)


def test_a_decision_that_fits_no_row_is_reported(decide):
    messages = []
    decide("forbid:\n- {left: [Harbor Grill, 1 Pier Road], right: [Gone, null]}", on_stale=messages.append)
    assert len(messages) == 1
    assert "line 2: no right row" in messages[0]


ODILE = "left: [Chez Odile, 12 Mill Lane]"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format: 2", "line 1.*Upgrade"),
        ("confirmed: []", "line 1: unknown key 'confirmed'.*confirm"),
        ("left,right\na,b", "expected the keys"),
        ("confirm: [", "not YAML"),
        ("confirm: yes", "list of pairs"),
        ("confirm:\n- {left: [a, b]}", "line 2.*one `left` and one `right`"),
        ("confirm:\n- {left: [a, b], right: [a, b, c]}", "line 2: give 2 value"),
        (
            "confirm: [{left: [a, b], right: [c, d]}]\nforbid: [{left: [A, b], right: [c, d]}]",
            "2 contradicts",
        ),
        (
            f"confirm:\n- {{{ODILE}, right: [The Old Mill, 12 Mill Ln]}}\n"
            f"- {{{ODILE}, right: [Golden Lantern, 905 Lake Street]}}",
            "line 3 gives a second partner",
        ),
    ],
)
def test_a_faulty_decisions_file_is_refused_with_its_line(decide, text, message):
    with pytest.raises(SkiptoError, match=message):
        decide(text)


def test_a_missing_decisions_file_is_an_error(tmp_path):
    with pytest.raises(SkiptoError, match=r"typo\.yaml.*Create it"):
        match(LEFT, RIGHT, decisions=tmp_path / "typo.yaml")
