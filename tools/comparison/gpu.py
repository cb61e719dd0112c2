"""The GPU table: weft's Adam steps beside PyTorch's and JAX's. `tools/check-gpu` runs it."""

import argparse
import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .agreement import require_agreement
from .errors import ComparisonError
from .rows import LOSS_TOLERANCE
from .setups import Setup
from .turns import Turn, take_turns
from .workers import start_worker

# Each row's title, and how many times as fast as the best peer weft is to be.
ROWS = {
    "dense": ("784-128-10, batch 32", 2.0),
    "wide": ("784-1024-1024-10, batch 4,096", 1.1),
    "conv": ("the convolutional net, batch 256", 1.0),
}
BUSY_PERCENT = 90
TURN_SECONDS = 0.2
ROUNDS = 5

# By the module that each needs. JAX would otherwise take most of the GPU's memory.
PEERS = {
    "torch": Setup("PyTorch", "pytorch_gpu_peer"),
    "jax": Setup("JAX", "jax_peer", ("gpu",), {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}),
}


@dataclass
class Weft:
    """A running `gpu_steps`."""

    process: "subprocess.Popen[str]"

    def read(self) -> str:
        assert self.process.stdout is not None
        if line := self.process.stdout.readline():
            return str(line).strip()
        raise ComparisonError("gpu_steps failed")

    def time(self, seconds: float) -> float:
        print(seconds, file=self.process.stdin, flush=True)
        return float(self.read())


@contextmanager
def start_weft(*command: str | Path) -> Iterator[Weft]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        yield Weft(process)


def compare(program: Path, row: str, peers: list[Setup]) -> str:
    cores = sorted(os.sched_getaffinity(0))
    with ExitStack() as stack:
        problem = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "problem.npz"
        weft = stack.enter_context(start_weft(program, row, problem))
        own = f"weft on {weft.read()}"
        turns: dict[str, Turn] = {own: partial(weft.time, TURN_SECONDS)}
        for setup in peers:
            worker = stack.enter_context(start_worker(Path(sys.executable), setup, cores))
            first = worker.ask([setup.module, str(problem), setup.options, len(cores)])
            require_agreement(setup.name, first["results"], first["expected"], LOSS_TOLERANCE)
            turns[f"{setup.name} {first['version']}"] = partial(worker.time, TURN_SECONDS)
        times = {name: statistics.median(each) for name, each in take_turns(turns, ROUNDS).items()}

    title, target = ROWS[row]
    line = f"{title}: " + ", ".join(f"{name} {time * 1e6:.1f} us" for name, time in times.items())
    if not peers:
        return line
    ratio = min(time for name, time in times.items() if name != own) / times[own]
    return f"{line}; {ratio:.2f} times as fast, for a target of {target}"


def busy_percent(program: Path) -> float:
    """The share of the time in which a kernel runs, as the driver samples it."""
    query = [
        "nvidia-smi",
        "--query-gpu=utilization.gpu",
        "--format=csv,noheader,nounits",
        "-i",
        "0",
    ]
    with start_weft(program, "epoch") as weft:
        weft.read()
        weft.time(2)  # It builds the kernels, and fills the driver's first sampling period.
        with subprocess.Popen(
            [*query, "-lms", "200"], stdout=subprocess.PIPE, text=True
        ) as sampler:
            try:
                weft.time(5)
            finally:
                sampler.terminate()
            return statistics.mean(float(sample) for sample in sampler.communicate()[0].split())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the built gpu_steps")
    program = parser.parse_args().program
    peers = []
    for module, setup in PEERS.items():
        if importlib.util.find_spec(module):
            peers.append(setup)
        else:
            print(f"left out {setup.name}, which this Python lacks")
    try:
        for row in ROWS:
            print(compare(program, row, peers), flush=True)
        if shutil.which("nvidia-smi"):
            busy = busy_percent(program)
            print(f"an epoch with prefetch: busy {busy:.0f}%, for a target of {BUSY_PERCENT}%")
        else:
            print("left out the epoch with prefetch, for want of nvidia-smi")
    except ComparisonError as error:
        print(f"weft: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
