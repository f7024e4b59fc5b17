"""Follows docs/tutorial.md step by step, and compares what each command prints."""

import re
import shlex
from pathlib import Path

from click.testing import CliRunner

from agent.cli.main import main
from agent.demo import guide
from agent.demo.server import SiteServer

TUTORIAL = (Path(__file__).parents[1] / "docs/tutorial.md").read_text("utf-8")
BLOCK = re.compile(r'^```(\w+)(?: (title|add-to)="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def run(line):
    program, *words = shlex.split(line)
    assert program == "skipto"
    piped = None
    if words[-2:-1] == ["<"]:
        words, piped = words[:-2], Path(words[-1]).read_bytes()
    result = CliRunner().invoke(main, words, input=piped)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_every_step_prints_what_the_tutorial_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with SiteServer(guide.page) as server:
        for language, action, name, body in BLOCK.findall(
            TUTORIAL.replace("http://127.0.0.1:8701", server.url)
        ):
            if action:
                with Path(name).open("w" if action == "title" else "a", encoding="utf-8") as file:
                    file.write(body)
            elif language == "python":
                exec(body, {})
            else:
                for step in re.split(r"(?m)^\$ ", body)[1:]:
                    line, _, shown = step.partition("\n")
                    assert run(line).splitlines() == shown.splitlines(), line
    assert "Sabai Noodles" in capsys.readouterr().out
