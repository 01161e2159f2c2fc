"""Reading IDX and NumPy arrays, some rows at a time. Nothing is unpickled, and nothing is set
aside on a header's word alone."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from yett_models.data.table import reading
from yett_models.errors import DataError
from yett_models.image import sides

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_IDX_MAGICS = tuple(bytes([0, 0, kind, rank]) for kind in _IDX_TYPES for rank in range(1, 9))
ARRAY_MAGICS = (npy.MAGIC_PREFIX, *_IDX_MAGICS)

_READ_BYTES = 1 << 24


@dataclass(frozen=True, eq=False)
class StoredArray:
    """A `stream` that stands at the first value. One `by_columns` is in Fortran's order."""

    source: str
    stream: IO[bytes]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    by_columns: bool = False

    @property
    def could_be_labels(self) -> bool:
        return self.shape[1:] in ((), (1,))

    def check_length(self, file_bytes: int) -> None:
        self._require(file_bytes - self.stream.tell())

    def blocks(self, rows: int) -> Iterator[NDArray[Any]]:
        if self.by_columns:
            yield from in_blocks(self.whole(), rows)
            return
        for start in range(0, self.shape[0], rows):
            yield self._read(start, min(rows, self.shape[0] - start)).reshape(-1, *self.shape[1:])

    def whole(self) -> NDArray[Any]:
        order: Any = "F" if self.by_columns else "C"
        return self._read(0, self.shape[0]).reshape(self.shape, order=order)

    @property
    def _row_bytes(self) -> int:
        return prod(self.shape[1:]) * self.dtype.itemsize

    def _read(self, start: int, rows: int) -> NDArray[Any]:
        # One more byte at the end shows a surplus, and makes an archive check its checksum.
        last = start + rows == self.shape[0]
        wanted, data = rows * self._row_bytes + last, bytearray()
        with reading(self.source):
            while part := self.stream.read(min(wanted - len(data), _READ_BYTES)):
                data += part
        if last or len(data) < wanted:
            self._require(start * self._row_bytes + len(data))
        return np.frombuffer(data, self.dtype)

    def _require(self, found: int) -> None:
        promised = self.shape[0] * self._row_bytes
        header = f"its header promises {sides(self.shape)} values in {promised:,} bytes"
        if found < promised:
            raise DataError(f"{self.source} is cut short: {header}, and {found:,} follow")
        if found > promised:
            raise DataError(f"{self.source} is damaged: {header}, and more follow")


def in_blocks(array: NDArray[Any], rows: int) -> Iterator[NDArray[Any]]:
    return (array[start : start + rows] for start in range(0, len(array), rows))


def open_array(source: str, stream: Any) -> StoredArray:
    """Read the header of a stream that starts with one of `ARRAY_MAGICS`."""
    with reading(source):
        try:
            array = (_open_idx if stream.peek(1).startswith(b"\0") else _open_npy)(source, stream)
        except (ValueError, SyntaxError, TokenError, struct.error) as error:
            raise EOFError from error
    if array.dtype.hasobject:
        raise DataError(
            f"{source} holds pickled objects, and loading those can run any code; "
            "save an array of numbers, or of str for labels"
        )
    if min(array.shape, default=0) < 1 or not array.dtype.itemsize:
        raise DataError(f"{source} has no data rows: its shape is {array.shape}")
    return array


def _open_idx(source: str, stream: IO[bytes]) -> StoredArray:
    kind, rank = struct.unpack(">2xBB", stream.read(4))
    shape = struct.unpack(f">{rank}I", stream.read(4 * rank))
    return StoredArray(source, stream, shape, np.dtype(_IDX_TYPES[kind]))


def _open_npy(source: str, stream: IO[bytes]) -> StoredArray:
    first = npy.read_magic(stream) == (1, 0)
    read = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
    shape, by_columns, dtype = read(stream)
    return StoredArray(source, stream, shape, dtype, by_columns)
