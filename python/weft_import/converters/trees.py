"""Ensembles of decision trees, as the tables of `weft::find_leaves`."""

from __future__ import annotations

import graphlib
from collections.abc import Iterator

import numpy as np

from .. import algebra, layouts, movement
from ..algebra import add, cast
from ..elements import DOUBLE, FLOAT, INT, INT64, Element
from ..errors import NodeError, require
from ..folding import constant
from ..layouts import arranged, plain
from ..nodes import Call
from ..values import Value, call
from .classical import TRANSFORMS, best_class, classes_of, named, rows_of, table, transformed
from .registry import Result, converter

_MODES = ("LEAF", *(f"BRANCH_{each}" for each in ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")))
_NODE_FIELDS = ("treeids", "nodeids", "featureids", "modes", "truenodeids", "falsenodeids")
_ATTRIBUTES = (
    *(f"nodes_{each}" for each in (*_NODE_FIELDS, "missing_value_tracks_true")),
    *(
        f"{a}{b}"
        for a in ("nodes_values", "nodes_hitrates", "base_values")
        for b in ("", "_as_tensor")
    ),
)
_VOTE_FIELDS = ("treeids", "nodeids", "ids", "weights", "weights_as_tensor")

#: A tree, a node in it, and which of the splits that stand for that node.
_Place = tuple[int, int, int]
#: A feature, a threshold, and where to go at or below it, above it, and for a NaN.
_Split = tuple[int, float, _Place, _Place, _Place]


def _just_below(number: float, element: Element) -> float:
    """weft takes a denormal number for 0."""
    below = np.nextafter(element.type(number), element.type(-np.inf))
    return float(below if number != 0 else -np.finfo(element).tiny)


class _Forest:
    def __init__(self, node: Call, element: Element) -> None:
        self._node, self._element = node, element
        self._leaves: dict[_Place, int] = {}
        self._splits = dict(self._read_splits())
        later = {child for split in self._splits.values() for child in split[2:]}
        self._roots = sorted((self._splits.keys() | self._leaves.keys()) - later)
        trees = {tree for tree, _, _ in self._roots}
        require(len(self._roots) == len(trees) > 0, "a tree does not have exactly one root")
        require(later <= self._splits.keys() | self._leaves.keys(), "a branch leads to no node")

    def _read_splits(self) -> Iterator[tuple[_Place, _Split]]:
        columns = [self._node.attribute(f"nodes_{each}", []) for each in _NODE_FIELDS]
        columns.append(table(self._node, "nodes_values", self._element).array.tolist())
        columns.append(
            self._node.attribute("nodes_missing_value_tracks_true") or [0] * len(columns[0])
        )
        require(len(set(map(len, columns))) == 1, "its lists differ in length")
        for tree, number, feature, mode, if_true, if_false, limit, takes_nan in zip(*columns):
            here, yes, no = ((tree, each, 0) for each in (number, if_true, if_false))
            relation = mode.removeprefix("BRANCH_")
            nan = yes if takes_nan or relation == "NEQ" else no
            if mode == "LEAF":
                self._leaves[here] = len(self._leaves)
            elif relation in ("LEQ", "GT"):
                yield here, (feature, limit, *((yes, no) if relation == "LEQ" else (no, yes)), nan)
            elif relation in ("LT", "GTE"):
                below = _just_below(limit, self._element)
                yield here, (feature, below, *((yes, no) if relation == "LT" else (no, yes)), nan)
            else:
                equal, other = (yes, no) if relation == "EQ" else (no, yes)
                yield here, (feature, limit, (tree, number, 1), other, nan)
                yield (
                    (tree, number, 1),
                    (feature, _just_below(limit, self._element), other, equal, nan),
                )

    def _ordered(self) -> list[_Place]:
        """Tree by tree, each split before those that it leads to."""
        sorter = graphlib.TopologicalSorter({at: split[2:] for at, split in self._splits.items()})
        try:
            places = [each for each in sorter.static_order() if each in self._splits]
        except graphlib.CycleError as error:
            raise NodeError("a tree has a cycle") from error
        places.reverse()
        return sorted(places, key=lambda place: place[0])

    def leaves(self, x: Value) -> Value:
        """[rows, trees]."""
        order = self._ordered()
        numbers = {place: ~leaf for place, leaf in self._leaves.items()}
        numbers.update((place, at) for at, place in enumerate(order))
        splits = [self._splits[place] for place in order]
        rows = [[split[0], *map(numbers.__getitem__, split[2:])] for split in splits]
        tables = {
            "splits": constant(np.reshape(rows, (-1, 4)), INT),
            "thresholds": constant([split[1] for split in splits], x.element),
            "roots": constant([numbers[root] for root in self._roots], INT),
        }
        operands = [arranged(x), *(arranged(named(self._node, *each)) for each in tables.items())]
        return plain(call("find_leaves", operands, INT, (x.shape[0], len(self._roots))))

    def votes(self, prefix: str, columns: list[int]) -> Value:
        """[leaves, columns]. They are added up in doubles, so that an even vote stays even."""
        fields = [self._node.attribute(f"{prefix}_{each}", []) for each in _VOTE_FIELDS[:3]]
        weights = table(self._node, f"{prefix}_weights", DOUBLE).array
        require({len(each) for each in fields} == {len(weights)}, "its lists differ in length")
        votes = np.zeros((len(self._leaves), len(columns)))
        for tree, number, column, weight in zip(*fields, weights):
            votes[self._leaves[tree, number, 0], columns.index(column)] += weight
        return named(self._node, "votes", constant(votes))


def _scores(node: Call, prefix: str, columns: list[int], function: str = "sum") -> Value:
    x = rows_of(node[0])
    x = x if x.element == DOUBLE else cast(x, FLOAT)
    forest = _Forest(node, x.element)
    votes = movement.gather(forest.votes(prefix, columns), 0, forest.leaves(x))
    scores, base = (
        algebra.reduce(function, votes, [1], keep=False),
        table(node, "base_values", DOUBLE),
    )
    require(base.array.size in (0, len(columns)), "its base values do not fit its votes")
    return cast(add(scores, base) if base.array.size else scores, FLOAT)


@converter(
    "ai.onnx.ml.TreeEnsembleRegressor",
    *_ATTRIBUTES,
    *(f"target_{each}" for each in _VOTE_FIELDS),
    "n_targets",
    nodes_modes=_MODES,
    aggregate_function=("SUM", "AVERAGE"),
    post_transform=TRANSFORMS,
)
def regressor(node: Call) -> Value:
    function = "sum" if node.attribute("aggregate_function") == "SUM" else "mean"
    return transformed(
        node, _scores(node, "target", [*range(node.attribute("n_targets", 1))], function)
    )


@converter(
    "ai.onnx.ml.TreeEnsembleClassifier",
    *_ATTRIBUTES,
    *(f"class_{each}" for each in _VOTE_FIELDS),
    "classlabels_int64s",
    "classlabels_strings",
    nodes_modes=_MODES,
    post_transform=TRANSFORMS,
)
def classifier(node: Call) -> Result:
    classes, voted = classes_of(node, "classlabels_int64s"), set(node.attribute("class_ids", []))
    if classes.array.size != 2 or len(voted) != 1:
        scores = _scores(node, "class", [*range(classes.array.size)])
        return [best_class(classes, scores), transformed(node, scores)]
    # One score stands for the second class. It is a probability, or else a margin.
    score = _scores(node, "class", [*voted])
    is_share = (
        node.attribute("post_transform") == "NONE" and table(node, "class_weights").array.min() >= 0
    )
    wins = algebra.compare(layouts.squeeze(score, 1), ">", 0.5 * is_share)
    scores = movement.concat([algebra.subtract(float(is_share), score), score], 1)
    return [movement.gather(classes, 0, cast(wins, INT64)), transformed(node, scores)]
