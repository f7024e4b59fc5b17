"""Changes as an Atom feed (RFC 4287). Whatever a page said is plain text in it."""

from __future__ import annotations

import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from agent.formats import as_text
from agent.mediator.versions import State
from sources.web.urls import is_web

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_TITLE_LENGTH = 120


def feed(
    states: Mapping[str, State], updated: datetime, changes: Iterable[Mapping[str, Any]]
) -> Iterator[bytes]:
    """`states` are by `_table`. An entry has the same id whenever it is written."""
    identity = uuid.uuid5(uuid.NAMESPACE_URL, " ".join(sorted(each.id for each in states.values())))
    head = (
        '<?xml version="1.0" encoding="utf-8"?>\n<feed xmlns="http://www.w3.org/2005/Atom">\n'
        f"<id>{identity.urn}</id>\n<title>Changes in {escape(', '.join(states))}</title>\n"
        f"<updated>{updated.isoformat()}</updated>\n<author><name>skipto</name></author>\n"
    )
    yield head.encode()
    for row in changes:
        yield _NOT_XML.sub("\ufffd", _entry(row, states[row["_table"]])).encode()
    yield b"</feed>\n"


def _entry(row: Mapping[str, Any], state: State) -> str:
    values = {name.lower(): as_text(value) for name, value in row.items() if value is not None}
    key = [values.get(name, "") for name in state.key]
    moment = row["_synced_at"].astimezone(UTC).isoformat()
    identity = uuid.uuid5(uuid.UUID(state.id), ascii([moment, row["_change"], key]))
    shown = {name: text for name, text in values.items() if name == "_source" or not name.startswith("_")}
    words = (text for name, text in shown.items() if name != "_source" and not is_web(text))
    title = ", ".join(
        dict.fromkeys([*(each for each in key if not is_web(each)), *filter(None, [next(words, "")])])
    )
    title = f"{row['_table']} {row['_change']}: {title or ', '.join(key)}"[:_TITLE_LENGTH]
    # The row's own page is a key that is a link, else another of its links, else the page that it stood on.
    addresses = (values.get(name, "") for name in (*state.key, *state.links, "_url"))
    link = next((f"<link href={quoteattr(each)}/>" for each in addresses if is_web(each)), "")
    content = "\n".join(f"{name}: {text}" for name, text in shown.items())
    return (
        f"<entry><id>{identity.urn}</id><title>{escape(title)}</title><updated>{moment}</updated>{link}"
        f'<category term="{row["_change"]}"/><content type="text">{escape(content)}</content></entry>\n'
    )
