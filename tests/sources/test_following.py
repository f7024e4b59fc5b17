"""Links from one table to the pages of another, and sitemaps."""

import gzip

import pytest

from sources.problems import ConfigError, SourceError
from tests.sources.loopback import Reply, redirect
from tests.sources.project import detail, details, listing


def test_links_are_normalised_alike_and_each_gives_one_row(project, site):
    links = ["a b", "a%20b#top", "../d/é", f"{site.url.upper()}/d/./c?x=1&y=2"]
    site.routes = {"/": listing(*"wxyz", links=links, extra='<base href="/d/">'), "*": details}
    answer = project.guide(f"{site.url}/", review="").read("review")
    wanted = [f"{site.url}/d/{end}" for end in ("a%20b", "%C3%A9", "c?x=1&y=2")]
    assert answer.column("review", "_url") == wanted
    assert answer.column("guide_results", "link") == [wanted[0], *wanted]
    assert answer.column("guide_results", "link_text") == links
    assert site.count("/d/") == 3


def test_a_dead_or_unfollowable_link_is_a_problem_and_no_row(project, site):
    saved = project.write("secret.html", detail("secret"))
    links = ["/r/a", "/gone", "/closed", "javascript:open(1)", saved.as_uri(), "mailto:a@example.com"]
    site.routes = {
        "/": listing(*"abcdef", links=links),
        "/r/a": details,
        "/closed": "<p>No <b>such</b>\nplace",
    }
    answer = project.guide(f"{site.url}/", review="missing_if: No such place").read("review")
    assert (answer.column("review", "name"), answer.kinds) == (["a"], ["missing"] * 5)
    assert answer.reader.complete


def test_many_links_all_dead_fail(project, site):
    site.routes["/"] = listing(*"abcdef")
    with pytest.raises(SourceError, match="All 6 links that review followed are dead"):
        project.guide(f"{site.url}/", review="").read("review")


@pytest.mark.parametrize("by_redirect", [False, True])
def test_another_site_is_refused_until_it_is_allowed(project, site, other, by_redirect):
    other.routes["*"] = details
    away = f"{other.url}/r/a"
    site.routes = {"/": listing("a", links=["/out" if by_redirect else away]), "/out": redirect(away)}
    with pytest.raises(SourceError, match=r"source review:\n  allow_hosts: \[localhost\]"):
        project.guide(f"{site.url}/", review="").read("review")
    assert other.log == []
    (row,) = project.guide(f"{site.url}/", review="allow_hosts: [local*]").read("review").tables["review"]
    assert (row["_url"], row["_final_url"]) == (f"{site.url}/out" if by_redirect else away, away)


@pytest.mark.parametrize(("to", "said"), [("/", "more than 10 times"), ("file:///saved.html", "no http")])
def test_a_redirect_that_loops_or_leaves_the_web_fails(project, site, to, said):
    site.routes["/"] = redirect(to)
    with pytest.raises(SourceError, match=said):
        project.guide(f"{site.url}/").read()


def test_links_are_followed_to_any_depth_with_their_inputs(project, site):
    site.routes = {"/": listing("a"), "/r/a": detail("a", more="chef"), "/r/chef": detail("Ann")}
    project.guide(f"{site.url}/?q={{q}}", "inputs: {q: [x, y]}", review="")
    chef = "  chef: {wrapper: detail.yaml, pages: {follow: review.more}}\n"
    project.write("sources.yaml", project.config.read_text() + chef)
    answer = project.read("chef", refresh=True)
    assert [(row["name"], row["q"]) for row in answer.tables["chef"]] == [("Ann", "x"), ("Ann", "y")]
    assert answer.column("review", "more") == answer.column("chef", "_url")
    assert site.count("/r/chef") == 1


def test_links_are_followed_in_the_session_that_found_them_even_from_the_store(project, site):
    site.routes = {
        "/": Reply(listing("a"), headers={"Set-Cookie": "seen=1"}),
        "/r/a": lambda hit: details(hit) if hit.headers["Cookie"] == "seen=1" else Reply("", 403),
    }
    project.guide(f"{site.url}/", review="").read()
    assert project.read("review").column("review", "name") == ["a"]


def test_the_links_of_a_csv_file_may_lead_anywhere(project, site, other):
    site.routes["*"] = other.routes["*"] = details
    project.write("urls.csv", f"url\n{site.url}/a b\n{other.url}/c#x\n")
    project.write(
        "sources.yaml",
        "sources: {urls: {file: urls.csv}, review: {wrapper: detail.yaml, pages: {follow: urls.url}}}",
    )
    answer = project.read("review")
    assert answer.column("review", "_url") == answer.column("urls", "url")
    assert len(answer.tables["review"]) == 2


def test_saved_pages_lead_to_live_ones_through_base_url(project, site):
    site.routes["*"] = details
    project.write("saved/1.html", listing("a"))
    answer = project.guide("saved/*.html", f'base_url: "{site.url}"', review="").read("review")
    assert answer.column("review", "_url") == [f"{site.url}/r/a"]


@pytest.mark.parametrize(
    ("follow", "said"),
    [
        ("guide_result.link", "Did you mean guide_results"),
        ("guide_results.lnk", "Did you mean link"),
        ("review.more", "its own pages"),
    ],
)
def test_a_wrong_follow_names_the_cure(project, follow, said):
    project.guide("a.html", review="")
    project.write("sources.yaml", project.config.read_text().replace("guide_results.link", follow))
    with pytest.raises(ConfigError, match=said):
        project.read("review")


def sitemap(root, entry, links):
    entries = "".join(
        f"<{entry}><loc>\n{link} </loc><i:image><i:loc>x.png</i:loc></i:image></{entry}>" for link in links
    )
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
    )


def on_sitemap(project, site, keys=""):
    pages = f'{{sitemap: "{site.url}/map.xml", {keys}}}'
    project.write("sources.yaml", f"sources: {{review: {{wrapper: detail.yaml, pages: {pages}}}}}")
    return project.read("review")


def test_a_sitemap_index_gives_each_matching_page_once(project, site):
    url = site.url
    site.routes = {
        "/map.xml": sitemap("sitemapindex", "sitemap", [f"{url}/1.xml.gz", f"{url}/2.txt", f"{url}/map.xml"]),
        "/1.xml.gz": Reply(
            gzip.compress(sitemap("urlset", "url", [f"{url}/r/a?x&amp;y", f"{url}/about"]).encode())
        ),
        "/2.txt": f"{url}/r/b\n{url}/r/a?x&y\n{url}/r/gone\n",
        "/r/a": details,
        "/r/b": details,
    }
    answer = on_sitemap(project, site, "match: /r/*")
    assert (answer.column("review", "name"), answer.kinds) == (["a", "b"], ["missing"])
    with pytest.raises(SourceError, match="fits `match`"):
        on_sitemap(project, site, "match: /z/*")


@pytest.mark.parametrize(
    "body", [None, "<html></html>", "<urlset><url>", '<!DOCTYPE a [<!ENTITY b "c">]><urlset/>']
)
def test_what_is_no_sitemap_fails(project, site, body):
    site.routes["/map.xml"] = body
    with pytest.raises(SourceError, match="is not a sitemap"):
        on_sitemap(project, site)


@pytest.mark.parametrize(
    "body",
    [
        "<rss><channel><link>/</link><item><link>/r/a</link></item><item><link>/r/b</link></item></channel></rss>",
        '<feed><link href="/"/><entry><link href="/r/a"/><link rel="edit" href="/r/x"/></entry>'
        '<entry><link rel="alternate" href="/r/b"/></entry></feed>',
        "<urlset><url><loc>/r/a?x=1&y=2</loc></url><url><loc><![CDATA[/r/b?x&y]]></loc></url></urlset>",
        b"<urlset><url><loc>/r/a?q=caf\xe9</loc></url><url><loc>/r/b</loc></url></urlset>",
    ],
    ids=["RSS", "Atom", "a bare ampersand", "a stray byte"],
)
def test_feeds_and_carelessly_written_sitemaps_are_read(project, site, body):
    site.routes = {"/map.xml": Reply(body), "*": details}
    answer = on_sitemap(project, site)
    assert (answer.column("review", "name"), answer.kinds) == (["a", "b"], [])
    assert "amp" not in "".join(hit.target for hit in site.hits)


def test_a_bad_entry_of_a_sitemap_is_a_problem_and_the_rest_are_read(project, site):
    site.routes = {"/map.xml": sitemap("urlset", "url", ["/r/a", "http://[broken/", "/r/b"]), "*": details}
    answer = on_sitemap(project, site)
    assert (answer.column("review", "name"), answer.kinds) == (["a", "b"], ["missing"])
    assert "http://[broken/" in answer.reader.problems[0].message


def test_a_sitemap_may_be_as_large_as_the_protocol_allows(project, site):
    body = sitemap("urlset", "url", ["/r/a"]).encode()
    body = body.replace(b"<url>", b" " * (50 * 2**20 - len(body)) + b"<url>")
    site.routes = {"/map.xml": Reply(body), "*": details}
    assert on_sitemap(project, site).column("review", "name") == ["a"]


@pytest.mark.parametrize("pattern", ["/été/*", "/e\u0301te\u0301/*", "/%c3%a9t%c3%a9/*", "/?t?/a b"])
def test_match_may_spell_an_address_as_a_browser_shows_it(project, site, pattern):
    site.routes = {"/map.xml": sitemap("urlset", "url", ["/%C3%A9t%C3%A9/a b", "/hiver/b"]), "*": details}
    assert on_sitemap(project, site, f'match: "{pattern}"').column("review", "name") == ["a%20b"]
