"""The cases of tests/conv. Reals are computed as float64, by Keras's layers where there is one."""

from collections.abc import Callable

from .libraries import Array, keras, tf
from .record import Cases, Draws, Sections, run_cases


def convolve(layer: Array, x: Array, kernel: Array) -> Array:
    """What a Keras layer without a bias gives, with this kernel as its weights."""
    layer.build(x.shape)
    return layer.stateless_call([kernel], [], x)[0]


def plain(kind: str, *sizes: object, **options: object) -> Array:
    return getattr(keras.layers, kind)(*sizes, **options, use_bias=False, dtype="float64")


def pool(kind: str, x: Array, *sizes: object, **options: object) -> Array:
    return getattr(keras.layers, kind)(*sizes, **options, dtype="float64")(x)


def in_groups(x: Array, kernel: Array, count: int, one: Callable[[Array, Array], Array]) -> Array:
    """TensorFlow has no gradient for groups on a CPU, so each is convolved by itself."""
    pairs = zip(tf.split(x, count, -1), tf.split(kernel, count, -1), strict=True)
    return tf.concat([one(*pair) for pair in pairs], -1)


def without_gradients(sections: Sections, *cases: str) -> Sections:
    """Gradients take long to compile, and those of these cases use no rule that others do not."""
    dropped = tuple(f"{case}/" for case in cases)
    return {
        title: {name: value for name, value in arrays.items() if not name.startswith(dropped)}
        for title, arrays in sections.items()
    }


def convolutions() -> Sections:
    cases: Cases = {
        "valid": lambda x, k: convolve(plain("Conv2D", 3, (3, 2)), x, k),
        "same_strided": lambda x, k: convolve(plain("Conv2D", 3, (3, 2), (2, 3), "same"), x, k),
        "padded_dilated_groups": lambda x, halves: in_groups(
            tf.pad(x, [[0, 0], [2, 1], [0, 3], [0, 0]]),
            halves,
            2,
            lambda a, b: convolve(plain("Conv2D", 3, 2, dilation_rate=(3, 2)), a, b),
        ),
        "depthwise": lambda x, k: convolve(
            plain("DepthwiseConv2D", (3, 2), 2, "same", depth_multiplier=3), x, k
        ),
        "transposed": lambda x, up: convolve(plain("Conv2DTranspose", 1, (3, 2), (2, 3)), x, up),
        "transposed_same": lambda x, up: convolve(
            plain("Conv2DTranspose", 1, (3, 2), (2, 1), "same"), x, up
        ),
        "causal": lambda s, taps: convolve(
            plain("Conv1D", 2, 4, padding="causal", dilation_rate=2), s, taps
        ),
    }
    draws = Draws(20)
    typical = {
        "x": draws.reals(-1, 1, 2, 5, 4, 4),
        "k": draws.reals(-1, 1, 3, 2, 4, 3),
        "halves": draws.reals(-1, 1, 2, 2, 2, 6),
        "up": draws.reals(-1, 1, 3, 2, 1, 4),
        "s": draws.reals(-1, 1, 2, 11, 3),
        "taps": draws.reals(-1, 1, 4, 3, 2),
    }
    short = typical | {"x": typical["x"][:1], "s": typical["s"][:1, :2]}
    return without_gradients(run_cases(cases, typical=typical, short=short), "valid", "transposed")


def pools() -> Sections:
    def padded(x: Array, mode: str) -> Array:
        return tf.pad(x, [[0, 0], [2, 1], [0, 3], [0, 0]], mode, constant_values=0.5)

    cases: Cases = {
        "max": lambda x: pool("MaxPooling2D", x, 2),
        "max_same": lambda x: pool("MaxPooling2D", x, (3, 2), (2, 1), "same"),
        "average_same": lambda x: pool("AveragePooling2D", x, (2, 3), (1, 2), "same"),
        "average_1d": lambda s: pool("AveragePooling1D", s, 3, 1),
        "global_max": lambda x: pool("GlobalMaxPooling2D", x),
        "global_average": lambda s: pool("GlobalAveragePooling1D", s, keepdims=True),
        "constant": lambda x: padded(x, "CONSTANT"),
        "reflect": lambda s: tf.pad(s, [[0, 0], [2, 1], [0, 0]], "REFLECT"),
        "symmetric": lambda s: tf.pad(s, [[0, 0], [1, 3], [0, 0]], "SYMMETRIC"),
    }
    draws = Draws(21)
    typical = {"x": draws.reals(-2, 2, 2, 5, 4, 3), "s": draws.reals(-2, 2, 2, 7, 2)}
    tied = {"x": draws.integers(-1, 1, 1, 5, 4, 3) / 1, "s": typical["s"][:1, :3]}
    sections = run_cases(cases, typical=typical, tied=tied)
    return without_gradients(sections, "average_1d", "global_max", "global_average", "symmetric")


RECORDERS: list[Callable[[], Sections]] = [convolutions, pools]
