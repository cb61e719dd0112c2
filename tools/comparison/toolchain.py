"""Installs the peers and builds the benchmarks, by way of tools/lib/common.sh."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from .errors import ComparisonError

ROOT = Path(__file__).resolve().parents[2]

FRAMEWORK_PACKAGES = (
    "python=3.12",
    "tensorflow-cpu",
    "pytorch-cpu",
    "jax",
    "jaxlib=*=cpu*",
    "onnx",
    "onnxruntime",
)


def output_of(*command: str) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise ComparisonError(f"{command[0]} failed\n{done.stdout}")
    return done.stdout.strip()


def shell(script: str, *arguments: str) -> str:
    prelude = 'set -euo pipefail; source "$0"; '
    return output_of("bash", "-c", prelude + script, str(ROOT / "tools/lib/common.sh"), *arguments)


def compiler() -> str:
    return os.environ.get("CXX", "c++")


def install(packages: Iterable[str]) -> None:
    shell('install_build_packages "$@"', *sorted(packages))


def casadi_source() -> Path:
    """Fetches CasADi, and has it write the quadrotor's C."""
    prefix = Path(shell("conda_environment casadi casadi"))
    script = ROOT / "tools/comparison/peers/casadi_source.py"
    output_of(str(prefix / "bin/python"), str(script), str(prefix))
    return prefix / "quadrotor.c"


def build(programs: Sequence[str], march: str) -> Path:
    """Gives the folder of the programs."""
    tree = shell('build_tree "$1"', f"compare-{march}")
    if programs:
        options = ["-DCMAKE_BUILD_TYPE=Release", f"-DWEFT_BENCHMARK_MARCH={march}"]
        options += ["-DWEFT_BUILD_TESTS=OFF", "-DWEFT_BUILD_EXAMPLES=OFF"]
        if "quadrotor" in programs:
            options.append(f"-DWEFT_CASADI_SOURCE={casadi_source()}")
        shell('configure "$@" >&2', tree, *options)
        shell('build "$@" >&2', tree, *(f"{program}_benchmark" for program in programs))
    return Path(tree) / "benchmarks"


def frameworks_python() -> Path:
    """Fetches the frameworks into the build directory, unless they are there."""
    prefix = Path(shell('echo "$builds"')) / "peers"
    complete = prefix / "complete"
    if not complete.exists():
        if shutil.which("micromamba") is None:
            raise ComparisonError(
                "micromamba is missing: it fetches the frameworks from conda-forge. "
                "Install it, or give --python or --no-frameworks."
            )
        print(f"weft: installing the frameworks in {prefix}", file=sys.stderr)
        create = ("create", "--yes", "--quiet", "--prefix", str(prefix), "--override-channels")
        output_of("micromamba", *create, "-c", "conda-forge", *FRAMEWORK_PACKAGES)
        complete.touch()
    return prefix / "bin" / "python"
