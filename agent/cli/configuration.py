"""The `-c` option that the commands over sources share."""

from pathlib import Path

import click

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
