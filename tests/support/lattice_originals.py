"""TensorFlow Lattice models as users build them, with random weights."""

import warnings
from pathlib import Path

import numpy as np

from yett_models.lattice.tensorflow import load_tensorflow

KEYPOINTS = {
    "bytes": np.array([0.0, 1, 40, 900, 1e5]),
    "rate": np.linspace(0, 1, 4),
    "delta": np.array([-50.0, -2, 3, 80]),
}
PROTOCOLS = ["tcp", "udp", "icmp"]
NAMES = [*KEYPOINTS, "protocol"]
MISSING_MARK = -1


def rows(count=2000, seed=0):
    """One column per name. `protocol` holds indices, and some cells hold the missing mark."""
    rng = np.random.default_rng(seed)
    columns = {
        "bytes": np.floor(10 ** rng.uniform(-0.5, 5.2, count)),
        "rate": rng.uniform(-0.1, 1.1, count),
        "delta": rng.normal(0, 30, count),
        "protocol": rng.integers(0, 3, count),
    }
    for name in ("bytes", "protocol"):
        columns[name][rng.random(count) < 0.1] = MISSING_MARK
    return {name: column.astype(np.float32).astype(float) for name, column in columns.items()}


def predict(model, columns):
    matrix = np.stack([columns[name] for name in NAMES], axis=1)
    if len(model.inputs) == 1:
        return model(matrix.astype(np.float32)).numpy().ravel()
    parts = [matrix[:, [n]].astype(t.dtype.as_numpy_dtype) for n, t in enumerate(model.inputs)]
    return model(parts).numpy().ravel()


def randomise(model, seed=0, calibrated=(0, 1)):
    _, _, tfl = load_tensorflow()
    rng = np.random.default_rng(seed)
    for layer in dict.fromkeys(model.submodules):
        if isinstance(layer, tfl.layers.PWLCalibration):
            heights = rng.uniform(*calibrated, layer.kernel.shape)
            heights = (
                np.sort(heights, axis=0) if layer.monotonicity in (1, "increasing") else heights
            )
            layer.kernel.assign(np.diff(heights, axis=0, prepend=0))
            for weight in layer.weights:
                if weight is not layer.kernel:
                    weight.assign(rng.uniform(0, 1, weight.shape))
        elif isinstance(layer, tfl.layers.CategoricalCalibration):
            layer.kernel.assign(rng.uniform(*calibrated, layer.kernel.shape))
        elif isinstance(layer, tfl.layers.Lattice | tfl.layers.Linear):
            bounded = getattr(layer, "output_max", None) == 1
            for weight in layer.weights:
                weight.assign(rng.uniform(0 if bounded else -2, 2 - bounded, weight.shape))
    return model


def features(**settings):
    _, _, tfl = load_tensorflow()
    numeric = [
        tfl.configs.FeatureConfig(
            name,
            pwl_calibration_input_keypoints=keypoints,
            default_value=MISSING_MARK if name == "bytes" else None,
            monotonicity="increasing" if name == "rate" else "none",
            regularizer_configs=[tfl.configs.RegularizerConfig("calib_wrinkle", l2=0.1)],
            **settings,
        )
        for name, keypoints in KEYPOINTS.items()
    ]
    protocol = tfl.configs.FeatureConfig(
        "protocol", num_buckets=4, vocabulary_list=PROTOCOLS, default_value=MISSING_MARK, **settings
    )
    return [*numeric, protocol]


def ensemble(lattices="rtl_layer", feature_settings=None, **settings):
    _, _, tfl = load_tensorflow()
    defaults = {"num_lattices": 5, "lattice_rank": 3, "output_initialization": [0.0, 0.3, 1.0]}
    config = tfl.configs.CalibratedLatticeEnsembleConfig(
        features(**feature_settings or {}), lattices=lattices, **defaults | settings
    )
    if lattices == "random":
        tfl.premade_lib.set_random_lattice_ensemble(config)
    return randomise(tfl.premade.CalibratedLatticeEnsemble(config))


def single_lattice():
    _, _, tfl = load_tensorflow()
    config = tfl.configs.CalibratedLatticeConfig(features(), output_initialization=[0.0, 1.0])
    return randomise(tfl.premade.CalibratedLattice(config))


def calibrators(units=1):
    _, _, tfl = load_tensorflow()
    numeric = [tfl.layers.PWLCalibration(points, units=units) for points in KEYPOINTS.values()]
    return [*numeric, tfl.layers.CategoricalCalibration(4, units, default_input_value=MISSING_MARK)]


def hand_built(head, units=1):
    """Named inputs, their calibrators, and whatever `head` makes of the calibrated tensors."""
    _, keras, _ = load_tensorflow()
    inputs = [keras.Input((1,), name=name) for name in NAMES]
    calibrated = [layer(tensor) for layer, tensor in zip(calibrators(units), inputs, strict=True)]
    # Unbounded calibrators, which the lattices clip.
    return randomise(keras.Model(inputs, head(calibrated)), calibrated=(-0.3, 1.3))


def sequential(*layers):
    """One unnamed input of four columns."""
    _, keras, tfl = load_tensorflow()
    front = [keras.Input((4,)), tfl.layers.ParallelCombination(calibrators())]
    return randomise(keras.Sequential([*front, *layers]))


def save(model, path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model.save(str(path), **({} if Path(path).suffix else {"save_traces": False}))
    return path


def write_table(columns, path, vocabulary=True):
    words = dict(enumerate(PROTOCOLS)) | {MISSING_MARK: ""}
    cells = {name: list(map(repr, column.tolist())) for name, column in columns.items()}
    if vocabulary:
        cells["protocol"] = [words[index] for index in columns["protocol"]]
    lines = [list(cells), *zip(*cells.values(), strict=True)]
    path.write_text("".join(",".join(line) + "\n" for line in lines))
    return path
