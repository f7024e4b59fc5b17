"""JSON APIs that page by a Link header or by a cursor, and `init` on them."""

import json

import pytest
import yaml
from click.testing import CliRunner

from agent.cli.main import main
from sources.problems import ConfigError, SourceError
from tests.sources.loopback import Reply

ROWS = [{"id": f"r{number}", "size": number} for number in range(7)]
IDS = [row["id"] for row in ROWS]
BY_ROW = 'next: {cursor: after, field: "data[-1].id", while: goes_on}'


def api(project, site, path, keys):
    project.write("sources.yaml", f'sources:\n  api: {{pages: "{site.url}{path}", {keys}}}\n')
    return project


def linked(rows, **links):
    header = ", ".join(f'<{url}>; rel="{rel}"' for rel, url in links.items())
    return Reply(json.dumps(rows), headers={"ETag": '"same"'} | ({"Link": header} if links else {}))


def by_header(hit):
    at = int(hit.query.get("at", 0))
    return linked(ROWS[at : at + 3], **({"next": f"?at={at + 3}"} if at + 3 < len(ROWS) else {}))


def after_row(parameter, flag):
    def reply(hit):
        at = IDS.index(hit.query[parameter]) + 1 if parameter in hit.query else 0
        return json.dumps({"data": ROWS[at : at + 3], flag: at + 3 < len(ROWS)})

    return reply


def test_a_link_header_is_followed_live_and_from_the_store(project, site):
    site.routes["/"] = by_header
    api(project, site, "/", "next: {header: Link}")
    for offline in (False, True):
        answer = project.read("api", offline=offline)
        assert (answer.column("api_items", "id"), answer.kinds, site.count()) == (IDS, [], 3)


def test_an_unchanged_last_page_that_gained_a_next_link_is_followed(project, site):
    site.routes = {"/": linked(ROWS[:3]), "/2": linked(ROWS[3:])}
    api(project, site, "/", "next: {header: Link}").read("api")
    site.routes["/"] = lambda hit: (
        Reply("", 304) if hit.headers["If-None-Match"] else linked(ROWS[:3], next="/2")
    )
    assert project.read("api", refresh=True).column("api_items", "id") == IDS


def test_an_empty_page_ends_a_header_chain_unless_the_header_counted_it(project, site):
    site.routes = {"/": linked(ROWS, next="/?page=2"), "/?page=2": linked([])}
    assert api(project, site, "/", "next: {header: Link}").read("api").kinds == []
    site.routes["/"] = linked(ROWS, next="/?page=2", last="/?page=3")
    with pytest.raises(SourceError, match="page=2 has no rows"):
        project.read("api", refresh=True)


def test_a_header_that_goes_missing_before_the_last_page_is_a_problem(project, site):
    site.routes = {"/": linked(ROWS[:3], next="/?page=2", last="/?page=3"), "/?page=2": linked(ROWS[3:6])}
    assert api(project, site, "/", "next: {header: Link}").read("api").kinds == ["paging"]


def test_a_link_header_does_not_lead_to_another_site(project, site, other):
    site.routes["/"] = linked(ROWS, next=other.url)
    with pytest.raises(SourceError, match="allow_hosts"):
        api(project, site, "/", "next: {header: Link}").read("api")
    assert other.log == []


@pytest.mark.parametrize(
    ("keys", "requests"), [(BY_ROW, 3), ('next: {cursor: after, field: "data[-1].id"}', 4)]
)
def test_a_cursor_comes_from_the_last_row_until_the_flag_is_off_or_the_rows_end(
    project, site, keys, requests
):
    site.routes["/"] = after_row("from", "goes_on")
    answer = api(project, site, "/?from={after}", keys).read("api")
    assert (answer.column("api_data", "id"), answer.kinds, site.count()) == (IDS, [], requests)


def test_a_page_without_the_flag_does_not_end_the_chain(project, site):
    site.routes = {"/": after_row("from", "goes_on"), "/?from=r2": json.dumps({"data": ROWS[3:6]})}
    assert api(project, site, "/?from={after}", BY_ROW).read("api").column("api_data", "id") == IDS


@pytest.mark.parametrize(
    ("second", "said"),
    [
        ({"data": [], "goes_on": False}, "says goes_on"),
        ({"data": [{"id": None, "size": 3}], "goes_on": True}, "has no id in the row"),
    ],
)
def test_a_chain_that_cannot_go_on_while_its_flag_is_on_fails(project, site, second, said):
    site.routes = {"/": after_row("from", "goes_on"), "/?from=r2": json.dumps(second)}
    with pytest.raises(SourceError, match=said):
        api(project, site, "/?from={after}", BY_ROW).read("api")


def test_a_cursor_that_the_api_ignores_is_a_problem(project, site):
    site.routes["/"] = after_row("from", "goes_on")
    assert api(project, site, "/?other={after}", BY_ROW).read("api").kinds == ["paging"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("next: {header: X-Next}", "only the Link header"),
        (BY_ROW.replace("data", "date"), "Did you mean data"),
        (BY_ROW.replace(".id", ".sise"), "Did you mean size"),
        (BY_ROW.replace("goes_on", "goes"), "`while` names goes"),
        ("next: {cursor: after, field: id}", r"LIST\[-1\]"),
    ],
)
def test_a_mistaken_key_is_named(project, site, keys, said):
    site.routes["/"] = after_row("from", "goes_on")
    with pytest.raises(ConfigError, match=said):
        api(project, site, "/?from={after}", keys).read("api")


def test_an_unfollowed_flag_gives_the_cursor_to_add(project, site):
    site.routes["/"] = after_row("from", "has_more")
    (problem,) = api(project, site, "/", "").read("api").reader.problems
    assert BY_ROW.replace("goes_on", "has_more") in problem.message


def counted(parameter, first, rows_per_step, extra):
    def reply(hit):
        at = (int(hit.query.get(parameter, first)) - first) * rows_per_step
        return json.dumps({"data": ROWS[at : at + 3]} | extra(at + 3 if at + 3 < len(ROWS) else None))

    return reply


def by_word(parameter, key):
    def reply(hit):
        at = int(hit.query.get(parameter, "").removeprefix("at") or 0)
        return json.dumps({"data": ROWS[at : at + 3]} | ({key: f"at{at + 3}"} if ROWS[at + 3 :] else {}))

    return reply


def init(project, url):
    return CliRunner().invoke(main, ["init", url, "--name", "api", "-c", str(project.config)])


@pytest.mark.parametrize(
    ("reply", "table", "how"),
    [
        (lambda _: json.dumps(ROWS), "api_items", None),
        (by_header, "api_items", {"header": "Link"}),
        (
            after_row("after", "has_more"),
            "api_data",
            {"cursor": "after", "field": "data[-1].id", "while": "has_more"},
        ),
        (counted("at", 0, 1, lambda at: {"links": {"next": at and f"/?at={at}"}}), "api_data", "links_next"),
        (
            counted("pageToken", 0, 1, lambda at: {"nextPageToken": at and str(at)}),
            "api_data",
            {"cursor": "after", "field": "nextPageToken"},
        ),
        (counted("page", 1, 3, lambda _: {}), "api_data", {"number": "page"}),
        (by_word("offset", "offset"), "api_data", {"cursor": "after", "field": "offset"}),
        (by_word("after", "paging_after"), "api_data", {"cursor": "after", "field": "paging_after"}),
        (counted("page", 1, 3, lambda _: {"total_pages": 3}), "api_data", {"number": "page"}),
        (counted("page", 0, 3, lambda at: {"more": bool(at)}), "api_data", {"number": "page", "start": 0}),
        (
            counted("skip", 0, 1, lambda _: {"total": 7, "limit": 3}),
            "api_data",
            {"number": "offset", "start": 0, "step": 3},
        ),
    ],
)
def test_init_registers_json_with_the_paging_that_works(project, site, reply, table, how):
    site.routes["/"] = reply
    assert f"FROM {table} LIMIT" in init(project, f"{site.url}/?q=a").stderr
    assert yaml.safe_load(project.config.read_text())["sources"]["api"].get("next") == how
    answer = project.read("api")
    assert (answer.column(table, "id"), answer.kinds) == (IDS, [])


def test_init_finds_no_paging_in_a_feed_that_is_new_at_every_request(project, site):
    site.routes["/"] = lambda _: json.dumps([{"id": f"{len(site.hits)}-{at}"} for at in range(3)])
    init(project, site.url)
    assert "next" not in yaml.safe_load(project.config.read_text())["sources"]["api"]


def test_init_says_when_it_finds_no_way_to_the_next_page(project, site):
    site.routes["/"] = after_row("beyond", "has_more")
    assert "no way to the next page" in init(project, site.url).stderr
    assert project.read("api").kinds == ["paging"]


@pytest.mark.parametrize(
    ("body", "said"), [('{"error": "no key"}', "no key"), ('{"data": [1', "the JSON at")]
)
def test_init_registers_no_error_and_no_broken_json(project, site, body, said):
    site.routes["/"] = body
    assert said in init(project, site.url).stderr
    assert not project.config.exists()
