"""The one table of weights, by which rules are chosen and doubted. `weights.toml` says what each means.

Every score is a sum of terms `WEIGHT.name * feature`, so that the fit can read the features off it.
"""

import tomllib
from math import exp
from pathlib import Path
from typing import TYPE_CHECKING

FILE = Path(__file__).with_name("weights.toml")
_TABLES = tomllib.loads(FILE.read_text("utf-8"))


class Weights:
    def __init__(self, table: str) -> None:
        vars(self).update((name, fitted) for name, (_, fitted) in _TABLES[table].items())

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> float: ...


VALUE, ITEM, RULE, DOUBT, FIXED = map(Weights, ("value", "item", "rule", "doubt", "fixed"))


def chance(log_odds: float) -> float:
    return 1 / (1 + exp(-max(-30, min(30, log_odds))))
