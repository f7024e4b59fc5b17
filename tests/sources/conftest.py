import shutil
import subprocess

import pytest

from sources.web import transport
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


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    path = tmp_path_factory.mktemp("tls") / "loopback.pem"
    words = [
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
    ]
    key = path.with_suffix(".key")
    subprocess.run(["openssl", *words, "-keyout", key, "-out", path], check=True, capture_output=True)
    return path


@pytest.fixture
def trusted(certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    transport._tls.cache_clear()
    yield
    transport._tls.cache_clear()
