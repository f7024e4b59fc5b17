"""Reads that look healthy to a query, and that only the earlier rows show to be short."""

import re

import pytest

from tests.agent.history.test_changes import LIST, begun

TEAS = {"Sencha": 1, "Assam Gold": 2, "Oolong": 3, "Earl Grey": 4, "Assam": 5}
CHEAP = "views: {v: FROM a_results WHERE price < 9}\nhistory: {v: {key: name}}"


def showing(monitor, markup, pages=(2,)):
    """These pages of shop a get some markup after their list."""

    def page(hit):
        is_chosen = "item" not in hit.query and int(hit.query.get("page", 1)) in pages
        return monitor.a.page(hit).replace("</ul>", f"</ul>{markup * is_chosen}")

    monitor.server.routes["/a"] = page


@pytest.mark.parametrize(
    ("config", "markup"),
    [
        (LIST, "<div><h3>EARL&nbsp;GREY</h3><p>Now $2</p></div>"),
        ("history: {item: {key: _url}}", "<a href='?item=Earl Grey'><img src=sale.png></a>"),
    ],
)
def test_a_row_that_the_wrapper_leaves_out_is_not_removed(monitor, config, markup):
    monitor.a.stock = dict(TEAS, Chai=6)
    showing(monitor, "")
    begun(monitor, config)
    del monitor.a.stock["Earl Grey"], monitor.a.stock["Assam"]
    showing(monitor, markup)
    assert monitor.sync() == ["removed Assam"]
    assert re.search(r"Not removed: '\S*Earl\S* ?Grey'. Add the first, on \S+page=2", monitor.stderr)
    assert monitor.sync("--allow-removals") == ["removed Earl Grey"]


def test_a_menu_hidden_text_or_a_filter_holds_back_no_removal(monitor):
    monitor.a.stock = dict(TEAS, Chai=6, Matcha=7)
    begun(monitor, CHEAP).a.stock["Sencha"] = 50
    del monitor.a.stock["Oolong"], monitor.a.stock["Chai"]
    showing(monitor, "<p>Try Sencha</p><p hidden>Chai</p><!-- Chai --><script>'Chai'</script>")
    page = monitor.server.routes["/a"]
    monitor.server.routes["/a"] = lambda hit: page(hit).replace("<ul>", "<nav>Oolong</nav><ul>")
    assert (monitor.sync(), monitor.stderr) == (["removed Chai", "removed Oolong", "removed Sencha"], "")


@pytest.mark.parametrize(("keys", "options"), [("", ["--allow-removals"]), ("empty_if: Guide", [])])
def test_an_emptied_site_has_failed_until_the_user_says_otherwise(monitor, keys, options):
    begun(monitor).a.stock = {}
    assert monitor.sync(code=4) == []
    assert "had 7 rows and now has none" in monitor.stderr
    monitor.configure(LIST, a=keys)
    assert len(monitor.sync(*options)) == 7


def test_a_filter_may_leave_no_row(monitor):
    begun(monitor, CHEAP).a.stock = dict.fromkeys(monitor.a.stock, 50)
    assert (len(monitor.sync()), monitor.stderr) == (7, "")


def test_a_list_that_ends_early_with_a_full_page_removes_nothing(monitor):
    monitor.a.stock["a8"] = 8
    begun(monitor).a.stock = {"a1": 1, "a2": 2, "a3": 30}
    for changes in (["changed a3"], []):
        assert monitor.sync() == changes
        assert "5 rows of a_results could not be found" in monitor.stderr
    del monitor.a.stock["a3"]
    assert len(monitor.sync()) == 6
