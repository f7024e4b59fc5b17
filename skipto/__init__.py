"""Turn web sites into SQL tables."""

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent.api import Agent
    from skipto.dbapi import connect
    from wrappers.api import learn
    from wrappers.errors import SkiptoError
    from wrappers.wrapper import Wrapper

__all__ = ["Agent", "SkiptoError", "Wrapper", "connect", "learn"]

# Each name is imported on first use: a program that only extracts should not pay for DuckDB.
_HOMES = {
    "Agent": "agent.api",
    "SkiptoError": "wrappers.errors",
    "Wrapper": "wrappers.wrapper",
    "connect": "skipto.dbapi",
    "learn": "wrappers.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skipto' has no attribute {name!r}")
    _refuse_namesakes()
    return getattr(importlib.import_module(_HOMES[name]), name)


def _refuse_namesakes() -> None:
    """A user's own `agent.py` comes first on the path, and would fail in a way that explains nothing."""
    for package in ("agent", "sources", "wrappers"):
        origin = getattr(importlib.util.find_spec(package), "origin", None)
        if origin and Path(origin).resolve().parents[1] != Path(__file__).resolve().parents[1]:
            raise ImportError(f"{origin} hides a package of skipto's. Rename it to anything but `{package}`.")


def __dir__() -> list[str]:
    return list(__all__)
