import pytest

from yett_models.data import text


@pytest.fixture
def write(tmp_path):
    """Save text or bytes as a file, and give a list of its one path."""

    def save(content, name="flows.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [path]

    return save


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a few kilobytes cross many block boundaries."""
    monkeypatch.setattr(text, "MAX_LINE_CHARACTERS", 2048)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 211)
