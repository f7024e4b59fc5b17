"""The pages that a sitemap lists, through any sitemap indexes."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from xml.parsers import expat

from sources.crawl.site import Site
from sources.problems import SourceError
from sources.web import urls
from sources.web.codings import TooLarge, Undecodable, inflate
from sources.web.exchange import Request, Response
from sources.web.session import Visitor


def sitemap_links(site: Site, url: str, patterns: list[str]) -> Iterator[tuple[str, str] | SourceError]:
    """Each page that matches, with the sitemap that lists it. A sitemap is fetched when it is reached."""
    visitor = Visitor(frozenset([urls.origin(url)]))
    waiting, seen, listed, matched = deque([(url, url)]), {url}, None, False
    while waiting:
        sitemap, above = waiting.popleft()
        try:
            site.session.check_host(sitemap, above)
            with site.page(
                site.key(sitemap), partial(site.session.fetch, Request(sitemap), visitor)
            ) as response:
                is_index, links = _parse(response, site.source.http.max_size)
        except SourceError as error:
            yield error
            continue
        for link in links:
            if link in seen:
                continue
            seen.add(link)
            if is_index:
                waiting.append((link, response.final_url))
            elif not patterns or urls.matches(link, patterns):
                matched = True
                yield link, response.final_url
            else:
                listed = link
    if listed and not matched:
        yield SourceError(f"No page of {url} fits `match`. One that it lists is {listed}.", "missing", url)


def _parse(response: Response, max_size: int) -> tuple[bool, list[str]]:
    """Whether it is an index, and its addresses. The protocol allows XML or lines of text, gzipped or not."""
    try:
        if response.is_missing:
            raise ValueError(f"it answered {response.status}")
        body = inflate(response.body, max_size) if response.body.startswith(b"\x1f\x8b") else response.body
        body = body.removeprefix(b"\xef\xbb\xbf").strip()
        root, links = ("urlset", body.decode().split()) if body.startswith(b"http") else _xml(body)
        if root not in ("urlset", "sitemapindex"):
            raise ValueError(f"it is an <{root}> document")
        return root == "sitemapindex", [urls.resolve(response.final_url, link) for link in links if link]
    except TooLarge:
        message = f"{response.url} is larger than the limit for a page. Raise `max_size` under `http:`."
        raise SourceError(message, "limit", response.url) from None
    except (ValueError, expat.ExpatError, Undecodable) as error:
        message = f"{response.url} is not a sitemap: {error}. The site's robots.txt may name its sitemap."
        raise SourceError(message, "unreadable", response.url) from error


def _xml(body: bytes) -> tuple[str, list[str]]:
    path: list[str] = []
    roots: list[str] = []
    links: list[list[str]] = []

    def begin(name: str, _: object) -> None:
        path.append(name.rpartition(":")[2])
        roots[:] = path[:1]
        if len(path) == 3 and path[2] == "loc":  # deeper ones are images and videos
            links.append([])

    def text(data: str) -> None:
        if len(path) == 3 and path[2] == "loc":
            links[-1].append(data)

    def refuse(*_: object) -> None:
        raise ValueError("it declares entities")

    parser = expat.ParserCreate()
    parser.StartElementHandler = begin
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = text
    parser.EntityDeclHandler = refuse
    parser.Parse(body, True)
    return roots[0], ["".join(parts).strip() for parts in links]
