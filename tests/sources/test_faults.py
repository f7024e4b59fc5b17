"""Servers that fail, stall, lie or ask for patience."""

import gzip
import itertools
import random
import threading
import time
import zlib

import pytest

from sources.problems import Cancelled, SourceError
from sources.reading import Reader
from sources.schema import Seed
from tests.sources.loopback import Loopback, Reply
from tests.sources.project import LOGIN, details, listing

PAGE = listing("a", "b").encode()
GZIP = {"Content-Encoding": "gzip"}


def cut():
    return Reply(iter([PAGE[:60]]), headers={"Content-Length": len(PAGE)})


def dripping(start):
    yield start
    while True:
        time.sleep(0.02)
        yield b"x"


FAULTS = {
    "429": (lambda: Reply("", 429), "429 Too Many Requests. Lower `rate`"),
    "503": (lambda: Reply("", 503), "503 Service Unavailable"),
    "cut": (cut, "cut short"),
    "cut gzip": (lambda: Reply(gzip.compress(PAGE)[:-12], headers=GZIP), "cut short"),
    "no reply": (lambda: Reply(iter([]), None), "cut short"),
    "dripping body": (lambda: Reply(dripping(b"<html>")), "within 0.2 s"),
    "dripping headers": (lambda: Reply(dripping(b"HTTP/1.1 200 OK\r\nX: "), None), "within 0.2 s"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_passes_gives_the_right_rows(project, site, fault):
    site.routes["/"] = lambda hit: FAULTS[fault][0]() if site.count() == 1 else Reply(PAGE)
    timeout = "timeout: 1s" if "dripping" in fault else ""
    assert project.guide(f"{site.url}/", http=timeout).read().names == ["a", "b"]
    assert site.count() == 2


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_that_stays_fails_with_its_cause(project, site, fault):
    reply, said = FAULTS[fault]
    site.routes["/"] = lambda hit: reply()
    timeout = "timeout: 0.2s, robots: false" if "dripping" in fault else ""
    with pytest.raises(SourceError, match=said):
        project.guide(f"{site.url}/", http=timeout).read()
    assert site.count() == (2 if timeout else 4)


def test_retry_after_is_obeyed_up_to_a_limit(project, site):
    site.routes["/"] = lambda hit: Reply("", 429, {"Retry-After": 1}) if site.count() == 1 else Reply(PAGE)
    project.guide(f"{site.url}/").read()
    assert site.hits[1].time - site.hits[0].time >= 1
    site.routes["/"] = Reply("", 503, {"Retry-After": 7200})
    with pytest.raises(SourceError, match="a wait of 7,200 s"):
        project.read(refresh=True)


def test_a_site_that_asks_for_a_long_wait_is_asked_no_more(project, site):
    site.routes["*"] = Reply("", 429, {"Retry-After": 7200})
    project.guide(f"{site.url}/{{n}}", "inputs: {n: [1, 2, 3]}", http="concurrency: 1")
    assert (project.read(partial=True).kinds, site.count()) == (["fetch"] * 3, 1)


@pytest.mark.parametrize(
    ("coding", "body"),
    [
        ("gzip", gzip.compress(PAGE[:50]) + gzip.compress(PAGE[50:])),
        ("deflate", zlib.compress(PAGE)),
        ("deflate", zlib.compress(PAGE, wbits=-15)),
    ],
    ids=["two members", "zlib", "bare"],
)
def test_compressed_bodies_are_read(project, site, coding, body):
    site.routes["/"] = Reply(body, headers={"Content-Encoding": coding})
    assert project.guide(f"{site.url}/").read().names == ["a", "b"]


@pytest.mark.parametrize(
    "reply",
    [
        lambda hit: Reply(gzip.compress(bytes(5_000_000)), headers=GZIP),
        lambda hit: Reply(
            gzip.compress(gzip.compress(bytes(5_000_000))), headers={"Content-Encoding": "gzip, gzip"}
        ),
        lambda hit: Reply(itertools.repeat(bytes(65536))),
    ],
    ids=["bomb", "bomb in a bomb", "endless"],
)
def test_a_body_over_the_limit_is_refused_once(project, site, reply):
    site.routes["/"] = reply
    with pytest.raises(SourceError, match=r"larger than 1 MiB.*max_size"):
        project.guide(f"{site.url}/", http="max_size: 1MiB").read()
    assert site.count() == 1


def test_a_pdf_fails_and_a_partial_answer_has_the_rest(project, site):
    site.routes = {"/": listing("a", "b"), "/r/a": Reply(b"%PDF-1.7 <h1>x</h1>"), "/r/b": details}
    project.guide(f"{site.url}/", review="")
    with pytest.raises(SourceError, match="/r/a is a PDF"):
        project.read("review")
    answer = project.read("review", partial=True)
    assert (answer.column("review", "name"), answer.kinds) == (["b"], ["unreadable"])
    assert not answer.reader.complete


def test_a_bot_check_fails_and_does_not_poison_the_store(project, site):
    site.routes = {"/": listing("a"), "/r/a": LOGIN}
    project.guide(f"{site.url}/", review="")
    with pytest.raises(SourceError, match=r"its title is 'Just a moment"):
        project.read("review")
    site.routes["/r/a"] = details
    assert project.read("review").column("review", "name") == ["a"]
    site.routes["/r/a"] = LOGIN
    with pytest.raises(SourceError):
        project.read("review", refresh=True)
    assert project.read("review", offline=True).column("review", "name") == ["a"]


def test_a_search_without_results_is_no_fault(project, site):
    site.routes["/"] = listing()
    answer = project.guide(f"{site.url}/", "next: next_page, total: count").read()
    assert (len(answer.tables["guide"]), answer.names, answer.kinds) == (1, [], [])


def test_a_404_fails_for_a_listed_input_but_not_for_a_bound_one(project, site):
    project.guide(f"{site.url}/{{q}}", "inputs: {q: [a]}")
    with pytest.raises(SourceError, match=r"/a answered 404.*line 3"):
        project.read()
    assert project.read(seeds=[Seed.binding({"q": "b"}, soft=True)]).kinds == ["missing"]


def test_an_unreachable_site_is_named(project):
    with Loopback() as gone:
        project.guide(f"{gone.url}/list")
    with pytest.raises(SourceError, match=r"Cannot fetch http://127.0.0.1:\d+/list .*cannot be reached"):
        project.read()


def test_the_request_limit_is_exact_and_said_once(project, site):
    site.routes = {"/": listing(*"abcdefgh"), "*": details}
    answer = project.guide(f"{site.url}/", review="").read("review", max_requests=4, partial=True)
    assert (site.count(), len(answer.tables["review"]), answer.kinds) == (4, 3, ["limit"])


def test_a_fifth_of_the_responses_failing_once_changes_no_row(project, site):
    def page(hit):
        if hit.path.startswith("/r/"):
            return details(hit)
        at = int(hit.path[1:])
        return listing(*(f"{at}-{row}" for row in range(10)), next=f"/{at + 1}" if at < 9 else None)

    def flaky(hit):
        if site.count(hit.target) == 1 and (chance := random.Random(hit.target)).random() < 0.2:
            return FAULTS[chance.choice(["429", "503", "cut", "no reply"])][0]()
        return page(hit)

    def rows(answer):
        return [row | {"_fetched_at": None} for table in answer.tables.values() for row in table]

    project.guide(f"{site.url}/0", "next: next_page", review="")
    site.routes["*"] = flaky
    troubled = project.read("review")
    assert site.count() > 120
    site.routes["*"] = page
    assert rows(troubled) == rows(project.read("review", refresh=True))
    assert len(troubled.tables["review"]) == 100


@pytest.mark.parametrize("lazy", [False, True])
def test_cancelling_does_not_wait_for_the_site(project, site, lazy):
    release = threading.Event()
    catalog = project.guide(f"{site.url}/", "next: next_page").catalog()
    with pytest.raises(Cancelled), Reader(catalog) as reader:
        site.routes["/"] = lambda hit: (reader.cancel(), release.wait(), "")[2]
        list(reader.read(catalog.sources["guide"], [Seed()], lazy=lazy))
    release.set()
