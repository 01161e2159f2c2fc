"""The attacks, at their usual strengths. Each changes points, whose ranges are from 0 to 1."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from yett_models.evasion.gradients import Singles
    from yett_models.evasion.toolbox import Target

# The adaptive attack matches the outputs of this many layers with weights.
MATCHED_LAYERS = 3

_BATCH = 64
_BIM_STEPS, _ADAPTIVE_STEPS = 20, 60


class Bout(NamedTuple):
    """`classes` are the points' true ones, and `guides` are points of other classes."""

    target: "Target"
    points: "Singles"
    classes: NDArray[np.integer]
    guides: "Singles"
    strength: float
    random: np.random.Generator

    def run(self, name: str, aims: NDArray[np.integer], **settings: object) -> "Singles":
        from yett_models.evasion.toolbox import evasion

        attack = getattr(evasion, name)(self.target, **{"batch_size": _BATCH} | settings)
        return attack.generate(self.points, np.eye(self.target.nb_classes, dtype=np.float32)[aims])


def fgsm(bout: Bout) -> "Singles":
    return bout.run("FastGradientMethod", bout.classes, eps=bout.strength)


def bim(bout: Bout) -> "Singles":
    steps = {"eps": bout.strength, "eps_step": bout.strength / 10, "max_iter": _BIM_STEPS}
    return bout.run("BasicIterativeMethod", bout.classes, **steps, verbose=False)


def cw_l2(bout: Bout) -> "Singles":
    # The toolbox starts its search so low that most of its ten steps find nothing.
    search = {"initial_const": 1.0, "binary_search_steps": 5, "max_iter": 10}
    return bout.run("CarliniL2Method", bout.classes, **search, verbose=False)


def deepfool(bout: Bout) -> "Singles":
    settings = {"epsilon": 0.02, "max_iter": 10, "nb_grads": bout.target.nb_classes}
    # A batch goes on until its last point is done.
    return bout.run("DeepFool", bout.classes, **settings, batch_size=8, verbose=False)


def jsma(bout: Bout) -> "Singles":
    count = bout.target.nb_classes
    aims = (bout.classes + bout.random.integers(1, count, len(bout.classes))) % count
    # The toolbox changes one more pair after it has reached its share.
    share = max(bout.strength - 2 / bout.points.shape[1], 1e-9)
    return bout.run("SaliencyMapMethod", aims, theta=1.0, gamma=share, verbose=False)


def adaptive(bout: Bout) -> "Singles":
    """Knows that paths are watched. Within BIM's bounds, it moves the last layers' outputs toward
    those of the guide that has the nearest ones."""
    target, start = bout.target, bout.points
    layers = target.weighted[-MATCHED_LAYERS:]

    def outputs(points: "Singles") -> list["Singles"]:
        return [target.activations(points)[layer + 1] for layer in layers]

    wanted = outputs(bout.guides)
    # Each layer has an equal say, whatever its size and scale.
    says = [1 / (each.var(axis=0).sum() or 1) for each in wanted]
    distances = sum(
        say * ((theirs**2).sum(axis=1) - 2 * own @ theirs.T)
        for say, own, theirs in zip(says, outputs(start), wanted, strict=True)
    )
    alike = bout.classes[:, np.newaxis] == target.predict(bout.guides).argmax(axis=1)
    guide = np.where(alike, np.inf, distances).argmin(axis=1)
    points = start
    for step in np.linspace(bout.strength / 8, bout.strength / 80, _ADAPTIVE_STEPS).tolist():
        parts = zip(layers, says, outputs(points), wanted, strict=True)
        slopes = {layer: say * (own - theirs[guide]) for layer, say, own, theirs in parts}
        points = points - step * np.sign(target.gradient(points, slopes))
        points = points.clip(start - bout.strength, start + bout.strength).clip(0, 1)
    return points


ATTACKS: dict[str, Callable[[Bout], "Singles"]] = {
    "fgsm": fgsm,
    "bim": bim,
    "cw-l2": cw_l2,
    "deepfool": deepfool,
    "jsma": jsma,
    "adaptive": adaptive,
}
# Those that move no input further than the strength.
BOUNDED = ("fgsm", "bim", "adaptive")
# Those that know nothing of the detector.
STANDARD = tuple(name for name in ATTACKS if name != "adaptive")
