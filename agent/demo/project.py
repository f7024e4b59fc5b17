"""The demo's project: a copy of the packaged config, with the two sites running for it."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.resources import as_file, files
from pathlib import Path

from agent.demo import guide, listing
from agent.demo.server import HOST, Site, SiteServer
from sources.catalog import Catalog
from wrappers.errors import SkiptoError
from wrappers.files import replacing

CONFIG = "sources.yaml"
_SITES: dict[str, tuple[Site, int]] = {"guide": (guide.page, 8701), "listing": (listing.page, 8702)}
"""By source: its site, and the port that the packaged config names."""
_ADDRESS = re.compile(rf"http://{re.escape(HOST)}:(\d{{1,5}})")


class DemoError(SkiptoError):
    """The demo cannot be set up in a folder."""


@dataclass(frozen=True)
class Project:
    folder: Path
    servers: dict[str, SiteServer]

    @property
    def config(self) -> Path:
        return self.folder / CONFIG

    def pages_served(self) -> int:
        return sum(len(server.served) for server in self.servers.values())


@contextmanager
def running(folder: Path) -> Iterator[Project]:
    """Serve both sites for the project in `folder`. One that is there is kept as it is; else it is made."""
    ports = _ports_of(folder / CONFIG) if (folder / CONFIG).exists() else {}
    with ExitStack() as stack:
        servers = {name: stack.enter_context(_server(name, ports.get(name))) for name in _SITES}
        if not ports:
            _copy_config(folder, {_SITES[name][1]: server.url for name, server in servers.items()})
        yield Project(folder, servers)


def _server(name: str, configured: int | None) -> SiteServer:
    site, usual = _SITES[name]
    try:
        return SiteServer(site, configured or usual)
    except (OSError, OverflowError) as error:
        if configured is None:
            return SiteServer(site)
        raise DemoError(
            f"Cannot serve the {name} on port {configured}: {error}. Stop any other `skipto demo`, "
            f"or change the port in {CONFIG}."
        ) from error


def _ports_of(config: Path) -> dict[str, int]:
    sources = Catalog.load(config).sources
    found = {name: _ADDRESS.search(str(sources[name].config.pages)) for name in _SITES if name in sources}
    ports = {name: int(address[1]) for name, address in found.items() if address}
    if len(ports) < len(_SITES):
        raise DemoError(f"{config} is not the demo's, and is left as it is. Give the demo another folder.")
    return ports


def _copy_config(folder: Path, urls: dict[int, str]) -> None:
    with as_file(files("skipto_config")) as packaged:
        patterns = (
            "*.examples.yaml",
            "*.sql",
            "pages/*.html",
            CONFIG,
        )  # the config last: it marks a whole copy
        found = [path for pattern in patterns for path in packaged.glob(pattern)]
        contents = {folder / path.relative_to(packaged): path.read_text(encoding="utf-8") for path in found}
    contents[folder / CONFIG] = _ADDRESS.sub(lambda match: urls[int(match[1])], contents[folder / CONFIG])
    for path, text in contents.items():
        if path.exists() and (not path.is_file() or path.read_bytes() != text.encode()):
            raise DemoError(f"{path} exists, and is left as it is. Give the demo another folder.")
    for path, text in contents.items():
        with replacing(path) as scratch:
            scratch.write_bytes(text.encode())
