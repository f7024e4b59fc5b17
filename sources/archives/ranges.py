"""The pages in a range of an archive's bytes, with a problem for each record that gives none."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from sources.archives.captures import Capture, Lacking, Selection, address
from sources.archives.warc import Damage, Scan
from sources.config.model import WarcPages
from sources.files import File
from sources.problems import Problem, SourceError
from sources.schema import Source
from sources.web.codings import TooLarge


def selection_of(source: Source) -> Selection:
    config = source.config
    patterns = config.pages.match if isinstance(config.pages, WarcPages) else ()
    return Selection(
        patterns, source.http.max_size, json=not (config.wrapper or config.examples or config.jsonld)
    )


@dataclass
class Range:
    file: File
    start: int
    end: int
    exact: bool = True
    """Whether `start` is known to be where a record begins."""
    reached: tuple[int, int] | None = None
    """Once it has been read: where its first record began, and where the one after its last does."""

    def captures(
        self, selection: Selection, source: str
    ) -> Iterator[tuple[str, Capture] | Problem | SourceError]:
        """Each page comes with its place, which is the same however the file is divided."""
        name, size = self.file.name, self.file.stamp()[0]
        with self.file.open() as file:
            scan = Scan(file, size, self.start, self.end, exact=self.exact)
            for record in scan.records(selection.wanted):
                if isinstance(record, Damage):
                    yield _damaged(name, size, source, record)
                    continue
                try:
                    if capture := selection.capture(record):
                        yield f"{name}\n{record.offset}\n{record.number}", capture
                except (Lacking, TooLarge) as error:
                    url = address(record.headers["warc-target-uri"])
                    where = f"{url} (byte {record.offset:,} of {name})"
                    if isinstance(error, Lacking):
                        kind, cause = error.args
                        yield Problem(url, source, None, kind, f"{where} was left out: {cause}.")
                    else:
                        yield SourceError(
                            f"{where} is larger than {selection.max_size / 2**20:g} MiB, the limit for a "
                            "page. If that is right, raise `max_size` under `http:`.",
                            "limit",
                            url,
                        )
        self.reached = scan.first, scan.next


def _damaged(name: str, size: int, source: str, damage: Damage) -> Problem | SourceError:
    if damage.offset == 0 and damage.end == size:
        return SourceError(
            f"{name} cannot be read to its end as a WARC file: {damage.cause}. "
            "Get it again, or leave it out.",
            "damaged",
        )
    rest = "The rest of the file was" if damage.end == size else f"{damage.end - damage.offset:,} bytes were"
    message = f"{name} is damaged at byte {damage.offset:,}: {damage.cause}. {rest} left out."
    return Problem(damage.uri and address(damage.uri), source, None, "damaged", message)
