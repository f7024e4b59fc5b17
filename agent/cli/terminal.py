"""Messages, progress and JSON lines, with a page's control characters made harmless."""

import json
import re
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ONE_LINE = {code: repr(chr(code))[1:-1] for code in _CONTROLS}
_LINES = {code: text for code, text in _ONE_LINE.items() if chr(code) not in "\n\t"}
_RAW_IN_JSON = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_ERASE_LINE = "\r\x1b[K"

# Seconds before the first report and between two: a terminal redraws one line, a log gains lines.
_TERMINAL_PACE = 0.1
_LOG_PACE = 10.0


def printable(text: str, *, one_line: bool = False) -> str:
    """Spell out control characters (`\\x1b`). Line feeds and tabs stay, unless `one_line`."""
    return text.translate(_ONE_LINE if one_line else _LINES)


def say(message: str) -> None:
    """Print a message on standard error, over any progress line."""
    print(_ERASE_LINE * sys.stderr.isatty() + printable(message), file=sys.stderr, flush=True)


def show(text: str) -> None:
    """Print text for a person to read on standard output."""
    print(printable(text), flush=True)


def json_line(value: object) -> str:
    """JSON that cannot steer a terminal."""
    return _RAW_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def print_json(value: object) -> None:
    """It is UTF-8, whatever the terminal's encoding."""
    sys.stdout.buffer.write(json_line(value).encode() + b"\n")


def counted(number: int, noun: str) -> str:
    """`1 page`, `2,000 pages`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yield a function, safe to call often and from any thread, that shows what is being done now."""
    terminal = sys.stderr.isatty()
    pace = _TERMINAL_PACE if terminal else _LOG_PACE
    lock = threading.Lock()
    due = time.monotonic() + (0 if terminal else pace)

    def report(doing: str) -> None:
        nonlocal due
        with lock:
            if time.monotonic() < due:
                return
            due = time.monotonic() + pace
            line = printable(doing, one_line=True)
            width = shutil.get_terminal_size().columns - 1
            sys.stderr.write(_ERASE_LINE + line[:width] if terminal else line + "\n")
            sys.stderr.flush()

    try:
        yield report
    finally:
        if terminal:
            sys.stderr.write(_ERASE_LINE)
            sys.stderr.flush()
