"""A project of saved pages, the command that exports it, and what the export holds."""

import json
from collections import Counter
from pathlib import Path

import duckdb
from click.testing import CliRunner

from agent.cli.main import main
from skipto import Agent
from tests.agent.town import rows
from tests.sources.project import Project, listing
from tests.sources.warcs import record


def page(number):
    return listing(f"a{number}", f"b{number}", count=number)


def capture(number, **keys):
    return record(f"https://guide.example/list/{number}", page(number), **keys)


def names(numbers):
    return Counter(f"{letter}{number}" for number in numbers for letter in "ab")


class Bulk(Project):
    def saved(self, count=20, keys=""):
        for number in range(count):
            self.write(f"saved/{number:05}.html", page(number))
        return self.guide("saved/*.html", keys)

    def archived(self, *records):
        self.write("crawl.warc.gz", b"".join(records))
        return self.guide("crawl.warc.gz")

    def export(self, output="out", *flags, code=0):
        done = CliRunner().invoke(main, ["export", "-o", output, *flags], catch_exceptions=False)
        assert done.exit_code == code, done.stderr
        return done.stderr

    def exported(self, table, output="out", columns="*"):
        if output.endswith(".duckdb"):
            with duckdb.connect(self.folder / output, read_only=True) as database:
                return database.sql(f"SELECT {columns} FROM {table}").fetchall()
        with duckdb.connect() as database:
            return database.sql(
                f"SELECT {columns} FROM '{self.folder / output / table}/*.parquet'"
            ).fetchall()

    def names(self, output="out"):
        return Counter(name for (name,) in self.exported("guide_results", output, "name"))

    def queried(self, table):
        with Agent(self.config) as agent:
            return rows(agent, f"FROM {table}")

    def assert_as_queried(self, output="out"):
        for table in ("guide", "guide_results"):
            assert self.exported(table, output) == self.queried(table)

    def manifest(self):
        return json.loads((self.folder / "out/_export.json").read_text())

    def files(self, folder="out"):
        found = Path(self.folder, folder).rglob("*")
        return {each.relative_to(self.folder): each.read_bytes() for each in found if each.is_file()}
