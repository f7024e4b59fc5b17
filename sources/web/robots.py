"""What a site's robots.txt allows, as RFC 9309 has it."""

import re
import time
from http import HTTPStatus

from protego import Protego

from sources.problems import SourceError
from sources.web import urls
from sources.web.client import TRANSIENT, Client, Visitor
from sources.web.exchange import Request, Response

ROBOTS = "robots.txt"
"""What robots files are listed under in the store, in place of a source."""
_AGENT = "skipto"
_LIFETIME = 24 * 3600
_MOST_BYTES = 500 * 1024
_REDIRECTS = 5
_VERSION = re.compile(rf"(user-agent[ \t]*:[ \t]*{_AGENT})/\S*", re.IGNORECASE)


def obey_robots(client: Client, url: str) -> float:
    """Refuse a URL that robots.txt forbids. Return the delay that it asks for."""
    origin, known = urls.origin(url), client.traffic.robots
    if origin not in known:
        with client.traffic.lock((ROBOTS, origin)):
            if origin not in known:
                try:
                    known[origin] = Protego.parse(_VERSION.sub(r"\1", _text(client, f"{origin}/{ROBOTS}")))
                except SourceError as error:
                    known[origin] = error
    rules = known[origin]
    if isinstance(rules, SourceError):
        message = str(rules).replace(f"Cannot fetch {rules.url}", f"Cannot fetch {url}")
        raise SourceError(message, rules.kind, url)
    if not rules.can_fetch(url, _AGENT):
        raise SourceError(
            f"{origin}/robots.txt asks programs not to fetch {url}. If you have the site's permission, add "
            "this to the source:\n  http: {robots: false}",
            "robots",
            url,
        )
    delay = rules.crawl_delay(_AGENT) or 0
    if delay > client.http.max_wait:
        raise SourceError(
            f"{origin}/robots.txt asks for {delay:,.0f} s between requests. To wait that long, raise "
            "`max_wait` under `http:`.",
            "robots",
            url,
        )
    return delay


def _text(client: Client, url: str) -> str:
    traffic = client.traffic
    response = traffic.store.get(url, ROBOTS) if traffic.store else None
    if response is None or not traffic.is_fresh(response.fetched_at, min(client.http.cache, _LIFETIME)):
        response = _fetched(client, url)
        if traffic.store:
            traffic.store.put(url, ROBOTS, response)
    return response.body[:_MOST_BYTES].decode("utf-8-sig", "replace")


def _fetched(client: Client, url: str) -> Response:
    """A 4xx allows everything, a 5xx nothing, and redirects may leave the site."""
    hops = iter(range(_REDIRECTS))
    last, reply = client.follow(
        Request(url),
        lambda hop: client.send(hop, Visitor(), counted=False),
        lambda hop, _: urls.is_web(hop.url) and next(hops, None) is not None,
        most=_REDIRECTS,
    )
    if reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR or reply.status in TRANSIENT:
        raise SourceError(
            f"{url} answered {reply.status_line}, so what the site allows is unknown. Try again later, "
            "or add this to the source:\n  http: {robots: false}",
            "robots",
            url,
        )
    return Response(url, last.url, reply.status, reply.body if reply.is_success else b"", time.time())
