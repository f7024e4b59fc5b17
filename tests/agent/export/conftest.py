import pytest

from tests.agent.export.bulk import Bulk


@pytest.fixture
def bulk(tmp_path, monkeypatch):
    """Batches are made small, so that a few pages are many batches."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sources.batches._FILES", (4, 4))
    monkeypatch.setattr("sources.batches._BYTES", (1500, 1500))
    return Bulk(tmp_path)
