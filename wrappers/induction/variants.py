"""Finding a field in rows that no rule from the labels reaches, such as a plain price among sale prices."""

from collections.abc import Iterator, Sequence

from wrappers.induction.options import Appraiser, Option
from wrappers.ranking.shapes import Shape
from wrappers.ranking.values import Likeness
from wrappers.ranking.weights import VALUE
from wrappers.rules.regions import Region
from wrappers.rules.spans import Span, page_of, span_between

_LARGEST_ROW = 1500


def guess_values(appraiser: Appraiser, best: Option, lacking: Sequence[int]) -> dict[int, Span]:
    """Give the likely place of the field in each of these parents. It must have the labels' form."""
    labels = best.likeness.labels if best.likeness else ()
    shape = Shape([label.text for label in labels])
    if len(labels) < 2 or not shape.is_telling or not shape.form or not all(each.is_whole for each in labels):
        return {}
    taken = appraiser.roles_of_others(best.labelled)
    guesses: dict[int, Span] = {}
    for n in lacking:
        parent = appraiser.others[n]
        spans = [span for span in _texts_in(parent) if appraiser.role(span) not in taken]
        looks = {
            span: look for span in spans if shape.form.match((look := appraiser.look(span, parent)).text)
        }
        likeness = Likeness(labels, [looks.values()])
        prior = VALUE.guessed + VALUE.guessed_alone * (len({look.text for look in looks.values()}) == 1)
        for span, look in looks.items():
            appraiser.add(n, span, look, likeness.log_odds(look) + prior)
        appraiser.settle(n)
        likely = [span for span, look in looks.items() if appraiser.chances[n].get(look.text, 0) > 0.5]
        guesses |= {n: likely[0]} if likely else {}
    return guesses


def _texts_in(parent: Region) -> Iterator[Span]:
    page = page_of(parent)
    first, stop = page.index(parent.lo), page.index(parent.hi)
    elements = (
        at for at in page.tags_between(first, stop) if page.names[at][0] != "/" and page.end_of(at) < stop
    )
    if stop - first < _LARGEST_ROW:
        spans = (span_between(page, page.ends[at], page.starts[page.end_of(at)]) for at in elements)
        yield from (span for span in dict.fromkeys(spans) if span and span.last - span.first < 40)
