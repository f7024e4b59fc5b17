"""Tasks for the finder: wrappers, pages on which to find their fields, and the known answers there."""

import random
import re
import zlib
from collections import Counter
from typing import NamedTuple

from benchmarks.corpus import Site, compared, is_held_out, sites
from benchmarks.finding.wrappers import wrapper_of
from wrappers.example import cells

KINDS = [
    "listings/court-*",
    "listings/shop-*",
    "listings/home-*",
    "listings/meeting-*",
    "recipes/*",
    "shops/*",
]
"""Sites of one kind share their fields' names."""
_CAPTION = 6


class Task(NamedTuple):
    group: str
    site: Site
    pages: list[int]
    teachers: list[tuple[Site, list[int]]]
    """The sites that the wrappers are learned from, each with its pages."""

    @property
    def is_own(self):
        return self.teachers[0][0] == self.site

    def wrappers(self, keep):
        return [wrapper for site, pages in self.teachers if (wrapper := wrapper_of(site, tuple(pages), keep))]


def fields_of(site):
    return {path for line in site.truth for path, _ in cells(line["data"])}


def of_kind(corpus, kind):
    """List a kind's sites, those with the most fields first."""
    group, pattern = kind.split("/")
    found = [site for site in sites(corpus, group) if site.folder.match(pattern) and not is_held_out(site)]
    return sorted(found, key=lambda site: -len(fields_of(site)))


def is_unseen(site):
    """A quarter of the sites take no part in the fit, nor in the study of failures."""
    return zlib.crc32(site.folder.name.encode()) % 4 == 0


def every_page(site):
    return list(range(len(site.truth)))


def like_tasks(corpus, kind, draw=0):
    """In draw 0 the three sites with the most fields teach all the others. In a later one, any three do."""
    found, most = of_kind(corpus, kind), 1 if draw and kind == "recipes/*" else None
    for site in found if draw else found[3:]:
        others = [each for each in found if each != site and not is_unseen(each)]
        teachers = (
            random.Random(f"{draw}{site.folder.name}").sample(others, min(3, len(others)))
            if draw
            else found[:3]
        )
        if fields_of(site) & set().union(*map(fields_of, teachers)):
            yield Task(kind, site, every_page(site), [(each, every_page(each)[:most]) for each in teachers])


def own_tasks(corpus):
    """Redesigns in both directions, and a site's later pages from its first."""
    for site in sites(corpus, "drift"):
        yield from (Task("drift", site, [1 - old], [(site, [old])]) for old in (0, 1))
    for site in (site for group in ("swde", "wien", "lists", "shops") for site in sites(corpus, group)):
        if (count := len(site.truth)) > 1:
            yield Task(
                "same",
                site,
                every_page(site)[count // 2 :][-2:],
                [(site, every_page(site)[: min(5, count // 2)])],
            )


def is_close(got, wanted):
    """Across sites a value may carry a short caption or a currency, and spell its number in any way."""
    ours, theirs = (re.sub(r"EUR|USD|GBP|[\W\d_]", "", text).casefold() for text in (got, wanted))
    return theirs in ours and len(ours) - len(theirs) <= _CAPTION and _numbers(got) == _numbers(wanted)


def _numbers(text):
    found = (
        re.sub(r"[.,](?=\d{3}(?!\d))", "", each).replace(",", ".")
        for each in re.findall(r"\d+(?:[.,]\d+)*", text)
    )
    return [each.rstrip("0").rstrip(".") if re.fullmatch(r"\d+\.\d\d?", each) else each for each in found]


def as_known(got, wanted, also=()):
    """Respell each value that is close to a known answer for its field as that answer."""
    known = {}
    for path, text in cells(compared(wanted)):
        known.setdefault((path, *_numbers(text)), {})[text] = text
    for name, texts in dict(also).items():
        for text in map(compared, texts if wanted.get(name) else ()):
            known.setdefault(((name,), *_numbers(text)), {})[text] = compared(wanted[name])

    def respelled(held, path):
        if isinstance(held, dict):
            return {name: respelled(value, (*path, name)) for name, value in held.items()}
        if isinstance(held, list):
            return [respelled(row, path) for row in held]
        near = known.get((path, *_numbers(held)), {}) if held else {}
        return near.get(held) or next((own for text, own in near.items() if is_close(held, text)), held)

    return respelled(compared(got), ())


def overlap(got, wanted):
    """Give each field's F1, whatever the order of the rows."""
    ours, theirs = Counter(cells(compared(got))), Counter(cells(compared(wanted)))
    right, total = (Counter(path for path, _ in each.elements()) for each in (ours & theirs, ours + theirs))
    return {path: 2 * right[path] / count for path, count in total.items()}
