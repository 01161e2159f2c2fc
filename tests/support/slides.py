"""The two worked examples of Ptolemy's slides, as integer nets with one rule."""

import numpy as np

from tests.support.random_nets import constant_inputs, model_of
from tests.support.random_paths import with_rules
from yett_models.neural.integer import IntegerLayer
from yett_models.neural.paths.tracing import Rule
from yett_models.neural.window import Window
from yett_models.ptolemy.detector import Cumulative


def one_layer(inputs, weights, rule, window=None, bias=0, **choices):
    zero = np.zeros(np.shape(weights)[1], int)
    window = window or Window.dense(len(inputs))
    layer = IntegerLayer(window, np.array(weights), zero + bias, False, zero)
    return with_rules(model_of(constant_inputs(inputs), [layer], 1), [rule], **choices)


def dense_example(theta):
    """Its outputs are 0.06, 0.46 and 0.44, and the inputs 1.0 and 0.1 matter to the second."""
    weights = [[0.2, 0.2, 0.3], [0.3, 0.2, 0.4], [0.4, 0.1, 0.2], [-0.1, 0.09, 0.1], [-1, 2.1, 0.5]]
    whole = np.rint(60 * np.array(weights)).astype(int)
    return one_layer([3, 4, 2, 10, 1], whole, Rule(0, False, Cumulative(theta).threshold))


def convolution_example():
    """5.47 = 2.0 x 0.7 + 1.4 x 0.9 + 1.5 x 0.8 + 1.0 x 0.9 + ..., of which the first three reach
    0.6. The slides leave out the small terms, and here they and a second place are made up."""
    inputs = [[10, 20, 1, 0], [14, 3, 2, 0], [4, 1, 15, 1]]
    kernel = [[9, 7, 3], [9, 10, 5], [6, 4, 8]]
    rule, window = Rule(0, False, Cumulative(0.6).threshold), Window((3, 4, 1), (3, 3))
    return one_layer(np.ravel(inputs), np.reshape(kernel, (9, 1)), rule, window)
