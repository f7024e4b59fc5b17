"""What a seed stands for: the files to read, or the first request of each chain.

Each kind of `pages` is one method here that gives jobs; nothing after this knows the kinds apart.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from urllib.parse import quote, urlencode

from sources.config.model import FormPages, NextNumber, PostPages, SitemapPages, WarcPages
from sources.config.templates import addresses, fill, fill_json, paging_placeholder, placeholders
from sources.crawl.chain import Chain
from sources.crawl.jobs import Job, Settled
from sources.crawl.pages import Start
from sources.crawl.saved import saved_pages, unmatched
from sources.crawl.site import Site
from sources.crawl.sitemaps import sitemap_links
from sources.problems import Problem, SourceError
from sources.schema import Seed
from sources.web import urls
from sources.web.exchange import Request


def jobs_of(site: Site, seed: Seed) -> Iterator[Job]:
    config = site.source.config
    if seed.url is not None:
        return iter([_followed(site, seed, seed.url)])
    jobs: Iterator[Job] = (
        job for address in addresses(config.pages) for job in _configured(site, seed, address)
    )
    if isinstance(config.pages, list | WarcPages):
        jobs = _at_least_one(site, seed, jobs)
    return _limited(site, jobs, config.max_pages) if config.max_pages and not config.next else jobs


def _limited(site: Site, jobs: Iterator[Job], most: int) -> Iterator[Job]:
    """Looking for one more job could cost a request, so reaching the limit counts as leaving some out."""
    for number, job in enumerate(islice(jobs, most), 1):
        site.is_limited |= number == most
        yield job


def _at_least_one(site: Site, seed: Seed, jobs: Iterator[Job]) -> Iterator[Job]:
    """Archives with no page at all for a source mean a wrong pattern, not an empty table."""
    found = False
    for job in jobs:
        remark = job.outcome if isinstance(job, Settled) else None
        found = found or not isinstance(remark, Problem) or remark.kind == "missing"
        yield job
    if not found:
        yield unmatched(site.source, seed)


def _configured(site: Site, seed: Seed, address: str) -> Iterator[Job]:
    config = site.source.config
    template = site.credentials.site_expanded(address)
    if not urls.is_web(template) or site.source.is_archive(template):
        yield from saved_pages(site, template, seed)
        return
    request_for = partial(_request, site, template, seed)
    try:
        request = request_for(config.next.start if isinstance(config.next, NextNumber) else "")
    except ValueError as error:
        message = f"{fill(template, dict(seed.inputs) | _paging(site, ''))} is not a URL: {error}."
        yield _dead(site, seed, None, message)
        return
    homes = frozenset([urls.origin(request.url)])
    if isinstance(config.pages, SitemapPages):
        for found in sitemap_links(site, request.url, config.pages.match):
            if isinstance(found, SourceError | Problem):
                yield Settled(found)
            else:
                yield _link(site, Seed(seed.inputs, found[0], found[1], soft=True), found[0], found[1], homes)
        return
    form = None
    if isinstance(config.pages, FormPages):
        form = config.pages.model_copy(
            update={"fields": _fields(site, config.pages.fields, dict(seed.inputs))}
        )
    counted = request_for if paging_placeholder(config) else None
    yield Chain(site, Start(seed, request, request.url, homes, form, counted))


def _request(site: Site, template: str, seed: Seed, page: int | str) -> Request:
    pages, values = site.source.config.pages, dict(seed.inputs) | _paging(site, page)
    url = _url(template, values)
    if page == "" and (cursor := paging_placeholder(site.source.config)):
        head, _, query = url.partition("?")  # the first page has no cursor, so it is not sent
        own = {
            each.partition("=")[0] + "="
            for each in template.partition("?")[2].split("&")
            if cursor in placeholders(each)
        }
        url = "?".join(filter(None, (head, "&".join(each for each in query.split("&") if each not in own))))
    if not isinstance(pages, PostPages):
        return Request(url)
    if pages.json_body is None:
        return Request(url, urlencode(_fields(site, pages.fields, values)).encode())
    numbers = dict.fromkeys(_paging(site, page), page) if isinstance(page, int) else {}
    body = fill_json(pages.json_body, partial(_filled, site, values=values), numbers)
    return Request(url, json.dumps(body).encode(), "application/json")


def _url(template: str, values: Mapping[str, str]) -> str:
    """A value is one piece of the URL, whatever it holds."""
    return urls.normalise(fill(template, values, _escaped))


def _escaped(value: str) -> str:
    return "%2E" * len(value) if value in (".", "..") else quote(value, safe="", errors="replace")


def _paging(site: Site, page: int | str) -> dict[str, str]:
    name = paging_placeholder(site.source.config)
    return {name: str(page)} if name else {}


def _fields(site: Site, fields: Mapping[str, str], values: Mapping[str, str]) -> dict[str, str]:
    return {name: _filled(site, template, values) for name, template in fields.items()}


def _filled(site: Site, template: str, values: Mapping[str, str]) -> str:
    return fill(template, values, around=site.credentials.expand)


def _followed(site: Site, seed: Seed, link: str) -> Job:
    """Where a link may lead, and who gets credentials, depends on whose link it is."""
    try:
        url = urls.normalise(link)
    except ValueError as error:
        return _dead(site, seed, link, f"The link {link[:200]} is broken: {error}.")
    lineage = site.opened.lineage
    root = lineage[0].config if lineage else None
    found_on = seed.found_on if seed.found_on and urls.is_web(seed.found_on) else None
    if root and root.file and len(lineage) == 1:  # the user's own list of addresses
        homes = [url] if site.source.config.http.headers else []
        return _link(site, seed, url, url, frozenset(map(urls.origin, homes)))
    if root is None:
        return _link(site, seed, url, found_on, frozenset([urls.origin(found_on or "")]))
    templates = [site.credentials.site_expanded(each) for each in addresses(root.pages)]
    values = dict(seed.inputs)
    homes = [
        _url(each, dict.fromkeys(placeholders(each), "0") | values) for each in templates if urls.is_web(each)
    ]
    base = root.base_url and urls.normalise(root.base_url)
    return _link(site, seed, url, found_on or base, frozenset(map(urls.origin, [*homes, base or ""])))


def _link(site: Site, seed: Seed, url: str, found_on: str | None, homes: frozenset[str]) -> Job:
    if not urls.is_web(url):
        cure = (
            " For links on saved pages, set `base_url` on their source."
            if url.startswith("file:") and not found_on
            else ""
        )
        return _dead(
            site, seed, url, f"The link {url[:200]} is no http(s) address, so it was not followed.{cure}"
        )
    try:
        site.session.check_host(url, found_on)
    except SourceError as error:
        return Settled(error)
    above = site.crawl.trails.get((seed.found_on or "", seed.inputs))
    return Chain(site, Start(seed, Request(url), url, homes, above=above))


def _dead(site: Site, seed: Seed, url: str | None, message: str) -> Job:
    if seed.soft:
        return Settled(Problem(url, site.source.name, None, "missing", message))
    return Settled(SourceError(f"{site.source.where}: {message}", "missing", url))
