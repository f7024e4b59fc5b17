"""The request for the page after this one, by the source's `next`."""

from __future__ import annotations

from sources.config.model import NextButton, NextCursor, NextHeader, NextNumber
from sources.crawl.pages import Page, Pages, Start
from sources.crawl.signs import header_links
from sources.crawl.site import Site
from sources.problems import SourceError
from sources.tables.paging_fields import flag_in
from sources.web import urls
from sources.web.exchange import Request


class NextPage:
    def __init__(self, site: Site, start: Start, pages: Pages) -> None:
        self._site = site
        self._request_for = start.request_for
        self._pages = pages

    def value(self, page: Page) -> str:
        """The link or cursor that `next` names. Empty, if the page has none or its `while` flag is off."""
        fields, record = self._site.opened.paging, page.record or {}
        if isinstance(self._site.source.config.next, NextHeader):
            return header_links(page.response.link).get("next", "")
        if flag_in(record, fields.flag) is False:
            return ""
        if fields.cursor:
            return fields.cursor.value(record) or ""
        return (record.get(fields.next or "") or "").strip()

    def may_go_on(self, page: Page) -> bool:
        return isinstance(self._site.source.config.next, NextNumber | NextButton) or bool(self.value(page))

    def request(self, page: Page) -> Request | None:
        """None if the page has no way on, or points at itself."""
        how, value = self._site.source.config.next, self.value(page)
        if isinstance(how, NextNumber) and self._request_for:
            return self._request_for(how.start + page.number * how.step)
        if isinstance(how, NextButton):
            request = self._pages.forms(page.response).click(how.button, page.number + 1)
        elif not value:
            return None
        elif isinstance(how, NextCursor) and self._request_for:
            request = self._request_for(value)
        elif isinstance(how, NextHeader):
            request = self._address(page, page.response.final_url, value)
        else:
            request = self._link(page, value)
        if request and not isinstance(how, NextCursor):
            request = self._pages.checked(request, page.response)
        return None if request in (page.request, Request(page.response.final_url)) else request

    def may_be_scripted(self, page: Page) -> bool:
        """Of a page with no way on: whether it has a Next that does nothing here, or lacks the button."""
        how, value = self._site.source.config.next, self.value(page)
        if isinstance(how, NextButton):
            return not self._pages.forms(page.response).is_switched_off(how.button.replace("{page}", "1"))
        return bool(value) and isinstance(how, str) and self._link(page, value) is None

    def _link(self, page: Page, value: str) -> Request | None:
        """The `next` field may hold an address, a script, or the label of a button."""
        if value.lower().startswith("javascript:") or (value[0] == "#" and value[1:2] not in ("/", "!")):
            return self._pages.forms(page.response).follow(value)
        if not any(sign in value for sign in "/?=.:"):
            forms = self._pages.forms(page.response)
            if forms.has_control(value):
                return forms.click(value, page.number + 1)
        return self._address(page, page.base, value)

    def _address(self, page: Page, base: str, value: str) -> Request:
        try:
            return Request(urls.resolve(base, value, page.charset))
        except ValueError as error:
            raise SourceError(
                f"The next link of {page.url}, {value[:200]}, is broken: {error}.", "refused", page.url
            ) from None
