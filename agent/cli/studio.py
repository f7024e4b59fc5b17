"""`skipto studio`: label pages by pointing, and query them, in the browser."""

import logging
import signal
import threading
import time
import warnings
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from agent.cli.configuration import DEFAULTS, config_option
from agent.cli.terminal import say, show


@click.command()
@config_option
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port.  [default: a free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.pass_context
def command(context: click.Context, config: Path | None, port: int, no_browser: bool) -> None:
    """Label pages by pointing at their values, and query them, in the browser.

    The studio runs on this machine until Ctrl-C. It needs no config: saving a source makes one.
    """
    from agent.errors import ProblemWarning
    from agent.studio.server import StudioServer

    warnings.simplefilter("ignore", ProblemWarning)  # the browser shows them
    if context.meta.get("debug"):
        logging.basicConfig()
        logging.getLogger("skipto.studio").setLevel(logging.DEBUG)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), StudioServer(config or DEFAULTS[0], port) as server:
        show(server.url)
        say("The studio is at this address. Press Ctrl-C to stop it.")
        if not no_browser:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        while True:
            time.sleep(1)
