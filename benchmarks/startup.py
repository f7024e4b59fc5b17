"""How long the command takes to start, against a bare interpreter in the same run.

python -m benchmarks.startup [--repeats 15]

Each figure is the best of several interleaved runs. The page is one of the demo's lists. Bytecode is
cached, as it is after the first run of an installed package.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CONFIG = Path(__file__).parent.parent / "config"
SKIPTO = Path(sys.executable).with_name("skipto")


def run(command, folder):
    """Give the wall time and the CPU time, with bytecode cached as it is after an install."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
    before, begun = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=environment)
    wall, after = time.perf_counter() - begun, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15)
    repeats = parser.parse_args().repeats
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = folder
        wrapper = Path(folder, "listing.wrapper.yaml")
        run([SKIPTO, "learn", CONFIG / "listing.examples.yaml", "-o", wrapper], folder)
        commands = {
            "python -c pass": [sys.executable, "-c", "pass"],
            "skipto --help": [SKIPTO, "--help"],
            "skipto extract": [SKIPTO, "extract", wrapper, CONFIG / "pages" / "listing-1.html"],
        }
        rounds = [[run(command, folder) for command in commands.values()] for _ in range(repeats)]
    best = [list(map(min, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
    print("| Command | Wall, s | CPU, s | CPU / bare interpreter |\n|---|---|---|---|")
    for name, (wall, cpu) in zip(commands, best, strict=True):
        print(f"| `{name}` | {wall:.3f} | {cpu:.3f} | {cpu / best[0][1]:.1f} |")


if __name__ == "__main__":
    main()
