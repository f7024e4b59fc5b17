import psycopg
import pytest

from tests.agent.server.serving import serving
from tests.agent.town import Town


@pytest.fixture(scope="package")
def served(tmp_path_factory):
    """One server for all the tests that leave its config alone."""
    folder = tmp_path_factory.mktemp("served")
    (folder / "notes.csv").write_text("note\nfirst\n")
    (folder / "private.csv").write_text("word\nhush\n")
    keyed = (
        "  keyed: {{wrapper: shop.yaml, pages: '{url}/shop/1?key=${{SHOP_KEY}}'}}\n"
        "  slow: {{wrapper: shop.yaml, pages: '{url}/slow/{{code}}'}}\n"
        "  filed: {{wrapper: shop.yaml, pages: 'saved/{{name}}.html'}}\n"
    )
    (folder / "saved").mkdir()
    for path, title in (("saved/one.html", "one"), ("outside.html", "hush")):
        (folder / path).write_text(f"<title>Town</title><h1>{title}</h1><i>1</i>")
    with Town(30) as town:
        views = {"notes": f"SELECT * FROM '{folder / 'notes.csv'}'"}
        config = town.config(folder, sources=keyed.format(url=town.url), views=views)
        with serving(config, SHOP_KEY="hush-hush-hush") as server:
            server.town, server.folder = town, folder
            yield server


@pytest.fixture
def client(served):
    """A psycopg connection that keeps its `notices`."""
    with psycopg.connect(served.url, autocommit=True) as connection:
        connection.notices = []
        connection.add_notice_handler(lambda notice: connection.notices.append(notice.message_primary))
        yield connection
