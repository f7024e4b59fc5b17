import json
import re
import shlex
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from agent.cli.main import main
from agent.demo.server import SiteServer
from agent.starting import suggested_name

DOC = (Path(__file__).parents[3] / "docs/drafting.md").read_text("utf-8")
PARTS = [
    ("Bolt", "01234", 12),
    ("Nut: hex #2", "no", 7),
    ("null", "4.50", 30),
    ("Écrou", "x", 4),
    ("Pin", "y", 9),
]


def table(parts, more=""):
    rows = "".join(
        f"<tr><td>{name}</td><td>{code}</td><td>{count}</td></tr>\n" for name, code, count in parts
    )
    return f"<h1>Stock</h1><table><tr><th>Part</th><th>Code</th><th>In stock</th></tr>\n{rows}</table>{more}"


def skipto(*arguments, fails=False):
    result = CliRunner().invoke(main, arguments)
    assert result.exit_code == int(fails), result.output
    return result


def rows(table, *options):
    answer = skipto("query", f"SELECT part, code, in_stock FROM {table}", "--format", "json", *options)
    return [tuple(row.values()) for row in json.loads(answer.stdout)]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("stock.html").write_text(table(PARTS), encoding="utf-8")


def test_a_table_can_be_queried_without_editing():
    told = skipto("init", "stock.html").stderr
    assert "stock_rows (5 rows): part, code, in_stock" in told
    assert rows("stock_rows") == PARTS
    assert "Écrou" in skipto(*shlex.split(told.splitlines()[-1])[1:]).stdout


def test_the_documented_page_gives_the_documented_draft():
    page, examples, config = re.findall(r"```(?:html|yaml)\n(.*?)```", DOC, re.DOTALL)
    Path("birds.html").write_text(page, encoding="utf-8")
    skipto("init", "birds.html")
    assert Path("birds.examples.yaml").read_text("utf-8").endswith(examples)
    assert Path("sources.yaml").read_text("utf-8") == config


def test_a_live_page_is_saved_and_its_next_link_followed():
    def site(path, query):
        if path != "/stock":
            return None
        return table(PARTS[3:]) if query else table(PARTS[:3], '<p><a href="/stock?page=2">Next</a></p>')

    with SiteServer(site) as server:
        skipto("init", f"{server.url}/stock", "--name", "shop")
        assert rows("shop_rows") == PARTS
    (example,) = yaml.safe_load(Path("shop.examples.yaml").read_bytes())
    assert example["url"] == f"{server.url}/stock"
    assert Path(example["page"]).is_file()


def test_a_pager_of_bare_numbers_is_followed():
    pager = '<p><a href="1.html">1</a> <a href="2.html">2</a></p>'
    pages = {"/1.html": table(PARTS[:3], pager), "/2.html": table(PARTS[3:], pager)}
    with SiteServer(lambda path, _: pages.get(path)) as server:
        skipto("init", f"{server.url}/1.html", "--name", "shop")
        assert rows("shop_rows") == PARTS


def test_a_folder_is_registered_whole_from_a_config_elsewhere():
    Path("saved (old)").mkdir()
    Path("saved (old)/1.html").write_text(table(PARTS[:3]), encoding="utf-8")
    Path("saved (old)/2.html").write_text(table(PARTS[3:]), encoding="utf-8")
    skipto("init", "saved (old)", "-c", "work/my.yaml")
    assert rows("saved_old_rows", "-c", "work/my.yaml") == PARTS


@pytest.mark.parametrize(
    "config",
    [
        "",
        "# nothing yet",
        "sources:",
        "sources:\nlocale: en_US\n",
        "# mine\nsources:   # all of them\n\n    # first\n    old: {file: old.csv}   # keep\nviews: {}\n",
        "\ufeffsources:\r\n  old:\r\n    file: 'old.csv'\r\n",
        "views:\n  v: |\n    SELECT 1\n",
    ],
)
def test_an_existing_config_only_gains_lines(config):
    Path("sources.yaml").write_bytes(config.encode())
    skipto("init", "stock.html")
    after = Path("sources.yaml").read_bytes().decode()
    remaining = iter(after.splitlines(keepends=True))
    assert all(any(line.startswith(old) for line in remaining) for old in config.splitlines(keepends=True))
    assert rows("stock_rows") == PARTS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("stock.examples.yaml", "# my labels", "--name"),
        ("stock.wrapper.yaml", "# my rules", "--name"),
        ("sources.yaml", "views: {STOCK: SELECT 1}", "already has stock"),
        ("sources.yaml", "sources: [", "line 1"),
        ("stock.html", "<div id=app></div><script>go()</script>", "--render"),
    ],
)
def test_a_refusal_names_the_cure_and_changes_nothing(name, text, message):
    Path(name).write_text(text)
    before = files()
    assert message in skipto("init", "stock.html", fails=True).stderr
    assert files() == before


def test_a_private_config_stays_private():
    Path("sources.yaml").touch(mode=0o600)
    skipto("init", "stock.html")
    assert Path("sources.yaml").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("pages", "name"),
    [
        ("https://www.bird-count.example/a?b=1", "bird_count"),
        ("http://127.0.0.1:8000/", "site"),
        ("saved/Price List.html", "price_list"),
        ("reviews/*.html", "reviews"),
        ("2026.html", "n_2026"),
    ],
)
def test_a_source_is_named_after_its_site_or_file(pages, name):
    assert suggested_name(pages) == name


def test_a_path_that_would_read_as_an_input_is_refused():
    Path("stock.html").rename("{old}.html")
    assert "Rename" in skipto("init", "{old}.html", fails=True).stderr
