"""Walks a model's nodes with their converters, and collects everything that stands in the way."""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import onnx
from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto

from . import sizes
from .converters import CONVERTERS, constants, objections, schema_for
from .elements import Array, cpp_name, element_of, is_real
from .errors import NodeError, NotConstantError, Problem, UnsupportedModelError, require
from .folding import constant
from .inputs import Sizes
from .layouts import arranged, plain
from .naming import decoded, quoted
from .nodes import Call, Node, domain_of, needed_nodes
from .reading import inferred_values, stored_tensors, subgraphs
from .tensors import TensorReader
from .values import Constant, Expr, Form, Item, Tensor

#: The names that exporters give to the plain numbers of a formula.
_MADE_UP_NAME = re.compile(
    r"(val|scalar_tensor|convert_element_type|lifted|const|onnx::|ortshared|/).*|\d+|.*:0",
    re.I | re.S,
)


@dataclass(frozen=True)
class Graph:
    """A translated model."""

    inputs: Sequence[Expr]
    outputs: Sequence[tuple[str, Expr]]
    #: For each initializer that holds learned numbers, whether a needed node takes it.
    weights: Mapping[str, bool]


@dataclass(frozen=True)
class _Scope:
    #: None stands for a value that could not be made, which has been reported.
    values: ChainMap[str, Item | None]
    opset: int | None
    #: The attributes of the function that is being inlined, and the functions around this point.
    arguments: Mapping[str, AttributeProto]
    callers: tuple[Node, ...] = ()


class _AlreadyReportedError(Exception):
    """Something inside a node has failed."""


def _opset(owner: ModelProto | FunctionProto) -> int | None:
    return next((each.version for each in owner.opset_import if not domain_of(each.domain)), None)


def _is_learned(name: str, array: Array) -> bool:
    is_number = array.ndim == 0 or (array.size == 1 and name.startswith("val_"))
    if is_number and _MADE_UP_NAME.fullmatch(name) and "ReadVariableOp" not in name:
        return False
    # A mask has infinities.
    return is_real(array.dtype) and array.size > 0 and bool(np.isfinite(array).all())


def _named(item: Item, name: str) -> Item:
    """Gives a new value the model's name for it."""
    if isinstance(item, Tensor):
        if 0 in item.shape and sizes.is_static(item.shape):
            return constant(np.zeros(sizes.all_static(item.shape, "the shape"), item.element))
        if item.expr.name is None:
            item.expr.name = name
    elif isinstance(item, Constant) and item.origin.name is None:
        item.origin.name = name
    return item


class _Translator:
    def __init__(self, model: ModelProto, tensors: TensorReader) -> None:
        self._model = model
        self._tensors = tensors
        self._functions = {
            (domain_of(each.domain), decoded(each.name), decoded(each.overload)): each
            for each in model.functions
        }
        self._problems: list[Problem] = []
        self._weights: dict[str, bool] = {}

    def translate(self, fixed: Mapping[str, int], batch: Collection[str]) -> Graph:
        graph = self._model.graph
        scope = _Scope(ChainMap(), _opset(self._model), {})
        # Old models list their initializers among the inputs.
        stored = {each.name for each in graph.initializer}
        stored |= {each.values.name for each in graph.sparse_initializer}
        declared = [value for value in graph.input if value.name not in stored]
        self._sizes = Sizes(declared, fixed, batch)
        inputs = []
        for value in declared:
            name = decoded(value.name)
            scope.values[name] = None
            with self._reporting(f"input {quoted(name)}"):
                inputs.append(self._sizes.placeholder(value))
                scope.values[name] = _named(plain(inputs[-1]), name)

        outputs = []
        for value, item in zip(graph.output, self._run_graph(graph, scope)):
            with self._reporting(f"output {quoted(decoded(value.name))}"):
                if isinstance(item, tuple):
                    raise NodeError("a sequence is not supported")
                if item is not None:
                    outputs.append((decoded(value.name), self._output(value, item)))
        if self._problems:
            raise UnsupportedModelError(self._problems)
        return Graph(inputs, outputs, self._weights)

    @staticmethod
    def _output(declared: onnx.ValueInfoProto, value: Constant | Tensor) -> Expr:
        require(not declared.type.HasField("optional_type"), "an optional is not supported")
        if code := declared.type.tensor_type.elem_type:
            promised, actual = cpp_name(element_of(code)), cpp_name(value.element)
            require(promised == actual, f"it is declared as {promised}, but is {actual}")
        return arranged(value)

    @contextmanager
    def _reporting(self, subject: str) -> Iterator[None]:
        try:
            yield
        except _AlreadyReportedError:
            pass
        except NotConstantError as error:
            self._problems.append(Problem(subject, str(error), error.value))
        except NodeError as error:
            self._problems.append(Problem(subject, str(error)))
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            # No schema says how long a list must be, or which ranks go together.
            cause = f"its inputs and attributes do not fit each other ({error})"
            self._problems.append(Problem(subject, cause))

    def _run_graph(self, graph: GraphProto, scope: _Scope) -> list[Item | None]:
        outputs = [decoded(value.name) for value in graph.output]
        _, used = needed_nodes([Node.of(node, {}) for node in graph.node], outputs)
        for tensor in (*graph.initializer, *graph.sparse_initializer):
            self._declare(tensor, scope, used)
        return self._run(graph.node, outputs, scope)

    def _declare(
        self, tensor: onnx.TensorProto | onnx.SparseTensorProto, scope: _Scope, used: set[str]
    ) -> None:
        is_dense = isinstance(tensor, onnx.TensorProto)
        name = decoded(tensor.name if isinstance(tensor, onnx.TensorProto) else tensor.values.name)
        if name not in used:
            self._weights[name] = False
            return
        scope.values[name] = None
        with self._reporting(f"{'' if is_dense else 'sparse '}initializer {quoted(name)}"):
            if isinstance(tensor, onnx.TensorProto):
                value = constant(self._tensors.read(tensor))
            else:
                value = constant(self._tensors.read_sparse(tensor))
            value.origin.name = name
            value.origin.sources = frozenset([name])
            value.origin.is_weight = _is_learned(name, value.array)
            if value.origin.is_weight:
                self._weights[name] = True
            scope.values[name] = value

    def _run(
        self, protos: Iterable[NodeProto], outputs: Sequence[str], scope: _Scope
    ) -> list[Item | None]:
        nodes, used = needed_nodes([Node.of(each, scope.arguments) for each in protos], outputs)
        taken = {name for node in nodes for name in node.inputs if name}
        for node in nodes:
            results: Sequence[Item | None] = ()
            with self._reporting(self._title(node, scope)):
                results = self._apply(node, scope, used)
            # An inlined function's values are told apart by the node that calls it.
            prefix = (
                f"{scope.callers[-1].name or scope.callers[-1].operator}/" if scope.callers else ""
            )
            for position, name in enumerate(node.outputs):
                item = results[position] if position < len(results) else None
                if item is None and name in taken and not scope.callers:
                    item = self._stand_in(name)
                if name:
                    scope.values[name] = None if item is None else _named(item, prefix + name)
        for name in outputs:
            if name not in scope.values:
                self._problems.append(Problem(f"output {quoted(name)}", "nothing computes it"))
        return [scope.values.get(name) for name in outputs]

    @staticmethod
    def _title(node: Node, scope: _Scope) -> str:
        return " in ".join(each.title for each in (node, *reversed(scope.callers)))

    def _apply(self, node: Node, scope: _Scope, used: set[str]) -> Sequence[Item | None]:
        if function := self._functions.get((node.domain, node.operator, node.overload)):
            return self._inline_function(node, function, scope)
        node, opset = constants.without_constant_fill(node, scope.opset)
        try:
            schema = schema_for(node, opset)
        except NodeError:
            self._survey(node, scope)
            raise
        if found := objections(node, schema):
            self._problems.extend(Problem(self._title(node, scope), cause) for cause in found)
            return ()
        try:
            operands = self._operands(node, scope)
            if any(name and item is None for name, item in zip(node.inputs, operands)):
                raise _AlreadyReportedError
            wanted = [name in used for name in node.outputs]
            call = Call(
                node, schema, operands, wanted, self._tensors, lambda g: self._inline(g, scope)
            )
            result = CONVERTERS[node.operator].convert(call)
        except (NodeError, _AlreadyReportedError):
            self._survey(node, scope)
            raise
        results = result if isinstance(result, list) else [result]
        for position in range(len(results), len(wanted)):
            formal = schema.outputs[min(position, len(schema.outputs) - 1)]
            require(not wanted[position], f"the output {quoted(formal.name)} is not supported")
        if node.operator == "Identity" and not scope.callers:
            return [self._untied(results[0], node.outputs[0])]
        return results

    @staticmethod
    def _untied(item: Item, name: str) -> Item:
        """PyTorch stores equal parameters once, and makes the others with Identity nodes."""
        if not isinstance(item, Constant) or not item.origin.is_weight:
            return item
        return replace(item, origin=replace(item.origin, name=name))

    @staticmethod
    def _operands(node: Node, scope: _Scope) -> list[Item | None]:
        for name in node.inputs:
            require(not name or name in scope.values, f"nothing computes its input {quoted(name)}")
        return [scope.values[name] if name else None for name in node.inputs]

    def _inline(self, graph: GraphProto, scope: _Scope) -> list[Item]:
        items = self._run_graph(graph, replace(scope, values=scope.values.new_child()))
        if any(item is None for item in items):
            raise _AlreadyReportedError
        return [item for item in items if item is not None]

    def _inline_function(
        self, node: Node, function: FunctionProto, scope: _Scope
    ) -> Sequence[Item | None]:
        key = (node.domain, node.operator, node.overload)
        is_recursive = any((c.domain, c.operator, c.overload) == key for c in scope.callers)
        require(not is_recursive, "a function that calls itself is not supported")
        defaults = {decoded(each.name): each for each in function.attribute_proto}
        for name in (
            node.attributes.keys() - defaults.keys() - set(map(decoded, function.attribute))
        ):
            raise NodeError(f"the function has no attribute {quoted(name)}")
        require(len(node.inputs) <= len(function.input), "the function takes fewer inputs")
        require(len(node.outputs) <= len(function.output), "the function gives fewer outputs")

        formals = [decoded(name) for name in function.input]
        operands = zip(formals, node.inputs, self._operands(node, scope))
        given = {formal: item for formal, name, item in operands if name}
        body = [NodeProto() for _ in function.node]
        for copy, original in zip(body, function.node):
            copy.CopyFrom(original)
            for at, name in enumerate(original.input):
                if decoded(name) in formals and decoded(name) not in given:
                    copy.input[at] = ""
        arguments = {**defaults, **node.attributes}
        inner = _Scope(ChainMap(given), _opset(function), arguments, (*scope.callers, node))
        return self._run(body, [decoded(name) for name in function.output], inner)

    def _survey(self, node: Node, scope: _Scope) -> None:
        """Reports the operators and attributes in the subgraphs of a node that has failed."""
        for graph in subgraphs(node.attributes.values()):
            for inner in (Node.of(proto, scope.arguments) for proto in graph.node):
                title = self._title(inner, scope)
                if (inner.domain, inner.operator, inner.overload) not in self._functions:
                    with self._reporting(title):
                        found = objections(inner, schema_for(inner, scope.opset))
                        self._problems.extend(Problem(title, cause) for cause in found)
                self._survey(inner, scope)

    @cached_property
    def _inferred(self) -> dict[str, onnx.ValueInfoProto]:
        return {decoded(value.name): value for value in inferred_values(self._model)}

    def _stand_in(self, name: str) -> Tensor | None:
        """A value like the one that a failed node would give, to check the nodes after it."""
        try:
            expr = self._sizes.placeholder(self._inferred[name])
        except (KeyError, NodeError):
            return None
        # Integers may have been meant as a shape, which would be refused for being no constant.
        return plain(replace(expr, form=Form.LITERAL)) if is_real(expr.element) else None


def translate(
    model: ModelProto, tensors: TensorReader, fixed: Mapping[str, int], batch: Collection[str]
) -> Graph:
    for tensor in stored_tensors(model):
        tensors.locate(tensor)
    return _Translator(model, tensors).translate(fixed, batch)
