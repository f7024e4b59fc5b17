"""Landmarks of a site's template, by which its pages can be told from a stranger's."""

from collections.abc import Iterator, Sequence

from wrappers.induction.setting import Setting
from wrappers.induction.terminals import tag_choices
from wrappers.page.markup import attributes, opening
from wrappers.rules.interpreted import Page
from wrappers.rules.syntax import Landmark, Tag

_EACH_END = 4


def template_of(pages: Sequence[Page], lists: Sequence[range], setting: Setting) -> tuple[Landmark, ...]:
    """Choose landmarks that all pages share, from the top and the foot of the first, outside its lists."""
    page = pages[0]
    outside = [at for at in range(len(page.tokens)) if not any(page.starts[at] in span for span in lists)]
    chosen: dict[Landmark, None] = {}
    for landmarks in (_tags, _words):
        for order in (outside, outside[::-1]):
            count = len(chosen)
            for landmark in landmarks(page, order[:3000], setting):
                if len(chosen) < min(count + _EACH_END, 2 * _EACH_END) and all(
                    p.indexes(landmark) for p in pages
                ):
                    chosen[landmark] = None
    return tuple(chosen)


def _tags(page: Page, tokens: Sequence[int], _: Setting) -> Iterator[Landmark]:
    for at in tokens:
        if page.names[at] not in ("", "html", "meta", "script", "style", "link"):
            for terminal, risk, _named in tag_choices(opening(page.tokens[at])):
                if isinstance(terminal, Tag) and terminal.attributes and not risk:
                    yield (terminal,)
                    break
            else:
                link = attributes(page.tokens[at]).get("href", "")
                if 1 < len(link) < 60 and link.replace("/", "").replace(".", "").isalpha():
                    yield (Tag(page.names[at], (("href", link),)),)


def _words(page: Page, tokens: Sequence[int], setting: Setting) -> Iterator[Landmark]:
    for at in tokens:
        if at and page.names[at - 1] and page.tokens[at].isalpha() and (page, at) not in setting.data:
            yield Tag(page.names[at - 1]), page.tokens[at]
