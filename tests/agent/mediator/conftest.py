import shutil
from collections import Counter

import pytest

from tests.agent.town import Town, rows

VIEWS = {
    "wanted": "SELECT code FROM visited WHERE id < 3",
    "in_cities": "SELECT name, city FROM guide_results WHERE city = 'LA' "
    "UNION ALL SELECT name, city FROM directory_results WHERE city = 'NY'",
    "by_cost": "SELECT name, cost FROM guide_results WHERE cost < 50 "
    "UNION ALL SELECT name, cost FROM directory_results WHERE cost >= 50",
    "offers": "SELECT 'shop' AS site, code, price FROM prices "
    "UNION ALL SELECT 'directory', code, cost FROM directory_results",
    "dearest_first": "FROM directory_results ORDER BY cost DESC",
}


class Asker:
    """Asks with an empty page store, checks the answer against the full tables, and counts at the server."""

    def __init__(self, town, agent, folder):
        self.town, self.agent, self.folder = town, agent, folder
        self.full = town.full_tables()
        for name, sql in VIEWS.items():
            self.full.execute(f"CREATE VIEW {name} AS {sql}")

    def reset(self):
        shutil.rmtree(self.folder / ".skipto", ignore_errors=True)
        self.town.log.clear()

    def rows(self, sql, parameters=None):
        self.reset()
        return rows(self.agent, sql, parameters)

    def exact(self, sql, parameters=None):
        expected = self.full.execute(sql, parameters).fetchall()
        assert Counter(self.rows(sql, parameters)) == Counter(expected)
        return expected

    @property
    def requests(self):
        return dict(Counter(hit.path.split("/")[1] for hit in self.town.hits))

    @property
    def codes(self):
        return sorted(
            hit.path.removeprefix("/shop/") for hit in self.town.hits if hit.path.startswith("/shop/")
        )


@pytest.fixture(scope="package")
def _asker(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    with Town() as town, town.agent(folder, views=VIEWS) as agent:
        yield Asker(town, agent, folder)


@pytest.fixture
def ask(_asker):
    """The directory has 20 list pages and 200 detail pages; the guide 7 list pages for each cuisine."""
    _asker.reset()
    return _asker
