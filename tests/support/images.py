"""Generated images, and the files that users keep them in."""

import gzip
import struct
from pathlib import Path

import numpy as np

_IDX_TYPES = {"u1": 0x08, "i1": 0x09, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D, "f8": 0x0E}


def bars(count, shape=(8, 6), classes=3, seed=0):
    """Noise, with a bright bar across the row that the label names."""
    random = np.random.default_rng(seed)
    labels = random.permutation(count) % classes
    images = random.integers(0, 120, (count, *shape), np.uint8)
    images[np.arange(count), labels * shape[0] // classes] += 136
    return images, labels.astype(np.uint8)


def idx_bytes(array, shape=None):
    """`shape` is what the header claims."""
    shape = shape or array.shape
    header = struct.pack(f">2xBB{len(shape)}I", _IDX_TYPES[array.dtype.str[1:]], len(shape), *shape)
    return header + array.astype(array.dtype.newbyteorder(">")).tobytes()


def save_idx(path, array, shape=None):
    data = idx_bytes(array, shape)
    Path(path).write_bytes(gzip.compress(data) if str(path).endswith(".gz") else data)
    return path
