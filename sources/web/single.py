"""Pages that are asked for one by one, outside any source: by `learn`, `extract` and examples files."""

from pathlib import Path
from typing import Self

from sources.config.model import HttpConfig, RenderConfig
from sources.config.templates import fill_steps, placeholders, step_templates
from sources.pages import Page, decode, read_file
from sources.problems import SourceError
from sources.web import urls
from sources.web.browser.chromium import Chromium
from sources.web.browser.tab import rendered, rendered_file
from sources.web.credentials import Credentials
from sources.web.exchange import Request
from sources.web.session import Session, Visitor
from sources.web.traffic import Traffic


class SinglePages:
    def __init__(self, http: HttpConfig | None, render: bool | RenderConfig) -> None:
        self._http = http or HttpConfig()
        self._render = RenderConfig() if render is True else render or None
        self._typed = step_templates(self._render)
        if unknown := [f"{name}: VALUE" for text in self._typed for name in placeholders(text)]:
            raise SourceError(f"The `steps` need values to show a page. Add `sample: {{{', '.join(unknown)}}}`.")
        self._traffic = Traffic(None, {})
        self._chromium = Chromium(self._traffic.stopped)

    def read(self, name: str) -> Page:
        if not urls.is_web(name):
            text = read_file(Path(name), self._http.max_size)
            if self._render:
                text = rendered_file(self._chromium, Path(name), text, self._render, self._http)
            return Page(name, text)
        credentials = Credentials(self._http.headers, [name, *self._typed], "this URL")
        try:
            url = urls.normalise(credentials.site_expanded(name))
        except ValueError as error:
            raise SourceError(f"{name} is not a URL: {error}.") from None
        session = Session(self._traffic, self._http, credentials, None)
        visitor = Visitor(frozenset([urls.origin(url)]))
        response = session.fetch(Request(url), visitor)
        if response.is_missing:
            raise SourceError(
                f"{url} answered {response.status}: there is no such page. Check the address.", "missing", url
            )
        if self._render:
            response = rendered(self._chromium, response, fill_steps(self._render, {}, credentials.expand), session, visitor)
        return Page(
            name, decode(response.body, url, response.content_type), response.final_url, response.link
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._traffic.close()
        self._chromium.close()
