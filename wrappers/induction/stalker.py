"""STALKER's search for start rules (the paper's Figures 5 and 6).

The paper refines the one best candidate until a perfect one turns up. We refine the best few and
return every candidate that is right on the seed, since with few labels the choice among them
matters more than finding one.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from wrappers.induction.moves import Candidate, Seed, steps_of
from wrappers.induction.setting import Signal
from wrappers.rules.syntax import SEARCH_OPS, Op, Steps, Wildcard

_BEAM = 6
_POST_PROCESSED = 4
_ROUNDS = 5
_PAPER_ROUNDS = 12


class Tally(NamedTuple):
    """How a candidate matches the examples. `unconsumed` is what its early matches leave to skip."""

    correct: int = 1
    early: int = 0
    failed: int = 0
    late: int = 0
    unconsumed: int = 0

    @property
    def perfect(self) -> bool:
        return self.correct > 0 and not self.early and not self.late


class Start(NamedTuple):
    steps: Steps
    tally: Tally
    risk: float
    moves: Candidate


def best_refiner(start: Start) -> tuple[int, ...]:
    """Figure 6, left: the smaller key is the better candidate to refine."""
    tally, steps = start.tally, start.steps
    coverage = tally.correct + tally.early
    return (
        -coverage,
        -tally.early,
        -tally.failed,
        _wildcards(steps),
        tally.unconsumed,
        _until(steps),
        -_end(steps),
    )


def best_solution(start: Start) -> tuple[int, ...]:
    """Figure 6, right: the smaller key is the better disjunct."""
    tally, steps = start.tally, start.steps
    return -tally.correct, -tally.failed, _until(steps), _wildcards(steps), -_end(steps), tally.unconsumed


def _wildcards(steps: Steps) -> int:
    return sum(isinstance(terminal, Wildcard) for step in steps for terminal in step.landmark)


def _until(steps: Steps) -> int:
    return sum(len(step.landmark) for step in steps if step.op is Op.UNTIL)


def _end(steps: Steps) -> int:
    return len(steps[-1].landmark) if steps else 0


def learn_disjuncts(
    seed: Seed, initial: Sequence[Candidate], tally: Callable[[Candidate], Tally], enough: int = 60
) -> list[Start]:
    """Return the start rules that reach the seed's place, the most promising first."""
    broad, wary = Signal.BREADTH in seed.setting, Signal.RISK in seed.setting
    seen: set[Steps] = set()
    solutions: list[Start] = []

    def weigh(candidates: Iterable[Candidate]) -> Iterator[Start]:
        for candidate in candidates:
            if (steps := steps_of(candidate)) not in seen:
                seen.add(steps)
                yield Start(steps, tally(candidate), seed.risk(candidate) if wary else 0, candidate)

    def refiner_key(start: Start) -> tuple[float, ...]:
        return best_refiner(start)[0], start.risk, *best_refiner(start)

    def solution_key(start: Start) -> tuple[float, ...]:
        return not start.tally.perfect, -start.tally.correct, start.risk, *best_solution(start)

    candidates = list(weigh(initial))
    widest = max((start.tally.correct + start.tally.early for start in candidates), default=0)
    for depth in range(_ROUNDS if broad else _PAPER_ROUNDS):
        landed = [start for start in candidates if seed.first_early(start.moves) is None]
        solutions += landed
        perfect = sorted((start for start in landed if start.tally.perfect), key=solution_key)
        if perfect and not broad:
            return list(weigh(post_process(seed, perfect[0], tally)))[:1] or perfect[:1]
        if (
            depth > 0
            and sum(start.tally.perfect and start.tally.correct >= widest for start in solutions) >= enough
        ):
            break
        done = {start.steps for start in perfect}
        unfinished = sorted((start for start in candidates if start.steps not in done), key=refiner_key)
        refiners = unfinished[: _BEAM * (2 if depth == 0 else 1) if broad else 1]
        # A rule that is already right still gains from a caption, which fails where the field is absent.
        refiners += perfect[: _POST_PROCESSED * (2 if depth == 0 else 1)] if depth < 2 else []
        candidates = list(weigh(refined for start in refiners for refined in refine(seed, start)))
    solutions += [start for start in candidates if seed.first_early(start.moves) is None]
    return sorted(solutions, key=solution_key)


def refine(seed: Seed, start: Start) -> Iterator[Candidate]:
    """Refine the move that matches too early or, if none does, the first and the last."""
    early = seed.first_early(start.moves)
    searching = [n for n, step in enumerate(start.steps) if step.op in SEARCH_OPS]
    for number in [early] if early is not None else dict.fromkeys(searching[:1] + searching[-1:]):
        yield from seed.refine(start.moves, number)


def post_process(seed: Seed, start: Start, tally: Callable[[Candidate], Tally]) -> Iterator[Candidate]:
    """Make a perfect disjunct harder to match by chance, for as long as it stays as good.

    Wildcards become tokens, and landmarks that match one right after the other become one.
    """
    moves = start.moves
    for number in reversed(range(len(moves))):
        for changed in seed.tightened(moves, number):
            if tally(changed) == start.tally:
                moves = changed
    yield moves
