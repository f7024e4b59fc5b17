"""The signs by which a site asks for a login."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from contextlib import suppress
from enum import Enum
from html import unescape
from urllib.parse import parse_qsl, unquote, urlsplit

from sources.problems import SourceError
from sources.web import urls
from sources.web.forms import Forms

_PASSWORD = re.compile(r"""type\s*=\s*["']?password""", re.IGNORECASE)
_LOGIN_PATH = re.compile(
    r"/(?:(?:wp-)?(?:log|sign)[-_]?[io]n|sso|authorize)(?:\.\w+)?/?(?:;|$)", re.IGNORECASE
)
_LOGIN_HOST = re.compile(r"(?:login|signin|sso|auth)\.")
_HREF = re.compile(r"""href\s*=\s*["']?([^"'\s>]+)""", re.IGNORECASE)
_REFRESH = re.compile(
    r"""<noscript\b.*?</noscript|<meta\b[^<>]*?\bcontent\s*=\s*["']\s*\d\s*[;,]\s*url\s*=\s*['"]?([^"'<>]+)""",
    re.IGNORECASE | re.DOTALL,
)
_MOST_BOXES = 3
"""A name, and perhaps an organisation and a code. A form with more edits an account."""


class Hint(Enum):
    """A sign that a site may also give to a visitor who is logged in."""

    FORBIDDEN = "forbidden"
    LINK = "link"
    DATA = "data"


class LoggedOut(SourceError):
    """Its message says what `url` did, such as "redirects to the login page"."""

    def __init__(self, url: str, sign: str, hint: Hint | None = None) -> None:
        super().__init__(f"{url} {sign}.", "fetch", url)
        self.hint = hint


def names_a_login(url: str) -> bool:
    return bool(_LOGIN_PATH.search(urlsplit(url).path) or _LOGIN_HOST.match(urls.host_of(url)))


def shows_login_form(text: str, url: str, fields: Collection[str] = ()) -> bool:
    """Whether the page has the form with these fields or, given none, any with a name and a password."""
    if not _PASSWORD.search(text):
        return False
    for passwords, boxes in Forms(text, url, "utf-8").boxes():
        if len(passwords) != 1 or len(boxes) > _MOST_BOXES:
            continue
        known = {*passwords, *boxes} & {*fields}
        if (passwords[0] in known and len(known) >= min(len(fields), 2)) if fields else len(boxes) == 1:
            return True
    return False


def is_sent_to_login(url: str, target: str, text: str | None = None) -> bool:
    """Whether a redirect names a login, or the way back and, if its `text` is known, leads to a form.

    A form alone would not do, since many pages have one in a corner.
    """
    if url == target or names_a_login(url):
        return False
    path, parts = urlsplit(url).path, urlsplit(target)
    ways = {value.removeprefix(urls.origin(url)).partition("?")[0] for _, value in parse_qsl(parts.query)}
    leads_back = path != parts.path and not ways.isdisjoint((path, unquote(path)))
    return names_a_login(target) or (leads_back and (text is None or shows_login_form(text, target)))


def refreshes_to(text: str, url: str) -> str | None:
    """Where a <meta> refresh leads within seconds. A later one only marks when the session will end."""
    with suppress(ValueError):
        return next((urls.resolve(url, unescape(link)) for link in _REFRESH.findall(text) if link), None)
    return None


def login_needed(url: str, login_url: str, text: str = "") -> SourceError:
    """With the entry to add, as far as the login page shows it."""
    address, entry = login_url.partition("?")[0], "{cookies: cookies.txt}  # exported from your browser"
    for passwords, boxes in Forms(text, login_url, "utf-8").boxes():
        if len(passwords) == 1 and all(passwords + boxes):
            fields = dict.fromkeys(boxes, "YOURS") | {passwords[0]: "${SITE_PASSWORD}"}
            entry = f"{{form: {json.dumps(address)}, fields: {json.dumps(fields, ensure_ascii=False)}}}"
    return SourceError(
        f"{url} redirects to a login page, {address}. Add a login to the config, and give a source that "
        f"is already there `login: site`:\n  logins:\n    site: {entry}",
        "fetch",
        url,
    )


def links_to(text: str, url: str, login: str) -> bool:
    """Whether the page offers the login page. A link that says more than where to return may log out."""
    target = urlsplit(login)
    if not (last := target.path.rstrip("/").rpartition("/")[2]) or last not in text:
        return False
    for link in (each for each in _HREF.findall(text) if last in each):
        with suppress(ValueError):
            found = urlsplit(urls.resolve(url, link))
            is_same = found[:3] == target[:3] and {*parse_qsl(target.query)} <= {*parse_qsl(found.query)}
            if is_same and (target.query or not found.query or re.search("=(/|%2F|http)", found.query)):
                return True
    return False
