"""Estimators that follow scikit-learn's conventions."""

from yett.estimators.knn import KnnClassifier
from yett.estimators.lattice import LatticeClassifier

__all__ = ["KnnClassifier", "LatticeClassifier"]
