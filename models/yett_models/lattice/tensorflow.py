"""Importing TensorFlow Lattice on demand, without its start-up messages."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from yett_models.errors import ToolError

_STANDARD_ERROR = 2


@cache
def load_tensorflow() -> tuple[Any, Any, Any]:
    """The modules `tensorflow`, `tf_keras` and `tensorflow_lattice`."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    try:
        with _native_messages_dropped():
            import tensorflow
            import tensorflow_lattice
            import tf_keras

            # The search for accelerators and the compiler's first run also write messages.
            tensorflow.function(tensorflow.square, jit_compile=True)(tensorflow.ones(1))
    except ImportError as error:
        raise ToolError(
            f"training or importing a lattice needs TensorFlow Lattice ({error}); "
            "install the `train` extra: in Yett's checkout, run `make setup`"
        ) from error
    tensorflow.get_logger().setLevel("ERROR")
    return tensorflow, tf_keras, tensorflow_lattice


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
