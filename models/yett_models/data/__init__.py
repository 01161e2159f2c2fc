"""Tables in, datasets and records out. Arrow is imported only once a reader is asked for."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from yett_models.data.frames import dataset_from_frame, values_from_frame
    from yett_models.data.loading import read_dataset
    from yett_models.data.streaming import Chunk, read_records

__all__ = ["Chunk", "dataset_from_frame", "read_dataset", "read_records", "values_from_frame"]

_HOMES = {
    "Chunk": "streaming",
    "dataset_from_frame": "frames",
    "read_dataset": "loading",
    "read_records": "streaming",
    "values_from_frame": "frames",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
