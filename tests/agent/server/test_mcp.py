"""`skipto mcp`, with the official client."""

import asyncio
import json
import re
import threading
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from agent.server.mcp import make_server
from agent.session import Backend, Limits
from skipto import Agent, SkiptoError
from sources.web.addresses import is_public
from tests.agent.server.serving import COMMAND
from tests.agent.town import Town
from tests.sources.loopback import Loopback, redirect

TEAS = [("Assam", 4), ("Sencha", 7), ("Oolong", 9), ("Rooibos", 3), ("Mate", 5), ("Chai", 6), ("Puer", 12)]
ROWS = [{"name": name, "price": f"${price}"} for name, price in TEAS[:3]] + ["..."]
LABELS = {"teas": ROWS, "next_page": None}


def tea_page(teas, more=""):
    rows = "".join(f'<li><a href="/{name}">{name}</a> <span>${price}</span></li>' for name, price in teas)
    return f"<html><title>Teas</title><script>track()</script><h1>Our teas</h1><ul>{rows}</ul>{more}</html>"


class Tools:
    """The server in this process. A call gives the text, or raises with it."""

    def __init__(self, config, hosts=None):
        self.server = make_server(Backend(config, Limits(30)), hosts)

    def __call__(self, tool, **arguments):
        async def call():
            async with Client(self.server) as client:
                return await client.call_tool(tool, arguments)

        result = asyncio.run(call())
        if result.is_error:
            raise RuntimeError(result.content[0].text)
        return result.content[0].text

    def query(self, sql, **arguments):
        return json.loads(self("query", sql=sql, **arguments))


@pytest.fixture
def town():
    with Town(30) as site:
        yield site


@pytest.fixture
def shop():
    first = tea_page(TEAS[:5], '<a href="/teas?page=2">Next</a>')
    routes = {"/teas": first, "/teas?page=2": tea_page(TEAS[5:]), "/about": "<h1>About us</h1>"}
    with Loopback(routes) as site:
        site.host = site.url.removeprefix("http://")
        yield site


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "project" / "sources.yaml"
    path.parent.mkdir()
    path.write_text(
        "# mine\nhttp: {rate: 1000, retries: 0, headers: {X-Key: hush}}\nviews:\n  one: SELECT 1\n"
    )
    return path


def test_the_command_lists_explains_and_answers(town, tmp_path):
    async def talk():
        arguments = [*COMMAND[1:], "mcp", "-c", str(town.config(tmp_path))]
        async with Client(StdioServerParameters(command=COMMAND[0], args=arguments)) as client:
            assert [each.name for each in (await client.list_tools()).tools] == ["tables", "query", "explain"]
            listed = json.loads((await client.call_tool("tables")).content[0].text)
            [shop] = [each for each in listed["tables"] if each["name"] == "shop"]
            assert (shop["required"], shop["columns"]["price"]) == (["code"], "BIGINT")
            asked = {"sql": "SELECT title, price FROM shop WHERE code IN ?", "parameters": [["3", "99"]]}
            assert "shop" in (await client.call_tool("explain", asked)).content[0].text
            assert not town.log
            answer = json.loads((await client.call_tool("query", asked)).content[0].text)
            assert (answer["rows"], answer["cut"]) == ([["p3", 3]], False)
            assert [each["kind"] for each in answer["problems"]] == ["missing"]

    asyncio.run(talk())


def test_an_answer_says_where_it_is_cut(config):
    tools = Tools(config)
    assert tools.query("FROM range(100)")["cut"] is False
    endless = tools.query("FROM range(1_000_000_000_000)")
    assert len(endless["rows"]) == 100 and "more rows" in endless["cut"]
    long = tools("query", sql="SELECT repeat('x', 5000) FROM range(100)")
    assert len(long) < 45_000 and "characters" in json.loads(long)["cut"]
    exact = tools.query("SELECT 9007199254740993, 1.25, 'nan'::DOUBLE, DATE '2026-01-02', true, NULL")
    assert exact["rows"] == [["9007199254740993", 1.25, "nan", "2026-01-02", True, None]]


def test_its_sql_reads_no_file(config):
    for tool in ("query", "explain"):
        with pytest.raises(RuntimeError, match="may not call read_text"):
            Tools(config)(tool, sql=f"FROM read_text('{config}')")


def test_a_call_that_is_cancelled_stops_fetching(town, tmp_path):
    asked, release = threading.Event(), threading.Event()
    town.routes["/all"] = lambda hit: asked.set() or (release.wait(30) and town._all(hit))

    async def talk():
        async with Client(Tools(town.config(tmp_path)).server) as client:
            call = asyncio.create_task(client.call_tool("query", {"sql": "FROM entry"}))
            await asyncio.to_thread(asked.wait, 20)
            call.cancel()
            await asyncio.sleep(0.3)
            release.set()
            await asyncio.sleep(0.3)

    asyncio.run(talk())
    assert town.count() == 1


def test_an_agent_labels_once_and_the_source_runs_without_it(shop, config):
    tools, url = Tools(config, [shop.host]), f"{shop.url}/teas"
    text = tools("read_page", url=url)
    assert "Our teas\nAssam </Assam> $4\n" in text and "track" not in text

    examples = [{"url": url, "values": LABELS | {"next_page": "/teas?page=2"}}]
    before = config.read_text()
    assert "Nothing was added" in tools("add_source", name="shop", examples=examples, preview=True)
    assert config.read_text() == before
    assert "shop_teas" in tools("add_source", name="shop", examples=examples)
    assert tools.query("SELECT name, price FROM shop_teas")["rows"] == [list(each) for each in TEAS]
    with Agent(config) as agent:
        assert agent.query("SELECT name, price FROM shop_teas", refresh=True).fetchall() == TEAS
    assert config.read_text().startswith("# mine\n")
    assert not any("X-Key" in hit.headers for hit in shop.log)
    assert [each.name for each in config.parent.parent.iterdir()] == ["project"]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"name": "../shop"}, "A name has"),
        ({"name": "one"}, r"already has one\. Choose another name\."),
        ({"pages": ["sources.yaml"]}, "only http"),
        ({"pages": ["file:///{folder}/sources.yaml"]}, "http"),
        ({"pages": ["{url}/teas?key=${{HOME}}"]}, "VARIABLE"),
        ({"url": "{folder}/sources.yaml"}, "http"),
        ({"url": "{url}/teas?key=${{HOME}}"}, "VARIABLE"),
        ({"follow": "nowhere.link"}, "nowhere"),
        ({"values": {"name": "Earl Grey"}}, "Earl Grey"),
        ({"values": {"teas": ROWS}}, "next_page"),
        ({"pages": ["{url}/teas?q={{name}}"]}, "two columns"),
        ({"pages": ["{url}/about"]}, "finds nothing"),
    ],
)
def test_a_source_that_is_refused_leaves_nothing(shop, config, change, complaint):
    def filled(value):
        if isinstance(value, list):
            return list(map(filled, value))
        return value.format(folder=config.parent, url=shop.url) if isinstance(value, str) else value

    given = {"name": "shop", "url": f"{shop.url}/teas", "values": LABELS}
    given |= {key: filled(value) for key, value in change.items()}
    given["examples"] = [{"url": given.pop("url"), "values": given.pop("values")}]
    before = config.read_text()
    with pytest.raises(RuntimeError, match=complaint):
        Tools(config, [shop.host])("add_source", **given)
    assert config.read_text() == before and not list(config.parent.parent.rglob("shop*"))
    assert not shop.count("/teas?key")


def test_a_private_host_is_reached_only_if_the_user_allowed_it(shop, config):
    with pytest.raises(RuntimeError, match="not on the public internet"):
        Tools(config, [])("read_page", url=f"{shop.url}/teas")
    assert not shop.log

    tools = Tools(config, [shop.host])
    with Loopback({"*": tea_page(TEAS)}) as inner:
        shop.routes["/away"] = redirect(f"{inner.url}/teas")
        with pytest.raises(RuntimeError, match=inner.url.removeprefix("http://")):
            tools("read_page", url=f"{shop.url}/away")
        examples = [{"url": f"{shop.url}/teas", "values": LABELS}]
        tools("add_source", name="shop", examples=examples, pages=[f"{inner.url}/{{path}}"])
        with Agent(config) as agent, pytest.raises(SkiptoError, match="not on the public internet"):
            agent.query("FROM shop_teas WHERE path = 'teas'")
        assert not inner.log


def test_an_agent_may_read_one_page_and_follows_only_links(shop, config):
    tools = Tools(config, [shop.host])
    examples = [{"url": f"{shop.url}/teas", "values": LABELS}]
    tools("add_source", name="shop", examples=examples)
    with pytest.raises(RuntimeError, match="holds no links"):
        tools("add_source", name="tea", examples=examples, follow="shop_teas.name")
    answer = tools.query("SELECT name, price FROM shop_teas WHERE price < $most", parameters={"most": 99})
    assert (answer["rows"], answer["problems"]) == ([list(each) for each in TEAS[:5]], [])
    with pytest.raises(RuntimeError, match="leave out EXPLAIN"):
        tools.query("EXPLAIN FROM shop")
    assert "No text" in tools("read_page", url=f"{shop.url}/teas", start=9999)


def test_the_manuals_call_adds_a_source(shop, config):
    page = (Path(__file__).parents[3] / "docs" / "serving.md").read_text("utf-8")
    call = re.findall(r"```json\n(.*?)```", page, re.DOTALL)[1].replace("https://shop.example", shop.url)
    shop.routes["/teas"] = tea_page(TEAS)
    tools = Tools(config, [shop.host])
    tools("add_source", **json.loads(call))
    assert tools.query("SELECT name, price FROM teas_items")["rows"] == [list(each) for each in TEAS]


def test_a_followed_link_leads_to_no_local_file(shop, config):
    page = config.with_name("private.html")
    page.write_text(tea_page([("hush", 1), ("hush hush", 2)]))
    config.with_name("links.csv").write_text(f"link\n{page.as_uri()}\n{page}\nprivate.html\n")
    config.write_text(config.read_text() + "sources:\n  links: {file: links.csv}\n")
    tools = Tools(config, [shop.host])
    tools(
        "add_source",
        name="shop",
        examples=[{"url": f"{shop.url}/teas", "values": LABELS}],
        follow="links.link",
    )
    try:
        shown = tools("query", sql="FROM shop_teas")
    except RuntimeError as error:
        shown = str(error)
    assert "hush" not in shown and "private.html" in shown


def test_which_addresses_are_public():
    """Only their spelling is judged here."""
    private = ["127.0.0.1", "10.1.2.3", "100.64.0.1", "169.254.0.1", "0.0.0.0", "224.0.0.1", "::1", "fc00::1"]
    wrapped = ["::ffff:127.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "fec0::1"]
    assert not any(map(is_public, private + wrapped))
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"]))
