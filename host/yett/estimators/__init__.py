"""Estimators that follow scikit-learn's conventions."""

from yett.estimators.cnn import CnnClassifier
from yett.estimators.forest import ForestClassifier
from yett.estimators.hybrid import HybridClassifier
from yett.estimators.knn import KnnClassifier
from yett.estimators.lattice import LatticeClassifier
from yett.estimators.mlp import MlpClassifier

__all__ = [
    "CnnClassifier",
    "ForestClassifier",
    "HybridClassifier",
    "KnnClassifier",
    "LatticeClassifier",
    "MlpClassifier",
]
