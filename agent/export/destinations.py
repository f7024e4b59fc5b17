"""Where an export goes: a folder of Parquet files, or a DuckDB file. Only an earlier export is replaced."""

from __future__ import annotations

import json
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from agent.errors import ExportError
from agent.export.parts import Part, Staging
from agent.export.tasks import RELEASE
from agent.mediator.database import quoted, settings
from agent.problems import PROBLEMS
from sources.files import file_system
from sources.problems import Problem

FORMAT = 1
MANIFEST = "_export"
_UNFINISHED = ".skipto-unfinished"
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


@dataclass
class Contents:
    parts: dict[str, list[Part]] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    kinds: list[tuple[Problem, int]] = field(default_factory=list)
    """The first of each kind of problem, and how many there are."""
    complete: bool = True
    pages: int = 0
    requests: int = 0
    reused: int = 0

    def rows(self, table: str) -> int:
        return sum(part.rows for part in self.parts[table])

    def manifest(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "state": "complete" if self.complete else "partial",
            "written_by": RELEASE,
            "written_at": datetime.now(UTC).isoformat(timespec="seconds"),
            "problems": self.rows(PROBLEMS),
            "left_out": self.left_out,
            "tables": {table: self.rows(table) for table in self.parts},
        }


def destination_for(output: str, memory: int) -> Folder | Database:
    system, path = (
        file_system(output)
        if "://" in output
        else (LocalFileSystem(), Path(output).expanduser().resolve().as_posix())
    )
    path, suffix = path.rstrip("/"), Path(path).suffix.lower()
    if suffix in (".parquet", ".csv", ".json", ".jsonl", ".xlsx", ".db", ".sqlite") and not system.isdir(
        path
    ):
        raise ExportError(
            f"An export is a folder, or a file ending in .duckdb, and {output} is neither. For one table in "
            f'one file, use: skipto query "FROM table" -o FILE'
        )
    if suffix != ".duckdb":
        return Folder(output, system, path)
    if not isinstance(system, LocalFileSystem):
        raise ExportError(f"A DuckDB file must be local, and {output} is not. Export to a folder there.")
    return Database(output, Path(path), memory)


class _Destination:
    def __init__(self, name: str, staging: Staging) -> None:
        self._name, self._staging, self._system = name, staging, staging.system
        self._is_local = isinstance(staging.system, LocalFileSystem)

    def check(self) -> object:
        """Refuse a place that holds what no export wrote."""
        raise NotImplementedError

    @contextmanager
    def staged(self) -> Iterator[Staging]:
        """If the block fails, finished batches stay for the next run."""
        staging, system = self._staging, self._system
        above = staging.path.rpartition("/")[0]
        with staging.writing():
            self.check()
            is_new = not system.exists(above)
            system.makedirs(staging.path, exist_ok=True)
            system.pipe_file(staging.place(".gitignore"), b"*\n")
        is_spent = False
        try:
            with self._locked():
                try:
                    yield staging
                    is_spent = True
                finally:
                    is_spent = is_spent or not any(name.endswith(".json") for name in staging.sizes())
        finally:
            if is_spent:
                self._remove(staging.path)
                if is_new and self._is_local:
                    with suppress(OSError):
                        Path(above).rmdir()  # only if the export failed, and left it empty

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """SQLite's lock works on every system, and ends with its process."""
        if not self._is_local:
            yield
            return
        with closing(sqlite3.connect(self._staging.place("lock"), timeout=0, isolation_level=None)) as lock:
            try:
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:  # some network disks have no locks at all
                    raise ExportError(f"Another export is writing to {self._name}. Wait for it.") from None
            yield

    def _remove(self, folder: str) -> None:
        if self._is_local:
            shutil.rmtree(folder, ignore_errors=True)
            return
        with suppress(OSError):
            for path in self._system.find(folder):
                self._system.rm_file(path)
            self._system.rmdir(folder)

    def _foreign(self, what: str) -> ExportError:
        return ExportError(
            f"{self._name} {what}, and an export replaces nothing but its own files. Move that away, or "
            "choose another place."
        )

    def _check_format(self, number: int) -> None:
        if number > FORMAT:
            raise ExportError(
                f"{self._name} is an export of format {number}, and this skipto knows format {FORMAT}. "
                "Upgrade skipto, or choose another place."
            )


class Folder(_Destination):
    """`_export.json` lists every file that an export wrote here, from before the first is moved in."""

    def __init__(self, name: str, system: Any, path: str) -> None:
        super().__init__(name, Staging(system, f"{path}/{_UNFINISHED}"))
        self._path, self._manifest = path, f"{path}/{MANIFEST}.json"

    def check(self, folders: tuple[str, ...] = ()) -> list[str]:
        """Returns the files of the earlier export."""
        system = self._system
        system.invalidate_cache()
        if system.isfile(self._path):
            raise self._foreign("is a file")
        if not system.exists(self._manifest):
            held = system.ls(self._path, detail=False) if system.exists(self._path) else []
            names = sorted(each.rstrip("/").rpartition("/")[2] for each in held)
            if others := [each for each in names if not each.startswith(".") and each not in _LITTER]:
                raise self._foreign(f"holds {others[0]}")
            return []
        try:
            manifest = json.loads(system.cat_file(self._manifest))
            self._check_format(manifest["format"])
            ours: list[str] = manifest["files"]
            if not all(re.fullmatch(r"[^./\\][^/\\]*/part-\d+\.parquet", each) for each in ours):
                raise ValueError
        except (ValueError, KeyError, TypeError):
            raise self._foreign(f"holds an {MANIFEST}.json that is damaged or another program's") from None
        known = set(ours)
        for folder in sorted({*folders, *(each.partition("/")[0] for each in ours)}):
            if self._is_local and Path(self._path, folder).is_symlink():
                raise self._foreign(f"holds the link {folder}")
            for path in system.find(f"{self._path}/{folder}"):
                name = path[len(self._path) + 1 :]
                if name not in known and name.rpartition("/")[2] not in _LITTER:
                    raise self._foreign(f"holds {name}")
        return ours

    def publish(self, contents: Contents) -> None:
        """Every old table goes before any new one comes, and on a local disk each does so in one step."""
        staging = self._staging
        places = {
            re.sub(r"[^\w -]", lambda sign: f"%{ord(sign[0]):02X}", table): parts
            for table, parts in contents.parts.items()
        }
        moves = {
            f"{folder}/part-{number:06}.parquet": staging.place(part.name)
            for folder, parts in places.items()
            for number, part in enumerate(parts)
        }
        with staging.writing():
            old = self.check(tuple(places))
            self._declare(
                {"format": FORMAT, "state": "writing", "files": list(dict.fromkeys([*old, *moves]))}
            )
            if self._is_local:
                self._swap(old, moves)
            else:
                self._copy(old, moves)
            self._declare(contents.manifest() | {"files": list(moves)})

    def _swap(self, old: list[str], moves: dict[str, str]) -> None:
        going, coming = (Path(self._staging.place(each)) for each in ("old", "new"))
        for folder in (going, coming):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        for name, staged in moves.items():
            (coming / name).parent.mkdir(exist_ok=True)
            Path(staged).rename(coming / name)
        for name in {each.partition("/")[0] for each in (*old, *moves)}:
            with suppress(FileNotFoundError):
                Path(self._path, name).rename(going / name)
        for folder in list(coming.iterdir()):
            folder.rename(Path(self._path, folder.name))

    def _copy(self, old: list[str], moves: dict[str, str]) -> None:
        for name in old:
            with suppress(FileNotFoundError):
                self._system.rm_file(f"{self._path}/{name}")
        for name, staged in moves.items():
            self._system.makedirs(f"{self._path}/{name.partition('/')[0]}", exist_ok=True)
            self._system.mv(staged, f"{self._path}/{name}")

    def _declare(self, manifest: dict[str, Any]) -> None:
        text = json.dumps(manifest, indent=1).encode() + b"\n"
        if self._is_local:
            scratch = Path(self._staging.place("manifest"))
            scratch.write_bytes(text)
            scratch.replace(self._manifest)
        else:
            self._system.pipe_file(self._manifest, text)


class Database(_Destination):
    """Built beside its place, and moved there in one step."""

    def __init__(self, name: str, path: Path, memory: int) -> None:
        super().__init__(
            name, Staging(LocalFileSystem(), path.with_name(f".{path.name}{_UNFINISHED}").as_posix())
        )
        self._path, self._memory = path, memory

    def check(self) -> None:
        if Path(f"{self._path}.wal").exists():
            raise ExportError(
                f"{self._name} has unsaved changes in its .wal file. Open and close it with DuckDB."
            )
        if not self._path.exists():
            return
        try:
            with duckdb.connect(self._path, read_only=True) as database:
                [(number, tables)] = database.execute(f"SELECT format, tables FROM {MANIFEST}").fetchall()
                held = database.execute(
                    "SELECT if(table_schema = 'main', '', table_schema || '.') || table_name "
                    "FROM information_schema.tables UNION ALL "
                    "SELECT function_name || '()' FROM duckdb_functions() WHERE NOT internal UNION ALL "
                    "SELECT 'the type ' || type_name FROM duckdb_types() WHERE NOT internal UNION ALL "
                    "SELECT 'the index ' || index_name FROM duckdb_indexes() UNION ALL "
                    "SELECT 'the sequence ' || sequence_name FROM duckdb_sequences()"
                ).fetchall()
        except (duckdb.Error, ValueError) as error:
            if "lock" in str(error).partition(":")[2][:30].lower():
                raise ExportError(f"{self._name} is open in another program. Close it there.") from error
            raise self._foreign("is no export") from error
        self._check_format(number)
        if added := sorted({name for (name,) in held} - {*tables, MANIFEST}):
            raise self._foreign(f"holds {added[0]}")

    def publish(self, contents: Contents) -> None:
        import pyarrow.parquet as pq

        staging, manifest = self._staging, contents.manifest()
        scratch = Path(staging.place("export.duckdb"))
        types = {"left_out": pa.list_(pa.string()), "tables": pa.map_(pa.string(), pa.int64())}
        with staging.writing():
            for leftover in (scratch, Path(f"{scratch}.wal")):
                leftover.unlink(missing_ok=True)
            try:
                with duckdb.connect(
                    scratch, config=settings(self._memory, staging.place("spill"))
                ) as database:
                    for table, parts in contents.parts.items():
                        schema = pq.read_schema(staging.place(parts[0].name))
                        rows = pa.RecordBatchReader.from_batches(schema, staging.read(parts))
                        _create(database, table, rows)
                    about = {key: pa.array([value], types.get(key)) for key, value in manifest.items()}
                    _create(database, MANIFEST, pa.table(about))
                    database.execute("CHECKPOINT")
            except duckdb.Error as error:
                raise ExportError(f"Cannot write {self._name}: {str(error).splitlines()[0]}") from error
            self.check()
            scratch.replace(self._path)


def _create(database: duckdb.DuckDBPyConnection, table: str, rows: pa.Table | pa.RecordBatchReader) -> None:
    database.register("_lent", rows)
    database.execute(f"CREATE TABLE {quoted(table)} AS FROM _lent")
    database.unregister("_lent")
