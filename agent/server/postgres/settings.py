"""The settings that drivers set and ask for. None reaches DuckDB, so a client cannot change an answer."""

from __future__ import annotations

import re

from pg_mimic.errors import PgError

REPORTED = {
    "server_version": "16.0",
    "server_encoding": "UTF8",
    "client_encoding": "UTF8",
    "DateStyle": "ISO, MDY",
    "IntervalStyle": "postgres",
    "integer_datetimes": "on",
    "standard_conforming_strings": "on",
    "is_superuser": "off",
}
"""Sent to each client as it connects, with the time zone."""
_OTHERS = {
    "server_version_num": "160000",
    "transaction_isolation": "read committed",
    "default_transaction_isolation": "read committed",
    "transaction_read_only": "on",
    "search_path": "public",
    "max_identifier_length": "63",
    "max_index_keys": "32",
    "lc_collate": "C",
    "jit": "off",
    "statement_timeout": "0",
}
_HARMLESS = (
    *("application_name", "bytea_output", "client_min_messages", "extra_float_digits", "search_path", "jit"),
    *("default_transaction_isolation", "default_transaction_read_only", "transaction_read_only"),
    *("idle_in_transaction_session_timeout", "lock_timeout", "row_security", "statement_timeout"),
)
_ALIASES = {"names": "client_encoding", "schema": "search_path"}
_ASSIGNMENT = re.compile(
    r'set\s+(?:(?:session|local)\s+)?(time\s+zone|"?[\w.]+"?)\s*(?:=|to\b)?\s*(.*)', re.I | re.S
)
_DURATION = re.compile(r"(\d{1,9})\s*(ms|s|min|h)?")
_SECONDS = {None: 0.001, "ms": 0.001, "s": 1, "min": 60, "h": 3600}


class Settings:
    def __init__(self, time_zone: str) -> None:
        self.reported = REPORTED | {"TimeZone": time_zone}
        self.values: dict[str, str] = {}
        self.reset()

    def reset(self, name: str = "all") -> None:
        defaults = {name.lower(): value for name, value in (self.reported | _OTHERS).items()}
        self.values = defaults if name == "all" else self.values | {name: defaults.get(name, "")}

    def show(self, words: list[str]) -> tuple[str, str] | None:
        """The name and value, or None if SHOW is about a table."""
        name = "_".join(words).replace("isolation_level", "isolation").replace("time_zone", "timezone")
        return (name, self.values[name]) if name in self.values else None

    def set(self, sql: str) -> str | None:
        """Returns a warning, if the client should not count on the setting."""
        found = _ASSIGNMENT.fullmatch(sql)
        name, value = (
            ("".join(found[1].lower().strip('"').split()), found[2].strip("'\" ")) if found else ("", "")
        )
        name = _ALIASES.get(name, name)
        if name in ("transaction", "characteristics"):
            return None
        if value.lower() == "default" and name in self.values:
            self.reset(name)
        elif name in _HARMLESS:
            if name == "statement_timeout" and not _DURATION.fullmatch(value):
                raise PgError("22023", "Give statement_timeout in milliseconds, or like '30s'.")
            self.values[name] = value
        elif name in (
            "timezone",
            "datestyle",
            "intervalstyle",
            "client_encoding",
            "standard_conforming_strings",
        ):
            kept = self.values[name]
            if not kept.lower().startswith(value.lower().replace("utf-8", "utf8")):
                return f"{name} stays {kept}."
        else:
            raise PgError("42501", f"A client cannot change {name or 'settings'}.")
        return None

    @property
    def timeout(self) -> float | None:
        """In seconds."""
        found = _DURATION.fullmatch(self.values["statement_timeout"])
        return int(found[1]) * _SECONDS[found[2]] or None if found else None
