"""The command that repairs a source, for messages to end with."""

import os
import shlex
from pathlib import Path

from sources.schema import Source


def repair_command(source: Source) -> str:
    config = source.config_file
    if config is None:
        name = source.config.wrapper or "WRAPPER"
        return f"skipto repair {shlex.quote(name)} PAGE... -o NEW"
    shown = os.path.relpath(config) if config.is_relative_to(Path.cwd()) else str(config)
    return f"skipto repair -c {shlex.quote(shown)} {source.name}"
