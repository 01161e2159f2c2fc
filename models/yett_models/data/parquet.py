"""Reading Parquet files, a batch of rows at a time."""

from collections.abc import Iterator, Sequence
from typing import IO

from pyarrow import parquet

from yett_models.data.columns import cells_of, from_arrow
from yett_models.data.table import SAMPLE_ROWS, Batch, Table, check_width, reading
from yett_models.errors import DataError

BATCH_CELLS = 1 << 18


class ParquetTable(Table):
    def __init__(self, source: str, stream: IO[bytes]) -> None:
        if not stream.seekable():
            raise DataError(f"{source} is Parquet, which cannot be read from a pipe")
        with reading(source):
            # Unbuffered, Arrow would hold a whole row group, which may be the whole file.
            self._file = parquet.ParquetFile(
                stream, buffer_size=1 << 16, pre_buffer=False, page_checksum_verification=True
            )
            self._header = self._file.schema_arrow.names
            check_width(source, len(self._header))
            first = next(self._file.iter_batches(SAMPLE_ROWS, use_threads=False), None)
        if first is None or not self._header:
            raise DataError(f"{source} has no data rows")
        super().__init__(source, self._header, [cells_of(from_arrow(c)) for c in first.columns])
        self._rows_read = 0

    def done(self) -> float:
        return self._rows_read / max(1, self._file.metadata.num_rows)

    def _batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        # Arrow selects columns by name, and takes a dot in one as a path.
        selectable = len(set(self._header)) == len(self._header) and "." not in "".join(
            self._header
        )
        names = [self._header[n] for n in wanted] if selectable else None
        size = BATCH_CELLS // len(names or self._header)
        with reading(self.source):
            for rows in self._file.iter_batches(size, columns=names, use_threads=False):
                columns = {n: from_arrow(rows[self._header[n] if names else n]) for n in wanted}
                first = self._rows_read + 1
                self._rows_read += len(rows)
                if len(rows):
                    yield Batch(self, columns, range(first, first + len(rows)), rows)
            if self._rows_read != self._file.metadata.num_rows:
                raise EOFError
