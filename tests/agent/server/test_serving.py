"""What `skipto serve` promises any client: problems, cancelling, limits, a password, and the config."""

import socket
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from urllib.parse import urlsplit

import psycopg
import pytest

from tests.agent.server.serving import COMMAND, serving
from tests.agent.town import Town
from tests.sources.loopback import Reply

ENDLESS = "SELECT count(*) FROM range(1_000_000_000_000) WHERE hash(range) = 9"


def test_a_problem_is_a_notice_and_each_client_has_its_own(served, client):
    served.town.routes["/shop/odd"] = "<title>Town</title><h1>odd</h1><i>ask us</i>"
    assert client.execute("SELECT title, price FROM shop WHERE code = 'odd'").fetchall() == [("odd", None)]
    assert any("ask us" in each for each in client.notices)
    with psycopg.connect(served.url) as other:
        assert other.execute("SELECT price FROM shop WHERE code = '2'").fetchall() == [(2,)]
        assert other.execute("FROM _problems").fetchall() == []
    assert ("price",) in client.execute("SELECT field FROM _problems").fetchall()


def test_a_read_that_fails_in_part_is_an_error(served, client):
    served.town.routes["/shop/down"] = Reply("", 500)
    with pytest.raises(psycopg.OperationalError, match="500"):
        client.execute("SELECT title FROM shop WHERE code IN ('1', 'down')")
    assert client.execute("SELECT 1").fetchall() == [(1,)]


def test_cancel_stops_a_fetch_and_a_computation(served, client):
    asked, release = threading.Event(), threading.Event()
    served.town.routes["/slow/1"] = lambda _: asked.set() or release.wait(30) or None
    with ThreadPoolExecutor() as pool:
        for sql, is_begun in (("FROM slow WHERE code = '1'", asked.wait), (ENDLESS, lambda _: True)):
            running = pool.submit(client.execute, sql)
            assert is_begun(20)
            while not running.done():
                client.cancel_safe()
                time.sleep(0.05)
            assert isinstance(running.exception(), psycopg.errors.QueryCanceled)
    served.town.routes.pop("/slow/1")
    release.set()
    assert client.execute("SELECT title FROM shop WHERE code = '4'").fetchall() == [("p4",)]


def test_a_client_may_shorten_its_time(client):
    client.execute("SET statement_timeout = 200")
    with pytest.raises(psycopg.errors.QueryCanceled, match=r"more than 0\.2 s"):
        client.execute(ENDLESS)


@pytest.mark.parametrize("password", ["wrong", ""])
def test_nobody_gets_in_without_the_password(served, password):
    url = urlsplit(served.url)
    assert url.hostname == "127.0.0.1"
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(host=url.hostname, port=url.port, user="skipto", password=password)


@pytest.mark.parametrize("sent", [b"GET / HTTP/1.1\r\n\r\n", struct.pack("!II", 2**31 - 1, 196608)])
def test_what_is_no_postgres_client_is_dropped(served, client, sent):
    url = urlsplit(served.url)
    with socket.create_connection((url.hostname, url.port), timeout=20) as stranger:
        stranger.sendall(sent)
        assert b"".join(iter(lambda: stranger.recv(4096), b""))[:1] in (b"", b"E")
    assert client.execute("SELECT 1").fetchall() == [(1,)]


def test_limits_a_given_password_a_shared_pace_and_a_changed_config(tmp_path):
    with Town(30) as town:
        config = town.config(tmp_path)
        config.write_text(config.read_text().replace("rate: 100000", "rate: 10"))
        with serving(config, "--timeout", "3", "--max-requests", "2", SKIPTO_PASSWORD="sesame") as server:
            assert "sesame" not in server.url

            def ask(sql):
                with psycopg.connect(server.url, password="sesame") as client:
                    client.execute("SET statement_timeout = '1h'")
                    return client.execute(sql).fetchall()

            with ThreadPoolExecutor(7) as pool:
                endless = pool.submit(
                    ask, "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL FROM t) SELECT max(n) FROM t"
                )
                answers = pool.map(ask, [f"SELECT title FROM shop WHERE code = '{n}'" for n in range(1, 7)])
                assert list(answers) == [[(f"p{n}",)] for n in range(1, 7)]
                times = [hit.time for hit in town.hits]
                assert len(list(pairwise(times))) == 5 and times[-1] - times[0] > 0.4
                with pytest.raises(psycopg.Error, match="2 requests"):
                    ask("FROM entry")
                assert "more than 3 s" in str(endless.exception())

            good = config.read_text()
            config.write_text(good + "  two: SELECT 2\n")
            assert ask("FROM two") == [(2,)]
            config.write_text("sources: [")
            with pytest.raises(psycopg.Error, match=r"sources\.yaml"):
                ask("FROM two")
            config.write_text(good)
            assert ("two",) not in ask("SELECT viewname FROM pg_views")
        assert server.returncode == 0


def test_a_port_that_is_taken_is_named(served):
    port = str(urlsplit(served.url).port)
    done = subprocess.run(
        [*COMMAND, "serve", "--port", port], cwd=served.folder, capture_output=True, text=True
    )
    assert done.returncode and f"port {port}" in done.stderr and "Traceback" not in done.stderr
