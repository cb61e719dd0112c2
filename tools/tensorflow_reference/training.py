"""The cases of tests/training, a function for each file of results and a section for each step."""

from collections.abc import Callable

from .libraries import keras, np, tf
from .record import Draws, Sections

STEPS = 6


def optimizers() -> Sections:
    """Each optimizer moves its own copy of the weights along the same gradients."""
    kinds = keras.optimizers
    fed = kinds.SGD(momentum=0.5)
    single = {
        "sgd": kinds.SGD(0.1),
        "momentum": kinds.SGD(0.1, momentum=0.8),
        "nesterov": kinds.SGD(0.1, momentum=0.8, nesterov=True),
        "rmsprop": kinds.RMSprop(0.1, rho=0.8, epsilon=0.01),
        "rmsprop_centered": kinds.RMSprop(0.1, rho=0.8, epsilon=0.01, centered=True),
        "rmsprop_momentum": kinds.RMSprop(0.1, rho=0.8, momentum=0.7, epsilon=0.01),
        "adagrad": kinds.Adagrad(0.1, initial_accumulator_value=0.3, epsilon=0.01),
        "adam": kinds.Adam(0.1, beta_1=0.8, beta_2=0.95, epsilon=0.01),
        "adamw": kinds.AdamW(0.1, weight_decay=0.2, beta_1=0.8, beta_2=0.95, epsilon=0.01),
        "fed": fed,
        "scheduled": kinds.SGD(kinds.schedules.ExponentialDecay(0.1, 2, 0.5)),
    }
    paired = {
        "clip_value": kinds.SGD(0.1, clipvalue=0.5),
        "clip_norm": kinds.SGD(0.1, clipnorm=2.0),
        "clip_global_norm": kinds.SGD(0.1, global_clipnorm=2.0),
    }
    draws = Draws(11)
    start = {"w": draws.reals(-1, 1, 37), "b": draws.reals(-1, 1, 3)}
    weights = {
        name: {part: keras.Variable(start[part], dtype="float64") for part in parts}
        for names, parts in ((single, "w"), (paired, "wb"))
        for name in names
    }
    sections = {"start": start}
    for step in range(STEPS):
        # Shrinking gradients are clipped at first, and later not.
        gradients = {part: draws.reals(-2, 2, len(start[part])) / 2**step for part in start}
        fed.learning_rate = rate = (step + 1) / 16
        arrays = {"rate": rate} | {f"gradient/{part}": gradients[part] for part in gradients}
        for name, optimizer in (single | paired).items():
            own = weights[name]
            optimizer.apply([tf.constant(gradients[part]) for part in own], list(own.values()))
            arrays |= {f"{name}/{part}": own[part].numpy() for part in own}
        sections[f"step{step}"] = arrays
    return sections


def schedules() -> Sections:
    kinds = keras.optimizers.schedules
    rates = {
        "exponential": kinds.ExponentialDecay(0.9, 4, 0.7),
        "exponential_staircase": kinds.ExponentialDecay(0.9, 4, 0.7, staircase=True),
        "inverse_time": kinds.InverseTimeDecay(0.9, 4, 0.7),
        "inverse_time_staircase": kinds.InverseTimeDecay(0.9, 4, 0.7, staircase=True),
        "cosine": kinds.CosineDecay(0.9, 10),
        "cosine_with_floor": kinds.CosineDecay(0.9, 10, alpha=0.2),
        "linear": kinds.PolynomialDecay(0.9, 10),
        "polynomial": kinds.PolynomialDecay(0.9, 10, end_learning_rate=0.1, power=2.5),
        "warmup": kinds.CosineDecay(0.0, 10, alpha=1.0, warmup_target=0.9, warmup_steps=5),
        "piecewise": kinds.PiecewiseConstantDecay([3, 8], [0.9, 0.5, 0.1]),
    }
    return {
        f"step{step}": {"step": step} | {name: rate(step) for name, rate in rates.items()}
        for step in (0, 1, 3, 4, 5, 8, 9, 10, 11, 30)
    }


def network() -> Sections:
    """A 7-11-3 classifier, fitted by Keras with Adam on batches of changing size."""
    draws = Draws(12)
    start = {
        "hidden/kernel": draws.reals(-1, 1, 7, 11),
        "hidden/bias": draws.reals(-1, 1, 11),
        "out/kernel": draws.reals(-1, 1, 11, 3),
        "out/bias": draws.reals(-1, 1, 3),
    }
    model = keras.Sequential(
        [keras.Input([7]), keras.layers.Dense(11, "relu"), keras.layers.Dense(3)]
    )
    model.set_weights(list(start.values()))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(0.01), loss)

    sections = {"start": start}
    for step, size in enumerate([5, 13, 1, 9, 5, 2]):
        x, y = draws.reals(-1, 1, size, 7), draws.integers(0, 3, size)
        model.reset_metrics()
        arrays = {"x": x, "y": y, "loss": model.train_on_batch(x.astype(np.float32), y)}
        sections[f"step{step}"] = arrays | dict(zip(start, model.get_weights()))
    return sections


RECORDERS: list[Callable[[], Sections]] = [optimizers, schedules, network]
