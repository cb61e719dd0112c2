"""A model of ResNet-18's size, from its export to a binary, beside ONNX Runtime on one thread."""

from __future__ import annotations

import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .building import ROOT, CheckError, check_close, compiler, execute, save_inputs
from .exports import TOLERANCE, Export, onnxruntime, reference, write
from .networks import Network, resnet18

_ROUNDS = 5
_FEW_IMAGES, _MANY_IMAGES = 1, 17

#: Times ONNX Runtime in a new process, leaving out Python's start and the loading of the library.
_RUNTIME_PROBE = """
import sys, time, numpy, onnxruntime
x = numpy.load(sys.argv[2])
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
start = time.perf_counter()
session = onnxruntime.InferenceSession(sys.argv[1], options)
session.run(None, {"x": x[:1]})
first = time.perf_counter()
for at in range(1, len(x)):
    session.run(None, {"x": x[at : at + 1]})
print(first - start, (time.perf_counter() - first) / (len(x) - 1))
"""


def _report_cost(title: str, words: Sequence[object]) -> None:
    process = subprocess.Popen(list(map(str, words)))
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise CheckError(f"{shlex.join(map(str, words))} failed")
    print(f"{title}: {usage.ru_utime + usage.ru_stime:.1f} s of CPU", flush=True)


def _seconds(*words: object) -> float:
    start = time.perf_counter()
    execute(*words)
    return time.perf_counter() - start


def _megabytes(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:.2f} MB"


def build(folder: Path) -> None:
    """Also checks the program's answer."""
    network, model = Network(resnet18, (3, 224, 224), 8), folder / "model.onnx"
    if not model.exists():
        write(network, Export("resnet18", "dynamo", 18), model)
    _report_cost("import", [sys.executable, ROOT / "tools" / "weft-import", model, "-o", folder])
    flags = ["-O3", "-march=native", "-DNDEBUG", "-s"]
    _report_cost("compile", [*compiler(), *flags, folder / "main.cpp", "-o", folder / "model"])

    x = network.example(_MANY_IMAGES).numpy()
    few, _ = save_inputs(folder, [x[:_FEW_IMAGES], x])
    execute(folder / "model", folder / "model.safetensors", few, "-o", folder)
    wanted = reference(model).run(None, {"x": x[:_FEW_IMAGES]})
    print(f"outputs within {check_close([np.load(folder / '0.npy')], wanted, 0, TOLERANCE):.1e}")
    library = max(
        Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.*"), key=os.path.getsize
    )
    print(f"binary: weft {_megabytes(folder / 'model')}, {library.name} {_megabytes(library)}")


def time_both(folder: Path) -> None:
    """The two take turns. weft's times are those of the whole process, with its files."""
    program = [folder / "model", folder / "model.safetensors"]
    few, many = folder / "in0.npy", folder / "in1.npy"
    rounds = []
    for _ in range(_ROUNDS):
        first = _seconds(*program, few, "-o", folder)
        each = (_seconds(*program, many, "-o", folder) - first) / (_MANY_IMAGES - _FEW_IMAGES)
        peer = execute(sys.executable, "-c", _RUNTIME_PROBE, folder / "model.onnx", many).split()
        rounds.append([first, each, *map(float, peer)])
    medians = [1e3 * statistics.median(column) for column in zip(*rounds)]
    peer_name = f"ONNX Runtime {onnxruntime.__version__}"
    for at, title in enumerate(["from the start to the first result", "each further image"]):
        print(f"{title}: weft {medians[at]:.1f} ms, {peer_name} {medians[2 + at]:.1f} ms")


def check(work: Path) -> bool:
    build(work / "resnet18")
    time_both(work / "resnet18")
    return True
