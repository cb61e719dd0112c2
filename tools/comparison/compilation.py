"""The processor time that compiling a program of benchmarks/compile takes."""

import resource
import shlex
from collections.abc import Sequence
from pathlib import Path

from .machine import run_on
from .toolchain import ROOT, compiler, output_of


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_compilation(contender: str, march: str, cores: Sequence[int], folder: Path) -> float:
    """The program then runs, and fails unless it learns."""
    program = str(folder / contender)
    eigen = shlex.split(output_of("pkg-config", "--cflags-only-I", "eigen3"))
    flags = ["-std=c++20", "-O3", f"-march={march}", "-DNDEBUG", "-pthread", *eigen]
    source = ROOT / "benchmarks" / "compile" / f"{contender}_step.cpp"

    start = children_seconds()
    run_on(cores, [compiler(), *flags, f"-I{ROOT / 'include'}", str(source), "-o", program], {})
    seconds = children_seconds() - start
    run_on(cores, [program], {})
    return seconds
