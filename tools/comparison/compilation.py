"""The processor time that compiling a program takes, from scratch or after an edit."""

import resource
import shlex
from collections.abc import Sequence
from pathlib import Path

from .errors import ComparisonError
from .machine import run_on
from .toolchain import ROOT, compiler, output_of

PROGRAMS = ROOT / "benchmarks" / "compile"
# Within the released checkout, unless absolute. Today's example also compiles the GPU back end.
REBUILT = {"step": PROGRAMS / "weft_step.cpp", "fashion": Path("examples/fashion_mnist.cpp")}
RELEASED_COMMIT = "0ca04e7"
HIDDEN_LAYER = '"hidden", {}>'


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_of(cores: Sequence[int], command: Sequence[str]) -> float:
    start = children_seconds()
    run_on(cores, command, {})
    return children_seconds() - start


def time_compilation(contender: str, march: str, cores: Sequence[int], folder: Path) -> float:
    """The program then runs, and fails unless it learns."""
    program = str(folder / contender)
    eigen = shlex.split(output_of("pkg-config", "--cflags-only-I", "eigen3"))
    flags = ["-std=c++20", "-O3", f"-march={march}", "-DNDEBUG", "-pthread", *eigen]
    source = PROGRAMS / f"{contender}_step.cpp"

    command = [compiler(), *flags, f"-I{ROOT / 'include'}", str(source), "-o", program]
    seconds = seconds_of(cores, command)
    run_on(cores, [program], {})
    return seconds


def released_checkout(folder: Path) -> Path:
    checkout = folder / "released"
    if not checkout.exists():
        output_of("git", "clone", "--quiet", "--no-checkout", str(ROOT), str(checkout))
        output_of("git", "-C", str(checkout), "checkout", "--quiet", RELEASED_COMMIT)
    return checkout


class Project:
    """A CMake project of one program. Making it builds everything once."""

    def __init__(self, program: Path, weft: Path, library: str, march: str, folder: Path) -> None:
        self._text = program.read_text()
        self._width = 128
        if HIDDEN_LAYER.format(self._width) not in self._text:
            raise ComparisonError(f"{program} has no hidden layer of {self._width} units to edit")
        self._source = folder / program.name
        self._build = ["cmake", "--build", str(folder / "build")]

        folder.mkdir()
        self._source.write_text(self._text)
        options = [f"-DWEFT={weft}", f"-DLIBRARY={library}", f"-DPROGRAM={self._source}"]
        options += ["-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_CXX_FLAGS=-march={march}"]
        options += ["-DWEFT_WITH_MPI=OFF", "-GNinja"]
        output_of("cmake", "-S", str(PROGRAMS), "-B", str(folder / "build"), *options)
        output_of(*self._build)

    def time_rebuild(self, cores: Sequence[int]) -> float:
        """Widens the hidden layer, then compiles and links."""
        self._width += 128
        layers = HIDDEN_LAYER.format(128), HIDDEN_LAYER.format(self._width)
        self._source.write_text(self._text.replace(*layers))
        return seconds_of(cores, self._build)
