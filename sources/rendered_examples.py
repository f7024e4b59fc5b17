"""Example files run in Chromium for learning, unless they were saved with their scripts' work in them."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sources.examples import ExamplesFile, is_copy
from sources.pages import PageReader
from sources.problems import SourceError
from sources.web.urls import is_web
from wrappers.example import PIN_OCCURRENCE, Example, cells
from wrappers.page.markup import MARKUP, attributes, decode_attribute
from wrappers.page.visible import squeeze, visible

if TYPE_CHECKING:
    from sources.config.model import HttpConfig, RenderConfig


def rendered_examples(
    file: ExamplesFile, render: bool | RenderConfig, http: HttpConfig | None
) -> tuple[list[Example], list[SourceError]]:
    """The examples to learn from, and why any of their pages could not be rendered.

    Such a page is taken as it is: one that a browser saved often cannot run away from its site.
    """
    if not render:
        return list(file.examples), []
    examples, failures = [], []
    with PageReader(http, render) as pages:
        for example, path in zip(file.examples, file.files[1:], strict=True):
            try:
                examples.append(_rendered(example, path, pages))
            except SourceError as error:
                examples.append(example)
                failures.append(error)
    return examples, failures


def _rendered(example: Example, path: Path, pages: PageReader) -> Example:
    before = _label_counts(example)
    if is_web(example.name) or (is_copy(path) and all(before)):
        return example
    rendered = replace(example, text=pages.read(str(path)).text)
    after = _label_counts(rendered)
    # Scripts that run a second time over their own work repeat it or wipe it.
    was_built = after != before and all(old or not new for old, new in zip(before, after, strict=True))
    return example if was_built else rendered


def _label_counts(example: Example) -> list[int]:
    """How often each label stands in the page's text and attributes, which leaves out its scripts.

    A whole URL is not counted, since the page may have it as a relative link.
    """
    values = (each for tag in MARKUP.finditer(example.text) for each in attributes(tag[0]).values())
    shown = squeeze(visible(example.text) + decode_attribute("\0".join(values)))
    labels = (str(label) for path, label in cells(example.data) if path[-1:] != (PIN_OCCURRENCE,))
    return [shown.count(squeeze(label)) for label in labels if not is_web(label)]
