"""A real studio, real Chromium and the demo's sites, none of which can reach beyond loopback."""

import os
import shutil
import socket

import pytest

from agent.demo import guide, listing
from agent.demo.server import SiteServer
from agent.studio.server import StudioServer
from tests.agent.studio.client import Client
from tests.agent.studio.user import LOOPBACK_ONLY, User


@pytest.fixture(autouse=True)
def looked_up(monkeypatch):
    """The outside hosts that this process tried to find. It finds none."""
    names, real = [], socket.getaddrinfo

    def loopback_only(host, *rest, **options):
        if host not in ("127.0.0.1", "localhost"):
            names.append(host)
            raise socket.gaierror("tests stay on loopback")
        return real(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("no_proxy", "*")
    return names


@pytest.fixture(scope="module")
def chromium():
    lacking = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        lacking("The studio's browser tests need Chromium on PATH.")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        lacking("The studio's browser tests need Playwright: pip install '.[browser]'")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=LOOPBACK_ONLY)
        yield browser
        browser.close()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def studio(folder):
    with StudioServer(folder / "sources.yaml") as server:
        yield server


@pytest.fixture
def client(studio):
    with Client(studio.url) as client:
        yield client


@pytest.fixture
def user(chromium, studio):
    with chromium.new_context(viewport={"width": 1360, "height": 860}) as context:
        user = User(context.new_page(), studio.url)
        yield user
        assert user.script_errors == []


@pytest.fixture
def guide_site():
    with SiteServer(guide.page) as server:
        yield server


@pytest.fixture
def listing_site():
    with SiteServer(listing.page) as server:
        yield server


@pytest.fixture
def page(client, folder):
    def start(html):
        (folder / "staff.html").write_text(html, "utf-8")
        return client.start("staff.html", html)

    return start
