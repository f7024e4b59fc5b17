"""`learn`, `extract` and `suggest`, run as a user runs them."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

MANUAL = (Path(__file__).parents[3] / "docs/learning.md").read_text("utf-8")
PAGE = "<h1>{0}</h1><p class=lead>{1}</p><p>555-01{2}</p>"
PAGE += "<ul class=cards>{3}</ul><p class=byline>{4}</p>"
CARDS = ["Visa", "Amex", "Cash", "Diners Club"]
ROWS = [
    ("Yala", "Ann Lee"),
    ("El Faro", "Bo Diaz"),
    ("Kelp", "Cy Oka"),
    ("Dune", "Di Roy"),
    ("Moss", "Ed Poe"),
]


def skipto(*words, seed="0"):
    command = [str(Path(sys.executable).with_name("skipto")), *words]
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", env=os.environ | {"PYTHONHASHSEED": seed}
    )


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pages").mkdir()
    for n, (name, chef) in enumerate(ROWS):
        cards = "".join(f"<li>{card}" for card in CARDS[: 4 - n % 3])
        # The reviewer is the chef on every page but one, so the first page cannot tell the two apart.
        page = PAGE.format(name, chef, 10 + n, cards, "Flo Kim" if name == "Dune" else chef)
        Path(f"pages/{name.lower().replace(' ', '-')}.html").write_text(page, "utf-8")
    Path("guide.examples.yaml").write_text(re.search(r"```yaml\n(.*?)```", MANUAL, re.S)[1], "utf-8")


def test_the_manuals_commands_print_what_it_shows():
    sessions = re.findall(r"```console\n\$ skipto (.*?)\n(.*?)```", MANUAL, re.S)
    assert len(sessions) == 3
    for command, shown in sessions:
        done = skipto(*shlex.split(command))
        assert (done.returncode, done.stdout + done.stderr) == (0, shown)


def test_suggest_puts_the_page_with_rival_values_first():
    skipto(
        "learn", "guide.examples.yaml", "-o", "w.yaml", "--unlabelled", "pages/kelp.html", "pages/moss.html"
    )
    lines = [json.loads(line) for line in skipto("suggest", "--json", "w.yaml", "pages").stdout.splitlines()]
    assert len(lines) == 5
    assert Path(lines[0]["page"]).name == "dune.html"
    assert lines[0]["reasons"] == [{"field": "chef", "kind": "rivals", "values": ["Di Roy", "Flo Kim"]}]


def test_the_same_inputs_give_the_same_bytes():
    for seed in "12":
        skipto(
            "learn", "guide.examples.yaml", "--unlabelled", "pages/*.html", "-o", f"{seed}.yaml", seed=seed
        )
    assert Path("1.yaml").read_bytes() == Path("2.yaml").read_bytes()


def test_a_bad_label_overwrites_nothing():
    Path("w.yaml").write_text("precious")
    Path("bad.yaml").write_text("- page: pages/yala.html\n  data: {name: Yalla}\n")
    done = skipto("learn", "bad.yaml", "-o", "w.yaml")
    assert (done.returncode, Path("w.yaml").read_text()) == (1, "precious")
    assert re.fullmatch(r'Error: `name` on .*yala.html.*The nearest text is "Yala".*\n', done.stderr)
    assert skipto("learn", "bad.yaml", "-o", "bad.yaml").returncode == 2


def test_learning_again_keeps_a_type_set_by_hand():
    skipto("learn", "guide.examples.yaml")
    wrapper = Path("guide.wrapper.yaml")
    wrapper.write_text(wrapper.read_text("utf-8").replace("type: text", "type: url", 1), "utf-8")
    assert "name: url" in skipto("learn", "guide.examples.yaml").stderr


def test_extract_warns_of_a_strangers_page_and_keeps_control_characters_out_of_the_terminal():
    skipto("learn", "guide.examples.yaml")
    Path("other.html").write_text("<h1>Just a \x1b[2J\x9b moment</h1>", "utf-8")
    done = skipto("extract", "guide.wrapper.yaml", "other.html")
    assert json.loads(done.stdout)["data"]["name"] == "Just a \x1b[2J\x9b moment"
    assert done.stdout.strip().isprintable()
    assert "does not fit 1 page, such as other.html" in done.stderr
