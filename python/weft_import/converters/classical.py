"""The operators of ai.onnx.ml that scikit-learn's exports use, but for trees."""

from __future__ import annotations

import numpy as np

from .. import algebra, layouts, movement, sizes
from ..algebra import add, cast, compare, where
from ..elements import FLOAT, INT64, Element, is_real
from ..errors import require
from ..folding import constant
from ..nodes import Call
from ..values import Constant, Value
from .registry import Result, converter

TRANSFORMS = ("NONE", "LOGISTIC", "SOFTMAX")


def table(node: Call, name: str, element: Element = FLOAT) -> Constant:
    """An attribute that holds numbers, perhaps in its form as a tensor."""
    tensor = node.attribute(f"{name}_as_tensor")
    numbers = node.attribute(name, []) if tensor is None else node.tensors.read(tensor).ravel()
    return named(node, name, constant(numbers, element))


def named(node: Call, name: str, value: Constant) -> Constant:
    value.origin.name = f"{node.node.name or node.node.operator}/{name}"
    return value


def rows_of(x: Value) -> Value:
    require(x.rank in (1, 2), "it takes a matrix, or one row")
    return layouts.with_rank(x, 2)


def transformed(node: Call, scores: Value) -> Value:
    transform = node.attribute("post_transform")
    if transform == "SOFTMAX":
        return algebra.over_last_axis("softmax", scores, 1)
    return algebra.real_function("sigmoid", scores) if transform == "LOGISTIC" else scores


def classes_of(node: Call, integers: str) -> Constant:
    """Classes that are strings are given as their positions."""
    if names := node.attribute("classlabels_strings"):
        return node.positions_for(names)
    return table(node, integers, INT64)


def best_class(classes: Value, scores: Value) -> Value:
    return movement.gather(classes, 0, algebra.best_position("argmax", scores, 1))


def _linear(node: Call, columns: int) -> Value:
    x, weights = cast(rows_of(node[0]), FLOAT), table(node, "coefficients")
    require(columns > 0 and weights.array.size % columns == 0, "its coefficients do not fit")
    matrix = layouts.reshape(weights, [columns, weights.array.size // columns])
    y = algebra.matmul(x, layouts.transpose(matrix, [1, 0]))
    return add(y, table(node, "intercepts")) if node.attribute("intercepts") else y


@converter(
    "ai.onnx.ml.LinearRegressor", "coefficients", "intercepts", "targets", post_transform=TRANSFORMS
)
def linear_regressor(node: Call) -> Value:
    return transformed(node, _linear(node, node.attribute("targets")))


@converter(
    "ai.onnx.ml.LinearClassifier",
    "classlabels_ints",
    "classlabels_strings",
    "coefficients",
    "intercepts",
    "multi_class",
    post_transform=TRANSFORMS,
)
def linear_classifier(node: Call) -> Result:
    classes = classes_of(node, "classlabels_ints")
    require(
        len(node.attribute("intercepts", classes.array)) == classes.array.size,
        "one score for two classes is not supported, since runtimes differ on it",
    )
    scores = _linear(node, classes.array.size)
    return [best_class(classes, scores), transformed(node, scores)]


@converter("ai.onnx.ml.Scaler", "offset", "scale")
def scaler(node: Call) -> Value:
    x = node[0] if is_real(node[0].element) else cast(node[0], FLOAT)
    centred = algebra.subtract(x, table(node, "offset", x.element))
    return cast(algebra.multiply(centred, table(node, "scale", x.element)), FLOAT)


@converter("ai.onnx.ml.Normalizer", norm=("MAX", "L1", "L2"))
def normalizer(node: Call) -> Value:
    x, axes, kind = cast(node[0], FLOAT), [node[0].rank - 1], node.attribute("norm")
    if kind == "L2":
        norm = algebra.euclidean_norm(x, axes)
    else:
        norm = (
            algebra.reduce("max", x, axes)
            if kind == "MAX"
            else algebra.reduce("sum", algebra.absolute(x), axes)
        )
    return algebra.divide(x, where(compare(norm, "==", 0), 1, norm))


@converter("ai.onnx.ml.Binarizer", "threshold")
def binarizer(node: Call) -> Value:
    x = node[0] if is_real(node[0].element) else cast(node[0], FLOAT)
    return cast(compare(x, ">", node.attribute("threshold")), node[0].element)


@converter(
    "ai.onnx.ml.Imputer",
    "imputed_value_floats",
    "imputed_value_int64s",
    "replaced_value_float",
    "replaced_value_int64",
)
def imputer(node: Call) -> Value:
    x, kind = node[0], "float" if is_real(node[0].element) else "int64"
    gap = node.attribute(f"replaced_value_{kind}")
    is_gap = compare(x, "!=", x) if np.isnan(gap) else compare(x, "==", gap)
    return where(is_gap, table(node, f"imputed_value_{kind}s", x.element), x)


@converter("ai.onnx.ml.OneHotEncoder", "cats_int64s", zeros=(1,))
def one_hot_encoder(node: Call) -> Value:
    x = layouts.unsqueeze(cast(node[0], INT64), node[0].rank)
    return cast(compare(x, "==", table(node, "cats_int64s", INT64)), FLOAT)


@converter("ai.onnx.ml.ArrayFeatureExtractor")
def extract_features(node: Call) -> Value:
    x = layouts.with_rank(node[0], max(node[0].rank, 2))
    return movement.gather(x, x.rank - 1, layouts.reshape(node[1], [sizes.product(node[1].shape)]))


@converter("ai.onnx.ml.ZipMap", "classlabels_int64s", "classlabels_strings")
def zip_map(node: Call) -> Value:
    """The matrix stays as it is, with a column for each class."""
    return rows_of(node[0])
