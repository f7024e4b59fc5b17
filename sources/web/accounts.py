"""A login's state, which all the sources and queries of a process share. It is kept in memory only."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from typing import TypeVar

from sources.config.logins import Login
from sources.config.model import CookiesLogin, FormLogin
from sources.problems import SourceError
from sources.web.client import Client, Visitor
from sources.web.decoding import decode
from sources.web.exchange import Response
from sources.web.logged_out import (
    Hint,
    LoggedOut,
    is_sent_to_login,
    links_to,
    names_a_login,
    refreshes_to,
    shows_login_form,
)
from sources.web.login import (
    SETTLING,
    FormSubmission,
    Pass,
    Refused,
    exported_cookies,
    field_values,
    form_url,
)
from sources.web.traffic import LimitReached
from wrappers.page.phrases import says_missing

_T = TypeVar("_T")
_REFUSAL_SECONDS = 300
"""For so long a password that has failed is not sent again, since sites lock accounts."""
_accounts: dict[str, Account] = {}


def account_of(login: Login) -> Account:
    """A changed entry or password is another account."""
    config = login.config
    values = field_values(login, config) if isinstance(config, FormLogin) else {}
    return _accounts.setdefault(repr((login.name, login.folder, config, values)), Account(login))


class Account:
    def __init__(self, login: Login) -> None:
        self._login = login
        self._form = form_url(login, login.config) if isinstance(login.config, FormLogin) else None
        self._lock = threading.Lock()
        self._pass: Pass | None = None
        self._failure: SourceError | None = None
        """Of the last login, if no page has been read since."""
        self._failed_at = -math.inf
        self._idle_hints = set() if self._form else set(Hint)
        """Those that have turned out to mean nothing on this site."""

    def run(self, action: Callable[[Pass], _T], client: Client, visitor: Visitor) -> _T:
        """Do it logged in, and once more after a new login if it raises LoggedOut.

        The first action after a login runs alone. So if that one is turned away, the session cannot just
        have expired, and logging in again would not help.
        """
        spent: Pass | None = None
        while True:
            with self._lock:
                if self._pass is None or self._pass is spent:
                    return self._run_first(action, self._log_in(client, visitor))
                held = self._pass
            try:
                result = action(held)
            except LoggedOut:
                spent = held
            else:
                self._failure = None if self._pass is held else self._failure
                return result

    def check_redirect(self, url: str, target: str, *, is_closed: bool = False) -> None:
        """Where `target` may be fetched, a doubtful case is left to what that page shows."""
        is_login = names_a_login(target) and not names_a_login(url)
        if is_closed and not is_login:
            pages = filter(None, (self._form, self._pass.page if self._pass else None))
            is_login = is_sent_to_login(url, target) or any(
                each.partition("?")[0] == target.partition("?")[0] for each in pages
            )
        if is_login:
            raise LoggedOut(url, f"redirects to the login page {target.partition('?')[0]}")

    def check_status(self, url: str, status: int) -> None:
        if status == HTTPStatus.UNAUTHORIZED:
            raise LoggedOut(url, "answered 401 Unauthorized")
        if status == HTTPStatus.FORBIDDEN:
            self.suspect(LoggedOut(url, "answered 403 Forbidden", Hint.FORBIDDEN))

    def check_page(self, response: Response) -> None:
        config, url = self._login.config, response.final_url
        try:
            text = decode(response.body, url, response.content_type)
        except SourceError:
            return  # a gzipped sitemap, say
        if target := refreshes_to(text, url):
            self.check_redirect(url, target, is_closed=True)
        if config.logged_out_if:
            if says_missing(text, config.logged_out_if):
                raise LoggedOut(response.url, "has the `logged_out_if` text")
            return
        if shows_login_form(text, url, config.fields if isinstance(config, FormLogin) else ()):
            raise LoggedOut(response.url, f"shows a login form. {SETTLING[:-1]}")
        held = self._pass
        page = held.page if held and not held.is_linked and Hint.LINK not in self._idle_hints else None
        if page and links_to(text, url, page):
            self.suspect(LoggedOut(response.url, "links to the login page", Hint.LINK))

    def suspect(self, sign: LoggedOut) -> None:
        """Raise it, unless its hint has turned out to mean nothing."""
        if sign.hint and sign.hint not in self._idle_hints:
            raise sign

    def _log_in(self, client: Client, visitor: Visitor) -> Pass:
        config = self._login.config
        if isinstance(config, CookiesLogin):  # the file may have been exported again
            self._pass = exported_cookies(self._login, config, min(filter(None, visitor.homes), default=None))
            return self._pass
        if failure := self._failure:
            is_recent = isinstance(failure, Refused) and time.time() < self._failed_at + _REFUSAL_SECONDS
            if is_recent or self._failed_at >= client.traffic.began:
                raise type(failure)(str(failure), failure.kind, failure.url)
        try:
            self._pass, self._failure = FormSubmission(self._login, config, client, visitor).submit(), None
        except SourceError as error:
            if not isinstance(error, LimitReached):
                self._pass, self._failure, self._failed_at = None, error, time.time()
            raise
        return self._pass

    def _run_first(self, action: Callable[[Pass], _T], held: Pass) -> _T:
        while True:
            try:
                return action(held)
            except LoggedOut as sign:
                if sign.hint is None or sign.hint in self._idle_hints:
                    self._failure, self._failed_at = self._useless(sign), time.time()
                    raise self._failure from None
                self._idle_hints.add(sign.hint)

    def _useless(self, sign: LoggedOut) -> Refused:
        login = self._login
        if isinstance(login.config, CookiesLogin):
            cause = (
                f"the cookies of the login {login.name} do not open the site, or no longer. Log in with your "
                f"browser, and export them to {login.config.cookies} again."
            )
        else:
            cause = (
                f"the login {login.name} did not open the site. Check the user name and password in "
                "`fields`, and that the account may see the page. skipto did not try again."
            )
        return Refused(f"{login.where}: {cause} The sign: {sign}", "fetch", sign.url)
