"""Chains of pages: links, numbers, buttons, postbacks, and the ways in which they end."""

import re
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from sources.problems import SourceError
from sources.reading import Reader
from sources.web.forms import Forms
from tests.sources.loopback import Reply
from tests.sources.project import LOGIN, listing

NEXT = "next: next_page"
NUMBERED = "next: {number: page}"
LISTS = Path(__file__).parents[3] / "shared/corpus/lists"


def three_pages(last=None, count=None):
    return {
        "/1": listing("a", "b", next="2", count=count),
        "/2": listing("c", next="/3#top"),
        "/3": listing("d", next=last),
    }


@pytest.mark.parametrize("last", [None, "/3", "#", "3#end", "javascript:void(0)", "javascript:;"])
def test_a_chain_ends_where_next_is_absent_dead_or_points_at_itself(project, site, last):
    site.routes = three_pages(last)
    answer = project.guide(f"{site.url}/1", NEXT).read()
    assert (answer.names, answer.kinds, site.count()) == (list("abcd"), [], 3)


@pytest.mark.parametrize("last", ["/1", "/1?again"])
def test_a_loop_gives_each_row_once_and_is_remarked_on(project, site, last):
    site.routes = three_pages(last)
    answer = project.guide(f"{site.url}/1", NEXT).read()
    assert (answer.names, answer.kinds) == (list("abcd"), ["loop"])


def test_a_right_total_vouches_for_a_loop(project, site):
    site.routes = three_pages("/1", count="1-2 of 4 places")
    answer = project.guide(f"{site.url}/1", f"{NEXT}, total: count").read()
    assert (answer.names, answer.kinds) == (list("abcd"), [])


def test_a_wrong_total_fails_or_makes_the_answer_partial(project, site):
    site.routes = three_pages(count="1,204")
    project.guide(f"{site.url}/1", f"{NEXT}, total: count")
    with pytest.raises(SourceError, match=r"states 1,204 results .* has 4 rows from 3 pages"):
        project.read()
    answer = project.read(partial=True)
    assert (answer.names, answer.kinds, answer.reader.complete) == (list("abcd"), ["total"], False)


def test_max_pages_is_success_whatever_the_total(project, site):
    site.routes = three_pages(count=4)
    answer = project.guide(f"{site.url}/1", f"{NEXT}, total: count, max_pages: 2").read()
    assert (answer.names, answer.kinds, site.count()) == (list("abc"), [], 2)


def test_a_404_on_a_next_link_fails(project, site):
    site.routes = three_pages("/4")
    with pytest.raises(SourceError, match="/4 answered 404"):
        project.guide(f"{site.url}/1", NEXT).read()


@pytest.mark.parametrize(
    ("last", "said"), [("file:///saved.html", "no http"), ("javascript:more(4)", "is a script")]
)
def test_a_next_link_that_cannot_be_followed_fails(project, site, last, said):
    site.routes = three_pages(last)
    with pytest.raises(SourceError, match=said):
        project.guide(f"{site.url}/1", NEXT).read()


def test_an_endless_chain_meets_its_limit(project, site):
    site.routes["*"] = lambda hit: listing(hit.path, next=f"{hit.path}x")
    with pytest.raises(SourceError, match=r"more than 7 pages.*max_chain"):
        project.guide(f"{site.url}/p", NEXT, http="max_chain: 7").read()
    assert site.count() == 7


@pytest.mark.parametrize(
    "beyond", [listing("p3"), listing("p1"), listing(), None, Reply("gone", 410)], ids=str
)
def test_numbered_pages_end_at_a_repeat_an_empty_page_or_a_404(project, site, beyond):
    site.routes["/"] = lambda hit: listing(f"p{hit.query['n']}") if int(hit.query["n"]) < 4 else beyond
    answer = project.guide(f"{site.url}/?n={{page}}", NUMBERED).read()
    assert (answer.names, answer.kinds, len(answer.tables["guide"])) == (["p1", "p2", "p3"], [], 3)
    site.log.clear()
    assert (project.read().names, site.count()) == (answer.names, 0)


def test_a_last_page_repeated_with_a_live_next_link_counts_once(project, site):
    site.routes["/"] = lambda hit: listing(f"p{min(n := int(hit.query['n']), 2)}", next=f"?n={n + 1}")
    assert project.guide(f"{site.url}/?n=1", NEXT).read().names == ["p1", "p2"]


@pytest.mark.parametrize(("second", "said"), [(None, "Later pages exist"), (LOGIN, "does not recognise")])
def test_a_gap_in_the_numbers_is_not_taken_for_the_end(project, site, second, said):
    site.routes = {"/1": listing("a"), "/2": second, "/3": listing("c")}
    with pytest.raises(SourceError, match=said):
        project.guide(f"{site.url}/{{page}}", NUMBERED).read()


def test_numbers_may_be_offsets(project, site):
    site.routes = {"/0": listing("a"), "/20": listing("b"), "/40": listing()}
    keys = "next: {number: at, start: 0, step: 20}"
    assert project.guide(f"{site.url}/{{at}}", keys).read().names == ["a", "b"]


@pytest.mark.parametrize(("path", "keys"), [("/?wrong={page}", NUMBERED), ("/", "next: {button: Nxet}")])
def test_a_next_that_never_works_is_remarked_on(project, site, path, keys):
    site.routes["/"] = listing("a", next="/2")
    answer = project.guide(site.url + path, keys).read()
    assert (answer.names, answer.kinds) == (["a"], ["paging"])


@pytest.mark.parametrize(
    "control",
    [
        '<form method=post action=/>{hidden}<input type=submit name=go value="Next &raquo;"></form>',
        "<form>{hidden}<button>Next</button></form>",
        '<form name=F method=POST>{hidden}</form><input type=button onclick="F.submit();" value="Next 10">',
        "<form id=f method=post><input type=hidden name=at></form>"
        "<a href=# onclick=\"document.forms['f'].at.value='{n}';document.forms['f'].submit()\">Next</a>",
        "<table><form method=post><tr><td>{hidden}<input type=submit value=next></td></tr></form></table>",
        "<a href='/?at={n}'><img alt=Next></a>",
    ],
)
def test_a_next_button_submits_its_form(project, site, control):
    def page(hit):
        at = int((hit.form or hit.query).get("at", 1))
        button = control.format(hidden=f"<input type=hidden name=at value={at + 1}>", n=at + 1)
        return listing(f"p{at}", extra=button if at < 3 else "<button disabled>Next</button>")

    site.routes["/"] = page
    answer = project.guide(f"{site.url}/", "next: {button: Next}").read()
    assert (answer.names, answer.kinds) == (["p1", "p2", "p3"], [])


class Postbacks:
    """A grid of five pages, whose state is good for one session only. Its pager shows two numbers."""

    def __init__(self):
        self.sessions = 0

    def __call__(self, hit):
        if hit.method == "GET":
            self.sessions += 1
            session, at = f"s={self.sessions}", 1
        else:
            session, at = hit.headers["Cookie"], int(hit.form["__EVENTARGUMENT"].removeprefix("Page$"))
            expected = {"__VIEWSTATE": f"{session}/{at - 1}+", "__EVENTTARGET": "ctl$grid", "size": "10"}
            if hit.form != expected | {"__EVENTARGUMENT": f"Page${at}"}:
                return Reply("Invalid postback", 400)
        link = f"javascript:__doPostBack('ctl%24grid','Page%24{at + 1}')" if at < 5 else None
        pager = f'<a href="{link}">{"..." if at % 2 == 0 else at + 1}</a>' if link else ""
        form = (
            f'<form method=post action="./"><input type=hidden name=__VIEWSTATE value="{session}/{at}+">'
            "<select name=size><option>5<option selected>10</select><input type=checkbox name=wide>"
            f"<input type=submit name=search value=Search>{pager}"
        )
        return Reply(listing(f"p{at}", next=link, extra=form), headers={"Set-Cookie": session})


@pytest.mark.parametrize("keys", [NEXT, 'next: {button: "{page}"}'])
def test_postbacks_page_and_go_on_in_a_new_session(project, site, keys):
    site.routes["/"] = Postbacks()
    project.guide(f"{site.url}/", keys)
    assert project.read(max_requests=2, partial=True).names == ["p1", "p2"]
    answer = project.read()
    assert answer.names == ["p1", "p2", "p3", "p4", "p5"]
    assert len(set(answer.column("guide", "_id"))) == 5
    site.log.clear()
    assert (project.read().names, site.count()) == (answer.names, 0)


def test_a_lazy_read_fetches_nothing_that_was_not_asked_for(project, site):
    site.routes["/"] = lambda hit: listing(hit.target, next=f"{hit.target}x")
    catalog = project.guide(f"{site.url}/?q={{q}}", f"{NEXT}, inputs: {{q: [a, b]}}").catalog()
    source = catalog.sources["guide"]
    with Reader(catalog) as reader:
        batches = reader.read(source, source.seeds(), lazy=True)
        assert site.count() == 0
        assert [next(batches)["guide"].num_rows for _ in range(2)] == [1, 1]
        assert [reader.cached(source, seed) for seed in source.seeds()] == [True, False]
    assert [hit.target for hit in site.hits] == ["/?q=a", "/?q=ax"]


@pytest.mark.skipif(not LISTS.exists(), reason="needs the corpus")
@pytest.mark.parametrize(
    ("court", "label", "sent"),
    [
        (
            "ohioctapp_10",
            "{page}",
            {"__EVENTTARGET": "ctl00$MainContent$gvResults", "__EVENTARGUMENT": "Page$2"},
        ),
        ("ca2_u", "Next", {"cmd": "search", "fileConditions": 'xfilter(date "2026/04/20~~2026/04/27")'}),
    ],
)
def test_the_pagers_of_real_court_lists_give_their_posts(court, label, sent):
    text = (LISTS / f"court-{court}/page.html").read_text(errors="replace")
    request = Forms(text, "http://127.0.0.1/", "utf-8").click(label, 2)
    assert request.url == re.search(r'action="([^"]+)"', text)[1]
    assert sent.items() <= dict(parse_qsl(request.body.decode())).items()
