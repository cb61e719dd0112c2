"""Times the convolutional net's step on two ranks against one, in weft and in PyTorch.

Each rank has a core of this machine and 64 examples. The exit status is 1 after a disagreement or
an error, and 3 if weft's two ranks are less than 1.6 times as fast as one.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from . import machine, toolchain
from .agreement import require_agreement
from .command import FAILED, MISSED
from .errors import ComparisonError
from .markdown import table

RANKS = 2
TARGET = 1.6
TOLERANCE = 2e-3
HEADINGS = ("", "Step on one rank", "Step on two", "Speed-up", "Without any exchange")

# The seconds of a step: on one rank, on both without an exchange, and on both together.
Rounds = Sequence[Sequence[float]]


def speed_up(rounds: Rounds, column: int = 2) -> float:
    """In examples a second. Each ratio is within one round."""
    return median(RANKS * each[0] / each[column] for each in rounds)


def cells(name: str, rounds: Rounds) -> list[str]:
    times = (f"{1e3 * median(each[column] for each in rounds):.2f} ms" for column in (0, 2))
    return [name, *times, f"{speed_up(rounds):.2f}", f"{speed_up(rounds, 1):.2f}"]


def time_weft(program: Path, cores: Sequence[int], problem: Path) -> Rounds:
    """Each part of the command line starts one rank, on its own core."""
    first, second = (["taskset", "--cpu-list", str(core), str(program)] for core in cores)
    command = [str(toolchain.ROOT / "tools/local-mpirun"), "1", *first, ":", "-n", "1", *second]
    output = machine.run_on(cores, command, {"WEFT_PROBLEM_FILE": str(problem)})
    return [[float(word) for word in line.split()] for line in output.splitlines()]


def time_pytorch(python: str, cores: Sequence[int], problem: Path) -> tuple[str, Rounds]:
    environment = {
        **machine.KEEP_FREED_MEMORY,
        "GLOO_SOCKET_IFNAME": "lo",
        "PYTHONPATH": str(toolchain.ROOT / "tools"),
    }

    def run_rank(rank: int) -> str:
        module = [python, "-B", "-m", "comparison.peers.pytorch_ddp"]
        arguments = [str(problem), str(problem.with_name("meeting")), str(rank)]
        return machine.run_on([cores[rank]], [*module, *arguments], environment)

    with ThreadPoolExecutor(RANKS) as ranks:
        output, _ = ranks.map(run_rank, range(RANKS))
    reply = json.loads(output.splitlines()[-1])
    require_agreement("PyTorch", reply["results"], reply["expected"], TOLERANCE)
    return f"PyTorch {reply['version']}, DistributedDataParallel on gloo", reply["rounds"]


def compare(options: argparse.Namespace) -> int:
    toolchain.install(["libopenmpi-dev", "openmpi-bin"])
    program = toolchain.build(["mpi_scaling"], options.march) / "mpi_scaling_benchmark"
    python = None if options.no_frameworks else options.python or toolchain.frameworks_python()
    cores = machine.choose_cores(RANKS)
    with tempfile.TemporaryDirectory() as scratch:
        problem = Path(scratch) / "problem.npz"
        own = time_weft(program, cores, problem)
        peers = [time_pytorch(str(python), cores, problem)] if python else []
    print(machine.processor(), end="\n\n")
    print(table(HEADINGS, (cells(*each) for each in [("weft", own), *peers])), end="")
    return 0 if speed_up(own) >= TARGET else MISSED


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/compare-mpi", description=__doc__)
    parser.add_argument("--march", default="native", help="weft's target, such as x86-64-v3")
    parser.add_argument("--python", metavar="PATH", help="an interpreter that already has PyTorch")
    parser.add_argument("--no-frameworks", action="store_true", help="leave PyTorch out")
    try:
        return compare(parser.parse_args())
    except (ComparisonError, OSError) as error:
        print(f"weft: {error}", file=sys.stderr)
        return FAILED
