"""Only the tab with the token is answered, and a page gets only what is its own."""

import re
import signal
import subprocess
import sys

import httpx
import pytest

from agent.studio.errors import StudioError
from agent.studio.server import StudioServer
from tests.agent.studio.client import Refused
from tests.sources.loopback import Loopback, Reply, redirect

CSS = {"Content-Type": "text/css"}


def test_the_token_the_host_and_the_origin_are_checked(studio, client):
    assert (client.post("/api/overview").status_code, httpx.get(studio.url).status_code) == (200, 200)
    assert httpx.get(studio.url[:-1]).status_code == client.get("/").status_code == 403
    for header, value in [
        ("x-skipto-token", ""),
        ("x-skipto-token", client.token[:-1]),
        ("host", f"studio.example:{client.base_url.port}"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
    ]:
        assert client.post("/api/overview", headers={header: value}).status_code == 403
    assert client.get("/frame/0").status_code == 404


def test_malformed_commands_get_a_message(client):
    for body in (b"{", b"[]", b'{"address": 1}', b'{"other": ""}'):
        assert client.post("/api/start", content=body).status_code == 400
    with pytest.raises(Refused, match="No page found"):
        client.call("start", address="saved/none.html")


def assets(client, address):
    """The replies to what a page's frame asks for."""
    frame = client.get(client.start(address, "").view["frame"]["src"])
    return [client.get(each) for each in re.findall(r'(?:src|href)="(/frame/[^"]+)"', frame.text)]


def test_a_live_page_gets_styles_from_its_own_site_but_not_from_this_machine_s_others(client):
    with Loopback({"*": Reply("p {}", headers=CSS)}) as other, Loopback({}) as site:
        links = ["a.css", f"{other.url}/b.css", "away.css", "/"]
        site.routes = {
            "/": "".join(f'<link rel=stylesheet href="{each}">' for each in links),
            "/a.css": Reply("p { background: url(dot.png) }", headers=CSS),
            "/away.css": redirect(f"{other.url}/c.css"),
        }
        own, *refused = assets(client, f"{site.url}/")
        assert re.search(r'url\("/frame/\w+/asset\?url=http.*dot\.png"\)', own.text)
        assert ([each.status_code for each in refused], other.log) == ([404] * 3, [])


def test_a_saved_page_gets_the_files_beside_it_and_nothing_from_the_web(client, folder):
    (folder / "saved/page_files").mkdir(parents=True)
    for name in ("saved/page_files/a.css", "saved/notes.txt", "b.css"):
        (folder / name).write_text("p {}")
    with Loopback({"*": Reply("p {}", headers=CSS)}) as site:
        links = ["page_files/a.css", "notes.txt", "../b.css", f"{site.url}/c.css"]
        (folder / "saved/page.html").write_text(
            "".join(f'<link rel=stylesheet href="{each}">' for each in links)
        )
        replies = assets(client, "saved/page.html")
        assert [each.status_code for each in replies] == [200, 404, 404]
        assert client.get(replies[0].url, params={"url": links[-1]}).status_code == 404
        assert site.log == []


def test_a_port_in_use_is_a_clear_error(client, folder):
    with pytest.raises(StudioError, match="--port"):
        StudioServer(folder / "sources.yaml", client.base_url.port)


def test_the_command_prints_its_address_in_an_empty_folder_and_stops_cleanly(folder):
    command = [sys.executable, "-c", "from agent.cli.main import main; main()", "studio", "--no-browser"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            assert "skipto studio" in httpx.get(url).text
        finally:
            process.send_signal(signal.SIGTERM)
    assert (process.returncode, list(folder.iterdir())) == (0, [])
