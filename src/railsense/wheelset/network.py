"""Runs a trained classifier from its plain numbers. Every method ends up as such a stack of layers."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from railsense.core.arrays import Floats

Kind = Literal["dense", "conv", "conv-halve", "conv-pool"]
ABSENT = -1e4  # the bias of a class that had no labels
_BLOCK = 1000


class Layer(NamedTuple):
    kind: Kind
    weight: Floats  # inputs x outputs; for a convolution, channels x taps x outputs
    bias: Floats


class Network(NamedTuple):
    layers: tuple[Layer, ...]
    leak: float = 0.0  # the slope of the rectifier below zero

    def logits(self, inputs: Floats) -> Floats:
        if len(inputs) > _BLOCK:  # a convolution holds hundreds of numbers for each one that goes in
            return np.concatenate([self.logits(inputs[at : at + _BLOCK]) for at in range(0, len(inputs), _BLOCK)])
        x = inputs
        for number, (kind, weight, bias) in enumerate(self.layers):
            if number:
                x = np.maximum(x, self.leak * x)
            if kind == "dense":
                x = x.reshape(len(x), len(weight)) @ weight + bias
                continue
            patches = sliding_window_view(x if x.ndim == 3 else x[:, :, None], weight.shape[1], axis=1)
            x = np.tensordot(patches[:, :: 2 if kind == "conv-halve" else 1], weight, 2) + bias
            if kind == "conv-pool":
                x = np.maximum(x[:, :-1:2], x[:, 1::2])
        return x

    def cooled(self, temperature: float) -> "Network":
        *first, (kind, weight, bias) = self.layers
        return self._replace(layers=(*first, Layer(kind, weight / temperature, bias / temperature)))
