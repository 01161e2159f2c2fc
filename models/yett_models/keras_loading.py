"""Importing TensorFlow's libraries on demand, without their start-up messages."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from yett_models.errors import ToolError

_STANDARD_ERROR = 2


@cache
def load_keras() -> Any:
    """Keras 3."""
    with starting_tensorflow("training or importing a Keras net needs TensorFlow"):
        import keras
        import tensorflow

        keras.ops.ones(1)  # the search for accelerators also writes messages
    tensorflow.get_logger().setLevel("ERROR")
    return keras


@contextmanager
def starting_tensorflow(need: str) -> Iterator[None]:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with needing_extra(need), _native_messages_dropped():
        yield


@contextmanager
def needing_extra(need: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ToolError(
            f"{need} ({error}); install the `train` extra: in Yett's checkout, run `make setup`"
        ) from error


@contextmanager
def _native_messages_dropped() -> Iterator[None]:
    # TensorFlow's C++ writes to the descriptor before it reads its own log level.
    sys.stderr.flush()
    original = os.dup(_STANDARD_ERROR)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, _STANDARD_ERROR)
        yield
    finally:
        os.dup2(original, _STANDARD_ERROR)
        os.close(original)
        os.close(nowhere)
