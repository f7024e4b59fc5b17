"""The command in a project that cannot be written, and with a standard output that is full or not UTF-8."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.agent.town import Town

SKIPTO = [sys.executable, "-c", "from agent.cli.main import main; main()"]
NOBODY = 65534


@pytest.fixture
def config(tmp_path):
    (tmp_path / "words.csv").write_text("名前,b\nx,1\n", encoding="utf-8")
    (tmp_path / "sources.yaml").write_text("sources:\n  words: {file: words.csv}\n")
    return tmp_path / "sources.yaml"


def test_output_is_utf_8_whatever_the_code_page(config):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([*SKIPTO, "tables", "--json", "-c", config], capture_output=True, env=environment)
    assert list(json.loads(done.stdout)["columns"]) == ["名前", "b"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [["query", "FROM words"], ["--help"]])
def test_a_full_disk_is_named_as_the_cause(config, arguments):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*SKIPTO, *arguments], stdout=full, stderr=subprocess.PIPE, cwd=config.parent)
    message = "Error: Cannot write the output: No space left on device. Make room for it.\n"
    assert (done.returncode, done.stderr.decode()) == (1, message)


@pytest.mark.skipif(os.name != "posix", reason="sets a folder's mode")
def test_offline_answers_in_a_project_that_cannot_be_written():
    """Root may write anything, so under root the query runs as nobody."""
    is_root = os.getuid() == 0
    with tempfile.TemporaryDirectory() as name, Town(6, 3) as town:
        folder = Path(name)
        twin = f"  twin: {{wrapper: list.yaml, pages: '{town.url}/all', next: next_page}}"
        with town.agent(folder, sources=twin) as agent:
            agent.query("FROM directory").fetchall()
            for path in (folder, *folder.rglob("*")):
                path.chmod(0o555)
            try:
                if is_root:
                    os.setresuid(NOBODY, NOBODY, 0)
                result = agent.query("SELECT count(*) FROM directory_results, twin_results", offline=True)
            finally:
                if is_root:
                    os.setresuid(0, 0, 0)
    assert result.fetchall() == [(36,)]
