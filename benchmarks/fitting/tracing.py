"""Numbers that remember how they were made from the weights, so that a score shows its features."""

from collections import Counter

from wrappers.ranking import weights

TABLES = {"value": weights.VALUE, "item": weights.ITEM, "rule": weights.RULE, "doubt": weights.DOUBT}


class Traced(float):
    """A weight, which has a `name`, or a sum of `parts`: other traced numbers, each with its factor."""

    __slots__ = ("name", "parts")

    def __add__(self, other):
        return _made(float(self) + float(other), (self, 1), (other, 1))

    def __sub__(self, other):
        return _made(float(self) - float(other), (self, 1), (other, -1))

    def __rsub__(self, other):
        return _made(float(other) - float(self), (self, -1), (other, 1))

    def __mul__(self, other):
        assert not isinstance(other, Traced), "a score must be linear in the weights"
        return _made(float(self) * other, (self, other)) if other else 0.0

    def __truediv__(self, other):
        return self * (1 / other)

    def __neg__(self):
        return self * -1

    __radd__, __rmul__ = __add__, __mul__


def _made(value, *parts):
    made = Traced(value)
    made.name, made.parts = None, parts
    return made


def trace_weights():
    for table, held in TABLES.items():
        for name, value in vars(held).items():
            weight = Traced(value)
            weight.name, weight.parts = f"{table}.{name}", ()
            vars(held)[name] = weight


def features(score):
    """Give each weight's factor in a score and, under "", the part that no weight accounts for."""
    found, stack, rest = Counter(), [(score, 1.0)], float(score)
    while stack:
        number, factor = stack.pop()
        if isinstance(number, Traced):
            stack += [(part, factor * own) for part, own in number.parts]
            if number.name:
                found[number.name] += factor
                rest -= factor * float(number)
    return {**{name: factor for name, factor in found.items() if abs(factor) > 1e-9}, "": rest}
