"""The `-c` option that the commands over sources share."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

if TYPE_CHECKING:
    from sources.catalog import Catalog
    from sources.schema import Source

DEFAULTS = (Path("sources.yaml"), Path("sources.yml"))


def _found(_: click.Context, __: click.Parameter, given: Path | None) -> Path | None:
    if given is None:
        return next((path for path in DEFAULTS if path.exists()), None)
    return given / DEFAULTS[0] if given.is_dir() else given


config_option = click.option(
    "-c",
    "--config",
    type=click.Path(path_type=Path),
    callback=_found,
    help="The config file.  [default: sources.yaml]",
)


def names_a_wrapper(names: Sequence[str], config: Path | None) -> bool:
    """Tell `WRAPPER PAGE...` from `SOURCE ...`, for the commands that take either."""
    is_given = click.get_current_context().get_parameter_source("config") is ParameterSource.COMMANDLINE
    if is_given or not names or (config and names[0].isidentifier() and not Path(names[0]).is_file()):
        return False
    if len(names) == 1:
        raise click.UsageError(f"Give the pages after {names[0]}, or name a config with -c.")
    return True


def sources_named(config: Path | None, names: Sequence[str]) -> tuple[Catalog, list[Source]]:
    """With no names, all of the config's."""
    from sources.catalog import Catalog
    from sources.config.document import nearest
    from sources.problems import ConfigError

    if config is None:
        raise click.UsageError(
            "There is no sources.yaml here. Name a config with -c, or give WRAPPER PAGE..."
        )
    catalog = Catalog.load(config)
    known = {name.lower(): source for name, source in catalog.sources.items()}
    for name in names:
        if name.lower() not in known:
            raise ConfigError(f"{config} has no source {name}. {nearest(name, list(catalog.sources))}")
    return catalog, [known[name.lower()] for name in names or known]
