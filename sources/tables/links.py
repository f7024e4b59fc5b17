"""A column of links made absolute. Those that are written like its first are done by Arrow, all at once."""

from __future__ import annotations

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from sources.web import urls
from wrappers.page.links import UTF8


def resolved(
    links: pa.Array, bases: Sequence[str], pages: pa.Array, charsets: Sequence[str] = ()
) -> pa.Array:
    """`pages` has the index of each link's base and charset (UTF-8 by default). A broken link is NULL."""
    first = next((link.as_py() for link in links if link.is_valid), "")
    if urls.is_web(first):
        result, pattern = links, urls.NORMAL
    else:
        way = found[0] if (found := urls.WAY.match(first)) else ""
        folders = pa.array([(link := _one(base, f"{way}x")) and link[:-1] for base in bases], pa.string())
        result = pc.binary_join_element_wise(
            folders.take(pages), pc.utf8_slice_codeunits(links, len(way)), ""
        )
        pattern = re.escape(way) + urls.INSIDE
    others = pc.invert(pc.match_substring_regex(links, f"^{pattern}$")).fill_null(False)
    if not others.true_count:
        return result
    pairs = zip(pages.filter(others).to_pylist(), links.filter(others).to_pylist(), strict=True)
    charsets = charsets or [UTF8] * len(bases)
    each = pa.array([_one(bases[page], link, charsets[page]) for page, link in pairs], pa.string())
    return pc.replace_with_mask(result, others, each)


def _one(base: str, link: str, charset: str = UTF8) -> str | None:
    try:
        return urls.resolve(base, link, charset) if link else None
    except ValueError:
        return None
