"""Reads a model's file, and checks that it is whole."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
from onnx import AttributeProto, GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto

from .errors import ModelError

_OTHER_FORMATS = {
    b"PK\x03\x04": "it is a zip archive, such as a PyTorch or Keras checkpoint; export it to ONNX",
    b"\x89HDF": "it is an HDF5 file, such as a Keras checkpoint; export it to ONNX",
    b"\x1f\x8b": "it is compressed with gzip; unpack it",
    b"version https://git-lfs": "it is a Git LFS pointer; fetch the model with git lfs pull",
}
_INFERENCE = """
import sys, onnx
model = onnx.shape_inference.infer_shapes(sys.stdin.buffer.read())
sys.stdout.buffer.write(model.SerializeToString())
"""


def read_model(path: Path) -> ModelProto:
    if not path.is_file():
        raise ModelError("it is no regular file" if path.exists() else "it does not exist")
    contents = path.read_bytes()
    for magic, cause in _OTHER_FORMATS.items():
        if contents.startswith(magic):
            raise ModelError(f"it is not an ONNX model: {cause}")
    model = ModelProto()
    try:
        model.ParseFromString(contents)
    except DecodeError as error:
        raise ModelError("it is truncated, or is not an ONNX model") from error
    # A file that is cut between two fields still parses. The operator sets follow the graph.
    for part, is_present in [
        ("IR version", model.ir_version > 0),
        ("graph", model.HasField("graph")),
        ("operator set", len(model.opset_import) > 0),
        ("output", len(model.graph.output) > 0),
    ]:
        if not is_present:
            raise ModelError(f"it is truncated, or is not an ONNX model: it has no {part}")
    return model


def inferred_values(model: ModelProto) -> Sequence[ValueInfoProto]:
    """The types and shapes of inner values, as far as onnx can tell. It crashes on some malformed
    models, so it gets a process of its own."""
    inference = subprocess.run(
        [sys.executable, "-c", _INFERENCE],
        input=model.SerializeToString(),
        capture_output=True,
        check=False,
    )
    inferred = ModelProto.FromString(inference.stdout) if inference.returncode == 0 else model
    return list(inferred.graph.value_info)


def subgraphs(attributes: Iterable[AttributeProto]) -> Iterator[GraphProto]:
    for attribute in attributes:
        if attribute.HasField("g"):
            yield attribute.g
        yield from attribute.graphs


def stored_tensors(model: ModelProto) -> Iterator[TensorProto]:
    """Every tensor in the model, whether or not an output needs it."""
    yield from _in_graph(model.graph)
    for function in model.functions:
        yield from _in_attributes(function.attribute_proto)
        yield from _in_nodes(function.node)


def _in_graph(graph: GraphProto) -> Iterator[TensorProto]:
    yield from graph.initializer
    for sparse in graph.sparse_initializer:
        yield from (sparse.values, sparse.indices)
    yield from _in_nodes(graph.node)


def _in_nodes(nodes: Iterable[NodeProto]) -> Iterator[TensorProto]:
    for node in nodes:
        yield from _in_attributes(node.attribute)


def _in_attributes(attributes: Iterable[AttributeProto]) -> Iterator[TensorProto]:
    for attribute in attributes:
        yield from (attribute.t, *attribute.tensors)
        for sparse in (attribute.sparse_tensor, *attribute.sparse_tensors):
            yield from (sparse.values, sparse.indices)
        for graph in subgraphs([attribute]):
            yield from _in_graph(graph)
