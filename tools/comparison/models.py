"""Imported models beside ONNX Runtime. Each turn is a process, as a user's run would be."""

from __future__ import annotations

import functools
import json
import math
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .machine import run_on
from .rows import Kind
from .toolchain import ROOT, output_of, shell

# The name of each in tools/onnx_checks/everyday.py, and sizes at which it is checked there.
CASES = {
    "MiniLM, 16 tokens": ("minilm", "1x16"),
    "MiniLM, 128 tokens": ("minilm", "1x128"),
    "MiniLM int8, 16 tokens": ("minilm_int8", "1x16"),
    "MiniLM int8, 128 tokens": ("minilm_int8", "1x128"),
    "ResNet-18": ("resnet18", "1"),
    "ViT-Base": ("vit", "1"),
    "whisper-tiny's encoder": ("whisper_encoder", "1"),
    "MobileNetV2": ("mobilenet_v2", "1"),
    "MobileNetV2 int8": ("mobilenet_v2_int8", "1"),
    "EfficientNet-B0": ("efficientnet_b0", "1"),
}

Figures = dict[Kind, float]


@dataclass(frozen=True)
class Model:
    folder: Path
    inputs: Sequence[str]
    python: str
    peer_version: str

    def run_weft(self, cores: Sequence[int], calls: int) -> Figures:
        """Makes a first call, and then `calls` timed ones."""
        peak = self.folder / "peak"
        command = ["time", "--format=%M", f"--output={peak}", str(self.folder / "model")]
        command += [str(self.folder / "model.safetensors"), *self.inputs]
        command += ["-o", str(self.folder / "outputs"), f"--threads={len(cores)}"]
        start = time.perf_counter()
        printed = run_on(cores, command + [f"--repeat={calls}"] * (calls > 0), {})
        return {
            Kind.MODEL_START: time.perf_counter() - start,
            Kind.MODEL_TIME: float(printed.split()[0]) / 1e3 if calls else math.nan,
            Kind.MODEL_MEMORY: 1024 * float(peak.read_text()),
        }

    def run_peer(self, cores: Sequence[int], calls: int) -> Figures:
        command = [self.python, str(ROOT / "tools/comparison/peers/onnxruntime_model.py")]
        command += [str(len(cores)), str(calls), str(self.folder / "model.onnx"), *self.inputs]
        return {Kind[kind]: value for kind, value in json.loads(run_on(cores, command, {})).items()}

    def calls_in(self, seconds: float, cores: Sequence[int]) -> int:
        return math.ceil(seconds / self.run_weft(cores, 1)[Kind.MODEL_TIME])


@functools.cache
def _peers() -> tuple[str, str]:
    """A Python with ONNX Runtime, and the version of that."""
    prefix = shell('source "$root/tools/lib/onnx.sh"; peers_environment')
    python = f"{prefix}/bin/python"
    return python, output_of(python, "-c", "import onnxruntime; print(onnxruntime.__version__)")


@functools.cache
def _build(name: str, march: str) -> Path:
    """It fails unless the program agrees with ONNX Runtime."""
    check = str(ROOT / "tools/check-onnx"), "models", f"^{name}$", f"--march={march}"
    print(output_of(*check), file=sys.stderr)
    return Path(shell("build_tree onnx-checks")) / "everyday" / name


def deploy(title: str, march: str) -> Model:
    name, sizes = CASES[title]
    folder = _build(name, march)
    return Model(folder, sorted(map(str, (folder / sizes).glob("*.npy"))), *_peers())
