"""Imports everyday models with no option, and checks their programs against ONNX Runtime."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from weft_import.elements import Array

from .building import CheckError, Program, check_close, compiler, execute, import_model, save_inputs
from .everyday import MODELS, path_of
from .exports import reference

FLAGS = ["-O3", "-DNDEBUG", "-pthread"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def cost_of(*words: object) -> Cost:
    """Runs a command, and gives its processor time and its peak memory."""
    # A process that Python starts would inherit Python's own peak.
    with tempfile.NamedTemporaryFile("r") as report:
        execute("time", "--format=%U %S %M", f"--output={report.name}", *words)
        user, system, kilobytes = map(float, report.read().split())
    return Cost(user + system, kilobytes / 1024)


def build(name: str, work: Path, march: str) -> tuple[Program, Cost]:
    model = path_of(name, work)
    folder = import_model(model, model.parent)
    cost = cost_of(
        *compiler(), *FLAGS, f"-march={march}", folder / "main.cpp", "-o", folder / "model"
    )
    return Program(folder, [folder / "model"]), cost


def expected(model: Path, inputs: Sequence[Array]) -> list[Array]:
    """ONNX Runtime's outputs, with a `ZipMap` as a matrix, and a class's name as its position."""
    session = reference(model)
    outputs = session.run(None, {each.name: x for each, x in zip(session.get_inputs(), inputs)})
    if isinstance(outputs[-1], list):
        labels, maps = outputs
        classes = sorted(maps[0])
        scores = np.array([[row[each] for each in classes] for row in maps], np.float32)
        return [np.searchsorted(classes, labels) if labels.dtype == object else labels, scores]
    return list(outputs)


def difference(name: str, program: Program) -> float:
    """The largest, as a share of its output's largest element."""
    worst = 0.0
    for sizes in MODELS[name].sizes:
        inputs = MODELS[name].inputs(*sizes)
        # tools/compare runs the program on these.
        kept = program.folder / "x".join(map(str, sizes))
        kept.mkdir(exist_ok=True)
        save_inputs(kept, inputs)
        outputs = program(*inputs)
        threaded = Program(program.folder, [*program.words, "--threads=2"])(*inputs)
        check_close(threaded, outputs, 0, 0)
        for found, wanted in zip(outputs, expected(program.folder / "model.onnx", inputs)):
            peak = float(np.abs(wanted).max())
            worst = max(
                worst, check_close([found], [wanted], 0, MODELS[name].tolerance * peak) / peak
            )
    return worst


def check(work: Path, pattern: str, march: str) -> bool:
    names, failures = [name for name in MODELS if re.search(pattern, name)], 0
    for name in names:
        try:
            program, cost = build(name, work, march)
            print(
                f"{name:22} within {difference(name, program):.1e} of ONNX Runtime; "
                f"compiled in {cost.seconds:.0f} s and {cost.megabytes:.0f} MB",
                flush=True,
            )
        except CheckError as error:
            print(f"FAILED {name}: {error}")
            failures += 1
    return bool(names) and not failures
