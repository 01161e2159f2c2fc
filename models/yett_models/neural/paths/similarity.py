"""The integer reference of a path's features: its size, and its likeness to class paths."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from yett_models.neural.paths.tracing import PATH_WORD_BITS, SIMILARITY_BITS, Bytes, Tracing


def packed(mask: NDArray[np.bool_]) -> Bytes:
    """One layer's part of a path, along the last axis, in whole words."""
    bits = np.packbits(mask, axis=-1, bitorder="little")
    return np.pad(bits, [(0, 0)] * (bits.ndim - 1) + [(0, -bits.shape[-1] % (PATH_WORD_BITS // 8))])


def path_features(
    tracing: Tracing, masks: Sequence[NDArray[np.bool_]], outputs: NDArray[np.int16]
) -> NDArray[np.int16]:
    """A row for each record: half of the winner's lead, and each layer's `LAYER_FEATURES`.

    A similarity is `|path AND class path| / |path|`, rounded down, or 0 for an empty path.
    """
    likeliest = np.argsort(-outputs.astype(np.int32), axis=1, kind="stable")[:, :2]
    first, second = np.take_along_axis(outputs.astype(np.int64), likeliest, axis=1).T
    features, start = [first - second >> 1], 0
    for path in map(packed, masks):
        theirs = tracing.class_paths[..., start : start + path.shape[1]][likeliest]
        start += path.shape[1]
        size = np.bitwise_count(path).sum(axis=1, dtype=np.int64)
        shared = np.bitwise_count(theirs & path[:, np.newaxis, np.newaxis]).sum(-1, dtype=np.int64)
        features += [
            size,
            *((np.vstack(shared.transpose(1, 2, 0)) << SIMILARITY_BITS) // size.clip(1)),
        ]
    return np.column_stack(features).astype(np.int16)
