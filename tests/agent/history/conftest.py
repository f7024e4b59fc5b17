import pytest

from tests.agent.history.shops import Monitor
from tests.sources.loopback import Loopback


@pytest.fixture
def monitor(tmp_path):
    with Loopback() as server:
        yield Monitor(tmp_path / "my [shop]'s é", server)
