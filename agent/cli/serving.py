"""What `serve` and `mcp` share: the limits on a client's queries, and the check for their extras."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, TypeVar

import click

from wrappers.errors import SkiptoError

F = TypeVar("F", bound=Callable[..., Any])


def limit_options(command: F) -> F:
    seconds = click.option(
        "--timeout",
        type=click.FloatRange(0, 86400, min_open=True),
        default=300,
        show_default=True,
        metavar="SECONDS",
        help="Stop a query after this long.",
    )
    requests = click.option(
        "--max-requests",
        type=click.IntRange(min=0),
        metavar="N",
        help="Fail a query that needs more.  [default: the config's]",
    )
    return seconds(requests(command))


def require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise SkiptoError(
            f"`skipto {extra}` needs an extra. In skipto's folder, run: pip install '.[{extra}]'"
        )
