"""A Keras model's description, as a chain of layers. Nothing here needs Keras."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from yett_models.checks import require_whole
from yett_models.codes import MAX_RECORD_CODES
from yett_models.errors import ModelError
from yett_models.keras_file import nodes_in, objects_in, unsupported

MODELS = ("Sequential", "Functional", "Model")
LIBRARIES = ("keras", "tf_keras", "tensorflow")
NO_SHAPE = "its input has no fixed shape; start it with keras.Input(shape)"


class Place(NamedTuple):
    """A layer within its model. `twins` counts the earlier layers of its kind there."""

    name: str
    kind: str
    twins: int


class Step(NamedTuple):
    """`path` leads to the layer through any models that hold it."""

    path: tuple[Place, ...]
    config: dict[str, Any]

    @property
    def name(self) -> str:
        return self.path[-1].name

    @property
    def kind(self) -> str:
        return self.path[-1].kind

    def refusal(self, reason: str = "") -> ModelError:
        return unsupported(self.name, self.kind, reason)


class Chain(NamedTuple):
    """`sizes` are those of one input, or none if only the first step's weights tell its width."""

    sizes: tuple[int, ...]
    steps: list[Step]


def read_chain(description: dict[str, Any], supported: set[str]) -> Chain:
    """Refuses a layer whose kind is not `supported`, and any graph but a chain."""
    model = _plain(description)
    if model["class_name"] not in MODELS or not _is_keras(model):
        raise ModelError(
            f"it is a subclassed model ({model['class_name']}), whose layers only its code "
            "connects; build it with keras.Sequential or the functional API"
        )
    steps = list(_steps(model, (), supported))
    return Chain(_input_sizes(model), steps)


def _steps(model: dict[str, Any], path: tuple[Place, ...], supported: set[str]) -> Iterator[Step]:
    entries, kinds = model["config"]["layers"], list[str]()
    for entry in entries:
        kind = entry["class_name"]
        place = Place(entry["config"].get("name", kind), kind, kinds.count(kind))
        kinds.append(kind)
        step = Step((*path, place), entry["config"])
        if not _is_keras(entry):
            raise step.refusal("it is a custom layer")
        if kind in MODELS:
            yield from _steps(entry, step.path, supported)
        elif kind in supported:
            yield step
        elif kind != "InputLayer":
            raise step.refusal()
    if model["class_name"] != "Sequential":
        _check_chain(entries, model["config"]["output_layers"])


def _is_keras(entry: dict[str, Any]) -> bool:
    return str(entry.get("module", "keras")).split(".")[0] in LIBRARIES


def _check_chain(entries: list[dict[str, Any]], outputs: Any) -> None:
    before: list[str] = []
    for entry in entries:
        name, kind, calls = entry["name"], entry["class_name"], entry["inbound_nodes"]
        if _sources(calls) != before:
            reason = "the net has branches, several inputs or a shared layer; it must be one chain"
            raise unsupported(name, kind, reason)
        if any(node.get("training") for node in objects_in(calls)):
            raise unsupported(name, kind, "it is called with training=True")
        before = [name]
    if _sources(outputs) != before:
        raise ModelError(f"it has {len(_sources(outputs))} outputs, and a net has one")


def _sources(tensors: Any) -> list[str]:
    """Every version of Keras names a tensor by its layer, a call and an output."""
    lists = (node for node in nodes_in(tensors) if isinstance(node, list))
    return [node[0] for node in lists if list(map(type, node[:3])) == [str, int, int]]


def _input_sizes(model: dict[str, Any]) -> tuple[int, ...]:
    keys = ("batch_shape", "batch_input_shape", "build_input_shape", "input_shape")
    first = (model["config"]["layers"] or [{"config": {}}])[0]
    holders = first["config"], model["config"], model.get("build_config") or {}
    shape = next((each[key] for each in holders for key in keys if each.get(key)), None)
    if shape is None and first.get("class_name") in MODELS:
        return _input_sizes(first)
    if shape == [None, None]:
        return ()
    if shape is None or len(shape) < 2 or None in shape[1:]:
        raise ModelError(NO_SHAPE)
    if len(shape) > 4:
        raise ModelError(f"its input has {len(shape) - 1} axes, and an image has at most 3")
    for size in shape[1:]:
        require_whole("each size of its input", size, 1, MAX_RECORD_CODES)
    return tuple(shape[1:])


def _plain(node: Any) -> Any:
    """With lists for tuples and arrays, and names for Keras' own functions."""
    if hasattr(node, "tolist"):
        return node.tolist()
    if isinstance(node, list | tuple):
        return [_plain(item) for item in node]
    if not isinstance(node, dict):
        return node
    kind = node.get("class_name")
    if kind in ("__tuple__", "__numpy__", "__tensor__", "TensorShape"):
        return _plain(node["items"] if "items" in node else node["config"]["value"])
    if kind == "function" and _is_keras(node):
        return node["config"]
    if "activation" in node and _is_plain_relu(node["activation"]):
        node = node | {"activation": "relu"}
    return {key: _plain(value) for key, value in node.items()}


def _is_plain_relu(activation: Any) -> bool:
    """A layer may stand for an activation."""
    if not (isinstance(activation, dict) and activation.get("class_name") == "ReLU"):
        return False
    config = activation["config"]
    bent = config.get("max_value") is not None or config["negative_slope"] or config["threshold"]
    return _is_keras(activation) and not bent
