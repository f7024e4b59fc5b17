"""Pages that are asked for one by one, outside any source: by `learn`, `extract` and examples files."""

from collections.abc import Generator
from pathlib import Path

from sources.config.model import HttpConfig, RenderConfig
from sources.config.templates import fill_steps, placeholders, step_templates
from sources.problems import SourceError
from sources.web import urls
from sources.web.browser.chromium import Chromium
from sources.web.browser.tab import Tab, rendered, rendered_file
from sources.web.credentials import Credentials
from sources.web.decoding import decode
from sources.web.exchange import Request, Response
from sources.web.logged_out import is_sent_to_login, login_needed
from sources.web.pacing import Gate
from sources.web.session import Session, Visitor
from sources.web.traffic import Traffic


class SingleFetcher:
    def __init__(
        self, http: HttpConfig | None, render: bool | RenderConfig, gates: dict[str, Gate] | None = None
    ) -> None:
        self._http = http or HttpConfig()
        self._render = RenderConfig() if render is True else render or None
        self._typed = step_templates(self._render)
        if unknown := [f"{name}: VALUE" for text in self._typed for name in placeholders(text)]:
            raise SourceError(
                f"The `steps` need values to show a page. Add `sample: {{{', '.join(unknown)}}}`."
            )
        self._traffic = Traffic(None, {} if gates is None else gates)
        self._chromium = Chromium(self._traffic.stopped)

    def render_file(self, path: Path, text: str) -> str:
        return rendered_file(self._chromium, path, text, self._render or RenderConfig(), self._http)

    def fetch(self, name: str) -> Response:
        url, session, visitor = self._visit(name)
        response = session.logged_in(visitor, lambda: self._fetched(url, session, visitor))
        text = decode(response.body, url, response.content_type)
        if not session.login and is_sent_to_login(url, response.final_url, text):
            raise login_needed(url, response.final_url, text)
        return response

    def scrolled(self, name: str) -> Generator[str, None, None]:
        """The page's HTML at each stop on the way to its bottom."""
        url, session, visitor = self._visit(name)
        with Tab.of(self._chromium, session.fetch(Request(url), visitor), session, visitor) as tab:
            tab.load(RenderConfig())
            for _ in tab.scroll_down():
                yield tab.html()

    def _visit(self, name: str) -> tuple[str, Session, Visitor]:
        credentials = Credentials(self._http.headers, [name, *self._typed], "this URL")
        try:
            url = urls.normalise(credentials.site_expanded(name))
        except ValueError as error:
            raise SourceError(f"{name} is not a URL: {error}.") from None
        session = Session(self._traffic, self._http, credentials, None)
        return url, session, Visitor(frozenset([urls.origin(url)]))

    def _fetched(self, url: str, session: Session, visitor: Visitor) -> Response:
        response = session.fetch(Request(url), visitor)
        if response.is_missing:
            raise SourceError(
                f"{url} answered {response.status}: there is no such page. Check the address.", "missing", url
            )
        if self._render:
            how = fill_steps(self._render, {}, session.credentials.expand)
            response = rendered(self._chromium, response, how, session, visitor)
            session.check_login(visitor, response.final_url, response.status, response)
        return response

    def close(self) -> None:
        self._traffic.close()
        self._chromium.close()
