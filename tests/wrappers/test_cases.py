"""Small sites, one for each fault that users of such tools report. Two pages are labelled."""

import json
from pathlib import Path

import pytest

from benchmarks.labels import first_rows
from skipto import Wrapper, learn
from sources.pages import read_pages

SITES = sorted((Path(__file__).parent / "cases").iterdir())


@pytest.mark.parametrize("site", SITES, ids=lambda site: site.name)
def test_every_page_is_read_exactly_by_the_saved_wrapper(site, tmp_path):
    truth = [json.loads(line) for line in (site / "truth.jsonl").read_text("utf-8").splitlines()]
    pages = [page.text for page in read_pages(site / line["page"] for line in truth)]
    learn([(pages[n], first_rows(truth[n]["data"])) for n in range(2)], pages[2:]).save(tmp_path / "w.yaml")
    wrapper = Wrapper.load(tmp_path / "w.yaml")
    assert [wrapper.extract(page) for page in pages] == [line["data"] for line in truth]
