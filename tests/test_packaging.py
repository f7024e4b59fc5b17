"""What the wheel is told to carry, and how the public import behaves beside a user's own files."""

import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
FOLDERS = ["skipto", "agent", "sources", "wrappers"]


def test_every_package_is_listed():
    found = {
        ".".join(file.parent.relative_to(ROOT).parts)
        for name in FOLDERS
        for file in (ROOT / name).rglob("*.py")
    }
    assert set(SETUPTOOLS["packages"]) == found | {"skipto_config"}


def test_every_other_file_is_package_data():
    files = [file for name in [*FOLDERS, "config"] for file in (ROOT / name).rglob("*.*") if file.is_file()]
    kinds = {file.suffix for file in files} - {".py", ".pyc"}
    assert kinds <= {Path(pattern).suffix for pattern in SETUPTOOLS["package-data"]["*"]}


def test_a_script_that_hides_one_of_our_packages_is_told_to_rename_itself(tmp_path):
    (tmp_path / "agent.py").write_text("from skipto import Agent\n")
    done = subprocess.run([sys.executable, "agent.py"], cwd=tmp_path, capture_output=True, text=True)
    assert "agent.py hides a package of skipto's. Rename it" in done.stderr
