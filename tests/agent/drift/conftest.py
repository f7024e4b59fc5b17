import shutil

import pytest

from tests.agent.drift.shop import Shop, learn_into
from tests.sources.loopback import Loopback


@pytest.fixture(scope="session")
def learned_shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    learn_into(folder)
    return folder


@pytest.fixture
def shop(learned_shop, tmp_path, monkeypatch):
    shutil.copytree(learned_shop, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    with Loopback({"*": lambda hit: shop.serve(hit)}) as site:
        shop = Shop(site)
        shop.register()
        yield shop
