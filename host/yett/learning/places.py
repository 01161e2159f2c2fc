"""The files that a run writes, named after its output unless the caller names them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Self

from yett.learning.state import StateFile
from yett.outputs import FilePath, check_output
from yett.pictures import picture_format
from yett_models.errors import YettError
from yett_models.files import is_stream


@dataclass(frozen=True)
class Places:
    output: Path
    state: StateFile
    queries: Path
    plot: Path | None

    @classmethod
    def of(
        cls,
        output: FilePath,
        state: FilePath | None = None,
        queries: FilePath | None = None,
        plot: FilePath | bool = False,
    ) -> Self:
        def named(given: FilePath | bool | None, ending: str) -> Path:
            path = f"{Path(output)}{ending}" if given is None or isinstance(given, bool) else given
            if is_stream(path):
                raise YettError(f"cannot write {path}: learning needs a file that it can keep")
            check_output(path)
            return Path(path)

        return cls(
            named(output, ""),
            StateFile(named(state, ".state")),
            named(queries, ".queries.csv"),
            named(plot, ".png") if plot else None,
        )

    def check(self, model: FilePath | None, data: Sequence[FilePath]) -> None:
        """Only the output may take the place of an input, and only of the model."""
        files = {
            "the output": self.output,
            "the state": self.state.path,
            "the state's spare": self.state.spare,
            "the queries": self.queries,
        }
        if self.plot:
            picture_format(self.plot)
            files["the plot"] = self.plot
        for (one, path), (other, rival) in combinations(files.items(), 2):
            if path.resolve() == rival.resolve():
                raise YettError(f"{path} cannot be both {one} and {other}")
        for path in files.values():
            check_output(path, data if model is None or path is self.output else [model, *data])
