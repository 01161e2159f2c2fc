"""Dividing a dataset so that its schema, too, knows nothing of the test rows."""

from dataclasses import replace

import numpy as np

from yett_models.codes import FIRST_CATEGORY, UNSEEN, Floats
from yett_models.data.sampling import Flags
from yett_models.data.scales import fit_feature
from yett_models.data.spelling import category_key
from yett_models.dataset import Dataset
from yett_models.schema import Feature


def divide(dataset: Dataset, tested: Flags) -> tuple[Dataset, Dataset]:
    """The training and test rows, with the scales and categories of the training rows alone."""
    train, test = dataset.take(~tested), dataset.take(tested)
    features = []
    for column, feature in enumerate(dataset.schema.features):
        known, new = train.values[:, column], test.values[:, column]
        if feature.categories is None:
            features.append(fit_feature(feature.name, known))
        else:
            categories = _renumber(feature.categories, known, new)
            features.append(Feature(feature.name, categories=categories))
    schema = replace(dataset.schema, features=tuple(features))
    return replace(train, schema=schema), replace(test, schema=schema)


def _renumber(categories: tuple[str, ...], known: Floats, new: Floats) -> tuple[str, ...]:
    """The categories among `known`, commonest first. Both columns get their new codes in place."""
    places = known[known >= FIRST_CATEGORY].astype(np.intp) - FIRST_CATEGORY
    counts = np.bincount(places, minlength=len(categories))
    seen = sorted(np.flatnonzero(counts), key=lambda n: (-counts[n], category_key(categories[n])))
    codes = np.full(FIRST_CATEGORY + len(categories), UNSEEN)
    codes[np.array(seen, np.intp) + FIRST_CATEGORY] = np.arange(len(seen)) + FIRST_CATEGORY
    for values in (known, new):
        present = ~np.isnan(values)
        values[present] = codes[values[present].astype(np.intp)]
    return tuple(categories[n] for n in seen)
