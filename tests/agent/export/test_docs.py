"""The examples in the page on bulk work run as shown."""

import shlex

from click.testing import CliRunner

from agent.cli.main import main
from tests.agent.export.bulk import capture, names
from tests.agent.test_query_docs import blocks
from tests.sources.project import LOGIN
from tests.sources.warcs import record


def test_the_archive_is_exported_and_queried(bulk):
    bulk.saved(1)
    (bulk.folder / "list.yaml").rename("guide.wrapper.yaml")
    bulk.write("sources.yaml", "".join(blocks("bulk.md", "yaml")))
    bulk.write("crawl/1.warc.gz", capture(1) + record("https://guide.example/login", LOGIN) + capture(2))
    lines = blocks("bulk.md", "sh")[0].splitlines()
    results = [CliRunner().invoke(main, shlex.split(line)[1:]) for line in lines]
    assert [each.exit_code for each in results] == [0] * len(lines)
    assert "4" in results[1].stdout.split()
    assert bulk.names() == bulk.names("guide.duckdb") == names([1, 2])
