"""A chain ends only on evidence, is read at one time, and says so when it has left pages unread."""

import json
import re
import sqlite3
from pathlib import Path
from warnings import catch_warnings

import pytest

from agent.errors import ProblemWarning
from skipto import Agent
from sources.problems import ConfigError, SourceError
from sources.reading import Reader
from sources.web.exchange import Response
from sources.web.store import PageStore
from tests.sources.loopback import Reply, redirect
from tests.sources.project import details, listing

NAMES = [f"n{number}" for number in range(30)]
WAYS = {"link": ("/", "next: next_page"), "number": ("/?page={page}", "next: {number: page}")}
FRAME = (
    "<html><title>Guide</title><div id=header>Guide</div><div id=main>{}</div><div id=footer>Bye</div></html>"
)


class Shop:
    """30 rows on 3 pages. `faults` maps a page's number to what is served in its place."""

    def __init__(self, site, has_pager=True):
        self.names, self.faults, self.has_pager = list(NAMES), {}, has_pager
        site.routes["/"] = lambda hit: self.faults.get(n := int(hit.query.get("page", 1))) or self.page(n)

    def page(self, number, **more):
        onward = f"/?page={number + 1}" if self.has_pager and number * 10 < len(self.names) else None
        return listing(*self.names[number * 10 - 10 :][:10], next=onward, count=len(self.names), **more)


def paged(project, site, way="link", keys="", **more):
    path, how = WAYS[way]
    return project.guide(site.url + path, f"{how}, {keys}", **more)


def api(project, site, path, keys=""):
    project.write("sources.yaml", f'sources:\n  api: {{pages: "{site.url}{path}", {keys}}}\n')
    return project


def names(project, limit=""):
    with Agent(project.config) as agent:
        return [name for (name,) in agent.query(f"SELECT name FROM guide_results {limit}")]


def line_in(message, key):
    return re.search(rf"`({key}: [^`]+)`", str(message))[1]


@pytest.mark.parametrize(("way", "has_pager"), [("link", True), ("number", True), ("number", False)])
@pytest.mark.parametrize("words", ["Try again later", "Palvelu on ruuhkautunut"])
def test_an_error_in_the_sites_frame_fails_and_is_asked_for_again(project, site, way, has_pager, words):
    shop = Shop(site, has_pager)
    shop.faults[2] = FRAME.format(words)
    with pytest.raises(SourceError, match="page=2 has no rows"):
        paged(project, site, way).read()
    shop.faults.clear()
    answer = project.read()
    assert (answer.names, answer.kinds) == (NAMES, [])


def test_an_error_that_an_earlier_release_stored_as_good_is_asked_for_again(project, site):
    Shop(site)
    paged(project, site, http="cache: forever").read()
    store = PageStore(project.folder / ".skipto")
    with sqlite3.connect(store.path) as database:
        key, at = database.execute("SELECT key, fetched_at FROM pages WHERE url LIKE '%=2'").fetchone()
    store.put(key, "guide", Response(site.url, site.url, 200, FRAME.format("Try again later").encode(), at))
    assert project.read().names == NAMES


@pytest.mark.parametrize(
    "reply",
    [{"items": [], "total": 30, "message": "Rate limit"}, {"items": [], "total": 30}, {"items": None}],
)
def test_a_json_page_that_has_lost_its_rows_fails(project, site, reply):
    site.routes = {"/1": json.dumps({"items": NAMES[:10]}), "/2": json.dumps(reply)}
    with pytest.raises(SourceError, match="/2 "):
        api(project, site, "/{page}", "next: {number: page}").read("api")


def test_an_api_whose_empty_list_is_null_is_settled_by_one_line(project, site):
    site.routes = {"/1": '{"items": [1, 2]}', "*": '{"items":null}'}
    with pytest.raises(SourceError) as failure:
        api(project, site, "/{page}", "next: {number: page}").read("api")
    answer = api(
        project, site, "/{page}", f"next: {{number: page}}, {line_in(failure.value, 'empty_if')}"
    ).read("api")
    assert (answer.column("api_items", "value"), answer.kinds) == ([1, 2], [])


def test_an_error_is_no_sample_for_the_columns_of_a_json_source(project, site):
    site.routes = {"/1": '{"items": [], "message": "Hold on"}', "/2": '{"items": []}'}
    with pytest.raises(SourceError, match="may be an error page"):
        api(project, site, "/{page}", "next: {number: page}").read("api")
    site.routes["/1"] = '{"items": [1]}'
    answer = project.read("api")
    assert answer.column("api_items", "value") == [1]


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize("way", WAYS)
def test_an_empty_page_that_still_has_a_next_link_fails(project, site, way, number):
    Shop(site).faults[number] = listing(next=f"/?page={number + 1}")
    with pytest.raises(SourceError, match="has no rows"):
        paged(project, site, way).read()


@pytest.mark.parametrize("way", WAYS)
def test_a_cut_page_is_asked_for_again_and_then_fails(project, site, way):
    shop = Shop(site)
    shop.faults[2] = shop.page(2).partition("<li><b>n16")[0]
    with pytest.raises(SourceError, match="page=2 is cut short"):
        paged(project, site, way).read()
    assert site.count("/?page=2") == 4
    whole = site.routes["/"]
    site.routes["/?page=2"] = lambda hit: whole(hit) if site.count("/?page=2") == 5 else shop.page(2)
    assert project.read().names == NAMES


def test_a_first_page_that_stops_in_its_list_is_a_problem(project, site):
    shop = Shop(site)
    shop.faults[1] = shop.page(1).partition("<li><b>n6")[0]
    assert paged(project, site).read().kinds == ["cut"]
    shop.faults.clear()
    assert project.read().names == NAMES


def test_a_site_that_never_closes_its_pages_is_not_cut(project, site):
    shop = Shop(site)
    shop.faults = {number: shop.page(number).removesuffix("</html>") for number in (1, 2, 3)}
    answer = paged(project, site).read()
    assert (answer.names, answer.kinds, site.count()) == (NAMES, [], 3)


@pytest.mark.parametrize("has_pager", [True, False])
def test_a_page_that_redirects_to_the_first_is_a_problem_until_it_recovers(project, site, has_pager):
    shop = Shop(site, has_pager)
    shop.faults[3] = redirect("/?page=1")
    answer = paged(project, site, "number").read()
    assert (answer.names, answer.kinds) == (NAMES[:20], ["loop"])
    shop.faults.clear()
    assert project.read().names == NAMES


def test_the_first_page_is_known_again_though_its_links_differ_in_a_parameter(project, site):
    def page(hit):
        number = int(hit.query.get("p", 1))
        if number > 3:
            return redirect("/?e=1")
        own = NAMES[number * 10 - 10 :][:10]
        filters = "?_changelist_filters=" + hit.target[2:].replace("=", "%3D")
        pager = "".join(f'<a href="?p={n}">{n}</a>' for n in (1, 2, 3) if n != number)
        return listing(*own, links=[f"/{name}/change/{filters}" for name in own], extra=pager)

    site.routes["/"] = page
    answer = project.guide(f"{site.url}/?p={{page}}", "next: {number: page}").read()
    assert (answer.names, answer.kinds) == (NAMES, [])


@pytest.mark.parametrize("keys", ["", "total: count"])
@pytest.mark.parametrize("limit", ["", "LIMIT 100"])
def test_a_stored_chain_starts_over_if_its_first_page_has_changed(project, site, keys, limit):
    shop = Shop(site)
    assert (names(paged(project, site, keys=keys), "LIMIT 2"), site.count()) == (NAMES[:2], 1)
    assert (names(project, "LIMIT 2"), site.count()) == (NAMES[:2], 1)
    shop.names.insert(0, "new")
    assert (names(project, limit), site.count()) == (shop.names, 5)


def test_a_row_that_is_removed_below_the_first_page_is_noticed_too(project, site):
    shop = Shop(site)
    names(paged(project, site), "LIMIT 12")
    shop.names.remove("n15")
    assert names(project) == shop.names


def test_an_unchanged_chain_goes_on_from_the_store(project, site):
    Shop(site)
    names(paged(project, site), "LIMIT 2")
    assert (names(project), [hit.target for hit in site.hits]) == (NAMES, ["/", "/", "/?page=2", "/?page=3"])


def test_with_an_endless_cache_rows_that_repeat_over_a_boundary_are_a_problem(project, site):
    shop = Shop(site)
    names(paged(project, site, keys="total: count", http="cache: forever"), "LIMIT 2")
    shop.names = ["new", *NAMES[:-1]]
    answer = project.read()
    assert (len(set(answer.names)), answer.kinds, site.count()) == (29, ["repeat"], 3)
    line = line_in(answer.reader.problems[0].message, "allow_repeats")
    assert paged(project, site, keys=line, http="cache: forever").read().kinds == []


def test_a_limit_does_not_hide_a_problem_of_its_last_page(project, site):
    Shop(site).faults[2] = listing(*NAMES[9:19], next="/?page=3")
    with pytest.warns(ProblemWarning, match="repeats 1 row"):
        names(paged(project, site), "LIMIT 12")


def test_a_row_that_is_pinned_to_every_page_is_no_repeat(project, site):
    site.routes = {"/": listing("ad", "a", next="/2"), "/2": listing("ad", "b")}
    assert paged(project, site).read().kinds == []


def test_offline_says_when_its_pages_are_of_two_readings(project, site):
    shop = Shop(site)
    paged(project, site).read()
    shop.names.remove("n0")
    project.read(refresh=True, max_requests=1, partial=True)
    assert "paging" in project.read(offline=True).kinds
    assert project.read().names == shop.names


@pytest.mark.parametrize("cache", ["1h", "forever"])
def test_a_wrong_total_is_asked_for_again(project, site, cache):
    shop = Shop(site)
    shop.faults[3] = listing(*NAMES[20:25])
    with pytest.raises(SourceError, match="states 30 results"):
        paged(project, site, keys="total: count", http=f"cache: {cache}").read()
    shop.faults.clear()
    assert project.read().names == NAMES


def test_a_next_that_reads_previous_says_so(project, site):
    site.routes = {"/": listing("a", "b", next="/?page=2"), "/?page=2": listing("c", "d", next="/?page=1")}
    answer = paged(project, site).read()
    assert (answer.names, answer.kinds) == (list("abcd"), ["loop"])


def test_a_chain_that_is_shorter_than_its_first_page_said_is_a_problem(project, site):
    shop = Shop(site)
    shop.faults = {1: shop.page(1, extra='<a href="?page=3">3</a>'), 2: listing(*NAMES[10:20])}
    assert paged(project, site).read().kinds == ["paging"]
    site.routes = {
        "/1": '{"items": [1, 2], "total": 4}',
        "/2": '{"items": [4], "total": 3}',
        "/3": '{"items": []}',
    }
    assert api(project, site, "/{page}", "next: {number: page}").read("api").kinds == ["paging"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("lost", "kinds"), [(0, []), (1, ["paging"])])
def test_a_row_that_goes_while_the_chain_is_read_is_noticed(project, site, way, lost, kinds):
    shop = Shop(site)
    shop.faults[1] = shop.page(1, extra="<p>Showing 1-10 of 30</p>")
    del shop.names[:lost]
    assert paged(project, site, way).read().kinds == kinds


@pytest.mark.parametrize(
    ("said", "kinds"),
    [
        ({"status": "OVER_QUERY_LIMIT"}, ["empty"]),
        ({"code": 10029}, ["empty"]),
        ({"status": "ZERO_RESULTS"}, []),
        ({"code": 204}, []),
        ({}, []),
    ],
)
def test_an_empty_reply_with_an_unknown_status_is_a_problem_that_one_line_settles(project, site, said, kinds):
    usual = {"status": "fine", "code": 1}
    site.routes = {"/1": json.dumps({**usual, "items": [1]}), "*": json.dumps({**usual, "items": [], **said})}
    answer = api(project, site, "/{page}", "next: {number: page}").read("api")
    assert answer.kinds == kinds
    for problem in answer.reader.problems:
        keys = f"next: {{number: page}}, {line_in(problem.message, 'empty_if')}"
        assert api(project, site, "/{page}", keys).read("api").kinds == []


@pytest.mark.parametrize(("first", "kinds"), [([], ["paging"]), ([{"line": 3}], [])])
def test_errors_beside_the_rows_of_a_later_reply_are_a_problem(project, site, first, kinds):
    site.routes = {
        "/1": json.dumps({"items": NAMES[:10], "errors": first}),
        "/2": json.dumps({"items": NAMES[10:13], "errors": [{"line": 4}]}),
        "*": '{"items": []}',
    }
    with (
        Agent(api(project, site, "/{page}", "next: {number: page}").config) as agent,
        catch_warnings(action="ignore"),
    ):
        assert [each.kind for each in agent.query("FROM api_items").problems] == kinds


@pytest.mark.parametrize(
    ("cap", "keys", "kinds"), [(30, "", ["paging"]), (30, "max_pages: 3", []), (500, "", [])]
)
@pytest.mark.parametrize("way", WAYS)
def test_a_chain_that_ends_at_the_sites_cap_is_a_problem(project, site, way, cap, keys, kinds):
    shop = Shop(site)
    shop.faults[1] = shop.page(1, extra=f"<p>Only the first {cap} matches can be shown.</p>")
    assert paged(project, site, way, keys).read().kinds == kinds


@pytest.mark.parametrize(
    "extra",
    [
        '<div hx-get="/?sort=&amp;page=2" hx-trigger="revealed"></div>',
        '<button data-next-url="?sort=&amp;page=2">Show 10 more</button>',
        '<select><option value="?sort=&amp;page=1">1<option value="?sort=&amp;page=2">2</select>',
        "<select name=page><option selected>1<option>2</select>",
        "<p>Showing 2 of 34</p>",
        "<p>Only the first 2 results are shown.</p>",
    ],
)
def test_a_sign_of_more_rows_need_not_be_a_link(project, site, extra):
    site.routes["/"] = listing("a", "b", extra=extra)
    assert project.guide(f"{site.url}/?sort=").read().kinds == ["paging"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("/2024/1.html", "2.html"),
        ("/news/", "2/"),
        ("/news/", "index_2.html"),
        ("/news.html", "news2.html"),
        ("/news?q=a", "?q=a&n=2"),
    ],
)
def test_a_pager_of_numbers_is_a_sign_whatever_counts_its_addresses(project, site, first, second):
    site.routes["*"] = listing("a", "b", extra=f'1 <a href="{second}"><b>2</b></a>')
    assert project.guide(site.url + first).read().kinds == ["paging"]


def test_an_input_may_count_such_addresses(project, site):
    site.routes["*"] = listing("a", "b", extra='1 <a href="2.html">2</a>')
    assert project.guide(f"{site.url}/news/{{n}}.html", "inputs: {n: [1, 2]}").read().kinds == []


def test_a_next_that_reads_last_says_so(project, site):
    site.routes = {
        "/": listing("a", next="/?page=3", extra='<a href="?page=2">2</a>'),
        "/?page=3": listing("c"),
    }
    assert paged(project, site).read().kinds == ["paging"]


@pytest.mark.parametrize(
    ("reply", "line"),
    [
        (Reply("[1]", headers={"Link": '</?page=2>; rel="next", </?page=9>; rel="last"'}), "{header: Link}"),
        (Reply("[1]", headers={"Link": "</?offset=20>; rel=next"}), "{header: Link}"),
        ('{"items": [1], "links": {"next": "/?cursor=x"}}', "links_next"),
        ('{"items": [1], "nextPageToken": "x"}', "{cursor: after, field: nextPageToken}"),
        ('{"items": [1], "has_more": true}', "{number: page}"),
        ('{"items": [1], "exceededTransferLimit": true}', "{number: page}"),
        ('{"items": [1], "totalElements": 2}', "{number: page}"),
    ],
)
def test_a_sign_of_more_pages_in_a_reply_gives_the_key_to_add(project, site, reply, line):
    site.routes["/"] = reply
    api(project, site, "/")
    for offline in (False, True):
        (problem,) = project.read("api", offline=offline).reader.problems
        assert (problem.kind, line_in(problem.message, "next")) == ("paging", f"next: {line}")
    for silencer in ("next: false", "max_pages: 1"):
        assert api(project, site, "/", silencer).read("api").kinds == []


def test_the_key_that_is_given_for_a_load_more_button_reads_the_rest(project, site):
    button = "<form><input type=hidden name=at value=2><button>Load more</button></form>"
    site.routes = {"/": listing("a", extra=button), "/?at=2": listing("b")}
    (problem,) = project.guide(f"{site.url}/").read().reader.problems
    answer = project.guide(f"{site.url}/", line_in(problem.message, "next")).read()
    assert (answer.names, answer.kinds) == (["a", "b"], [])


@pytest.mark.parametrize(
    "extra",
    [
        "<button disabled>Load more</button>",
        '<div class="carousel"><button>Next</button></div>',
        '<link rel=next href="/another-article">',
        '<a href="/?per_page=50">50</a>',
        '<a href="/other?page=2">2</a>',
        '<a href="/other/2">2</a>',
        '<a href="#note-2">2</a>',
        '<div hx-get="/comments?page=2"></div>',
        '<div hidden><button data-url="?page=2">Go on</button></div>',
        '<button class="btn disabled" data-url="?page=2">Go on</button>',
        "<select name=page><option>1<option selected>2</select>",
        "<select name=per_page><option>10<option>50</select>",
        "<p>Showing 1 of 1</p>",
        "<p>Only the first 500 results are shown.</p>",
    ],
)
def test_other_controls_are_no_sign_of_more_pages(project, site, extra):
    site.routes["/list"] = listing("a", extra=extra)
    assert project.guide(f"{site.url}/list").read().kinds == []


def test_pages_that_the_config_counts_itself_are_no_problem(project, site):
    Shop(site)
    listed = json.dumps([f"{site.url}/?page={number}" for number in (1, 2, 3)])
    assert project.guide(listed).read().kinds == []
    assert project.guide(f"{site.url}/?page={{n}}", "inputs: {n: [1, 2]}").read().kinds == []


def test_next_takes_false_and_no_other_word_for_it(project):
    assert project.guide("a.html", "next: false").catalog().sources["guide"].config.next is False
    with pytest.raises(ConfigError, match="unknown key buton"):
        project.guide("a.html", "next: {buton: Next}").catalog()


@pytest.mark.parametrize("frame", [FRAME, "<html><body><p>{}</p></body></html>"])
def test_a_search_that_finds_nothing_has_no_rows(project, site, frame):
    site.routes["/"] = frame.format("No products found for “try again later”")
    answer = project.guide(f"{site.url}/?q={{q}}", "next: next_page, inputs: {q: [try again later]}").read()
    assert (answer.names, answer.kinds) == ([], [])


@pytest.mark.parametrize("frame", [FRAME, "<html><body><p>{}</p></body></html>"])
def test_where_that_cannot_be_told_from_an_error_one_line_settles_it(project, site, frame):
    site.routes["/"] = frame.format("The shelves are bare")
    (problem,) = paged(project, site).read(partial=True).reader.problems
    line = line_in(problem.message, "empty_if")
    assert (line, paged(project, site, keys=line).read().kinds) == ('empty_if: "The shelves are bare"', [])


def test_an_error_in_the_frame_of_a_followed_page_fails(project, site):
    site.routes = {"/": listing("a"), "/r/a": "<title>Review</title><h1>Something went wrong</h1>"}
    with pytest.raises(SourceError, match="went wrong"):
        project.guide(f"{site.url}/", review="").read("review")


def test_a_records_own_message_is_no_error(project, site):
    site.routes["/"] = '{"sha": "1f", "message": "Mend what went wrong", "files": []}'
    assert api(project, site, "/").read("api").kinds == []


def test_a_reader_tells_whether_a_source_was_read_whole(project, site):
    def gaps(name="guide", **options):
        return project.read(name, **options).reader.gaps(project.catalog().sources[name])

    Shop(site)
    site.routes["*"] = details
    paged(project, site, review="")
    assert gaps(max_requests=2, partial=True) == {"limit"}
    assert gaps("review") == set()
    site.routes["/r/n3"] = None
    assert (gaps("review", refresh=True), gaps()) == ({"missing"}, set())
    paged(project, site, keys="max_pages: 3")
    assert gaps() == set()
    paged(project, site, keys="max_pages: 2", review="")
    assert gaps("review") == {"max_pages", "missing"}
    source = (catalog := project.catalog()).sources["guide"]
    with Reader(catalog) as reader:
        next(reader.read(source, source.seeds(), lazy=True))
    assert reader.gaps(source) == {"unfinished"}


def test_a_store_of_format_1_gains_the_link_header_and_keeps_its_pages(project):
    store = PageStore(project.folder)
    with sqlite3.connect(store.path) as database:
        database.executescript((Path(__file__).parent / "store-format-1.sql").read_text())
    before = [store.load(entry) for entry in store.entries()]
    store.put("new", "guide", Response("u", "u", 200, b"", 2e9, link="<v>; rel=next"))
    assert store.get("new", "guide").link == "<v>; rel=next"
    assert [store.load(entry) for entry in store.entries()][:-1] == before


@pytest.mark.parametrize(
    ("start", "link", "kinds"),
    [
        ("/r/a", 'href="/r/a?page=2"', ["paging"]),
        ("/r/a", "HREF = ?Page&#61;2", ["paging"]),
        ("/r/a/page/1", "href='2'", ["paging"]),
        ("/r/a", 'href="/r/b?page=2"', []),
    ],
)
def test_a_followed_page_that_numbers_its_own_list_is_a_problem(project, site, start, link, kinds):
    site.routes = {"/": listing("a", links=[start]), start: listing("x", extra=f"<p><a {link}>2</a></p>")}
    project.guide(f"{site.url}/", review="")
    project.write("sources.yaml", project.config.read_text().replace("detail.yaml", "list.yaml"))
    assert project.read("review").kinds == kinds
