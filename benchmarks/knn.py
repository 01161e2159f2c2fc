"""Every figure of the kNN engine."""

from pathlib import Path

from benchmarks import knn_accuracy, knn_hardware


def figures(data: Path) -> dict[str, float]:
    return knn_hardware.figures(data) | knn_accuracy.figures(data)
