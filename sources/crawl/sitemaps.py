"""The pages that a sitemap lists, through any sitemap indexes."""

import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from urllib.parse import quote
from xml.parsers import expat

from sources.crawl.site import Site
from sources.problems import Problem, SourceError
from sources.web import urls
from sources.web.codings import TooLarge, Undecodable, inflate
from sources.web.exchange import Request, Response
from sources.web.session import Session, Visitor

_MAX_SIZE = 50 * 2**20
"""What the protocol allows."""
_LINKS = {
    "urlset": ["url", "loc"],
    "sitemapindex": ["sitemap", "loc"],
    "rss": ["channel", "item", "link"],
    "RDF": ["item", "link"],
    "feed": ["entry", "link"],
}
"""Where each kind of document has its addresses."""
_NO_XML = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|(&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);))"
    r"|([\0-\x08\x0b\x0c\x0e-\x1f\udc80-\udcff])",
    re.DOTALL,
)


def sitemap_links(
    site: Site, url: str, patterns: list[str]
) -> Iterator[tuple[str, str] | SourceError | Problem]:
    """Each page that matches, with the sitemap that lists it. A sitemap is fetched when it is reached."""
    http = site.source.http
    if "max_size" not in http.model_fields_set:
        http = http.model_copy(update={"max_size": _MAX_SIZE})
    session = Session(site.traffic, http, site.credentials, site.source.name)
    visitor = Visitor(frozenset([urls.origin(url)]))
    waiting, seen, listed, matched = deque([(url, url)]), {url}, None, False
    while waiting:
        sitemap, above = waiting.popleft()
        try:
            session.check_host(sitemap, above)
            with site.page(site.key(sitemap), partial(session.fetch, Request(sitemap), visitor)) as response:
                is_index, entries = _parse(response, http.max_size)
        except SourceError as error:
            yield error
            continue
        for entry in filter(None, entries):
            try:
                link = urls.resolve(response.final_url, entry)
            except ValueError as error:
                message = f"{sitemap} lists {entry[:200]}, which was left out: {error}."
                yield Problem(sitemap, site.source.name, None, "missing", message)
                continue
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
        if body.startswith(b"http"):
            return False, body.decode(errors="replace").split()
        try:
            root, links = _xml(body)
        except expat.ExpatError:
            root, links = _xml(_escaped(body))
        return root == "sitemapindex", links
    except TooLarge:
        message = f"{response.url} is larger than the limit for a page. Raise `max_size` under `http:`."
        raise SourceError(message, "limit", response.url) from None
    except (ValueError, LookupError, expat.ExpatError, Undecodable) as error:
        message = f"{response.url} is not a sitemap: {error}. The site's robots.txt may name its sitemap."
        raise SourceError(message, "unreadable", response.url) from error


def _escaped(body: bytes) -> bytes:
    """Many sitemaps have addresses pasted into them as they are, with a bare `&` or a stray byte."""

    def escaped(match: re.Match[str]) -> str:
        return "&amp;" if match[1] else quote(match[2], errors="surrogateescape") if match[2] else match[0]

    return _NO_XML.sub(escaped, body.decode(errors="surrogateescape")).encode(errors="replace")


def _xml(body: bytes) -> tuple[str, list[str]]:
    root = ""
    path: list[str] = []
    links: list[list[str]] = []

    def begin(name: str, attributes: dict[str, str]) -> None:
        nonlocal root
        path.append(name.rpartition(":")[2])
        if (root := path[0]) not in _LINKS:
            raise ValueError(f"it is an <{root}> document")
        if path[1:] == _LINKS[root]:  # Atom has the address in an attribute, and other links beside it
            links.append([attributes.get("href", "") * (attributes.get("rel", "alternate") == "alternate")])

    def text(data: str) -> None:
        if path[1:] == _LINKS[root]:
            links[-1].append(data)

    def refuse(*_: object) -> None:
        raise ValueError("it declares entities")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = begin
    parser.EndElementHandler = lambda _: path.pop()
    parser.CharacterDataHandler = text
    parser.EntityDeclHandler = refuse
    parser.Parse(body, True)
    return root, ["".join(parts).strip() for parts in links]
