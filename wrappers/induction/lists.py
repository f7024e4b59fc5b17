"""Searching for the layouts of a list: rows located, items found around them, then the list around those."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product

from wrappers.induction.chains import Chain, chains
from wrappers.induction.iteration import Iteration, iterations
from wrappers.induction.layouts import Judge, Layout
from wrappers.induction.scopes import Scope, containers, scopes, stops
from wrappers.labelling.labels import Row, values_in
from wrappers.ranking.weights import RULE
from wrappers.rules.apply import iterate
from wrappers.rules.regions import Region, whole
from wrappers.rules.spans import Span, page_of, span_of

_ITERATIONS = 6
_FIRST_SCOPES, _BEST_ITERATIONS = 5, 2
_SURE = 0.4
_SHORTLIST = 2
_MORE_LAYOUTS = 3


def learn_layouts(name: str, judge: Judge) -> list[list[Layout]]:
    """Return the layouts for each reading of where the rows are, each best first."""
    cases = judge.cases
    seed = max(range(len(cases)), key=lambda n: min(len(cases[n].label.rows), 4))
    readings = [ranked for chain in _chains(judge, seed) if (ranked := _layouts(name, chain, seed, judge))]
    if readings and all(_lost(ranked[0], judge) for ranked in readings):
        readings = [_covering(name, ranked, seed, judge) for ranked in readings[:2]]
    return readings


def _chains(judge: Judge, case: int) -> list[Chain]:
    parent, label = judge.cases[case]
    return chains(label, parent)[: None if not judge.setting.is_plain else 1]


def _lost(layout: Layout, judge: Judge) -> list[int]:
    return [n for n, fit in enumerate(layout.fits) if len(fit.rows) < len(judge.cases[n].label.rows)]


def _covering(name: str, ranked: list[Layout], seed: int, judge: Judge) -> list[Layout]:
    """Add disjuncts, learned from a parent whose rows are still missed, until none is."""
    for _ in range(_MORE_LAYOUTS):
        if not (lost := _lost(ranked[0], judge)):
            break
        more = [one for chain in _chains(judge, lost[0]) for one in _layouts(name, chain, lost[0], judge)[:4]]
        merged = (
            judge.layout(rule, tuple(dict.fromkeys(old.iteration + new.iteration)), old.risk + new.risk, seed)
            for old in ranked[:4]
            for new in more
            for rule in (old.rule, new.rule, old.rule + new.rule, new.rule + old.rule)
        )
        ranked = judge.rank([*ranked[:4], *merged])
    return ranked


def _layouts(name: str, chain: Chain, case: int, judge: Judge) -> list[Layout]:
    parent, setting = judge.cases[case].parent, judge.setting
    fitting = list(
        islice(_fitting_iterations(chain, case, judge), _ITERATIONS * (1 + (len(chain.places) == 1)))
    )
    if not fitting:
        return []
    # Around a single row any element may be the item, and the list must be sought around the innermost.
    likely = [one for one in fitting if one[0].by_element and len(chain.places) == 1] or fitting[:1]
    first_item = max(_first_token(*one, judge.cases[case].label.rows[0], chain) for one in likely)
    distinct: dict[object, Scope] = {}
    for scope in sorted(
        scopes(chain, parent, first_item, name, setting, judge.trial), key=lambda scope: scope.risk
    ):
        distinct.setdefault((judge.trial.behaviour(scope.disjunct.start), scope.disjunct.end), scope)

    def layouts(own_scopes: Iterable[Scope], own_iterations: Iterable[Iteration]) -> Iterator[Layout | None]:
        for scope, iteration in product(own_scopes, own_iterations):
            yield judge.layout(
                (scope.disjunct,), iteration.rule, chain.risk + scope.risk + iteration.risk, case
            )

    # The iterations are compared in the safest few scopes, and only the best are tried in the rest.
    ordered, candidates = list(distinct.values()), [iteration for iteration, _ in fitting]
    ranked = judge.rank(layouts(ordered[:_FIRST_SCOPES], candidates))
    best = list(dict.fromkeys(layout.iteration for layout in ranked))[:_BEST_ITERATIONS]
    candidates = [each for each in candidates if each.rule in best or not ranked or ranked[0].misfit > 0.3]
    ranked = judge.rank([*ranked, *layouts(ordered[_FIRST_SCOPES:], candidates)])
    open_ended = sorted(ranked, key=lambda layout: (len(layout.fits[case].strays) > 1, layout.risk))
    longest = sorted(
        ranked, key=lambda layout: layout.misfit - sum(gain > 0.3 for gains in layout.gains for gain in gains)
    )
    shortlist = {id(one): one for order in (ranked, open_ended, longest) for one in order[:_SHORTLIST]}
    ended = [
        each for layout in shortlist.values() if _runs_over(layout) for each in _ended(layout, case, judge)
    ]
    return judge.rank([*ranked, *ended]) if ended else ranked


def _runs_over(layout: Layout) -> bool:
    """Say whether some items may be no rows, so that an earlier end could help."""
    doubtful = any(gain and gain < _SURE for gains in layout.gains for gain in gains)
    return doubtful or layout.breaks_off or any(fit.strays for fit in layout.fits)


def _first_token(iteration: Iteration, item: Region, row: Row, chain: Chain) -> int:
    """Return where the first row begins: with its item or, between separators, its first value."""
    if iteration.rule[0].start:
        return min(chain.page.index(item.tag), chain.places[0].first)
    seen = [value.inside(item)[-1].seen_from(chain.page) for _, value in values_in(row)]
    return min(span.first for span in (*seen, chain.places[0]) if span)


def _fitting_iterations(chain: Chain, case: int, judge: Judge) -> Iterator[tuple[Iteration, Region]]:
    """Yield the iteration rules that find the rows where the chain has them, each with its first item."""
    parent, label = judge.cases[case]
    page = chain.page
    outer = parent if page is parent.page else whole(page)
    floor, ceiling = page.index(outer.lo), page.index(outer.hi)
    sections = [
        Region(page, page.ends[at], page.close(page.names[at], page.ends[at], outer.hi), page.starts[at])
        for at in containers(chain, floor)[: 3 if len(label.rows) > 1 else 6]
    ]
    seen: Counter[tuple[Span | None, ...]] = Counter()
    elements_do = False
    for iteration in iterations(chain, floor, ceiling, judge.setting)[:120]:
        if elements_do and not iteration.by_element:
            return
        for section in [*sections, outer]:
            items = list(islice(iterate(iteration.rule, section), 3000))
            fit = judge.fit([item for item in items if item.hi > page.starts[chain.places[0].first]], case)
            if len(fit.rows) == len(label.rows) and _are_apart(fit.rows, chain):
                is_row = len(label.rows) > 1 or (_is_entry(fit.rows[0]) and "" not in label.rows[0])
                elements_do |= iteration.by_element and len(iteration.rule) == 1 and is_row
                # Rules that give the same items here may not elsewhere, so a few of them go on.
                seen[key := tuple(map(span_of, items))] += 1
                if seen[key] <= (3 if len(seen) == 1 and len(label.rows) > 1 else 1):
                    yield iteration, fit.rows[0]
                break


def _is_entry(item: Region) -> bool:
    """One labelled record cannot show what repeats, but HTML and JSON may say so."""
    page = page_of(item)
    return page.names[page.index(item.tag)] in ("li", "item")


def _are_apart(items: Sequence[Region], chain: Chain) -> bool:
    """Say whether the first item holds the chain's first row and not its second."""
    inside = [chain.page.starts[place.first] < items[0].hi for place in chain.places[:2]]
    return inside[0] and not any(inside[1:]) and items[0].tag <= chain.page.starts[chain.places[0].first]


def _ended(layout: Layout, case: int, judge: Judge) -> Iterator[Layout | None]:
    items, fit = layout.items[case], layout.fits[case]
    labelled = items.index(fit.rows[-1]) + 1
    gains = [1.0] * labelled + (layout.gains[case] or [0.0] * len(fit.strays))
    for end in stops(items, labelled, gains, judge.setting):
        yield judge.layout(
            (layout.rule[0]._replace(end=end),), layout.iteration, layout.risk + RULE.scope_stop, case
        )
