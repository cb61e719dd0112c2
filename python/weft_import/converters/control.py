"""Branches, and sequences, which are resolved during the import."""

from __future__ import annotations

from .. import algebra, layouts, movement, sizes
from ..elements import INT64
from ..errors import NodeError, require
from ..folding import constant
from ..nodes import Call
from ..sizes import shape_text
from ..values import Constant, Item, Value, call, resolve_axis
from .registry import Result, converter


@converter("Identity")
def identity(node: Call) -> Item:
    operand = node.operands[0]
    if operand is None:
        raise NodeError("it has no input")
    return operand


def choose(condition: Value, then: Value, otherwise: Value) -> Value:
    """Only the one that is chosen is computed."""
    then, otherwise = algebra.of_one_type(then, otherwise)
    misfit = f"its branches give {shape_text(then.shape)} and {shape_text(otherwise.shape)}"
    require(then.shape == otherwise.shape, misfit)
    order = layouts.order_of(algebra.leader_of([then, otherwise]))
    branches = [layouts.arranged(each, order) for each in (then, otherwise)]
    test = layouts.arranged(layouts.reshape(condition, ()))
    return layouts.laid_out(call("cond", [test, *branches], then.element, branches[0].shape), order)


@converter("If", "then_branch", "else_branch")
def branch(node: Call) -> Result:
    graphs = [node.attribute(name) for name in ("then_branch", "else_branch")]
    if isinstance(node[0], Constant):
        return list(node.inline(graphs[not node.array(0).item()]))
    results: list[Item] = []
    for then, otherwise in zip(*(node.inline(each, is_conditional=True) for each in graphs)):
        if isinstance(then, tuple) or isinstance(otherwise, tuple):
            raise NodeError(
                "a branch that gives a sequence needs a condition that follows from shapes"
            )
        results.append(choose(node[0], then, otherwise))
    return results


@converter("SequenceConstruct SequenceEmpty", "dtype")
def construct(node: Call) -> Item:
    return tuple(node.values())


@converter("SequenceAt")
def at(node: Call) -> Value:
    items = node.sequence(0)
    [position] = node.integers(1)
    require(-len(items) <= position < len(items), f"the sequence has no position {position}")
    return items[position]


@converter("SequenceLength")
def length(node: Call) -> Value:
    return constant(len(node.sequence(0)), INT64)


@converter("SequenceInsert")
def insert(node: Call) -> Item:
    items = node.sequence(0)
    [position] = node.integers(2) if node.has(2) else [len(items)]
    require(abs(position) <= len(items), f"the sequence has no position {position}")
    return (*items[:position], node[1], *items[position:])


@converter("SplitToSequence", "axis", "keepdims")
def split_to_sequence(node: Call) -> Item:
    x = node[0]
    axis = node.axis(x.rank)
    if node.has(1) and node[1].rank > 0:
        return tuple(movement.split(x, axis, node.sizes(1)))
    [step] = node.integers(1) if node.has(1) else [1]
    require(step > 0, "its parts have no size")
    total = sizes.static(x.shape[axis], "the number of parts")
    parts = movement.split(x, axis, [min(step, total - first) for first in range(0, total, step)])
    keeps_axis = node.has(1) or node.attribute("keepdims")
    return tuple(part if keeps_axis else layouts.squeeze(part, axis) for part in parts)


@converter("ConcatFromSequence", "axis", new_axis=(0, 1))
def concat_from_sequence(node: Call) -> Value:
    items, new_axis = node.sequence(0), node.attribute("new_axis")
    require(bool(items), "the sequence is empty")
    axis = resolve_axis(node.attribute("axis"), items[0].rank + new_axis)
    return movement.stack(items, axis) if new_axis else movement.concat(items, axis)
