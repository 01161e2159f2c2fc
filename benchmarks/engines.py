"""Every engine on every public data set, for the table in docs/choosing.md.

`python -m benchmarks.engines` prints that table. With `--accuracy` it routes no core.
"""

import argparse
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path

from benchmarks.lattice_accuracy import SEEDS, UNSW_TRAINING_SHARE, split
from benchmarks.trained import public_data, trained_model
from yett_models.data import read_dataset
from yett_models.dataset import Dataset
from yett_models.thresholds import detection_figures
from yett_models.trainers import TRAINERS

# Each trainer's title, and where its options are not the defaults: to fit the default core.
ENGINES: dict[str, tuple[str, dict[str, int]]] = {
    "lattice": ("lattice", {}),
    "forest": ("forest", {}),
    "knn": ("kNN", {"references": 1024}),
    "mlp": ("neural net", {}),
}
DATA_SETS = {
    "kdd99": "KDD'99",
    "nsl_kdd": "NSL-KDD",
    "unsw_nb15": "UNSW-NB15",
    "cic_ddos2019": "CIC-DDoS2019",
}
COLUMNS = {
    "accuracy": ("Accuracy", ".2%"),
    "missed_attacks": ("Missed attacks", ".2%"),
    "false_alarms": ("False alarms", ".2%"),
    "records_per_s": ("Records/s", ",.0f"),
    "lut": ("LUT", ",.0f"),
    "bram": ("BRAM", ",.0f"),
    "dsp": ("DSP", ",.0f"),
}

Figures = dict[str, float]


def figures(data: Path, *, hardware: bool = True) -> Figures:
    """A key is a data set, a trainer and a figure."""
    result: Figures = {}
    for name, (train, test) in zip(DATA_SETS, _splits(data), strict=True):
        for engine, (_, options) in ENGINES.items():
            model = trained_model(engine, train, TRAINERS[engine].options_type(**options))
            found = detection_figures(model.judge(test.records).attack, test.attack)
            own = {
                "accuracy": found["accuracy"],
                "missed_attacks": 1 - found["recall"],
                "false_alarms": found["false_positive_rate"],
            }
            if hardware:
                cores = import_module("benchmarks.engines_hardware")
                own |= cores.core_figures(model, test.records)
            result |= {f"{name}_{engine}_{key}": value for key, value in own.items()}
    return result


def markdown(found: Figures) -> Iterator[str]:
    """With the columns that were measured."""
    columns = {k: c for k, c in COLUMNS.items() if any(key.endswith(f"_{k}") for key in found)}
    yield _row("Data", "Engine", *(title for title, _ in columns.values()))
    yield _row("---", "---", *["---:"] * len(columns))
    for name, data_title in DATA_SETS.items():
        for place, (engine, (title, _)) in enumerate(ENGINES.items()):
            cells = (
                format(found[f"{name}_{engine}_{k}"], form) for k, (_, form) in columns.items()
            )
            yield _row("" if place else data_title, title, *cells)


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _splits(data: Path) -> Iterator[tuple[Dataset, Dataset]]:
    """Training and test rows: each set's own, except that UNSW-NB15 has only one partition here."""

    def own(training: str, testing: str) -> tuple[Dataset, Dataset]:
        train = read_dataset(sorted(data.glob(training)))
        return train, read_dataset(sorted(data.glob(testing)), schema=train.schema)

    yield own("kdd99/kddcup.data_10_percent.gz", "kdd99/corrected.gz")
    yield own("nsl-kdd/KDDTrain+.zip", "nsl-kdd/KDDTest+.txt.gz")
    unsw = read_dataset([data / "unsw-nb15/UNSW_NB15_training-set.zip"])
    yield split(unsw, round(len(unsw) * UNSW_TRAINING_SHARE), SEEDS[0])
    yield own("cic-ddos2019/parquet/*-training.parquet", "cic-ddos2019/parquet/*-testing.parquet")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.engines", description=__doc__)
    parser.add_argument("--accuracy", action="store_true", help="leave out rate and area")
    hardware = not parser.parse_args().accuracy
    if not public_data().is_dir():
        parser.exit(1, "error: the public data sets are absent; set YETT_DATA to their folder\n")
    with redirect_stdout(sys.stderr):
        found = figures(public_data(), hardware=hardware)
    print(*markdown(found), sep="\n")


if __name__ == "__main__":
    main()
