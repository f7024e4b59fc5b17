"""Secrets from the environment: put into a request at the last moment, and taken out of all that is kept.

Everywhere else a secret is its own name, `${NAME}`.
"""

import base64
import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from importlib.metadata import PackageNotFoundError, version
from urllib.parse import quote, quote_plus, unquote

from sources.problems import ConfigError
from sources.web.echoes import Echoes

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_IN_URL = re.compile(r"\$%7B(\w+)%7D")
_SITE = re.compile(r"https?://[^/?#]*|\$\{\w+\}", re.IGNORECASE)
_USER = re.compile(r"(?<=://)([^/?#]*)@")
_SECRET_NAME = re.compile(r"token|key|secret|pass|auth|session|cookie|credential", re.IGNORECASE)
_PUBLIC_HEADERS = ("user-agent", "accept", "accept-language")
_SHORTEST_IN_PAGES = 8


def user_agent() -> str:
    try:
        return f"skipto/{version('skipto')}"
    except PackageNotFoundError:
        return "skipto"


class Credentials:
    """What one source may tell its own site and no other."""

    def __init__(self, headers: Mapping[str, str], templates: Iterable[str], where: str) -> None:
        self._where = where
        self._in_requests: dict[str, str] = {}
        self.echoes = Echoes()
        self.public = {"user-agent": user_agent(), "accept": "*/*"}
        self.private: dict[str, str] = {}
        for template in templates:
            site = _SITE.match(template)
            if site and (user := _USER.search(self.expand(site[0]))):
                login = unquote(user[1]) if ":" in user[1] else f"{unquote(user[1])}:"
                self.private["authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
            rest = template[site.end() :] if site and site[0] != template else template
            self._in_requests |= {name: self._value(name) for name in _VARIABLE.findall(rest)}

        hidden = dict(self._in_requests)
        for name, template in headers.items():
            value = self.expand(template).strip()
            if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not (value.isascii() and value.isprintable()):
                raise ConfigError(f"{where}: the header {name} must be one line of ASCII text.")
            is_public = name.lower() in _PUBLIC_HEADERS
            (self.public if is_public else self.private)[name.lower()] = value
            if not is_public:
                hidden |= {each: self._value(each) for each in _VARIABLE.findall(template)}
        for name, value in self.private.items():
            if _SECRET_NAME.search(name) and (token := value.rpartition(" ")[2]) not in hidden.values():
                hidden[name.replace("-", "_")] = token
        # Replacing a short or plain word, such as a language or a city, would damage the pages.
        self._in_pages = [
            (spelling.encode(), f"${{{name}}}".encode())
            for name, value in sorted(hidden.items(), key=lambda item: -len(item[1]))
            if len(value) >= _SHORTEST_IN_PAGES
            and (_SECRET_NAME.search(name) or (" " not in value and not value.isalpha()))
            for spelling in _spellings(value)
        ]
        material = repr([sorted(each.items()) for each in (self.private, self._in_requests)])
        self.fingerprint = hashlib.sha256(material.encode()).hexdigest() if self.private or hidden else ""

    def expand(self, template: str) -> str:
        """Text from the config, with its variables' values."""
        return _VARIABLE.sub(lambda match: self._value(match[1]), template)

    def site_expanded(self, template: str) -> str:
        """A configured URL with its host spelled out, and without a user name and password."""
        site = _SITE.match(template)
        if not site:
            return template
        head = _USER.sub("", self.expand(site[0]))
        if "?" in head:
            raise ConfigError(
                f"{self._where}: {site[0]} holds a whole URL, which would show in `_url`. Write the URL "
                "in the config, with a variable for the secret alone."
            )
        return head + template[site.end() :]

    def reveal_url(self, url: str) -> str:
        known, url = self._in_requests, self.echoes.reveal_url(url)
        return _IN_URL.sub(lambda m: quote(known[m[1]], safe="") if m[1] in known else m[0], url)

    def reveal_field(self, value: str) -> str:
        """A form value from a page of the source's own site, which may have echoed a secret."""
        return _VARIABLE.sub(lambda match: self._in_requests.get(match[1], match[0]), value)

    def conceal_url(self, url: str) -> str:
        for name, value in self._in_requests.items():
            for spelling in _spellings(value):
                url = re.sub(rf"(?<=[=/]){re.escape(spelling)}(?=[&/?#]|$)", f"$%7B{name}%7D", url)
        return self.conceal(url.encode()).decode().replace("{", "%7B").replace("}", "%7D")

    def conceal(self, body: bytes) -> bytes:
        for secret, name in self._in_pages:
            body = body.replace(secret, name)
        return self.echoes.conceal(body)

    def are_in(self, body: bytes) -> bool:
        return any(
            each.encode() in body for value in self._in_requests.values() for each in _spellings(value)
        )

    def _value(self, name: str) -> str:
        if not (value := os.environ.get(name, "").strip()):
            raise ConfigError(
                f"{self._where}: the environment variable {name} is not set. Set it and try again."
            )
        return value


def _spellings(value: str) -> list[str]:
    return list(dict.fromkeys((value, quote(value, safe=""), quote(value), quote_plus(value))))
