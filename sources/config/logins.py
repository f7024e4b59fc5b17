"""The entries of `logins:`, and which of them a source or an address is read with."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sources.config.document import Document, nearest
from sources.config.model import CookiesLogin, FollowPages, FormLogin, HttpConfig, SourceConfig
from sources.problems import ConfigError


@dataclass(frozen=True)
class Login:
    name: str
    config: FormLogin | CookiesLogin
    folder: Path
    """What its path is relative to."""
    where: str


class HttpWithLogin(HttpConfig):
    """Whatever fetches with a source's settings, such as learning or the studio, is logged in by them."""

    login: Login


def logins_of(
    entries: Mapping[str, FormLogin | CookiesLogin], folder: Path, document: Document
) -> dict[str, Login]:
    return {name: Login(name, each, folder, document.where("logins", name)) for name, each in entries.items()}


def named_login(name: str, logins: Mapping[str, Login], where: str) -> Login:
    for login in logins.values():
        if login.name.lower() == name.lower():
            return login
    raise ConfigError(f"{where}: `logins:` has no entry {name}. {nearest(name, logins)}")


def login_name(name: str, sources: Mapping[str, SourceConfig]) -> str | None:
    """A source without a login of its own has that of the source whose links it follows."""
    for _ in sources:  # sources that follow each other in a ring are refused later
        config = sources[name]
        if config.login is not None or not isinstance(config.pages, FollowPages):
            return config.login
        table = f"{config.pages.follow.partition('.')[0].lower()}_"
        name = max((each for each in sources if table.startswith(f"{each.lower()}_")), key=len, default=name)
    return None


def with_login(http: HttpConfig, login: Login | None) -> HttpConfig:
    if login is None:
        return http
    return HttpWithLogin.model_construct(http.model_fields_set, **{**dict(http), "login": login})


def login_in(http: HttpConfig) -> Login | None:
    return http.login if isinstance(http, HttpWithLogin) else None
