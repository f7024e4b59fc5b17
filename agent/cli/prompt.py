"""The SQL prompt, with history and completion."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import duckdb
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from agent.cli.main import report
from agent.cli.tables import listing
from agent.cli.terminal import progress, say, show
from agent.tables import describe
from wrappers.errors import SkiptoError

if TYPE_CHECKING:
    from agent.session import Session

HELP = """End a query with ; or an empty line. Tab completes names, ↑ and Ctrl-R recall queries.
  .tables [TABLE]   tables, columns and join keys
  .explain SQL      the plan, without fetching
  .quit             or Ctrl-D"""

_QUIT = (".quit", ".exit", ".q", "\\q", "quit", "exit")

Answer = Callable[[str, bool], object]
"""Takes the SQL, and whether only to explain it."""


def converse(session: Session, answer: Answer) -> None:
    """An error or Ctrl-C ends a query, not the conversation."""
    catalog = session.catalog
    names = [*catalog.sources, *catalog.views, *catalog.links, *catalog.history_tables, "_problems"]
    prompt: PromptSession[str] = PromptSession(
        "skipto> ",
        multiline=True,
        prompt_continuation="   ...> ",
        history=_history(session),
        completer=WordCompleter(lambda: sorted(set(names)), ignore_case=True),
        complete_while_typing=False,
        key_bindings=_enter_runs_what_is_finished(),
    )
    say(HELP)
    while True:
        try:
            text = prompt.prompt().strip()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        if text.lower().rstrip(";") in _QUIT:
            return
        try:
            names += _obey(text, session, answer)
        except (SkiptoError, KeyboardInterrupt) as error:
            report(error)


def _obey(text: str, session: Session, answer: Answer) -> list[str]:
    """Returns any names that it has come to know."""
    word, *rest = text.rstrip(";").split(maxsplit=1) or [""]
    if word == ".tables":
        with progress() as doing, session.tables(progress=doing) as tables:
            found = describe(tables, "".join(rest).split())
        show(listing(found))
        return [name for table in found for name in (table.name, *table.columns)]
    if word == ".explain":
        answer("".join(rest), True)
    elif word.startswith(".") or word.lower() == "help":
        say(HELP)
    else:
        for statement in _statements(text):
            answer(statement, False)
    return []


def _ends(text: str) -> list[int]:
    """The byte offsets of the semicolons that are not in a string or a comment."""
    data = text.encode()
    return [
        at
        for at, kind in duckdb.tokenize(text)
        if kind == duckdb.token_type.operator and data[at : at + 1] == b";"
    ]


def _statements(text: str) -> list[str]:
    data, ends = text.encode(), _ends(text)
    pieces = (
        data[start + 1 : end].decode() for start, end in zip([-1, *ends], [*ends, len(data)], strict=True)
    )
    return [
        each for each in pieces if any(kind != duckdb.token_type.comment for _, kind in duckdb.tokenize(each))
    ]


def _is_finished(text: str) -> bool:
    bare = text.strip()
    if not bare or bare.startswith(".") or bare.lower() in (*_QUIT, "help") or text.endswith("\n"):
        return True
    return len(bare.encode()) - 1 in _ends(bare)


def _enter_runs_what_is_finished() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def _(event: KeyPressEvent) -> None:
        if _is_finished(event.current_buffer.text):
            event.current_buffer.validate_and_handle()
        else:
            event.current_buffer.insert_text("\n")

    return keys


def _history(session: Session) -> History:
    path = session.catalog.state / "history"
    try:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)
