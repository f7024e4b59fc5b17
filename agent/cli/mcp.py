"""`skipto mcp`: give an AI agent the tables."""

from contextlib import closing
from pathlib import Path

import click

from agent.cli.configuration import DEFAULTS, config_option
from agent.cli.serving import limit_options, require
from wrappers.errors import SkiptoError


@click.command()
@config_option
@click.option(
    "--allow-add", is_flag=True, help="Let the agent read public pages, and add sources to the config."
)
@click.option(
    "--allow-host",
    "hosts",
    multiple=True,
    metavar="HOST",
    help="With --allow-add: also this host, though it is not public.",
)
@limit_options
def command(
    config: Path | None, allow_add: bool, hosts: tuple[str, ...], timeout: float, max_requests: int | None
) -> None:
    """Serve the tools `tables`, `query` and `explain` over MCP, on standard input and output."""
    require("mcp", "mcp")
    from agent.server.mcp import make_server
    from agent.session import Backend, Limits

    if hosts and not allow_add:
        raise click.UsageError("--allow-host goes with --allow-add.")
    if wrong := [each for each in hosts if "/" in each]:
        raise click.UsageError(
            f"--allow-host takes a host, like intranet.example or localhost:8000, not {wrong[0]}."
        )
    if not (allow_add or (config and config.is_file())):
        raise SkiptoError(
            f"There is no {config or 'sources.yaml here'}. Name a config with -c, or add --allow-add."
        )
    with closing(Backend(config or DEFAULTS[0], Limits(timeout, max_requests))) as backend:
        make_server(backend, hosts if allow_add else None).run("stdio")
