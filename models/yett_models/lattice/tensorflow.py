"""Importing TensorFlow Lattice on demand, without its start-up messages."""

from functools import cache
from typing import Any

from yett_models.keras_loading import starting_tensorflow


@cache
def load_tensorflow() -> tuple[Any, Any, Any]:
    """The modules `tensorflow`, `tf_keras` and `tensorflow_lattice`."""
    with starting_tensorflow("training or importing a lattice needs TensorFlow Lattice"):
        import tensorflow
        import tensorflow_lattice
        import tf_keras

        # The search for accelerators and the compiler's first run also write messages.
        tensorflow.function(tensorflow.square, jit_compile=True)(tensorflow.ones(1))
    tensorflow.get_logger().setLevel("ERROR")
    return tensorflow, tf_keras, tensorflow_lattice
