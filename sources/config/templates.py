"""`{input}` placeholders in URLs, paths and form values."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from sources.config.model import (
    ClickStep,
    FilledClickStep,
    FillStep,
    FormPages,
    NextCursor,
    NextNumber,
    Pages,
    PostPages,
    RenderConfig,
    SitemapPages,
    SourceConfig,
    Step,
    WarcPages,
)

_PLACEHOLDER = re.compile(r"(?<!\$)\{([^\W\d]\w*)\}")


def templates(pages: Pages | None) -> list[str]:
    """Every text in `pages` that may hold placeholders; the URLs or paths come first."""
    if isinstance(pages, FormPages):
        return [pages.form, *pages.fields.values()]
    if isinstance(pages, PostPages):
        return [pages.post, *pages.fields.values(), *_texts(pages.json_body)]
    return addresses(pages)


def step_templates(render: RenderConfig | None) -> list[str]:
    """Every text in `steps` that may hold placeholders."""
    steps = render.steps if render else []
    values = [value for step in steps if isinstance(step, FillStep) for value in step.fill.values()]
    return [*(step.click for step in steps if isinstance(step, ClickStep)), *values]


def fill_steps(
    render: RenderConfig, values: Mapping[str, str], around: Callable[[str], str] = str
) -> RenderConfig:
    """The settings with these values in their steps. `around` is as in `fill`."""

    def filled(step: Step) -> Step:
        if isinstance(step, FillStep):
            return FillStep(
                fill={label: fill(text, values, around=around) for label, text in step.fill.items()}
            )
        if isinstance(step, ClickStep) and placeholders(step.click):
            return FilledClickStep.model_construct(click=fill(step.click, values), optional=step.optional)
        return step

    return render.model_copy(update={"steps": list(map(filled, render.steps))})


def addresses(pages: Pages | None) -> list[str]:
    """The URLs or paths that `pages` gives."""
    if isinstance(pages, list):
        return pages
    if isinstance(pages, SitemapPages):
        return [pages.sitemap]
    if isinstance(pages, WarcPages):
        return pages.warc
    return templates(pages)[:1] if isinstance(pages, FormPages | PostPages) else []


def placeholders(template: str) -> list[str]:
    return _PLACEHOLDER.findall(template)


def fill(
    template: str,
    values: Mapping[str, str],
    escape: Callable[[str], str] = str,
    around: Callable[[str], str] = str,
) -> str:
    """Put in the values through `escape`. The template's own text goes through `around`; no value does."""
    pieces = _PLACEHOLDER.split(template)
    return "".join(escape(values[each]) if index % 2 else around(each) for index, each in enumerate(pieces))


def fill_json(body: Any, filled: Callable[[str], str], numbers: Mapping[str, int]) -> Any:
    """Fill a JSON body's texts. One that is just the placeholder of one of `numbers` becomes that number."""
    if isinstance(body, dict):
        return {key: fill_json(value, filled, numbers) for key, value in body.items()}
    if isinstance(body, list):
        return [fill_json(value, filled, numbers) for value in body]
    if not isinstance(body, str):
        return body
    whole = _PLACEHOLDER.fullmatch(body)
    return numbers[whole[1]] if whole and whole[1] in numbers else filled(body)


def _texts(body: Any) -> Iterator[str]:
    if isinstance(body, str):
        yield body
    elif isinstance(body, dict | list):
        for value in body.values() if isinstance(body, dict) else body:
            yield from _texts(value)


def paging_placeholder(config: SourceConfig) -> str | None:
    """The placeholder that `next` sets, which is therefore no input."""
    if isinstance(config.next, NextNumber):
        return config.next.number
    return config.next.cursor if isinstance(config.next, NextCursor) else None
