"""Runs the onnx package's own node test cases. Each must pass, or be refused by name."""

from __future__ import annotations

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import onnx
from onnx import GraphProto, ModelProto, TensorProto, helper, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.case.test_case import TestCase
from weft_import.batching import check_sizes_are_given
from weft_import.converters import CONVERTERS
from weft_import.elements import Array
from weft_import.errors import ModelError, UnsupportedModelError
from weft_import.nodes import Node
from weft_import.reading import subgraphs
from weft_import.tensors import TensorReader
from weft_import.translation import Graph, translate
from weft_import.variables import resolve

from .building import ROOT, Builder, CheckError, check_close, import_model

#: A few cases of each family, and of each op that only imported models use.
_SAMPLED = """
acosh asin asinh atan atanh acos cosh sinh tan softsign hardswish mish gelu_tanh_1 clip
mod_mixed_sign_int32 pow_bcast_array and_bcast3v1d cast_FLOAT_to_DOUBLE add_int8
slice_neg_steps split_1d_uneven_split_opset18 reflect_pad tile gather_negative_indices
gather_elements_1 scatternd top_k cumsum_2d_axis_0 reduce_l2_keep_dims_example gemm_all_attributes
einsum_batch_matmul convtranspose_pad maxpool_2d_ceil averagepool_2d_dilations
layer_normalization_2d_axis1 lstm_with_initial_bias lstm_with_peepholes gru_seq_length
simple_rnn_defaults attention_3d_causal resize_upsample_scales_linear if det_2d
softmax_axis_1_expanded qlinearconv convinteger_with_padding dynamicquantizelinear loop11
nonmaxsuppression_two_classes dft_inverse
"""
SAMPLE = f"^test_({'|'.join(_SAMPLED.split())})$"
_TABLE = re.compile(r"(?<=<!-- operators -->\n).*(?=<!-- end of operators -->)", re.S)


def _array(data: Any) -> Array:
    """16-bit reals are computed as floats."""
    array = numpy_helper.to_array(data) if isinstance(data, TensorProto) else np.asarray(data)
    return array.astype(np.float32) if array.dtype.name in ("float16", "bfloat16") else array


@dataclass(eq=False)
class Case:
    source: TestCase
    model: ModelProto
    #: The inputs that had to become constants.
    fixed: set[str] = field(default_factory=set)
    refusal: str = ""
    failure: str = ""
    is_folded: bool = False
    #: Whether each size above 1 of an input is replaced by a name for that number.
    is_symbolic: bool = False

    @property
    def group(self) -> str:
        """Its operator, or nothing for an operator's expansion into several others."""
        nodes = self.model.graph.node
        is_single = len(nodes) == 1 and "expanded" not in self.source.name
        return Node.of(nodes[0], {}).qualified if is_single else ""

    @property
    def data(self) -> tuple[dict[str, Any], Sequence[Any]]:
        [(inputs, outputs)] = self.source.data_sets or []
        return dict(zip((each.name for each in self.model.graph.input), inputs)), outputs

    def with_constants(self, names: Iterable[str]) -> ModelProto:
        model = ModelProto()
        model.CopyFrom(self.model)
        if all(each.domain for each in model.opset_import):
            model.opset_import.append(helper.make_opsetid("", 13))
        for name in sorted(names):
            data = self.data[0][name]
            tensor = (
                data if isinstance(data, TensorProto) else numpy_helper.from_array(np.asarray(data))
            )
            model.graph.node.insert(0, helper.make_node("Constant", [], [name], value=tensor))
            model.graph.input.remove(next(each for each in model.graph.input if each.name == name))
        for value in model.graph.input if self.is_symbolic else ():
            for dim in value.type.tensor_type.shape.dim:
                if dim.dim_value > 1:
                    dim.dim_param = f"size{dim.dim_value}"
        return model

    def check(self, outputs: Sequence[Array]) -> None:
        expected = [_array(each) for each in self.data[1]]
        atol = self.source.atol
        if self.group in ("DFT", "STFT"):
            # Rounding errs by a share of the largest term, in the expected values too.
            atol += 2.0**-23 * float(np.abs(expected[0]).max())
        check_close(outputs, expected, self.source.rtol, atol)


def _operators(graph: GraphProto) -> set[str]:
    inner = (_operators(each) for node in graph.node for each in subgraphs(node.attribute))
    return {Node.of(node, {}).qualified for node in graph.node}.union(*inner)


def _inputs_behind(graph: GraphProto, names: set[str]) -> set[str]:
    for node in reversed(graph.node):
        if names & set(node.output) and node.op_type not in ("Shape", "Size"):
            names = names | set(node.input)
    return names & {each.name for each in graph.input if each.type.HasField("tensor_type")}


def _translated(model: ModelProto) -> Graph:
    # Inference only lengthens a list of refusals, and would start a process for each.
    with mock.patch("weft_import.translation.inferred_values", lambda _: []):
        return translate(model, TensorReader(Path()), {}, [])


def _prepare(case: Case) -> None:
    """Makes constants of the inputs that weft needs while compiling, or notes the refusal."""
    while True:
        try:
            check_sizes_are_given(resolve(_translated(case.with_constants(case.fixed))))
        except UnsupportedModelError as error:
            wanted = {problem.not_constant for problem in error.problems if problem.not_constant}
            more = _inputs_behind(case.model.graph, wanted) - case.fixed
            if more:
                case.fixed |= more
                continue
            case.refusal = "; ".join(f"{each.subject}: {each.cause}" for each in error.problems)
            if "do not fit each other" in case.refusal:
                case.failure = f"a valid model is called malformed: {case.refusal}"
        except ModelError as error:
            case.refusal = str(error)
        return


def _check_folding(case: Case) -> None:
    """With every input a constant, the importer's own arithmetic must agree too."""
    try:
        graph = _translated(case.with_constants(case.data[0]))
    except UnsupportedModelError as error:
        raise CheckError(f"it is refused once its inputs are constants: {error}") from error
    known = [expr.constant.array for _, expr in graph.outputs if expr.constant]
    case.is_folded = len(known) == len(graph.outputs)
    if case.is_folded:
        case.check(known)


def _run(cases: Sequence[Case], work: Path) -> None:
    folders = []
    for case in cases:
        folder = work / "conformance" / case.source.name
        folder.mkdir(parents=True, exist_ok=True)
        onnx.save(case.with_constants(case.fixed), folder / "model.onnx")
        folders.append(import_model(folder / "model.onnx", folder))
    for case, program in zip(cases, Builder(work).build(folders)):
        try:
            case.check(
                program(
                    *(_array(data) for name, data in case.data[0].items() if name not in case.fixed)
                )
            )
            _check_folding(case)
        except CheckError as error:
            case.failure = str(error)


def _table(cases: Sequence[Case]) -> str:
    counts: defaultdict[str, Counter[bool]] = defaultdict(Counter)
    for case in cases:
        counts[case.group][not case.refusal] += 1
    cells = [
        f"{name} | {counts[name][True]} | {counts[name][False]}" for name in sorted(CONVERTERS)
    ]
    height = -(-len(cells) // 3)
    cells += [" | | "] * (3 * height - len(cells))
    rows = [["Operator | Pass | Refused"] * 3, ["--- | --- | ---"] * 3]
    rows += [cells[row::height] for row in range(height)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def check(
    work: Path,
    pattern: str = "",
    verbose: bool = False,
    update_docs: bool = False,
    symbolic: bool = False,
) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        collected = collect_testcases(None)  # type: ignore[arg-type]
    cases = [
        Case(each, each.model, is_symbolic=symbolic)
        for each in collected
        if each.model and re.search(pattern, each.name)
    ]
    for case in cases:
        _prepare(case)
    listed = [case for case in cases if _operators(case.model.graph) <= CONVERTERS.keys()]
    # Cases of one operator stand together, so that they share their kernels.
    accepted = sorted((case for case in cases if not case.refusal), key=lambda case: case.group)
    _run(accepted, work)

    for case in cases:
        if case.failure:
            print(f"FAILED {case.source.name}: {case.failure}")
        elif verbose and case.refusal and case in listed:
            print(f"refused {case.source.name}: {case.refusal}")
    passed = [case for case in accepted if not case.failure]
    refused = sum(bool(case.refusal) for case in listed)
    failures = sum(bool(case.failure) for case in cases)
    print(
        f"onnx {onnx.__version__}: {len(listed)} of {len(cases)} cases use only the "
        f"{len(CONVERTERS)} listed operators. {len(passed)} pass, {refused} "
        f"are refused by name, and {failures} fail.\nOf those that pass, "
        f"{sum(not case.group for case in passed)} have several nodes, "
        f"{sum(bool(case.fixed) for case in passed)} had inputs made constants, and "
        f"{sum(case.is_folded for case in passed)} were also folded whole."
    )
    if update_docs and not failures and not pattern and not symbolic:
        page = ROOT / "python" / "README.md"
        page.write_text(_TABLE.sub(_table(listed), page.read_text()))
    return bool(passed) and not failures
