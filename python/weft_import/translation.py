"""Walks a model's nodes with their converters, and collects everything that stands in the way."""

from __future__ import annotations

from collections import ChainMap, Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np
import onnx
from onnx import AttributeProto, FunctionProto, GraphProto, ModelProto, NodeProto

from . import sizes
from .converters import CONVERTERS, constants, objections, schema_for
from .counting import misused_counts
from .elements import HALVES, INT64, Array, cpp_name, element_of, is_real
from .errors import NodeError, NotConstantError, Problem, UnsupportedModelError, require
from .folding import constant, size_expr
from .inputs import Sizes
from .layouts import SizeFoundError, arranged, as_tensor, plain, reshape, transpose
from .masking import mask_softmaxes
from .naming import decoded, quoted
from .nodes import Call, Node, classes_note, domain_of, needed_nodes
from .parameters import Parameters
from .reading import inferred_values, stored_tensors, subgraphs
from .sharing import sharing_in
from .tensors import TensorReader
from .values import Constant, Expr, Form, Item, Tensor, Value, in_order


@dataclass(frozen=True)
class OutputCount:
    """How many positions along an axis of an output mean something."""

    axis: int
    expr: Expr


def _count_of(output: Expr) -> OutputCount | None:
    axes = [axis for axis, size in enumerate(output.shape) if sizes.counts_in([size])]
    return OutputCount(axes[0], size_expr(output.shape[axes[0]], INT64)) if axes else None


@dataclass(frozen=True)
class Graph:
    """A translated model."""

    inputs: Sequence[Expr]
    outputs: Sequence[tuple[str, Expr]]
    #: For each initializer that holds learned numbers, whether a needed node takes it.
    weights: Mapping[str, bool]
    #: Equal for the uses of a weight that share a variable.
    keys: Mapping[Constant, object]
    notes: Sequence[str]
    #: By the position of their outputs.
    counts: Mapping[int, OutputCount]


@dataclass(frozen=True)
class _Findings:
    """What a pass finds out too late, for the next pass to know from the start."""

    #: The weights that a shape or an option follows from, which must be constants.
    settings: set[str] = field(default_factory=set)
    #: Those that are used in several arrangements. Each is stored as it is, and the graph moves it.
    unmoved: set[str] = field(default_factory=set)
    #: The loops whose outputs are used in a way that needs all their turns.
    full_loops: set[str] = field(default_factory=set)

    def __len__(self) -> int:
        return len(self.settings) + len(self.unmoved) + len(self.full_loops)


@dataclass(frozen=True)
class _Scope:
    #: None stands for a value that could not be made, which has been reported.
    values: ChainMap[str, Item | None]
    opsets: Mapping[str, int]
    #: The attributes of the function that is being inlined, and the functions around this point.
    arguments: Mapping[str, AttributeProto]
    callers: tuple[Node, ...] = ()


class _AlreadyReportedError(Exception):
    """Something inside a node has failed."""


def _opsets(owner: ModelProto | FunctionProto) -> dict[str, int]:
    return {domain_of(each.domain): each.version for each in owner.opset_import}


def _only_names_classes(tensor: onnx.TensorProto, graph: GraphProto) -> bool:
    """Whether it holds the strings from which a classifier picks its answer."""
    users = (node.op_type for node in graph.node if tensor.name in node.input)
    return tensor.data_type == onnx.TensorProto.STRING and {*users} == {"ArrayFeatureExtractor"}


def _declared_inputs(graph: GraphProto) -> list[onnx.ValueInfoProto]:
    # Old models list their initializers among the inputs.
    stored = {each.name for each in graph.initializer}
    stored |= {each.values.name for each in graph.sparse_initializer}
    return [value for value in graph.input if value.name not in stored]


def _typed(item: Item, half: int | None) -> Item:
    if isinstance(item, tuple):
        return tuple(replace(each, half=half) for each in item)
    return item if item.half == half else replace(item, half=half)


def _traced(item: Item, call: Call) -> Item:
    """Notes the node that made a value, unless that only passed it on."""
    if isinstance(item, tuple) or any(item is each for each in call.operands):
        return item
    return replace(item, source=call)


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
    def __init__(
        self, model: ModelProto, tensors: TensorReader, symbols: Sizes, findings: _Findings
    ) -> None:
        self._sizes = symbols
        self._findings = findings
        self._parameters = Parameters(model)
        self._model = model
        self._tensors = tensors
        self._functions = {
            (domain_of(each.domain), decoded(each.name), decoded(each.overload)): each
            for each in model.functions
        }
        self._problems: list[Problem] = []
        self._notes: list[str] = []
        self._uses: Counter[str] = Counter()
        self._weights: dict[str, bool] = {}
        self._dequantized: dict[object, Item] = {}

    def translate(self) -> Graph | None:
        """Gives None if it adds to the findings, or learns something about a size."""
        graph, known = self._model.graph, (len(self._findings), self._sizes.state)
        scope = _Scope(ChainMap(), _opsets(self._model), {})
        inputs = []
        for value in _declared_inputs(graph):
            name = decoded(value.name)
            scope.values[name] = None
            with self._reporting(f"input {quoted(name)}"):
                inputs.append(self._sizes.placeholder(value))
                code = value.type.tensor_type.elem_type
                typed = _typed(
                    plain(self._sizes.checked(inputs[-1])), code if code in HALVES else None
                )
                scope.values[name] = _named(typed, name)

        outputs = []
        for value, item in zip(graph.output, self._run_graph(graph, scope)):
            with self._reporting(f"output {quoted(decoded(value.name))}"):
                if isinstance(item, tuple):
                    raise NodeError("a sequence is not supported")
                if item is not None:
                    outputs.append((decoded(value.name), self._output(value, item)))
        counts = {at: _count_of(expr) for at, (_, expr) in enumerate(outputs)}
        counted = {at: count for at, count in counts.items() if count}
        nodes = in_order([*(expr for _, expr in outputs), *(c.expr for c in counted.values())])
        self._check_counts(nodes)
        sharing = sharing_in(nodes)
        self._findings.unmoved.update(sharing.overlapping)
        if (len(self._findings), self._sizes.state) != known:
            return None
        if self._problems:
            raise UnsupportedModelError(self._problems)
        mask_softmaxes(nodes)
        notes = [*self._sizes.notes, *dict.fromkeys(self._notes)]
        return Graph(inputs, outputs, self._weights, sharing.keys, notes, counted)

    def _check_counts(self, nodes: Sequence[Expr]) -> None:
        for origin, use in misused_counts(nodes).items():
            if origin.startswith("Loop "):
                self._findings.full_loops.add(origin)
            else:
                cause = f"the length of its result depends on values, so {use} cannot work along it"
                self._problems.append(Problem(origin, cause))

    def _output(self, declared: onnx.ValueInfoProto, value: Constant | Tensor) -> Expr:
        require(not declared.type.HasField("optional_type"), "an optional is not supported")
        counted = [size for size in value.shape if sizes.counts_in([size])]
        require(len(counted) < 2, "several of its sizes depend on values")
        code = declared.type.tensor_type.elem_type
        if code and not (code == onnx.TensorProto.STRING and self._notes):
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
                if _only_names_classes(values, graph):
                    self._notes.append(classes_note([*map(decoded, values.string_data)]))
                    value = constant(np.arange(len(values.string_data), dtype=np.int64))
                elif isinstance(tensor, onnx.TensorProto):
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
        node, opset = constants.without_constant_fill(node, scope.opsets.get(node.domain))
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
            call = self._call(node, schema, operands, wanted, scope)
            result = CONVERTERS[node.qualified].convert(call)
        except (NodeError, _AlreadyReportedError):
            self._check_support(node, scope)
            raise
        results = result if isinstance(result, list) else [result]
        for position in range(len(results), len(wanted)):
            formal = schema.outputs[min(position, len(schema.outputs) - 1)]
            require(not wanted[position], f"the output {quoted(formal.name)} is not supported")
        if node.operator == "DequantizeLinear":
            results = [self._dequantized_once(call, results[0])]
        if node.operator in ("If", "Loop", "Scan"):
            return results
        return [_typed(_traced(each, call), call.half) for each in results]

    def _call(
        self,
        node: Node,
        schema: onnx.defs.OpSchema,
        operands: Sequence[Item | None],
        wanted: Sequence[bool],
        scope: _Scope,
    ) -> Call:
        title = self._title(node, scope)
        self._uses[title] += 1
        origin = title if self._uses[title] == 1 else f"{title}, use {self._uses[title]}"
        inline, is_full = partial(self._inline, scope), origin in self._findings.full_loops
        return Call(
            node,
            schema,
            operands,
            wanted,
            self._tensors,
            inline,
            self._notes.append,
            origin,
            is_full,
        )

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

    def _inline(
        self,
        scope: _Scope,
        graph: GraphProto,
        arguments: Sequence[Item] = (),
        is_conditional: bool = False,
    ) -> list[Item]:
        names = [decoded(each.name) for each in graph.input]
        require(len(names) == len(arguments), "its subgraph takes other inputs")
        values = scope.values.new_child(dict(zip(names, arguments)))
        try:
            items = self._run_graph(graph, replace(scope, values=values))
        except SizeFoundError as found:
            found.symbol.stays_free |= is_conditional
            raise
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
        inner = _Scope(ChainMap(given), _opsets(function), arguments, (*scope.callers, node))
        return self._run(body, [decoded(name) for name in function.output], inner)

    def _check_support(self, node: Node, scope: _Scope) -> None:
        """Reports the operators and attributes in the subgraphs of a node that has failed."""
        for graph in subgraphs(node.attributes.values()):
            for inner in (Node.of(proto, scope.arguments) for proto in graph.node):
                title = self._title(inner, scope)
                if (inner.domain, inner.operator, inner.overload) not in self._functions:
                    with self._reporting(title):
                        found = objections(inner, schema_for(inner, scope.opsets.get(inner.domain)))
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
    symbols, findings, graph = Sizes(_declared_inputs(model.graph), fixed, batch), _Findings(), None
    while graph is None:
        try:
            graph = _Translator(model, tensors, symbols, findings).translate()
        except SizeFoundError as found:
            if not found.symbol.stays_free:
                symbols.identify(found.symbol, found.size)
    return graph
