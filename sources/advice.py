"""The command that repairs a source, for messages to end with."""

import re
import shlex
from pathlib import Path

from sources.examples import wrapper_path
from sources.schema import Source

_LINE = re.compile(r", line \d+$")


def repair_command(source: Source) -> str:
    """A source that was registered from Python is in no config, so its wrapper is named instead."""
    config = Path(_LINE.sub("", source.where))
    if (source.folder / config.name).is_file():
        return shlex.join(("skipto", "repair", "-c", str(config), source.name))
    named = source.config.wrapper or wrapper_path(Path(source.config.examples or ""))
    return f"skipto repair {shlex.quote(str(source.folder / named))} PAGE... -o NEW"
