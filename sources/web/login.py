"""The cookies of a new login: from submitting the site's form, or from a browser's file."""

from __future__ import annotations

import hashlib
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from sources.config.logins import Login
from sources.config.model import CookiesLogin, FormLogin
from sources.problems import ConfigError, SourceError
from sources.web import urls
from sources.web.client import TRANSIENT, Client, Visitor
from sources.web.cookie_files import read_cookies
from sources.web.cookies import Cookie, CookieJar
from sources.web.credentials import Credentials
from sources.web.decoding import text_and_charset
from sources.web.exchange import Reply, Request
from sources.web.forms import Forms
from sources.web.logged_out import links_to, shows_login_form
from wrappers.page.phrases import says_missing

_PASSWORD_NAME = re.compile(r"pass|pw|pin|secret", re.IGNORECASE)
_VARIABLE = re.compile(r"\$\{(\w+)\}")


class Refused(SourceError):
    """The site did not accept the login's fields."""


@dataclass(frozen=True, eq=False)
class Pass:
    """What one login gave."""

    cookies: CookieJar
    passwords: dict[str, str] = field(default_factory=dict)
    """By the name that stands for each."""
    page: str | None = None
    """Where the form was."""
    is_linked: bool = False
    """Whether the site links to that page even when one is logged in."""


def identity(login: Login) -> str:
    """Keeps the pages of different accounts apart. It is stored, so no password goes into it."""
    config = login.config
    if isinstance(config, CookiesLogin):
        return f"{login.name}\n{config.cookies}"
    expand = Credentials({}, [], login.where).expand
    named = [(name, text) for name, text in config.fields.items() if not _PASSWORD_NAME.search(name + text)]
    material = repr((login.name, config.form, sorted((name, expand(text)) for name, text in named)))
    return hashlib.sha256(material.encode()).hexdigest()


def login_for(url: str, logins: Iterable[Login]) -> Login | None:
    """The first that is for the site of this address."""
    return next((each for each in logins if urls.is_web(url) and _is_for(each, url)), None)


def _is_for(login: Login, url: str) -> bool:
    with suppress(ConfigError, ValueError):  # one that cannot be used is no reason to refuse other sites
        url = urls.normalise(url)
        if isinstance(login.config, FormLogin):
            return urls.may_leave_for(url, form_url(login, login.config), ())
        return any(_is_of_site(each, url) for each in read_cookies(_path(login, login.config)))
    return False


def form_url(login: Login, config: FormLogin) -> str:
    with suppress(ValueError):
        if urls.is_web(url := urls.normalise(Credentials({}, [], login.where).site_expanded(config.form))):
            return url
    raise ConfigError(f"{login.where}: `form` must be a URL that begins with http:// or https://.")


def field_values(login: Login, config: FormLogin) -> dict[str, str]:
    expand = Credentials({}, [], login.where).expand
    return {name: expand(text) for name, text in config.fields.items()}


def exported_cookies(login: Login, config: CookiesLogin, url: str | None) -> Pass:
    """The file must have a live cookie for `url`."""
    path = _path(login, config)
    cookies = read_cookies(path)
    own = [each for each in cookies if not url or _is_of_site(each, url)]
    if not any(each.expires > time.time() for each in own):
        lack = "only expired cookies" if own else "no cookie"
        raise ConfigError(
            f"{login.where}: {path} has {lack}{f' for {urls.host_of(url)}' if url else ''}. Log in with your "
            "browser, and export the site's cookies again."
        )
    return Pass(CookieJar(cookies))


def _is_of_site(cookie: Cookie, url: str) -> bool:
    """An address without `www.` often redirects to the one with it, or the other way."""
    host = urls.host_of(url).removeprefix("www.")
    return cookie.is_for(host) or cookie.is_for(f"www.{host}")


def _path(login: Login, config: CookiesLogin) -> Path:
    return login.folder / Path(config.cookies).expanduser()


class FormSubmission:
    """One try at a login form. The user asked for it by name, so robots.txt is not consulted."""

    def __init__(self, login: Login, config: FormLogin, source: Client, visitor: Visitor) -> None:
        self._login, self._config, self._url = login, config, form_url(login, config)
        credentials = Credentials({}, [config.form], login.where)
        credentials.public = source.credentials.public
        if visitor.is_home(self._url):
            credentials.private = source.credentials.private | credentials.private
        self._client = Client(source.traffic, source.http, credentials)
        self._visitor = Visitor(frozenset([urls.origin(self._url)]))
        self._allowed = [*source.http.allow_hosts, *config.allow_hosts, *map(urls.host_of, visitor.homes)]

    def submit(self) -> Pass:
        config, values = self._config, field_values(self._login, self._config)
        page, blank = self._client.follow(Request(self._url), self._send, self._towards_form)
        if not blank.is_success:
            raise self._failure(f"{self._url} answered {blank.status_line}. Check `form`, or try again later")
        text, charset = text_and_charset(blank.body, page.url, blank.headers.get("content-type"))
        forms = Forms(text, page.url, charset, self._client.credentials.reveal_field)
        try:
            request = forms.fill(values, config.name, config.button)
        except SourceError as error:
            raise self._failure(f"{error} If a script makes the form, use `cookies` instead") from None
        if request.body is None:
            raise self._failure(
                f"The form on {self._url} would put the password into a URL, so a script must be sending it. "
                "Log in with your browser, and use `cookies` instead"
            )
        masked = {name for passwords, _ in forms.boxes() for name in passwords}
        passwords = {
            variable[1] if (variable := _VARIABLE.fullmatch(config.fields[name])) else name: value
            for name, value in values.items()
            if name in masked or _PASSWORD_NAME.search(name + config.fields[name])
        }
        self._client.credentials.echoes.note_passwords(passwords)
        return replace(self._sent(request, page.url), passwords=passwords)

    def _sent(self, request: Request, page: str) -> Pass:
        """The page that a login leads on to may be missing or forbidden, though the login has worked."""

        def goes_on(hop: Request, _: str) -> bool:
            is_near = urls.is_web(hop.url) and urls.may_leave_for(hop.url, self._url, self._allowed)
            return is_near or hop.body is not None

        last, reply = self._client.follow(request, self._send, goes_on)
        is_direct, phrases = last.body is not None, self._config.logged_out_if
        if is_direct and (reply.status >= 500 or reply.status in TRANSIENT):
            raise self._failure(f"{self._url} answered {reply.status_line}. Try again later")
        text = reply.body.decode(errors="replace")
        with suppress(SourceError):
            text = text_and_charset(reply.body, last.url, reply.headers.get("content-type"))[0]
        is_linked = links_to(text, last.url, page)
        if is_direct and reply.status >= 400:
            raise self._refusal(f"it answered {reply.status_line}")
        if says_missing(text, phrases):
            raise self._refusal("it showed the `logged_out_if` text")
        if not phrases and shows_login_form(text, last.url, self._config.fields):
            raise self._refusal("it showed the form again", f" {SETTLING}")
        if not phrases and is_direct and is_linked and not (reply.set_cookies or reply.location):
            raise self._refusal("it set no cookie, and linked back to the form", f" {SETTLING}")
        return Pass(self._visitor.cookies, page=page, is_linked=is_linked)

    def _send(self, request: Request) -> Reply:
        if request.body is not None and not self._may_have_password(request.url):
            raise self._failure(
                f"The form on {self._url} would send the password to {urls.origin(request.url)}. If it is "
                f"meant for there, over HTTPS, give the login `allow_hosts: [{urls.host_of(request.url)}]`"
            )
        return self._client.send(request, self._visitor, once=request.body is not None)

    def _may_have_password(self, url: str) -> bool:
        is_downgrade = self._url.startswith("https:") and not url.startswith("https:")
        is_allowed = urls.is_web(url) and urls.may_leave_for(url, None, self._config.allow_hosts)
        return self._visitor.is_home(url) or (is_allowed and not is_downgrade)

    def _towards_form(self, hop: Request, _: str) -> bool:
        if not urls.is_web(hop.url) or not urls.may_leave_for(hop.url, self._url, self._allowed):
            raise self._failure(
                f"{self._url} redirects to another site, {urls.origin(hop.url) or hop.url[:40]}. To log in "
                f"there, add `allow_hosts: [{urls.host_of(hop.url)}]` to the login"
            )
        return True

    def _failure(self, cause: str) -> SourceError:
        message = f"{self._login.where}: cannot log in as {self._login.name}. {cause}."
        return SourceError(message, "fetch", self._url)

    def _refusal(self, sign: str, more: str = "") -> Refused:
        return Refused(
            f"{self._login.where}: {self._url} refused the login {self._login.name}: {sign}. Check the user "
            f"name and password in `fields`. skipto did not try again.{more}",
            "fetch",
            self._url,
        )


SETTLING = (
    "If the site does that when you are logged in too, add to the login a text that only those who are "
    "logged out see, like `logged_out_if: Please sign in`."
)
