"""Seeded chains of operators that move axes about, to test layouts and the cutting of batches."""

import random

import numpy as np

from .support import expected, model_of, noise

#: The size of the batch, and of nothing else.
BATCH = 7


def _step(generator, shape, name):
    """Nodes from `x` to `y`, and their initializers, whose names start with `name`."""
    rank, axis = len(shape), generator.randrange(len(shape))
    order = generator.sample(range(rank), rank)
    fixed = [at for at, size in enumerate(shape) if size % BATCH]
    merged = [*shape[:axis], int(np.prod(shape[axis : axis + 2])), *shape[axis + 2 :]]
    halved = [*shape[:axis], 2, shape[axis] // 2, *shape[axis + 1 :]]
    weight = tuple(
        size if size % BATCH and generator.random() < 0.6 else 1 for size in shape[axis:]
    )

    def reshaped(new):
        return f"y = Reshape(x, {name})", {
            name: [-1 if size % BATCH == 0 else size for size in new]
        }

    steps = [
        (f"y = Transpose<perm = {order}>(x)", {}),
        (f"y = Transpose<perm = {order}>(x)", {}),
        (f"y = Add({name}, x)", {name: weight}),
        (f"y = Softmax<axis = {axis}>(x)", {}),
        reshaped(merged),
    ]
    if rank < 5:
        steps.append((f"y = Unsqueeze(x, {name})", {name: [axis]}))
        steps += [reshaped(halved)] * 2 * (shape[axis] % 2 == 0)
    if rank - 1 in fixed and rank > 1:
        steps.append((f"y = MatMul(x, {name})", {name: (shape[-1], 4)}))
    if rank == 4 and fixed == [1, 2, 3]:
        steps += [(f"y = Conv<pads = [1, 0, 0, 0]>(x, {name})", {name: (4, shape[1], 2, 1)})] * 2
    if fixed:
        at = generator.choice(fixed)
        steps.append((f"{name}n = Neg(x) y = Concat<axis = {at}>({name}n, x)", {}))
        steps.append((f"{name}m = ReduceMax(x, {name}) y = Sub({name}m, x)", {name: [at]}))
        steps.append((f"y = ReduceSum<keepdims = 0>(x, {name})", {name: [at]}))
        if rank < 5:
            steps.append((f"y = Gather<axis = {at}>(x, {name})", {name: [[-1, 0], [0, 0]]}))
    return generator.choice(steps)


def random_model(seed, length=10):
    generator = random.Random(seed)
    x = value = noise(BATCH, 2, 4, 3)
    nodes, initializers = [], {}
    for at in range(length):
        text, new = _step(generator, value.shape, f"k{at}")
        [value] = expected(model_of(f"(float[] x) => (float[] y) {{ {text} }}", **new), value)
        for old, name in [("(x", f"(v{at}"), (" x)", f" v{at})"), ("y =", f"v{at + 1} =")]:
            text = text.replace(old, name)
        nodes.append(text)
        initializers.update(new)
    text = f"(float[N, 2, 4, 3] v0) => (float[] v{length}) {{ {' '.join(nodes)} }}"
    return model_of(text, **initializers), x
