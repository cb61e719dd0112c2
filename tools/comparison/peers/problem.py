"""A net with its initial weights and batches, as a benchmark has written them to an .npz file."""

import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .job import Job

np: Any = importlib.import_module("numpy")

Array = Any

# The defaults of `weft::adam`.
RATE = 1e-3
BETA1 = 0.9
BETA2 = 0.999
EPSILON = 1e-7


@dataclass(frozen=True)
class Problem:
    """A kernel of rank 4 stands for a convolution, ReLU and 2x2 max pool. One of rank 2 stands for
    a dense layer, with ReLU unless it is the last. The loss is the mean softmax cross-entropy."""

    inputs: Array  # [batches, batch, ...], with channels last.
    labels: Array  # [batches, batch]
    weights: list[Array]  # Each layer's kernel, then its bias, in weft's layout.
    expected: Array  # What weft computes in its first pass.

    @staticmethod
    def read(path: str) -> "Problem":
        with np.load(path) as arrays:
            count = sum(name.startswith("weight") for name in arrays)
            weights = [arrays[f"weight{i}"] for i in range(count)]
            inputs, labels, expected = arrays["inputs"], arrays["labels"], arrays["expected"]
        if weights[0].ndim == 4:
            channels = weights[0].shape[2]
            side = math.isqrt(inputs.shape[2] // channels)
            inputs = inputs.reshape(*labels.shape, side, side, channels)
        return Problem(inputs, labels, weights, expected)

    def job(self, run: Callable[[], Any]) -> Job:
        return Job(run, len(self.inputs), self.expected)


def layers_of(weights: list[Array]) -> list[tuple[Array, Array]]:
    return list(zip(weights[::2], weights[1::2]))
