"""Yett's versions of two published detectors, unchecked against the originals.

EP is Qiu et al., *Adversarial defense through network profiling based path extraction*. CDRP is
Wang et al., *Interpret neural networks by identifying critical data routing paths*.
"""

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from yett_models.codes import Codes
from yett_models.evasion.gradients import Differentiable, Singles
from yett_models.model import Model
from yett_models.neural.paths.tracing import LAYER_FEATURES, weighted_layers
from yett_models.ptolemy.detector import Detector
from yett_models.ptolemy.parameters import bare_net
from yett_models.ptolemy.profiling import profile

_STEPS, _RATE, _MOMENTUM, _PENALTY, _WIDEST = 30, 0.1, 0.9, 0.05, 10
_BATCH = 16


class Ep:
    """Cumulative backward paths, the plain OR of each class's, and a linear classifier of each
    layer's similarity to the two likeliest classes. Its masks are of neurons, as Yett's are."""

    def __init__(self, model: Model, profiled: Codes) -> None:
        net = bare_net(model)
        self._net = net.with_tracing(
            profile(net.integer, Detector.preset("BwCu", rare=0), profiled)
        )
        self.classifier: BaseEstimator = make_pipeline(StandardScaler(), LogisticRegression())

    def features(self, records: Codes) -> np.ndarray:
        net = self._net
        layers = net.reported(net.judge(records))[:, net.integer.outputs + 1 :]
        usual = [name.startswith("usual") for name in LAYER_FEATURES]
        return layers[:, np.resize(usual, layers.shape[1])]


class Cdrp:
    """For each input, a gate on every hidden channel is fitted to keep the net's answer with as
    few open as can be. A random forest reads the gates."""

    def __init__(self, model: Model, _: Codes) -> None:
        self._schema, self._floats = model.schema, bare_net(model).floating
        self._net = Differentiable(self._floats)
        self._gated = weighted_layers(self._floats.layers)[:-1]
        self.classifier: BaseEstimator = RandomForestClassifier(random_state=0)

    def features(self, records: Codes) -> np.ndarray:
        columns = zip(self._schema.features, records.T, strict=True)
        values = np.column_stack([own if f.categorical else f.value(own) for f, own in columns])
        inputs = self._floats.inputs(self._schema, values).astype(np.float32)
        return np.vstack(
            list(map(self._gates, np.split(inputs, range(_BATCH, len(inputs), _BATCH))))
        )

    def _gates(self, inputs: Singles) -> np.ndarray:
        layers, count = self._net.layers, len(inputs)
        gates = {n: np.ones((count, 1, layers[n].channels), np.float32) for n in self._gated}
        speeds = {n: np.zeros_like(gate) for n, gate in gates.items()}
        best, wanted = np.hstack([gate[:, 0] for gate in gates.values()]), None
        for _ in range(_STEPS):
            given, outputs = [inputs], []
            for n in range(len(layers)):
                outputs.append(self._net.apply(n, given[-1]))
                given.append(_scaled(outputs[-1], gates[n]) if n in gates else outputs[-1])
            odds = softmax(given[-1], axis=1)
            wanted = odds if wanted is None else wanted
            agrees = odds.argmax(axis=1) == wanted.argmax(axis=1)
            best[agrees] = np.hstack([gate[agrees, 0] for gate in gates.values()])
            slope = odds - wanted
            for n in reversed(range(self._gated[0], len(layers))):
                if n in gates:
                    pull = (slope * outputs[n]).reshape(count, -1, layers[n].channels).sum(axis=1)
                    slope = _scaled(slope, gates[n])
                    speeds[n] = (
                        _MOMENTUM * speeds[n] + pull[:, np.newaxis] + _PENALTY * (gates[n] > 0)
                    )
                    gates[n] = (gates[n] - _RATE * speeds[n]).clip(0, _WIDEST).astype(np.float32)
                if n > self._gated[0]:
                    slope = self._net.unapply(n, given[n], outputs[n], slope)
        return best


def _scaled(values: Singles, gates: Singles) -> Singles:
    return (values.reshape(len(values), -1, gates.shape[-1]) * gates).reshape(values.shape)
