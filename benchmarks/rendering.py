"""Render pages that each wait for their data, as a whole command, against a peer that takes them in turn.

python -m benchmarks.rendering [--pages 40] [--wait 1] [--peer CHECKOUT]

The peer is another checkout of skipto or, by default, one Playwright page that loads each address in turn.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.sources.loopback import Loopback

WRAPPER = "format: 1\nfields:\n  name: {rule: {start: SkipTo(<h1>), end: SkipUntil(</h1>)}}\n"
PAGE = """<!doctype html><h1></h1><script>fetch("/data?of=" + location.pathname.slice(1))
.then(reply => reply.json()).then(data => document.querySelector("h1").textContent = data.name)</script>"""


def by_skipto(checkout, site, count):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "app.yaml").write_text(WRAPPER)
        source = {"wrapper": "app.yaml", "pages": f"{site}/{{n}}", "render": True}
        source["inputs"] = {"n": list(range(count))}
        Path(folder, "sources.yaml").write_text(json.dumps({"sources": {"app": source}}))
        command = "from agent.cli.main import main; main()"
        return subprocess.run(
            [sys.executable, "-c", command, "query", "--format", "csv", "SELECT name FROM app"],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": str(checkout)},
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        ).stdout.split()[1:]


def by_playwright(site, count):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        names = []
        for number in range(count):
            page.goto(f"{site}/{number}", wait_until="networkidle")
            names.append(page.inner_text("h1"))
        return names


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=40)
    parser.add_argument("--wait", type=float, default=1)
    parser.add_argument("--peer", type=Path)
    options = parser.parse_args()

    def data(hit):
        time.sleep(options.wait)
        return json.dumps({"name": f"item{hit.query['of']}"})

    def measure(name, work):
        with Loopback({"*": PAGE, "/data": data}) as site:
            began = time.perf_counter()
            names = work(site.url, options.pages)
            seconds = time.perf_counter() - began
        if sorted(names) != sorted(f"item{number}" for number in range(options.pages)):
            sys.exit(f"{name} gave wrong rows.")
        print(f"{name:8}{seconds:6.1f} s, at most {site.peak} requests at once")
        return seconds

    own = measure("skipto", lambda *task: by_skipto(Path(__file__).parents[1], *task))
    peer = measure("peer", (lambda *task: by_skipto(options.peer, *task)) if options.peer else by_playwright)
    print(f"skipto is {peer / own:.1f} times as fast.")


if __name__ == "__main__":
    main()
