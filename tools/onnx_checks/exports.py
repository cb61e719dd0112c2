"""Exports models with both of PyTorch's exporters, and checks them against ONNX Runtime."""

from __future__ import annotations

import contextlib
import hashlib
import importlib
import io
import logging
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
from onnx import version_converter
from weft_import.elements import Array

from .building import Builder, CheckError, Program, check_close, import_model
from .networks import NETWORKS, Network, torch

onnxruntime: Any = importlib.import_module("onnxruntime")

TOLERANCE = 1e-4
#: So few that a larger batch runs in pieces.
_ROWS = 3
#: Later opsets are reached with onnx's own converter.
_NEWEST_EXPORTED = 23


@dataclass(frozen=True)
class Export:
    network: str
    exporter: str
    opset: int
    is_dynamic: bool = True

    def __str__(self) -> str:
        return f"{self.network}-{self.exporter}-{self.opset}{'' if self.is_dynamic else '-static'}"


#: ONNX Runtime 1.24 refuses an Attention whose mask is broadcast over the queries.
_BEYOND_THE_RUNTIME = {Export("encoder", "dynamo", 23)}


def _exports() -> Iterator[Export]:
    for name, network in NETWORKS.items():
        yield Export(name, "torchscript", network.oldest_opset, is_dynamic=network.oldest_opset > 8)
        yield Export(name, "torchscript", 20 if name in ("dense", "lstm", "decoder") else 17)
        # Dynamo unrolls a recurrent layer, and with a dynamic batch gives its state a wrong shape.
        yield Export(name, "dynamo", 18, is_dynamic=name not in ("lstm", "gru", "rnn"))
        if name not in ("lstm", "gru", "rnn", "tagger"):
            yield Export(name, "dynamo", _NEWEST_EXPORTED)
    yield Export("dense", "torchscript", 13)
    for name in ("dense", "residual", "decoder"):
        yield Export(name, "dynamo", onnx.defs.onnx_opset_version())


def write(network: Network, export: Export, path: Path) -> None:
    """The dynamo exporter's models keep their weights as external data."""
    opset = min(export.opset, _NEWEST_EXPORTED)
    options: dict[str, Any] = {"input_names": ["x"], "opset_version": opset}
    if export.exporter == "dynamo":
        options.update(dynamo=True, external_data=True)
        if export.is_dynamic:
            options.update(dynamic_shapes=[{0: torch.export.Dim("batch")}])
    else:
        options.update(
            dynamo=False, dynamic_axes={"x": {0: "batch"}} if export.is_dynamic else None
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    logging.disable(logging.WARNING)
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.build(), (network.example(2 if export.is_dynamic else 1),), path, **options
        )
    if opset != export.opset:
        onnx.save(version_converter.convert_version(onnx.load(path), export.opset), path)


def reference(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def _recipe() -> str:
    """Exports are kept for as long as PyTorch and the networks are the same."""
    digest = hashlib.sha256(Path(__file__).with_name("networks.py").read_bytes()).hexdigest()
    return f"torch-{torch.__version__}-{digest[:8]}"


def _expected(export: Export, model: Path, x: Any) -> list[Array]:
    if export in _BEYOND_THE_RUNTIME:
        return [NETWORKS[export.network].build()(x).detach().numpy()]
    return list(reference(model).run(None, {"x": x.numpy()}))


def _compare(export: Export, program: Program) -> str:
    model = program.folder / "model.onnx"
    is_cut = "rows = true" in (program.folder / "main.cpp").read_text()
    batches = [1, _ROWS + 2 * is_cut] if export.is_dynamic else [1]
    inputs = [NETWORKS[export.network].example(batch) for batch in batches]
    worst = max(
        check_close(program(x.numpy()), _expected(export, model, x), 0, TOLERANCE) for x in inputs
    )
    opset = onnx.load(model, load_external_data=False).opset_import[0].version
    peer = "PyTorch" if export in _BEYOND_THE_RUNTIME else "ONNX Runtime"
    return f"{export!s:32} opset {opset}, batches {batches}: within {worst:.1e} of {peer}"


def check(work: Path, pattern: str) -> bool:
    folders: dict[Export, Path] = {}
    failures = 0
    for export in (each for each in _exports() if re.search(pattern, str(each))):
        path = work / "exports" / _recipe() / str(export) / "model.onnx"
        if not path.exists():
            write(NETWORKS[export.network], export, path)
        try:
            folders[export] = import_model(path, path.parent, f"--rows={_ROWS}")
        except CheckError as error:
            print(f"FAILED {export}: {error}")
            failures += 1

    for export, program in zip(folders, Builder(work).build(folders.values())):
        try:
            print(_compare(export, program))
        except CheckError as error:
            print(f"FAILED {export}: {error}")
            failures += 1
    return bool(folders) and not failures
