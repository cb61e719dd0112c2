"""Makes inputs, runs cases on them, and writes the format that tests/support/reference.hpp reads.

A file has sections, each a line `[name]` and then one array a line: `name [sizes] elements`.
"""

import inspect
import math
import random
from collections.abc import Callable
from pathlib import Path

from .libraries import Array, keras, np, tf

Arrays = dict[str, Array]
Sections = dict[str, Arrays]

# A case's parameters name the inputs that it takes.
Cases = dict[str, Callable[..., Array]]


class Draws:
    """Seeded inputs. Reals are odd multiples of 1/32: short, never zero and exact as floats."""

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def integers(self, low: int, high: int, *sizes: int) -> Array:
        # Python promises the same sequence in every version only for random().
        flat = [low + int(self._random.random() * (high - low)) for _ in range(math.prod(sizes))]
        return np.array(flat, dtype=np.int64).reshape(sizes)

    def reals(self, low: int, high: int, *sizes: int) -> Array:
        return (2 * self.integers(16 * low, 16 * high, *sizes) + 1) / 32


def upstream_weight(like: Array) -> Array:
    """The same as `upstream_weight` in tests/support/upstream.hpp."""
    position = np.arange(math.prod(like.shape)).reshape(like.shape)
    return (position * 5 % 13 - 5.5) / 4


def run_case(name: str, case: Callable[..., Array], inputs: Arrays) -> Arrays:
    """The value as `name`, and its weighted gradient for each real input as `name/input`."""
    taken = {key: tf.constant(inputs[key]) for key in inspect.signature(case).parameters}
    reals = {key: tensor for key, tensor in taken.items() if tensor.dtype.is_floating}
    with tf.GradientTape() as tape:
        tape.watch(reals)
        value = case(**taken)
    results = {name: value}
    if value.dtype.is_floating and reals:
        weight = tf.constant(upstream_weight(value), value.dtype)
        gradients = tape.gradient(value, reals, weight, unconnected_gradients="zero")
        results |= {f"{name}/{key}": tf.convert_to_tensor(gradients[key]) for key in reals}
    return results


def run_cases(cases: Cases, **scenarios: Arrays) -> Sections:
    """A section for each set of inputs, which holds them and every case's results."""
    sections = {scenario: dict(inputs) for scenario, inputs in scenarios.items()}
    for scenario, inputs in scenarios.items():
        for name, case in cases.items():
            sections[scenario] |= run_case(name, case, inputs)
    return sections


def emptied(inputs: Arrays, *batched: str) -> Arrays:
    """The same inputs, with no rows in those that have a batch."""
    return inputs | {name: inputs[name][:0] for name in batched}


def line(name: str, value: Array) -> str:
    array = np.asarray(value)
    spell = "{:.12g}".format if array.dtype.kind == "f" else "{:d}".format
    sizes = ",".join(map(str, array.shape))
    return " ".join([name, f"[{sizes}]", *map(spell, array.ravel().tolist())])


def write(path: Path, sections: Sections) -> None:
    versions = f"TensorFlow {tf.__version__} and Keras {keras.__version__}"
    lines = [f"# Written by tools/tensorflow-reference with {versions}."]
    for section, arrays in sections.items():
        lines += [f"[{section}]", *(line(name, value) for name, value in arrays.items())]
    path.write_text("\n".join(lines) + "\n")
