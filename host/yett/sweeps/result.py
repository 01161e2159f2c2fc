"""The table that a sweep gives."""

import csv
import io
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from yett.outputs import FilePath, check_output
from yett.pictures import write_picture
from yett.sweeps.grid import spelt
from yett.verdict_file import as_text
from yett_models.files import atomic_write

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Row:
    """One setting's figures, over every row of every fold. All but the float ones are the integer
    model's. `loss` is `float_accuracy` less `accuracy`, and `deviation` is that of the folds'
    accuracies. The last two are None unless the data has both benign rows and attacks."""

    options: dict[str, Any]
    accuracy: float
    deviation: float
    float_accuracy: float
    loss: float
    recall: float | None
    false_positive_rate: float | None


@dataclass(frozen=True)
class Sweep:
    """`classes` counts the rows that took part, and `rare` those of each class that has fewer than
    there are folds. Accuracy is `scored_on` each row's class, or on whether it is an attack."""

    engine: str
    files: tuple[str, ...]
    classes: dict[str, int]
    rare: dict[str, int]
    left_out: dict[str, str]
    folds: int
    repeats: int
    seed: int
    scored_on: str
    table: tuple[Row, ...]

    @property
    def rows(self) -> int:
        return sum(self.classes.values())

    @property
    def best(self) -> Row:
        """The first of the most accurate settings."""
        return max(self.table, key=lambda row: row.accuracy)

    def write_csv(self, path: FilePath) -> None:
        check_output(path, self.files)
        lines = []
        for row in self.table:
            figures = {name: value for name, value in asdict(row).items() if name != "options"}
            # Recall is both a figure and an option of some trainers.
            options = {
                name + "_option" * (name in figures): as_text(spelt(value))
                for name, value in row.options.items()
            }
            lines.append(options | figures)
        text = io.StringIO()
        writer = csv.DictWriter(text, lines[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(lines)
        with atomic_write(path) as file:
            file.write(text.getvalue().encode())

    def chart(self) -> "Figure":
        from yett.sweeps.chart import draw

        return draw(self)

    def write_chart(self, path: FilePath) -> None:
        check_output(path, self.files)
        write_picture(self.chart(), path)
