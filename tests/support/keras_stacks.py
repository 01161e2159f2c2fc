"""Random chains of Keras layers, for either Keras."""

import numpy as np


def randomised(model, random):
    """Every weight is drawn anew. A normalisation may scale by a negative number."""
    for layer in model.layers:
        if hasattr(layer, "layers"):
            randomised(layer, random)
            continue
        weights = [random.normal(0.2, 0.5, each.shape) for each in layer.get_weights()]
        if type(layer).__name__ == "BatchNormalization":
            weights[-1] = np.abs(weights[-1]) + 0.1
            weights[0] = np.abs(weights[0]) if random.random() < 0.5 else weights[0]
        if weights and type(layer).__name__ != "Normalization":
            layer.set_weights(weights)
    return model


def random_stack(keras, seed):
    """A functional model that ends in two to four logits."""
    random = np.random.default_rng(seed)
    sizes = [*random.integers(4, 9, random.choice([0, 1, 2, 2])), random.integers(1, 4)]
    start = tensor = keras.Input(list(map(int, sizes)))
    for _ in range(random.integers(2, 9)):
        tensor = _random_layer(keras.layers, list(tensor.shape[1:]), random)(tensor)
    tensor = keras.layers.Flatten()(tensor)
    for layer in (keras.layers.BatchNormalization, keras.layers.ReLU):
        tensor = layer()(tensor) if random.random() < 0.2 else tensor
    logits = keras.layers.Dense(int(random.integers(2, 5)))(tensor)
    return randomised(keras.Model(start, logits), random)


def _random_layer(layers, sizes, random):
    def pick(*choices):
        return choices[random.integers(len(choices))]

    def each_axis(most):
        return [int(random.integers(1, min(side, most) + 1)) for side in sizes[:-1]]

    def spatial(kind):
        return getattr(layers, f"{kind}{axes}D")

    def convolution():
        padding = pick("same", "valid", "causal" if axes == 1 else "same")
        return spatial("Conv")(pick(1, 2, 3), each_axis(4), each_axis(2), padding, **weighted)

    def padding():
        pairs = random.integers(0, 3, (axes, 2)).tolist()
        return spatial("ZeroPadding")(pairs if axes == 2 else pairs[0])

    axes = len(sizes) - 1
    weighted = {"activation": pick(None, "relu"), "use_bias": pick(True, True, False)}
    makers = [
        lambda: layers.Dense(pick(2, 3, 5), **weighted),
        lambda: layers.BatchNormalization(center=pick(True, False), scale=pick(True, True, False)),
        lambda: layers.BatchNormalization(axis=pick(-1, -1, 1)),
        lambda: pick(layers.ReLU(), layers.Activation("relu"), layers.Dropout(0.5)),
        lambda: layers.Rescaling(pick(0.5, -2.0), pick(0.0, 1.0)),
        lambda: layers.Reshape(pick(sizes[::-1], [*sizes[:-1], -1])),
    ]
    if axes:
        makers += [convolution, convolution, padding]
        makers += [
            lambda: spatial("MaxPooling")(each_axis(3), each_axis(3), pick("same", "valid"))
        ] * 2
        if random.random() < 0.3:
            makers.append(lambda: spatial("GlobalMaxPooling")(keepdims=pick(True, False)))
    return pick(*makers)()
