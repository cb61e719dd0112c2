"""Walks a model's nodes with their converters, and collects everything that stands in the way."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import onnx
from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto

from . import sizes
from .converters import CONVERTERS, constants, objections, schema_for
from .elements import HALVES, Array, cpp_name, element_of, is_real
from .errors import NodeError, NotConstantError, Problem, UnsupportedModelError, require
from .folding import constant
from .inputs import Sizes
from .layouts import arranged, as_tensor, plain, reshape, transpose
from .masking import mask_softmaxes
from .naming import decoded, quoted
from .nodes import Call, Node, domain_of, needed_nodes
from .parameters import Parameters
from .reading import inferred_values, stored_tensors, subgraphs
from .sharing import sharing_in
from .tensors import TensorReader
from .values import Constant, Expr, Form, Item, Tensor, Value, in_order


@dataclass(frozen=True)
class Graph:
    """A translated model."""

    inputs: Sequence[Expr]
    outputs: Sequence[tuple[str, Expr]]
    #: For each initializer that holds learned numbers, whether a needed node takes it.
    weights: Mapping[str, bool]
    #: Equal for the uses of a weight that share a variable.
    keys: Mapping[Constant, object]


@dataclass(frozen=True)
class _Findings:
    """What a pass finds out about weights too late, for the next pass to know from the start."""

    #: Those that a shape or an option follows from, which must be constants.
    settings: set[str] = field(default_factory=set)
    #: Those that are used in several arrangements. Each is stored as it is, and the graph moves it.
    unmoved: set[str] = field(default_factory=set)

    def __len__(self) -> int:
        return len(self.settings) + len(self.unmoved)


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


def _typed(item: Item, half: int | None) -> Item:
    if isinstance(item, tuple):
        return tuple(replace(each, half=half) for each in item)
    return item if item.half == half else replace(item, half=half)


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
    def __init__(self, model: ModelProto, tensors: TensorReader, findings: _Findings) -> None:
        self._findings = findings
        self._parameters = Parameters(model)
        self._model = model
        self._tensors = tensors
        self._functions = {
            (domain_of(each.domain), decoded(each.name), decoded(each.overload)): each
            for each in model.functions
        }
        self._problems: list[Problem] = []
        self._weights: dict[str, bool] = {}
        self._dequantized: dict[object, Item] = {}

    def translate(self, fixed: Mapping[str, int], batch: Collection[str]) -> Graph | None:
        """Gives None if it adds to the findings."""
        graph, known = self._model.graph, len(self._findings)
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
                code = value.type.tensor_type.elem_type
                typed = _typed(plain(inputs[-1]), code if code in HALVES else None)
                scope.values[name] = _named(typed, name)

        outputs = []
        for value, item in zip(graph.output, self._run_graph(graph, scope)):
            with self._reporting(f"output {quoted(decoded(value.name))}"):
                if isinstance(item, tuple):
                    raise NodeError("a sequence is not supported")
                if item is not None:
                    outputs.append((decoded(value.name), self._output(value, item)))
        nodes = in_order(expr for _, expr in outputs)
        sharing = sharing_in(nodes)
        self._findings.unmoved.update(sharing.overlapping)
        if len(self._findings) > known:
            return None
        if self._problems:
            raise UnsupportedModelError(self._problems)
        mask_softmaxes(nodes)
        return Graph(inputs, outputs, self._weights, sharing.keys)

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
            self._findings.settings.update(error.weights)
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
        stored = self._read_initializers(graph, scope, used)
        repeats = {
            name: original
            for name, original in self._parameters.repeats(graph).items()
            if name in used and original in stored
        }
        self._declare({**stored, **{name: stored[each] for name, each in repeats.items()}}, scope)
        nodes = (node for node in graph.node if repeats.keys().isdisjoint(node.output))
        return self._run(nodes, outputs, scope)

    def _read_initializers(
        self, graph: GraphProto, scope: _Scope, used: set[str]
    ) -> dict[str, Constant]:
        stored: dict[str, Constant] = {}
        for tensor in (*graph.initializer, *graph.sparse_initializer):
            values = tensor if isinstance(tensor, onnx.TensorProto) else tensor.values
            name = decoded(values.name)
            if name not in used:
                self._weights[name] = False
                continue
            scope.values[name] = None
            kind = "initializer" if values is tensor else "sparse initializer"
            with self._reporting(f"{kind} {quoted(name)}"):
                if isinstance(tensor, onnx.TensorProto):
                    value = constant(self._tensors.read(tensor))
                else:
                    value = constant(self._tensors.read_sparse(tensor))
                value.origin.sources = frozenset([name])
                half = values.data_type if values.data_type in HALVES else None
                stored[name] = replace(value, half=half)
        return stored

    def _declare(self, stored: Mapping[str, Constant], scope: _Scope) -> None:
        values: dict[str, Constant] = {}
        learned: dict[str, Array] = {}
        for name, value in stored.items():
            values[name] = value = replace(value, origin=replace(value.origin, name=name))
            if self._parameters.is_learned(name, value.array):
                self._weights.update(dict.fromkeys(value.origin.sources, True))
                if name not in self._findings.settings:
                    value.origin.is_weight = True
                    learned[name] = value.array
            scope.values[name] = self._placed(value)
        for name, tie in self._parameters.ties(learned).items():
            original = values[tie.original]
            original.origin.sources |= values[name].origin.sources
            whole = self._placed(original)
            turned = transpose(whole, range(whole.rank)[::-1]) if tie.is_transposed else whole
            scope.values[name] = _typed(reshape(turned, values[name].shape), original.half)

    def _placed(self, value: Constant) -> Value:
        if value.origin.is_weight and value.origin.name in self._findings.unmoved:
            return replace(as_tensor(value), half=value.half)
        return value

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
            self._check_support(node, scope)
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
            self._check_support(node, scope)
            raise
        results = result if isinstance(result, list) else [result]
        for position in range(len(results), len(wanted)):
            formal = schema.outputs[min(position, len(schema.outputs) - 1)]
            require(not wanted[position], f"the output {quoted(formal.name)} is not supported")
        if node.operator == "DequantizeLinear":
            results = [self._dequantized_once(call, results[0])]
        return results if node.operator == "If" else [_typed(each, call.half) for each in results]

    def _dequantized_once(self, call: Call, result: Item) -> Item:
        """Quantizers repeat the node for each use of a weight."""
        if not isinstance(result, Constant):
            return result
        result.origin.is_weight &= result.origin.name not in self._findings.settings
        key = (*call.operands, call.attribute("axis"))
        return self._dequantized.setdefault(key, self._placed(result))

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

    def _check_support(self, node: Node, scope: _Scope) -> None:
        """Reports the operators and attributes in the subgraphs of a node that has failed."""
        for graph in subgraphs(node.attributes.values()):
            for inner in (Node.of(proto, scope.arguments) for proto in graph.node):
                title = self._title(inner, scope)
                if (inner.domain, inner.operator, inner.overload) not in self._functions:
                    with self._reporting(title):
                        found = objections(inner, schema_for(inner, scope.opset))
                        self._problems.extend(Problem(title, cause) for cause in found)
                self._check_support(inner, scope)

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
    findings, graph = _Findings(), None
    while graph is None:
        graph = _Translator(model, tensors, findings).translate(fixed, batch)
    return graph
