import pytest

from yett_models.errors import ToolError
from yett_soc.cache import run_tool


def test_a_watch_can_end_a_tool(tmp_path):
    def watch():
        raise LookupError

    with pytest.raises(LookupError):
        run_tool(["sh", "-c", "sleep 60; touch finished"], "waiting", tmp_path, watch)
    assert not (tmp_path / "finished").exists()


def test_a_watched_tool_loses_none_of_its_output(tmp_path):
    with pytest.raises(ToolError, match="before\nafter"):
        run_tool(["sh", "-c", "echo before; sleep 1.2; echo after; false"], "waiting", tmp_path)
