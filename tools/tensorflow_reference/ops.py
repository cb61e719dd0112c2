"""The cases of tests/ops, a function for each file of results. Reals are computed as float64."""

from collections.abc import Callable
from math import inf, nan

from .libraries import Array, keras, np, tf
from .record import Cases, Draws, Sections, emptied, run_cases

# Kinks, halves, saturation, and what is not finite.
EDGES = [0, 1, -1, 6, 7, 0.5, -0.5, 1.5, 2.5, -2.5, 1e4, -1e4, inf, -inf, nan]


def row_of(values: list[float], *sizes: int) -> Array:
    """A batch of one example, filled by repeating `values`."""
    return np.resize(np.array(values, dtype=np.float64), (1, *sizes))


def maths() -> Sections:
    cases: Cases = {
        "exp": lambda x: tf.exp(x),
        "expm1": lambda x: tf.math.expm1(x),
        "log": lambda positive: tf.math.log(positive),
        "log1p": lambda positive: tf.math.log1p(positive),
        "sqrt": lambda positive: tf.sqrt(positive),
        "rsqrt": lambda positive: tf.math.rsqrt(positive),
        "tanh": lambda x: tf.tanh(x),
        "sin": lambda x: tf.sin(x),
        "cos": lambda x: tf.cos(x),
        "erf": lambda x: tf.math.erf(x),
        "floor": lambda x: tf.floor(x),
        "ceil": lambda x: tf.math.ceil(x),
        "round": lambda x: tf.round(x),
        "is_nan": lambda x: tf.math.is_nan(x),
        "is_finite": lambda x: tf.math.is_finite(x),
    }
    draws = Draws(1)
    typical = {"x": draws.reals(-4, 4, 3, 37), "positive": draws.reals(0, 8, 3, 37)}
    edges = dict.fromkeys(typical, row_of(EDGES, 37))
    return run_cases(cases, typical=typical, edges=edges, empty=emptied(typical, *typical))


def activations() -> Sections:
    cases: Cases = {
        "negate": lambda x: -x,
        "square": lambda x: tf.square(x),
        "abs": lambda x: tf.abs(x),
        "sign": lambda x: tf.sign(x),
        "clip": lambda x: tf.clip_by_value(x, -1, 1.5),
        "linear": lambda x: keras.activations.linear(x),
        "relu": lambda x: tf.nn.relu(x),
        "relu6": lambda x: tf.nn.relu6(x),
        "leaky_relu": lambda x: tf.nn.leaky_relu(x),
        "steep_leaky_relu": lambda x: tf.nn.leaky_relu(x, 1.5),
        "elu": lambda x: tf.nn.elu(x),
        "sigmoid": lambda x: tf.sigmoid(x),
        "softplus": lambda x: tf.nn.softplus(x),
        "silu": lambda x: tf.nn.silu(x),
        "gelu": lambda x: tf.nn.gelu(x),
        "stop_gradient": lambda x: x * tf.stop_gradient(x),
    }
    typical = {"x": Draws(2).reals(-5, 7, 3, 37)}
    return run_cases(
        cases, typical=typical, edges={"x": row_of(EDGES, 37)}, empty=emptied(typical, "x")
    )


def broadcasting() -> Sections:
    cases: Cases = {
        "add": lambda a, middle: a + middle,
        "subtract": lambda column, a: column - a,
        "multiply": lambda middle, column: middle * column,
        "scale": lambda scalar, a: scalar * a,
        "divide": lambda middle, column: middle / column,
        "pow": lambda base, middle: tf.pow(base, middle),
        "maximum": lambda a, middle: tf.maximum(a, middle),
        "minimum": lambda middle, a: tf.minimum(middle, a),
        "equal": lambda a, middle: a == middle,
        "not_equal": lambda a, middle: a != middle,
        "less": lambda a, middle: a < middle,
        "less_equal": lambda a, middle: a <= middle,
        "greater": lambda a, middle: a > middle,
        "greater_equal": lambda a, middle: a >= middle,
        "and": lambda a, mask: (a > 0) & mask,
        "or": lambda a, mask: mask | (a > 0),
        "xor": lambda a, mask: tf.math.logical_xor(mask, a > 0),
        "not": lambda mask: ~mask,
        "where": lambda mask, middle, column: tf.where(mask, middle, column),
        "guarded_log": lambda a: tf.where(a > 0, tf.math.log(a), 0),
        "guarded_sqrt": lambda a: tf.where(a > 0, tf.sqrt(a), 0),
    }
    draws = Draws(3)
    typical = {
        "a": draws.reals(-2, 2, 5, 7, 3),
        "middle": draws.reals(-2, 2, 5, 1, 3),
        "column": draws.reals(1, 3, 7, 1),
        "scalar": draws.reals(-2, 2),
        "base": draws.reals(1, 3, 7, 3),
        "mask": draws.integers(0, 2, 7, 3) == 1,
    }
    ties = typical | {
        "a": row_of([0, 2, -1, 3], 7, 3),
        "middle": row_of([0, 2, 3], 1, 3),
        "base": row_of([1, 0, -2, -2, 0.5, 0], 7, 3)[0],
    }
    nans = typical | {"a": row_of([nan, 1, inf, -inf], 7, 3), "middle": row_of([1, nan, 2], 1, 3)}
    empty = emptied(typical, "a", "middle")
    return run_cases(cases, typical=typical, ties=ties, nans=nans, empty=empty)


def casts() -> Sections:
    draws = Draws(4)
    typical = {
        "float": draws.reals(0, 200, 37).astype(np.float32),
        "double": draws.reals(0, 2, 37),
        "int": draws.integers(-300, 300, 37).astype(np.int32),
        "int64": draws.integers(-3, 3, 37) * (2**32 + 77),
        "uint8": (draws.integers(0, 4, 37) * 85).astype(np.uint8),
        "bool": draws.integers(0, 2, 37) == 1,
    }

    def casts_to(name: str) -> Cases:
        to = typical[name].dtype
        return {
            f"float_to_{name}": lambda float: tf.cast(float, to),
            f"double_to_{name}": lambda double: tf.cast(double, to),
            f"int_to_{name}": lambda int: tf.cast(int, to),
            f"int64_to_{name}": lambda int64: tf.cast(int64, to),
            f"uint8_to_{name}": lambda uint8: tf.cast(uint8, to),
            f"bool_to_{name}": lambda bool: tf.cast(bool, to),
        }

    cases = {key: case for name in typical for key, case in casts_to(name).items()}
    return run_cases(cases, typical=typical, empty=emptied(typical, *typical))


def integers() -> Sections:
    cases: Cases = {
        "polynomial": lambda i, j: i * j + tf.square(i) - j,
        "divide": lambda i, j: tf.truncatediv(i, j),
        "negate": lambda i: -i,
        "abs": lambda i: tf.abs(i),
        "sign": lambda i: tf.sign(i),
        "relu6": lambda i: tf.nn.relu6(i),
        "clip": lambda i: tf.clip_by_value(i, -2, 3),
        "less": lambda i, j: i < j,
        "sum": lambda i: tf.reduce_sum(i, 0),
        "prod": lambda i: tf.reduce_prod(i, 0),
        "max": lambda i: tf.reduce_max(i, 0),
        "min": lambda i: tf.reduce_min(i, 0),
        "mean": lambda i: tf.reduce_mean(i, 0),
        "argmax": lambda i: tf.argmax(i, 1),
        "matmul": lambda i: tf.matmul(i, i, transpose_b=True),
        "wide_polynomial": lambda wide: wide * 1000 - tf.abs(wide),
        "wide_divide": lambda wide: tf.truncatediv(wide, -7),
        "wide_sum": lambda wide: tf.reduce_sum(wide),
        "wide_max": lambda wide: tf.reduce_max(wide, 1),
        "byte_polynomial": lambda byte: byte * byte + byte - 200,
        "byte_divide": lambda byte: tf.truncatediv(byte, 7),
        "byte_greater": lambda byte: byte > 100,
        "byte_max": lambda byte: tf.reduce_max(byte, 1),
        "byte_argmin": lambda byte: tf.argmin(byte, 1),
    }
    draws = Draws(5)
    typical = {
        "i": draws.integers(-9, 10, 3, 37).astype(np.int32),
        "j": (2 * draws.integers(-3, 3, 37) + 1).astype(np.int32),
        "wide": draws.integers(-99, 99, 3, 11) * (2**33 + 1),
        "byte": draws.integers(0, 256, 3, 37).astype(np.uint8),
    }
    return run_cases(cases, typical=typical, empty=emptied(typical, "i", "wide", "byte"))


def products() -> Sections:
    cases: Cases = {
        "plain": lambda rows, kernel: rows @ kernel,
        "transposed_left": lambda rows: tf.matmul(rows[:, :5], rows, transpose_a=True),
        "transposed_right": lambda rows, kernel: tf.matmul(rows[:, :5], kernel, transpose_b=True),
        "batched": lambda left, right: left @ right,
        "transposed_batches": lambda right, left: tf.matmul(right, left, True, True),
        "one_right": lambda left, small: left @ small,
        "one_left": lambda small, left: small @ left,
        "broadcast": lambda grid, right: grid @ right,
        "matrix_vector": lambda rows, vector: tf.linalg.matvec(rows, vector),
        "vector_matrix": lambda vector, kernel: tf.tensordot(vector, kernel, 1),
        "dot": lambda vector: tf.tensordot(vector, vector, 1),
    }
    draws = Draws(6)
    typical = {
        "rows": draws.reals(-1, 1, 3, 37),
        "kernel": draws.reals(-1, 1, 37, 5),
        "vector": draws.reals(-1, 1, 37),
        "left": draws.reals(-1, 1, 3, 5, 7),
        "right": draws.reals(-1, 1, 3, 7, 3),
        "small": draws.reals(-1, 1, 7, 5),
        "grid": draws.reals(-1, 1, 2, 1, 2, 7),
    }
    return run_cases(cases, typical=typical, empty=emptied(typical, "rows", "left", "right"))


def gather_time(x: Array, index: Array) -> Array:
    """`tf.gather(x, index, axis=1)`, whose own gradient fails on an empty batch."""
    return tf.transpose(tf.gather(tf.transpose(x, [1, 0, 2]), index), [2, 0, 1, 3])


def shapes() -> Sections:
    cases: Cases = {
        "reverse_axes": lambda fixed: tf.transpose(fixed),
        "rotate_axes": lambda x: tf.transpose(x, [1, 2, 0]),
        "matrix_transpose": lambda x: tf.linalg.matrix_transpose(x),
        "reshape": lambda x: tf.reshape(x, [-1, 3]),
        "expand_dims": lambda x: tf.expand_dims(x, -2),
        "squeeze": lambda fixed: tf.squeeze(fixed[:, 2:3], 1),
        "broadcast_to": lambda x: tf.broadcast_to(x[:, :1], [2, len(x), 4, 3]),
        "zeros_like": lambda x: tf.zeros_like(x),
        "ones_like": lambda x: tf.ones_like(x),
        "extent": lambda x: tf.shape(x)[1],
        "concat_batch": lambda x: tf.concat([x, x * x], 0),
        "concat_time": lambda x, extra: tf.concat([extra, x, extra], 1),
        "concat_last": lambda fixed: tf.concat([fixed, fixed[..., 1:]], -1),
        "stack": lambda extra: tf.stack([extra, -extra], 2),
        "slice_inside": lambda x: x[:, 1:3],
        "slice_ends": lambda x: x[:, 1:-1],
        "slice_last": lambda x: x[:, -2:],
        "gather_rows": lambda fixed, index: tf.gather(fixed, index),
        "gather_time": gather_time,
        "gather_one": lambda fixed: tf.gather(fixed, 2, axis=-1),
        "one_hot": lambda index: tf.one_hot(index * 2 - 1, 5),
        "iota": lambda x: tf.range(x.shape[1]),
    }
    draws = Draws(7)
    typical = {
        "fixed": draws.reals(-2, 2, 5, 7, 3),
        "x": draws.reals(-2, 2, 3, 7, 3),
        "extra": draws.reals(-2, 2, 3, 2, 3),
        "index": np.array([[3, 0], [3, 3], [1, 2]], dtype=np.int32),
    }
    return run_cases(cases, typical=typical, empty=emptied(typical, "x", "extra", "index"))


def reductions() -> Sections:
    cases: Cases = {
        "sum": lambda x: tf.reduce_sum(x),
        "sum_middle": lambda x: tf.reduce_sum(x, 1),
        "sum_apart": lambda x: tf.reduce_sum(x, [0, 2], keepdims=True),
        "mean_adjacent": lambda x: tf.reduce_mean(x, [1, 2], keepdims=True),
        "mean_apart": lambda x: tf.reduce_mean(x, [2, 0]),
        "prod_last": lambda x: tf.reduce_prod(x, -1, keepdims=True),
        "prod_apart": lambda x: tf.reduce_prod(x, [0, 2]),
        "max_adjacent": lambda x: tf.reduce_max(x, [0, 1]),
        "max_apart": lambda x: tf.reduce_max(x, [0, 2], keepdims=True),
        "min_adjacent": lambda x: tf.reduce_min(x, [1, 2], keepdims=True),
        "min_apart": lambda x: tf.reduce_min(x, [0, 2]),
        "any_adjacent": lambda x: tf.reduce_any(x > 1.875, [1, 2]),
        "any_apart": lambda x: tf.reduce_any(x > 1.875, [0, 2], keepdims=True),
        "all_adjacent": lambda x: tf.reduce_all(x > -1.875, [0, 1], keepdims=True),
        "all_apart": lambda x: tf.reduce_all(x > -1.875, [0, 2]),
        "argmax_middle": lambda x: tf.argmax(x, 1),
        "argmax_last": lambda x: tf.argmax(x, -1),
        "argmin_last": lambda x: tf.argmin(x, -1),
    }
    typical = {"x": Draws(8).reals(-2, 2, 5, 7, 3)}
    ties = {"x": row_of([2, 0, 3, 0, 0, 3, 3, 3, 1, 0, 0, 0, -1, 3, -1], 7, 3)}
    nans = {"x": row_of([nan, 1, 2, 1, nan, 0, 3, 2, nan, nan, nan, nan, 1, 2, 3], 7, 3)}
    return run_cases(cases, typical=typical, ties=ties, nans=nans, empty=emptied(typical, "x"))


def losses() -> Sections:
    cases: Cases = {
        "softmax": lambda z: tf.nn.softmax(z),
        "log_softmax": lambda z: tf.nn.log_softmax(z),
        "sparse": lambda z, label: tf.nn.sparse_softmax_cross_entropy_with_logits(label, z),
        "dense": lambda z, p: tf.nn.softmax_cross_entropy_with_logits(p, z),
        "sigmoid": lambda z, p: tf.nn.sigmoid_cross_entropy_with_logits(p, z),
        "squared": lambda z, p: tf.reduce_mean(keras.losses.mean_squared_error(p, z)),
    }
    draws = Draws(9)
    counts = draws.integers(0, 4, 3, 37)
    counts[:, -1] += 128 - counts.sum(1)
    typical = {"z": draws.reals(-4, 4, 3, 37), "p": counts / 128, "label": np.array([36, 0, 17])}
    extreme = {
        "z": np.concatenate([row_of([1e4, -1e4, *[0] * 35], 37)] * 2),
        "p": np.eye(2, 37),
        "label": np.array([0, 1]),
    }
    return run_cases(cases, typical=typical, extreme=extreme, empty=emptied(typical, *typical))


def clipping() -> Sections:
    cases: Cases = {
        "global_norm": lambda a, b: tf.linalg.global_norm([a, b]),
        "by_value": lambda a: tf.clip_by_value(a, -0.5, 0.25),
        "by_norm": lambda a: tf.clip_by_norm(a, 2),
        "by_global_norm": lambda a, b: tf.clip_by_global_norm([a, b], 2)[0][1],
    }
    draws = Draws(10)
    large = {"a": draws.reals(-1, 1, 37), "b": draws.reals(-1, 1, 5, 3)}
    return run_cases(cases, large=large, small={name: large[name] / 8 for name in large})


RECORDERS: list[Callable[[], Sections]] = [
    maths,
    activations,
    broadcasting,
    casts,
    integers,
    products,
    shapes,
    reductions,
    losses,
    clipping,
]
