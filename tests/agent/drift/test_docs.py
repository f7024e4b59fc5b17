"""Follows the example of the manual's page on drift."""

import re
import shlex
from pathlib import Path

from agent.demo.project import running
from agent.demo.redesign import redesign
from tests.agent.drift.shop import skipto

PAGE = Path(__file__).parents[3] / "docs" / "drift.md"


def test_each_command_prints_what_the_page_shows(tmp_path, monkeypatch):
    session = re.search(r"(?s)```console\n(.*?)```", PAGE.read_text("utf-8"))[1]
    steps = [step.partition("\n")[::2] for step in re.split(r"(?m)^\$ skipto ", session)[1:]]
    assert len(steps) == 3
    monkeypatch.chdir(tmp_path)
    with running(tmp_path) as project:
        redesign(project)
        for line, shown in steps:
            printed = skipto(*shlex.split(line), code=3 * ("broken" in shown)).stdout
            assert shown in (printed, "...\n"), printed
