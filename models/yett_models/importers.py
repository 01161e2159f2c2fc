"""Turning another library's model into Yett's. A new importer adds a module, and one entry here."""

import inspect
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from yett_models.data.sources import path_list
from yett_models.errors import ModelError
from yett_models.keras_file import holds_lattices
from yett_models.model import Model

MAX_SKOPS_BYTES = 2 << 30

_KERAS_SIGNATURES = (b"PK", b"\x89HDF")
_PICKLE_SIGNATURE = b"\x80"
# What histogram boosting holds once it has a categorical column.
_ENCODER_TYPES = ["functools.partial", "sklearn.utils.validation.check_array"]


class Importer(NamedTuple):
    """`function` takes what `accepts` did, and options. `trusted` lists the types that its skops
    files hold, beyond those that skops itself trusts."""

    what: str
    accepts: Callable[[Any], bool]
    function: str
    trusted: tuple[str, ...] = ()


def _ends_in(*estimators: str) -> Callable[[Any], bool]:
    """Whether an object is one of these scikit-learn estimators, or a pipeline that ends in one."""

    def accepts(source: Any) -> bool:
        kinds = map(resolve_name, estimators)
        return not isinstance(source, Path) and any(isinstance(_last(source), k) for k in kinds)

    return accepts


def _is_keras(source: Any) -> bool:
    return isinstance(source, Path) and (
        source.is_dir() or source.suffix == ".pb" or _head(source).startswith(_KERAS_SIGNATURES)
    )


def _is_keras_net(source: Any) -> bool:
    if isinstance(source, Path):
        return _is_keras(source) and not holds_lattices(source)
    libraries = {kind.__module__.split(".")[0] for kind in type(source).__mro__}
    return hasattr(source, "layers") and not libraries.isdisjoint(("keras", "tf_keras"))


IMPORTERS = (
    Importer("a Keras net", _is_keras_net, "yett_models.neural.keras_importing:import_keras"),
    Importer(
        "a TensorFlow Lattice file", _is_keras, "yett_models.lattice.importing:import_lattice"
    ),
    Importer(
        "a KNeighborsClassifier",
        _ends_in("sklearn.neighbors:KNeighborsClassifier"),
        "yett_models.knn.importing:import_knn",
        trusted=(
            "sklearn.neighbors._kd_tree.KDTree",
            "sklearn.neighbors._ball_tree.BallTree",
            # All three, so that a common metric is refused by its name and not as untrusted.
            "sklearn.metrics._dist_metrics.EuclideanDistance64",
            "sklearn.metrics._dist_metrics.ManhattanDistance64",
            "sklearn.metrics._dist_metrics.ChebyshevDistance64",
        ),
    ),
    Importer(
        "a classifier made of decision trees",
        _ends_in(
            "sklearn.tree:DecisionTreeClassifier",
            "sklearn.ensemble:RandomForestClassifier",
            "sklearn.ensemble:ExtraTreesClassifier",
            "sklearn.ensemble:GradientBoostingClassifier",
            "sklearn.ensemble:HistGradientBoostingClassifier",
        ),
        "yett_models.forest.importing:import_forest",
        # Their nodes are checked before anything walks them.
        trusted=(
            "sklearn.tree._tree.Tree",
            "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
        ),
    ),
    Importer(
        "an MLPClassifier",
        _ends_in("sklearn.neural_network:MLPClassifier"),
        "yett_models.neural.mlp_importing:import_mlp",
        trusted=(
            "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
            "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
        ),
    ),
)


def import_model(source: Any, **options: Any) -> Model:
    """Convert a fitted scikit-learn estimator, its skops file, or a Keras model or its file.

    The options are those of the importer that suits it: `import_forest`, `import_knn`,
    `import_mlp`, `import_keras` or `import_lattice`.
    """
    if options.get("data") is not None:
        options["data"] = path_list(options["data"])
    if not isinstance(source, str | os.PathLike):
        return _convert(source, options)
    path = Path(source)
    try:
        model = _convert(_load_skops(path) if _is_skops(path) else path, options)
    except OSError as error:
        raise ModelError(f"cannot import {path}: {error.strerror or error}") from error
    except ModelError as error:
        prefix = f"cannot import {path}: "
        raise ModelError(prefix + str(error).removeprefix(prefix)) from error
    model.provenance["source"] = path.name
    return model


def _convert(source: Any, options: dict[str, Any]) -> Model:
    importer = next((each for each in IMPORTERS if each.accepts(source)), None)
    if importer is None:
        raise ModelError(_refusal(source))
    function = resolve_name(importer.function)
    for name in options.keys() - inspect.signature(function).parameters.keys():
        raise ModelError(f"the option {name!r} does not apply to {importer.what}")
    return function(source, **options)


def _refusal(source: Any) -> str:
    if not isinstance(source, Path):
        name = type(_last(source)).__name__
        if name.endswith("Regressor"):
            return f"a {name} is not supported: it predicts a number, and a verdict has a class"
        return (
            f"a {name} is not supported; Yett imports Keras nets, TensorFlow Lattice files, and "
            "scikit-learn's perceptrons, nearest neighbours, decision trees, random forests, extra "
            "trees and gradient boosting"
        )
    if _head(source).startswith(_PICKLE_SIGNATURE):
        return "it is a pickle, and loading one can run any code; save it with skops.io.dump"
    return "it is not a Keras model, nor a scikit-learn one saved with skops.io.dump"


def _last(source: Any) -> Any:
    from sklearn.pipeline import Pipeline

    return source.steps[-1][1] if isinstance(source, Pipeline) else source


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _is_skops(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "schema.json" in archive.namelist()
    except (zipfile.BadZipFile, IsADirectoryError):
        return path.suffix == ".skops"


def _load_skops(path: Path) -> Any:
    import skops.io

    trusted = [name for importer in IMPORTERS for name in importer.trusted]
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_SKOPS_BYTES:
                raise ModelError(f"it unpacks to more than {MAX_SKOPS_BYTES >> 30} GiB")
        if strange := sorted(set(skops.io.get_untrusted_types(file=path)) - set(trusted)):
            hint = "; categorical splits use them, and do not import" * (strange == _ENCODER_TYPES)
            listed = ", ".join(strange[:5])
            raise ModelError(f"it holds types that no importer trusts: {listed}{hint}")
        return skops.io.load(path, trusted=trusted)
    except ModelError:
        raise
    except Exception as error:  # zipfile, json, NumPy and skops each have their own
        raise ModelError("it is cut short or corrupt, or skops did not write it") from error
