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

    def step() -> Arrays:
        x = tf.constant(draws.reals(-2, 3, 2, 3, 5))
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

    return {"start": values(weights)} | {f"step{i}": step() for i in range(2)}


# In both kinds of attention, asking for the scores picks the path on which a wholly masked row has
# weights of zero.


def self_attention() -> Sections:
    """Causal, with lengths of which one is zero."""
    draws = Draws(32)
    layer = keras.layers.MultiHeadAttention(2, 3, dtype="float64")
    x, lengths = tf.constant(draws.reals(-1, 1, 3, 4, 5)), [4, 0, 2]
    layer(x, x)
    weights = randomise(layer, "self", draws)
    mask = tf.sequence_mask(lengths, 4)[:, None, :]

    def attend() -> Array:
        return layer(x, x, attention_mask=mask, use_causal_mask=True, return_attention_scores=True)[
            0
        ]

    results = differentiate("result", attend, {"x": x} | weights)
    return {"start": values(weights), "causal": {"x": x, "lengths": lengths} | results}


def cross_attention() -> Sections:
    """Keys that are not the values, and a mask that leaves one query with nothing."""
    draws = Draws(34)
    layer = keras.layers.MultiHeadAttention(3, 2, value_dim=5, use_bias=False, dtype="float64")
    layer(np.zeros([1, 1, 5]), np.zeros([1, 1, 3]), np.zeros([1, 1, 2]))
    weights = randomise(layer, "cross", draws)

    def case(size: int, queries: int, keys: int) -> Arrays:
        x = draws.reals(-1, 1, size, queries, 5)
        value, key = draws.reals(-1, 1, size, keys, 3), draws.reals(-1, 1, size, keys, 2)
        mask = draws.integers(0, 3, size, queries, keys) > 0
        mask[-1, 0] = False
        result = layer(x, value, key, attention_mask=mask, return_attention_scores=True)[0]
        return {"x": x, "value": value, "key": key, "mask": mask, "result": result}

    return {"start": values(weights), "several": case(3, 5, 9), "one_query": case(2, 1, 3)}


def embedding() -> Sections:
    """Keras's optimizers. For a lazy one, the rows that a step did not look up are put back."""
    kinds = keras.optimizers
    lazy = {
        "nesterov": kinds.SGD(0.1, momentum=0.8, nesterov=True, clipnorm=2.0),
        "rmsprop": kinds.RMSprop(0.1, rho=0.8, momentum=0.7, epsilon=0.01, centered=True),
        "adamw": kinds.AdamW(0.1, weight_decay=0.2, global_clipnorm=2.0),
    }
    optimizers = lazy | {
        "tied": kinds.SGD(0.1, momentum=0.8),
        "sgd": kinds.SGD(0.1, clipvalue=0.75),
        "adagrad": kinds.Adagrad(0.1),
        "dense_momentum": kinds.SGD(0.1, momentum=0.8),
        "dense_rmsprop": kinds.RMSprop(0.1),
        "dense_adamw": kinds.AdamW(0.1, weight_decay=0.2),
    }
    draws = Draws(33)
    start = draws.reals(-1, 1, 7, 5)
    layers = {name: keras.layers.Embedding(7, 5, weights=[start]) for name in optimizers}
    gain = keras.Variable(1.0)  # A dense gradient, to share the global norm with.

    sections = {"start": {"table": start}}
    for step in range(STEPS):
        words, extra = draws.integers(0, 7, 2, 3), draws.integers(0, 7, 2)
        arrays = {"words": words, "extra": extra}
        for name, optimizer in optimizers.items():
            layer = layers[name]
            table = layer.embeddings
            trained = [table, gain] if name == "adamw" else [table]
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(layer(words) ** 2)
                if name == "adamw":
                    loss = loss * gain + tf.reduce_sum(layer(extra))
                if name == "tied":
                    loss += tf.reduce_sum(table)
            gradients = [tf.convert_to_tensor(g) for g in tape.gradient(loss, trained)]

            used = [*words.ravel(), *extra] if name == "adamw" else words
            unused = ~np.isin(np.arange(7), used)[:, None]
            if not optimizer.built:
                optimizer.build(trained)
            state = [table, *(v for v in optimizer.variables if v.shape == table.shape)]
            before = [variable.numpy() for variable in state]
            optimizer.apply(gradients, trained)
            if name in lazy:
                for variable, old in zip(state, before, strict=True):
                    variable.assign(np.where(unused, old, variable.numpy()))
            arrays[f"{name}/embeddings"] = table.numpy()
        sections[f"step{step}"] = arrays | {"gain": gain.numpy()}
    return sections


RECORDERS: list[Callable[[], Sections]] = [
    normalization,
    self_attention,
    cross_attention,
    embedding,
]
