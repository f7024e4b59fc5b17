"""Finding where a value, as a person sees or copies it, may be on a page."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate, islice, pairwise
from urllib.parse import unquote, urlsplit

from wrappers.page.app_data import framework_of
from wrappers.page.links import join
from wrappers.page.markup import LINK_ATTRIBUTES, attributes, decode_attribute
from wrappers.page.noise import KEEP_NONE, Keep, Noise, Stretch, noise_at, noise_starts
from wrappers.page.visible import decode, squeeze
from wrappers.rules.interpreted import Page
from wrappers.rules.spans import Span, span_between
from wrappers.rules.syntax import Op, Step, Tag

_MAX_PLACES = 5000
_LONGEST_NOISE = 1500
_POINT = re.compile(r"(?<=\d)[.,](?=\d\d(?!\d))")


class Locator:
    """Searches one page: its visible text, its attributes and the data in its scripts."""

    def __init__(self, page: Page, url: str | None = None, source: str | None = None) -> None:
        """`source` is the page as written, if `page` is as shown."""
        self._source = source
        self.page = page
        self.url = url
        self._inner: dict[Page, Locator] = {}
        self._found: dict[str, list[Span]] = {}
        self._texts: dict[tuple[bool, bool], tuple[str, list[int]]] = {}

    def find(self, value: str) -> list[Span]:
        """List the places of a value: in the text first, each kind in page order.

        Stored labels pin a place by its number here, so any new kind of place comes last.
        """
        if value not in self._found:
            # A style sheet may change the case of what a person copies.
            written = [*self._places(value, fold=False), *self._links(value)] or [
                *self._places(value, fold=True)
            ]
            self._found[value] = list(
                dict.fromkeys([*written, *self._past_noise(value), *self._in_apps(value)])
            )
        return self._found[value]

    def numbered(self, value: str) -> Sequence[Span | None]:
        """List the places that a pin counts. Those in markup that is not shown count too, and are None."""
        places = self.find(value)
        if self._source is None or self._source == self.page.text:
            return places
        shown = {_whereabouts(place): place for place in places}
        written = dict.fromkeys(map(_whereabouts, self._as_written.find(value)))
        return [shown.get(key) for key in written | shown]

    @cached_property
    def _as_written(self) -> "Locator":
        return Locator(Page(self._source or ""), self.url)

    def _places(self, value: str, *, fold: bool) -> Iterator[Span]:
        wanted = squeeze(value).lower() if fold else squeeze(value)
        yield from islice(self._in_text(wanted, fold=fold), _MAX_PLACES)
        clue = max(re.findall(r"[A-Za-z0-9]+", value), key=len, default="").lower()
        embedded = (
            place
            for inner in self._embedded(clue, wanted.lower())
            for place in inner._in_text(wanted, fold=fold)
        )
        yield from islice(embedded, _MAX_PLACES)

    def _past_noise(self, value: str) -> Iterator[Span]:
        """Find a value that a footnote mark interrupts, or whose cents are raised and have no point."""
        if not self.noise:
            return
        yield from islice(self._in_text(squeeze(value), fold=False, clean=True), _MAX_PLACES)
        if (joined := _POINT.sub("", value)) != value:
            places = islice(self._in_text(squeeze(joined), fold=False, clean=True), _MAX_PLACES)
            yield from (place for place in places if Noise.CENTS in self.kept(place))

    def _in_apps(self, value: str) -> Iterator[Span]:
        for inner in self._apps:
            yield from islice(inner._in_text(squeeze(value), fold=False), _MAX_PLACES)

    @cached_property
    def _apps(self) -> list["Locator"]:
        page = self.page
        scripts = {framework_of(page.tokens[at]): at for at in reversed(page.indexes((Tag("script"),)))}
        return [Locator(page.child(at, Step(Op.APP_DATA, (name,)))) for name, at in scripts.items() if name]

    @cached_property
    def noise(self) -> list[Stretch]:
        """The noise in the page. A long hidden stretch is no noise, but a part of the page that is folded."""
        page, found = self.page, list[Stretch]()
        for lo in noise_starts(page.text):
            at = page.index(lo)
            if (not found or found[-1].hi <= lo) and at < len(page.starts) and page.starts[at] == lo:
                stretch = noise_at(page.text, lo, min(len(page.text), lo + _LONGEST_NOISE))
                found += [stretch] if stretch and stretch.hi < lo + _LONGEST_NOISE else []
        return found

    def kept(self, place: Span, value: str | None = None) -> Keep:
        """Name the noise that a field must keep for a place to give its label."""
        if place.page is not self.page:
            return KEEP_NONE
        lo, hi = self.page.starts[place.first], self.page.ends[place.last]
        near = self.noise[max(0, bisect_left(self.noise, (lo,)) - 1) : bisect_left(self.noise, (hi,))]
        around = {each.kind for each in near if each.lo < lo and hi < each.hi} & {Noise.STRUCK}
        touched = [each for each in near if lo < each.hi and not (each.lo < lo and hi < each.hi)]
        if value is not None and squeeze(place.text).lower() != squeeze(value).lower():
            touched = [each for each in touched if each.kind is Noise.CENTS]
        return frozenset(around).union(each.kind for each in touched)

    def _in_text(self, wanted: str, *, fold: bool, clean: bool = False) -> Iterator[Span]:
        text, offsets = self._squeezed(fold, clean)
        at = text.find(wanted)
        while at >= 0:
            first, stop = bisect_left(offsets, at + 1) - 1, bisect_left(offsets, at + len(wanted))
            if offsets[first] == at and offsets[stop] == at + len(wanted):
                yield Span(self.page, self.page.words[first], self.page.words[stop - 1])
            at = text.find(wanted, at + 1)

    def _squeezed(self, fold: bool, clean: bool) -> tuple[str, list[int]]:
        if (fold, clean) not in self._texts:
            words = [self.page.tokens[at] for at in self.page.words]
            seen = {
                word: squeeze(decode(word)).lower() if fold else squeeze(decode(word)) for word in set(words)
            }
            words = [seen[word] for word in words]
            for lo, hi, kind in self.noise if clean else ():
                first, stop = (bisect_left(self.page.word_starts, at) for at in (lo, hi))
                words[first:stop] = words[first:stop] if kind is Noise.CENTS else [""] * (stop - first)
            self._texts[fold, clean] = "".join(words), [0, *accumulate(map(len, words))]
        return self._texts[fold, clean]

    @cached_property
    def _attributes(self) -> list[tuple[int, str, str]]:
        page = self.page
        return [
            (at, name, squeeze(decode_attribute(value)))
            for at in (page.tags if not page.host else ())
            for name, value in attributes(page.tokens[at]).items()
            if value and name not in ("style", "d", "points")
        ]

    @cached_property
    def _holders(self) -> list[tuple[int, Step, str]]:
        """Each attribute and script, with its text in lower case for a quick first look."""
        page = self.page
        return [
            *(
                (
                    at,
                    Step(Op.JSON if value[:2] in ('{"', "[{", '["') else Op.ATTRIBUTE, (name,)),
                    value.lower(),
                )
                for at, name, value in self._attributes
            ),
            *(
                (at, Step(Op.JSON, (Tag("script"),)), page.tokens[at].lower())
                for at in page.indexes((Tag("script"),))
            ),
        ]

    def _embedded(self, clue: str, wanted: str) -> Iterator["Locator"]:
        for at, step, text in self._holders:
            if clue in text and (step.op is Op.JSON or wanted in text):
                inner = self.page.child(at, step)
                if inner not in self._inner:
                    self._inner[inner] = Locator(inner)
                yield self._inner[inner]

    def _links(self, value: str) -> Iterator[Span]:
        """Match a pasted absolute link with the page's own spelling of it."""
        if not re.match(r"https?://", value := squeeze(value)):
            return
        for at, name, link in self._attributes:
            if name in LINK_ATTRIBUTES and link != value and _leads_to(link, value, self.url):
                inner = self.page.child(at, Step(Op.ATTRIBUTE, (name,)))
                if span := span_between(inner, 0, len(inner.text)):
                    yield span

    def nearest(self, value: str) -> str | None:
        """Return the text on the page that is most like a value which is not there."""
        page = self.page
        bounds = [0, *(page.ends[at] for at in page.tags), len(page.text)]
        spans = (span_between(page, lo, hi) for lo, hi in pairwise(bounds))
        size, value = len(value.split()), value[:200]
        texts = {link for _, name, link in self._attributes if name in LINK_ATTRIBUTES and "/" in value}
        for words in (span.text.split() for span in islice(filter(None, spans), 20_000)):
            texts.update(
                " ".join(words[at : at + size])[:200] for at in range(max(1, min(len(words), 500) - size + 1))
            )
        pairs = {value[at : at + 2].lower() for at in range(len(value))}
        likely = sorted(
            texts,
            key=lambda text: (-sum(pair in text.lower() for pair in pairs) / (len(text) + len(value)), text),
        )
        return max(likely[:50], key=lambda text: SequenceMatcher(None, value, text).ratio(), default=None)

    def looks_scripted(self) -> bool:
        """Say whether the page is little more than a shell for its scripts."""
        return len(self.page.words) < 80 and bool(self.page.indexes((Tag("script"),)))


def _whereabouts(place: Span) -> Hashable:
    host = place.page.host
    return host and (host.page.starts[host.tag], host.step), place.page.starts[place.first]


def _leads_to(link: str, wanted: str, base: str | None) -> bool:
    tail, target = unquote(re.sub(r"^(\.\.?/)+", "", link)), squeeze(unquote(wanted))
    if len(tail) < 2 or not target.endswith(squeeze(tail)):
        return False
    try:
        if squeeze(unquote(join(base or wanted, link))) == target:
            return True
        # The page's address, or its <base>, may be unknown: a relative path then fits any folder.
        return not urlsplit(link).scheme and link[0] != "/" and target.endswith("/" + squeeze(tail))
    except ValueError:
        return False
