"""Turn web sites into SQL tables."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.api import Agent
    from wrappers.errors import SkiptoError
    from wrappers.induction.learner import learn
    from wrappers.wrapper import Wrapper

__all__ = ["Agent", "SkiptoError", "Wrapper", "learn"]

# Each name is imported on first use: a program that only extracts should not pay for DuckDB.
_HOMES = {
    "Agent": "agent.api",
    "SkiptoError": "wrappers.errors",
    "Wrapper": "wrappers.wrapper",
    "learn": "wrappers.induction.learner",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skipto' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return list(__all__)
