"""The last check of each source, and the repair that is on offer for a broken one."""

import threading
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from agent.studio.errors import StudioError
from agent.studio.files.project import Project
from agent.studio.health.corrections import Corrections
from agent.studio.labelling.gathering import path_of
from agent.studio.labelling.marks import Row, marks_in, row_of
from agent.studio.labelling.places import Pick, Places
from agent.studio.labelling.view import tables_of
from agent.studio.showing.frames import Frames
from sources.catalog import Catalog
from sources.examples import wrapper_path
from sources.health.checking import Health, check_source
from sources.health.repair import accept_repair, propose_repair, wrapper_of
from sources.schema import Source
from sources.web.urls import is_web
from wrappers.repair.relearning import Repair
from wrappers.tree import Field, NodePath, dotted, walk
from wrappers.wrapper import Wrapper


@dataclass(frozen=True)
class _Offer:
    """A repair of `old`, with the corrections that it was made from, by page number."""

    health: Health
    old: Wrapper
    repair: Repair
    corrections: dict[int, Corrections] = field(default_factory=dict)

    def places(self, page: int) -> Places:
        if not 0 <= page < len(self.health.pages):
            raise StudioError("The check has no such page. Check the source again.")
        url, text = self.health.pages[page].url, self.health.pages[page].text
        return Places(text, url if is_web(url) else None)

    @property
    def unsure(self) -> list[tuple[str, str]]:
        """The fields that need a label, and why. To point at one column does not bring back the others."""
        nodes, traces = self.old.nodes, self.old.profile.traces

        def is_usual(path: NodePath) -> bool:
            trace = traces.get(path)
            return not path or bool(trace and 2 * trace.found > trace.seen and is_usual(path[:-1]))

        usual = {
            dotted(nodes, path) for path, node in walk(nodes) if isinstance(node, Field) and is_usual(path)
        }
        lost = [name for name in self.repair.unseen if name in usual]
        return [*self.repair.unsure, *((name, "it is found on none of the new pages") for name in lost)]

    @property
    def is_ready(self) -> bool:
        return self.repair.wrapper is not None and not self.unsure

    def found(self, places: Places) -> Row:
        """What the repaired wrapper reads; while there is none, the sound fields and the labels so far."""
        if self.repair.wrapper:
            return places.read(self.repair.wrapper)
        broken = {fault.path[0] for fault in self.health.faults if fault.path}
        row = {name: held for name, held in places.read(self.old).items() if broken and name not in broken}
        for example in reversed(self.repair.examples):
            if example.text == places.text:
                row |= places.settle(row_of(example.data), {})
        return row


class Checkups:
    def __init__(self, project: Project, frames: Frames) -> None:
        self._project = project
        self._frames = frames
        self._healths: dict[str, Health] = {}
        self._offers: dict[str, _Offer] = {}
        self._lock = threading.Lock()

    def known(self) -> dict[str, dict[str, Any]]:
        return {name: _health_view(health) for name, health in list(self._healths.items())}

    def check(self, name: str) -> dict[str, Any]:
        health = self._healths[name] = check_source(*self._source(name))
        self._offers.pop(name, None)
        return _health_view(health)

    def offer(self, name: str, page: int | None = None, afresh: bool = False) -> dict[str, Any]:
        """The repair as one sampled page shows it. `afresh` forgets the corrections."""
        with self._lock:
            if afresh or name not in self._offers:
                if name not in self._healths:
                    self.check(name)
                health = self._healths[name]
                if health.status != "broken":
                    raise StudioError(
                        f"There is nothing to repair in {name}. {health.note or 'It is healthy.'}"
                    )
                catalog, source = self._source(name)
                repair = propose_repair(catalog, source, health)
                self._offers[name] = _Offer(health, wrapper_of(catalog.open(source)), repair)
            return self._view(self._offers[name], page)

    def correct(self, name: str, page: int, path: NodePath, pick: Pick) -> dict[str, Any]:
        """If no repair can be made from this label, the offer stays as it was."""
        with self._lock:
            offer = self._offer(name)
            if not isinstance(dict(walk(offer.old.nodes)).get(path), Field):
                raise StudioError(f"{name} has no field {'.'.join(path)}. Reload the studio.")
            places, had = offer.places(page), offer.corrections.get(page)
            own = Corrections(places, offer.health.pages[page].url)
            if had:
                own.labels, own.pointed = deepcopy(had.labels), set(had.pointed)
            found, mark = offer.found(places), places.mark(pick)
            is_read = any(
                (where, each.at, each.text) == (path, mark.at, mark.text) for where, each in marks_in(found)
            )
            if offer.repair.wrapper and is_read:
                return self._view(offer, page)
            own.put(offer.old.nodes, found, path, pick)
            corrections = offer.corrections | {page: own}
            examples = [each.example() for each in corrections.values()]
            repair = propose_repair(*self._source(name), offer.health, examples)
            self._offers[name] = replace(offer, repair=repair, corrections=corrections)
            return self._view(self._offers[name], page)

    def accept(self, name: str) -> dict[str, Any]:
        """Write the repaired wrapper. Say where the old one is kept."""
        with self._lock:
            offer = self._offer(name)
            catalog, source = self._source(name)
            if not offer.is_ready:
                raise StudioError("This repair is not finished. Point at the fields that need a label.")
            path = self._project.path(source.config.examples or source.config.wrapper or "")
            self._project.inside(wrapper_path(path) if source.config.examples else path)
            if wrapper_of(catalog.open(source)) != offer.old:
                del self._offers[name], self._healths[name]
                raise StudioError(
                    f"The wrapper of {name} changed meanwhile, and is left as it is. Check it again."
                )
            _, kept = accept_repair(catalog, source, offer.repair)
            del self._offers[name], self._healths[name]
            return {"kept": self._project.name_of(kept)}

    def _source(self, name: str) -> tuple[Catalog, Source]:
        catalog = self._project.catalog()
        if name not in catalog.sources:
            raise StudioError(f"{self._project.config.name} has no source {name}. Choose one under Sources.")
        return catalog, catalog.sources[name]

    def _offer(self, name: str) -> _Offer:
        if name not in self._offers:
            raise StudioError(f"That repair of {name} is no longer on offer. Reload the studio.")
        return self._offers[name]

    def _view(self, offer: _Offer, page: int | None) -> dict[str, Any]:
        health, repair, urls = offer.health, offer.repair, [each.url for each in offer.health.pages]
        if page is None:
            page = next((urls.index(fault.page) for fault in health.faults if fault.page in urls), 0)
        places, own = offer.places(page), offer.corrections.get(page)
        labelled = (
            {(path, mark.at) for path, mark in marks_in(own.labels) if path in own.pointed} if own else set()
        )
        file = path_of(urls[page]) if urls[page].startswith("file:") else None
        return {
            "pages": urls,
            "shown": page,
            "frame": self._frames.show(places.text, places.url, file),
            "tables": list(tables_of(health.source, offer.old.nodes, offer.found(places), labelled)),
            "links": [path for path, node in walk(offer.old.nodes) if getattr(node, "type", None) == "url"],
            "faults": [asdict(fault) for fault in health.faults],
            "changes": [asdict(change) for change in repair.changes],
            "unsure": offer.unsure,
            "unseen": repair.unseen,
            "isReady": offer.is_ready,
            "isCorrected": bool(offer.corrections),
        }


def _health_view(health: Health) -> dict[str, Any]:
    return {
        "status": health.status,
        "note": health.note,
        "pages": len(health.pages),
        "faults": [asdict(fault) for fault in health.faults],
        "oddities": [asdict(fault) for fault in health.oddities],
    }
