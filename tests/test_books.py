"""Real pages, end to end: three labelled pages of each of two shops, joined on ISBN."""

import json
from pathlib import Path

import pytest

from skipto import Agent

BOOKS = Path(__file__).parents[2] / "shared/corpus/books"
SHOPS = ("booksamillion", "christianbook")
FIELDS = ("isbn_13", "title", "author", "publisher", "publication_date")

pytestmark = pytest.mark.skipif(not BOOKS.exists(), reason="needs the corpus")


def truth(shop):
    return [json.loads(line) for line in (BOOKS / shop / "truth.jsonl").read_text("utf-8").splitlines()]


def agrees(values, page):
    """The answers were recorded with other white space, and allow more than one spelling of some fields."""

    def squeezed(text):
        return "".join((text or "").split())

    return all(
        squeezed(value) in map(squeezed, [page["data"].get(field), *page["also"].get(field, [])])
        for field, value in zip(FIELDS, values, strict=True)
    )


@pytest.mark.filterwarnings("ignore:The query met problems")  # one page gives the year as 0995
def test_one_query_joins_two_shops_on_isbn(tmp_path):
    sources = {}
    for shop in SHOPS:
        examples = [
            {"page": str(BOOKS / shop / page["page"]), "data": page["data"]} for page in truth(shop)[:3]
        ]
        (tmp_path / f"{shop}.json").write_text(json.dumps(examples))
        sources[shop] = {"examples": f"{shop}.json", "pages": str(BOOKS / shop / "*.html")}
    (tmp_path / "sources.yaml").write_text(json.dumps({"sources": sources}))

    columns = ", ".join(f"{shop}.{name}::TEXT" for shop in SHOPS for name in ("_url", *FIELDS))
    with Agent(tmp_path / "sources.yaml") as agent:
        rows = agent.query(f"SELECT {columns} FROM {SHOPS[0]} JOIN {SHOPS[1]} USING (isbn_13)").fetchall()

    expected = joined(*map(truth, SHOPS))
    found = {(Path(row[0]).name, Path(row[6]).name): (row[1:6], row[7:]) for row in rows}
    right = [pair for pair in found.keys() & expected.keys() if all(map(agrees, found[pair], expected[pair]))]
    assert len(expected) > 10
    wrong = {pair: found.get(pair) for pair in (found.keys() | expected.keys()) - set(right)}
    assert len(right) >= 0.98 * max(len(rows), len(expected)), wrong


def joined(left, right):
    return {
        (ours["page"], theirs["page"]): (ours, theirs)
        for ours in left
        for theirs in right
        if ours["data"].get("isbn_13") and ours["data"]["isbn_13"] == theirs["data"].get("isbn_13")
    }
