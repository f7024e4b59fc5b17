"""`skipto serve`: answer Postgres clients."""

import os
import secrets
import signal
from contextlib import closing, suppress
from pathlib import Path

import click

from agent.cli.configuration import config_option
from agent.cli.serving import limit_options, require
from agent.cli.terminal import progress, say, show
from wrappers.errors import SkiptoError


@click.command()
@config_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=5433, show_default=True, help="0 picks a free one."
)
@limit_options
def command(config: Path | None, host: str, port: int, timeout: float, max_requests: int | None) -> None:
    """Answer Postgres clients, such as psql, a notebook or a BI tool, until Ctrl-C.

    It prints its URL, with a new password unless SKIPTO_PASSWORD is set.
    """
    require("pg_mimic", "serve")
    import asyncio

    from agent.server.postgres.server import serve
    from agent.session import Backend, Limits, Session
    from agent.tables import describe_each
    from sources.web.urls import is_loopback

    if config is None or not config.is_file():
        raise SkiptoError(
            f"There is no {config or 'sources.yaml here'}. Name a config with -c, or draft one with "
            "`skipto init PAGE`."
        )
    if not host:
        raise click.UsageError("--host is empty. To listen on every address, give 0.0.0.0.")
    given = os.environ.get("SKIPTO_PASSWORD")
    password = given or secrets.token_hex(16)

    def ready(port: int) -> None:
        user = "skipto" if given else f"skipto:{password}"
        show(f"postgresql://{user}@{f'[{host}]' if ':' in host else host}:{port}/skipto")
        if not is_loopback(host):
            say("There is no TLS: whoever is on the network can read the queries and their answers.")
        say("The server is at this address. Press Ctrl-C to stop it.")

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a script's `&` would have it ignored
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with closing(Backend(config, Limits(timeout, max_requests))) as backend, suppress(KeyboardInterrupt):
        with progress() as report, Session(backend).tables(progress=report) as tables:
            failures = describe_each(tables).failures  # learning now keeps it out of a client's time
        for name, why in failures.items():
            say(f"{name} cannot be queried. {why}")
        asyncio.run(serve(backend, host, port, password, ready))
