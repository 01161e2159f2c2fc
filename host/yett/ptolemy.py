"""What a detector is composed of, and the tools of its instruction set."""

from yett_models.neural.instructions import assemble, disassemble
from yett_models.neural.paths.simulator import simulate
from yett_models.neural.paths.tracing import Optimisations
from yett_models.ptolemy.detector import (
    FIRST_HALF,
    LAST_HALF,
    PRESETS,
    Absolute,
    Backward,
    Cumulative,
    Detector,
    Forward,
)

__all__ = [
    "FIRST_HALF",
    "LAST_HALF",
    "PRESETS",
    "Absolute",
    "Backward",
    "Cumulative",
    "Detector",
    "Forward",
    "Optimisations",
    "assemble",
    "disassemble",
    "simulate",
]
