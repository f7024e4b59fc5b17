"""Reading a pager or a notice builds a tree of no more than it must."""

import pytest

from wrappers.drift import notices, paging

URL = "http://shop.example/tea?page=2"
ROWS = "<div><ul>" + '<li><a href="/item/7">Sencha</a> <span>$4</span></li>' * 2000 + "</ul></div>"


@pytest.fixture
def parsed(monkeypatch):
    sizes, parse = [], paging.parse
    for module in (paging, notices):
        monkeypatch.setattr(module, "parse", lambda text: sizes.append(len(text)) or parse(text))
    return sizes


def test_only_the_stretch_around_a_pager_is_parsed(parsed):
    pager = paging.Pager(f'{ROWS}<ul><li><a href="?page=3">Next</a></li></ul>{ROWS}', URL)
    assert pager.next.url == "http://shop.example/tea?page=3"
    assert sum(parsed) < len(ROWS) / 10


def test_a_page_without_a_pager_or_a_notice_is_not_parsed(parsed):
    assert paging.Pager(ROWS, URL).next is None
    assert not notices.is_empty_search(ROWS)
    assert parsed == []


@pytest.mark.parametrize(
    "around",
    ['<div class="carousel">ROWS{}</div>', "<!-- {} -->", "<script>'{}'</script>", "<template>{}</template>"],
)
def test_a_next_link_that_is_not_the_pages_own_is_passed_over(around):
    text = around.format('<a href="?page=3">Next</a>').replace("ROWS", ROWS)
    assert paging.Pager(f"<main>{ROWS}{text}</main>", URL).next is None
