"""Which initializers were learned, and which of those are copies of one parameter.

ONNX records neither. PyTorch's dynamo exporter leaves metadata that does; otherwise the evidence is
an initializer's name, its values and the nodes that take it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from onnx import GraphProto, ModelProto, StringStringEntryProto

from .elements import Array, is_real, is_uniform
from .naming import decoded
from .nodes import Node
from .reading import subgraphs

#: What a simplifier calls the result of a node that it has folded.
_FOLDED = r"/.*|val_\d+|(const|constant|ortshared)(_.*)?_\d+(_token_\d+)?|const(ant)?\d*"
#: The names that exporters make up.
_MADE_UP = re.compile(
    rf"{_FOLDED}|onnx::.*|\d+|(?!.*ReadVariableOp).*:0|(scalar_tensor|convert_element_type|lifted).*",
    re.I | re.S,
)
#: The inputs that usually take a bound, an exponent, a filler or a first state.
_SETTINGS = {
    "Clip": (1, 2),
    "Dropout": (1,),
    "GRU": (5,),
    "LSTM": (5, 6, 7),
    "Max": (0, 1),
    "Min": (0, 1),
    "Pad": (2,),
    "Pow": (1,),
    "RNN": (5,),
    "Where": (1, 2),
}


@dataclass(frozen=True)
class Tie:
    """The initializer that another repeats, in some shape."""

    original: str
    is_transposed: bool


def _metadata(entries: Iterable[StringStringEntryProto], key: str) -> str:
    return next((decoded(each.value) for each in entries if each.key == key), "")


def _all_nodes(graph: GraphProto) -> Iterator[Node]:
    for proto in graph.node:
        yield Node.of(proto, {})
        for inner in subgraphs(proto.attribute):
            yield from _all_nodes(inner)


def _is_mask(array: Array) -> bool:
    lowest = array.min()
    stands_for_infinity = lowest <= -1e4 and np.isin(array, (0, lowest)).all()
    return bool(stands_for_infinity or not np.isfinite(array).all())


def _is_later_call(node: Node, first: Node) -> bool:
    """TorchScript numbers the calls of a module: /tower/fc/MatMul, then /tower/fc_1/MatMul."""
    *modules, operator = node.name.split("/")
    *first_modules, first_operator = first.name.split("/")
    pairs = zip_longest(modules, first_modules, fillvalue="/")
    return (
        operator == first_operator
        and modules != first_modules
        and all(re.fullmatch(rf"{re.escape(b)}(_\d+)?", a) for a, b in pairs)
    )


def _origins(graph: GraphProto) -> dict[str, frozenset[str]]:
    """The parameters in each value that the dynamo exporter accounts for."""
    signature = _metadata(graph.metadata_props, "pkg.torch.export.ExportedProgram.graph_signature")
    kinds = {name: kind for kind, name in re.findall(r": (\w+) target='(.*?)'", signature)}
    parts = {name: [name] for name in kinds}
    for value in graph.value_info if kinds else ():
        if folded := _metadata(value.metadata_props, "pkg.onnxscript.optimizer.folded_from"):
            parts[decoded(value.name)] = re.findall(r"'(.*?)'", folded)
    return {
        name: frozenset(part for part in names if kinds.get(part) == "PARAMETER")
        for name, names in parts.items()
    }


class Parameters:
    def __init__(self, model: ModelProto) -> None:
        self._is_pytorch = model.producer_name == "pytorch"
        self._origins = _origins(model.graph)
        self._is_torchscript = self._is_pytorch and not model.graph.metadata_props
        # Earlier releases gave plain numbers the names of folded parameters.
        self._folds_only_parameters = not decoded(model.producer_version).startswith(("0.", "1."))
        self._uses: defaultdict[str, list[tuple[Node, int]]] = defaultdict(list)
        for node in _all_nodes(model.graph):
            for position, name in enumerate(node.inputs):
                self._uses[name].append((node, position))

    def repeats(self, graph: GraphProto) -> dict[str, str]:
        """TorchScript stores equal initializers once, and makes the others with Identity nodes."""
        stored = {decoded(each.name) for each in graph.initializer}
        results = {decoded(each.name) for each in graph.output}
        nodes = (Node.of(proto, {}) for proto in graph.node if self._is_torchscript)
        return {
            output: name
            for node in nodes
            if node.operator == "Identity"
            for name, output in zip(node.inputs, node.outputs)
            if name in stored and output not in results and not output.startswith("/")
        }

    def is_learned(self, name: str, array: Array) -> bool:
        if not is_real(array.dtype) or array.size == 0 or _is_mask(array):
            return False
        uses = self._uses[name]
        if any(node.operator in ("DequantizeLinear", "OneHot") for node, _ in uses):
            return False
        if name in self._origins:
            return bool(self._origins[name])
        if self._is_torchscript and name.startswith("onnx::") and self._folds_only_parameters:
            return True
        if self._is_torchscript and not _MADE_UP.fullmatch(name):
            return True
        if re.match(r".*/Constant(OfShape)?(_\d+)?_output_0", name):
            return False
        if not is_uniform(array):
            return True
        return not (
            re.fullmatch(_FOLDED, name, re.I | re.S)
            or (array.ndim == 0 and _MADE_UP.fullmatch(name))
            or (array.size == 1 and re.fullmatch(r"(.*[._/])?eps(ilon)?", name, re.I))
            or any(position in _SETTINGS.get(node.operator, ()) for node, position in uses)
        )

    def ties(self, learned: Mapping[str, Array]) -> dict[str, Tie]:
        """PyTorch stores a parameter again for each use that transposes or reshapes it."""
        if not self._is_pytorch:
            return {}
        alike: defaultdict[object, list[str]] = defaultdict(list)
        for name in sorted(learned, key=lambda name: bool(_MADE_UP.fullmatch(name))):
            alike[learned[name].size, learned[name].min(), learned[name].max()].append(name)
        # Cloned layers that have not been trained are equal too, yet apart.
        has_clones = any(
            names[1:] and not _MADE_UP.fullmatch(names[1]) and not is_uniform(learned[names[1]])
            for names in alike.values()
        )
        ties: dict[str, Tie] = {}
        for names in alike.values():
            for at, name in enumerate(names):
                is_telling = not has_clones and not is_uniform(learned[name])
                candidates = (
                    Tie(original, is_transposed)
                    for original in names[:at]
                    if original not in ties and self._may_repeat(name, original, is_telling)
                    for is_transposed in (False, True)
                    if _is_equal(learned[name], learned[original], is_transposed)
                )
                if tie := next(candidates, None):
                    ties[name] = tie
        return ties

    def _may_repeat(self, name: str, original: str, values_are_telling: bool) -> bool:
        if name in self._origins and original in self._origins:
            return self._origins[name] == self._origins[original]
        return bool(_MADE_UP.fullmatch(name)) and (
            values_are_telling
            or any(
                position == first_position and _is_later_call(node, first)
                for node, position in self._uses[name]
                for first, first_position in self._uses[original]
            )
        )


def _is_equal(copy: Array, original: Array, is_transposed: bool) -> bool:
    return np.array_equal(copy.ravel(), (original.T if is_transposed else original).ravel())
