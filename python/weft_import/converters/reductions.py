"""Reductions, and running sums."""

from __future__ import annotations

import numpy as np

from .. import algebra, layouts, movement
from ..algebra import real_function, reduce
from ..elements import BOOL
from ..nodes import Call
from ..values import Tensor, Value, call, resolve_axes, resolve_axis
from .registry import converter

_PLAIN = {
    "ReduceSum": "sum",
    "ReduceMean": "mean",
    "ReduceProd": "prod",
    "ReduceMax": "max",
    "ReduceMin": "min",
}


def _log_sum_exp(x: Value, axes: list[int], keep: bool) -> Value:
    algebra.require_real(x)
    peak = reduce("max", x, axes)
    # An infinite peak would leave a NaN.
    peak = algebra.where(algebra.compare(algebra.absolute(peak), "<", np.inf), peak, 0)
    total = reduce("sum", real_function("exp", algebra.subtract(x, peak), np.exp), axes)
    result = algebra.add(real_function("log", total, np.log), peak)
    return result if keep else layouts.squeeze(result, *axes)


@converter(
    " ".join(_PLAIN) + " ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSum ReduceLogSumExp",
    "axes",
    "keepdims",
    "noop_with_empty_axes",
)
def reduction(node: Call) -> Value:
    x, name, keep = node[0], node.node.operator, bool(node.attribute("keepdims"))
    axes = resolve_axes(node.option("axes", 1) or [], x.rank)
    if not axes and not node.attribute("noop_with_empty_axes"):
        axes = list(range(x.rank))
    if x.element == BOOL and name in ("ReduceMax", "ReduceMin"):
        return reduce("any" if name == "ReduceMax" else "all", x, axes, keep)
    if name in _PLAIN:
        return reduce(_PLAIN[name], x, axes, keep)
    if name == "ReduceLogSumExp":
        return _log_sum_exp(x, axes, keep)
    if name == "ReduceLogSum":
        return real_function("log", reduce("sum", x, axes, keep), np.log)
    if name == "ReduceL2":
        norm = algebra.euclidean_norm(x, axes)
        return norm if keep else layouts.squeeze(norm, *axes)
    terms = algebra.absolute(x) if name == "ReduceL1" else algebra.square(x)
    return reduce("sum", terms, axes, keep)


@converter("CumSum", "exclusive", "reverse")
def cumulative_sum(node: Call) -> Value:
    x, backwards = node[0], node.attribute("reverse")
    algebra.require_number(x)
    axis = resolve_axis(int(node.array(1).item()), x.rank)
    if node.attribute("exclusive") and x.shape[axis] != 0:
        x = movement.pad(x, axis, -1, 1) if backwards else movement.pad(x, axis, 1, -1)
    tensor = layouts.as_tensor(x)
    head = f"{'reverse_cumsum' if backwards else 'cumsum'}<{tensor.axes[axis]}>"
    across = [x.shape[axis]]
    return Tensor(call(head, [tensor.expr], x.element, tensor.expr.shape, across), tensor.axes)
