#!/usr/bin/env python3
"""Starts the jobs of the MPI tests on this machine, and checks how each ends.

Usage: run.py MPI_TEST [FASHION_MNIST_MPI]
"""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

LAUNCHER = Path(__file__).resolve().parents[2] / "tools" / "local-mpirun"
TIMED_OUT = 124


@dataclass(frozen=True)
class Job:
    """A run of `ranks` processes, whose output must match the pattern `shows`."""

    ranks: int
    argument: str
    shows: str = "All tests passed"
    fails: bool = False


def failure(name: str, shows: str) -> Job:
    return Job(3, f"failure: {name}", shows, fails=True)


# The jobs of one list share a folder.
SCENARIOS = [
    *([Job(ranks, "[together]")] for ranks in (2, 3, 4)),
    [Job(4, "host:*")],
    [Job(2, "threads:*")],
    [failure("a step fails", r"table: index 12 is outside \[0, 12\)\nweft: rank 1 ends the job")],
    [
        failure(
            "an exception leaves the World", "(?s)(?=.*the disk is on fire).*rank 1 ends the job"
        )
    ],
    [failure("a rank returns early", "rank 1 has left while rank 2 is running a call")],
    [failure("the host finalizes early", "rank 1 has left while rank 2 is running a call")],
    [failure("sizes differ", "rank 0 has 1 elements, but rank 1 has 2")],
    [failure("branches differ", "rank 0 is in a collective, but rank 1 is past the last")],
    [failure("fit meets an error", "the callback gives up\nweft: rank 1 ends the job")],
    [failure("a rank is killed", "(?i)signal|killed"), Job(2, "failure: two ranks resume*")],
]

# One epoch reaches about 84%.
EXAMPLE = Job(2, "--epochs=1", r"2 ranks, test accuracy: 8\d\.\d%")


def passes(program: Path, job: Job, folder: str) -> bool:
    result = subprocess.run(
        [LAUNCHER, str(job.ranks), program, job.argument],
        cwd=folder,
        env={"WEFT_MPI_SECONDS": "100", **os.environ, "WEFT_TEST_FOLDER": folder},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    status = result.returncode
    if status != TIMED_OUT and (status != 0) == job.fails and re.search(job.shows, result.stdout):
        return True
    print(f"{job} ended with status {status}, and printed:\n{result.stdout}", flush=True)
    return False


def all_pass(program: Path, jobs: list[Job]) -> bool:
    with tempfile.TemporaryDirectory(prefix="weft-test-") as folder:
        return all(passes(program, job, folder) for job in jobs)


def main() -> None:
    tests, *examples = (Path(argument).resolve() for argument in sys.argv[1:])
    results = [all_pass(tests, jobs) for jobs in SCENARIOS]
    results += [all_pass(example, [EXAMPLE]) for example in examples]
    print(f"{sum(results)} of {len(results)} scenarios passed")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
