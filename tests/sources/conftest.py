import pytest

from tests.sources.loopback import Loopback
from tests.sources.project import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def site():
    with Loopback() as server:
        yield server


@pytest.fixture
def other():
    """A second site. Its URL names another host, though it is this machine too."""
    with Loopback() as server:
        server.url = server.url.replace("127.0.0.1", "localhost")
        yield server
