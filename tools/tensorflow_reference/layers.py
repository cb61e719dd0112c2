"""The cases of tests/layers, a function for each file of results."""

from collections.abc import Callable
from typing import Any

from .libraries import Array, keras, np, tf
from .record import Arrays, Draws, Sections, upstream_weight

STEPS = 4


def randomise(layer: Any, name: str, draws: Draws, low: int = -1) -> dict[str, Any]:
    """Gives a built layer new weights, and returns them by their names in weft."""
    weights = {name + weight.path.removeprefix(layer.name): weight for weight in layer.weights}
    for weight in weights.values():
        weight.assign(draws.reals(low, low + 2, *weight.shape))
    return weights


def values(weights: dict[str, Any]) -> Arrays:
    return {name: weight.numpy() for name, weight in weights.items()}


def differentiate(name: str, compute: Callable[[], Array], targets: dict[str, Any]) -> Arrays:
    """The value as `name`, and its weighted gradient for each target as `name/target`."""
    with tf.GradientTape() as tape:
        tape.watch([target for target in targets.values() if isinstance(target, tf.Tensor)])
        value = compute()
    weight = tf.constant(upstream_weight(value), value.dtype)
    gradients = tape.gradient(value, list(targets.values()), weight)
    return {name: value} | {
        f"{name}/{key}": tf.convert_to_tensor(gradient)
        for key, gradient in zip(targets, gradients, strict=True)
    }


def normalization() -> Sections:
    """Each step applies one batch normalisation to two inputs, which updates its averages twice."""
    draws = Draws(31)
    batch = keras.layers.BatchNormalization(dtype="float64")
    layer = keras.layers.LayerNormalization(dtype="float64")
    batch.build([None, 3, 5])
    layer.build([None, 3, 5])
    weights = randomise(batch, "batch", draws, low=0) | randomise(layer, "layer", draws)
    averages = {name: weight for name, weight in weights.items() if not weight.trainable}

    def step(size: int) -> Arrays:
        x = tf.constant(draws.reals(-2, 3, size, 3, 5))
        for_batch = {"x": x, "batch/gamma": batch.gamma, "batch/beta": batch.beta}
        for_layer = {"x": x, "layer/gamma": layer.gamma, "layer/beta": layer.beta}
        return (
            {"x": x}
            | differentiate("layer_norm", lambda: layer(x), for_layer)
            | differentiate("inference", lambda: batch(x), for_batch)
            | differentiate(
                "training", lambda: batch(x, training=True) + batch(x * x, training=True), for_batch
            )
            | values(averages)
        )

    return {"start": values(weights)} | {f"batch{size}": step(size) for size in (3, 1, 2)}


def attention() -> Sections:
    """Causal self-attention with lengths, and cross-attention with a mask. Both mask whole rows."""
    draws = Draws(32)
    own = keras.layers.MultiHeadAttention(2, 3, dtype="float64")
    cross = keras.layers.MultiHeadAttention(3, 2, value_dim=5, use_bias=False, dtype="float64")
    own(np.zeros([1, 1, 5]), np.zeros([1, 1, 5]))
    cross(np.zeros([1, 1, 5]), np.zeros([1, 1, 3]), np.zeros([1, 1, 2]))
    own_weights, cross_weights = randomise(own, "self", draws), randomise(cross, "cross", draws)

    def step(queries: int, keys: int, lengths: list[int]) -> Arrays:
        size = len(lengths)
        x = tf.constant(draws.reals(-1, 1, size, queries, 5))
        value = tf.constant(draws.reals(-1, 1, size, keys, 3))
        key = tf.constant(draws.reals(-1, 1, size, keys, 2))
        mask = draws.integers(0, 3, size, queries, keys) > 0
        mask[-1, 0] = False
        padding = tf.sequence_mask(lengths, queries)[:, None, :]

        # Asking for the scores picks the path on which a wholly masked row has weights of zero.
        def attend_own() -> Array:
            return own(
                x, x, attention_mask=padding, use_causal_mask=True, return_attention_scores=True
            )[0]

        def attend_cross() -> Array:
            return cross(x, value, key, attention_mask=mask, return_attention_scores=True)[0]

        inputs = {"x": x, "value": value, "key": key}
        return (
            inputs
            | {"mask": mask, "lengths": lengths}
            | differentiate("own", attend_own, {"x": x} | own_weights)
            | differentiate("across", attend_cross, inputs | cross_weights)
        )

    return {
        "start": values(own_weights | cross_weights),
        "several": step(5, 9, [5, 0, 2]),
        "one_query": step(1, 2, [1]),
    }


def embedding() -> Sections:
    """Keras's optimizers, with the rows that a step did not look up put back afterwards."""
    kinds = keras.optimizers
    lazy = {
        "sgd": kinds.SGD(0.1, clipvalue=0.75),
        "nesterov": kinds.SGD(0.1, momentum=0.8, nesterov=True, clipnorm=2.0),
        "rmsprop": kinds.RMSprop(0.1, rho=0.8, momentum=0.7, epsilon=0.01, centered=True),
        "adagrad": kinds.Adagrad(0.1),
        "adamw": kinds.AdamW(0.1, weight_decay=0.2, global_clipnorm=2.0),
    }
    optimizers = lazy | {"tied": kinds.Adam(0.1)}
    draws = Draws(33)
    start = draws.reals(-1, 1, 7, 5)
    layers = {name: keras.layers.Embedding(7, 5, weights=[start]) for name in optimizers}
    gains = {name: keras.Variable(1.0) for name in optimizers}

    sections = {"start": {"table": start}}
    for step in range(STEPS):
        words, extra = draws.integers(0, 7, 2 - step % 2, 3), draws.integers(0, 7, 2)
        unused = ~np.isin(np.arange(7), [*words.ravel(), *extra])[:, None]
        arrays = {"words": words, "extra": extra}
        for name, optimizer in optimizers.items():
            layer, gain = layers[name], gains[name]
            table = layer.embeddings
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(layer(words) ** 2) * gain + tf.reduce_sum(layer(extra))
                if name not in lazy:
                    loss += tf.reduce_sum(tf.square(table))
            gradients = [tf.convert_to_tensor(g) for g in tape.gradient(loss, [table, gain])]

            if not optimizer.built:
                optimizer.build([table, gain])
            state = [table, *(v for v in optimizer.variables if v.shape == table.shape)]
            before = [variable.numpy() for variable in state]
            optimizer.apply(gradients, [table, gain])
            if name in lazy:
                for variable, old in zip(state, before, strict=True):
                    variable.assign(np.where(unused, old, variable.numpy()))
            arrays |= {f"{name}/embeddings": table.numpy(), f"{name}/gain": gain.numpy()}
        sections[f"step{step}"] = arrays
    return sections


RECORDERS: list[Callable[[], Sections]] = [normalization, attention, embedding]
