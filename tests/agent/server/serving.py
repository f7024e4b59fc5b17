"""`skipto serve` as a process of its own."""

import os
import subprocess
import sys
from contextlib import contextmanager

COMMAND = [sys.executable, "-c", "from agent.cli.main import main; main()"]
_IN_BACKGROUND = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]
"""As a script's `&` starts it. It must still stop when it is told to."""


@contextmanager
def serving(config, *flags, **environment):
    """Yield the process, with the URL that it printed as `url`."""
    process = subprocess.Popen(
        [*_IN_BACKGROUND, *COMMAND, "serve", "-c", str(config), "--port", "0", *flags],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
    )
    with process:
        try:
            process.url = process.stdout.readline().strip()
            assert process.url.startswith("postgresql://")
            yield process
        finally:
            process.terminate()
            process.wait(20)
