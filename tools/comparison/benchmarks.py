"""The C++ contenders: Google Benchmark cases named ROW/CONTENDER[/key:value...]."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import ComparisonError
from .machine import run_on
from .toolchain import output_of

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}

# Google Benchmark adds these to a name by itself.
ADDED_KEYS = ("iterations", "min_time", "repeats")


@dataclass(frozen=True)
class Reading:
    seconds: float  # For an item, or for an iteration if the benchmark counts no items.
    counters: Mapping[str, Any]

    @staticmethod
    def parse(output: str) -> Reading:
        (result,) = json.loads(output)["benchmarks"]
        if result.get("error_occurred"):
            raise ComparisonError(f"{result['name']}: {result['error_message']}")
        if "items_per_second" in result:
            return Reading(1 / result["items_per_second"], result)
        return Reading(result["real_time"] * SECONDS[result["time_unit"]], result)


@dataclass(frozen=True)
class Benchmark:
    program: Path
    name: str

    @property
    def row(self) -> str:
        return self.name.split("/")[0]

    @property
    def contender(self) -> str:
        return self.name.split("/")[1]

    @property
    def keys(self) -> dict[str, str]:
        pairs = re.findall(r"/([^/:]+):([^/]+)", self.name)
        return {key: value for key, value in pairs if key not in ADDED_KEYS}

    def run(self, cores: Sequence[int], seconds: float, environment: Mapping[str, str]) -> Reading:
        pattern = re.sub(r"[.+*?()\[\]{}|^$\\]", r"\\\g<0>", self.name)
        options = [f"--benchmark_filter=^{pattern}$", f"--benchmark_min_time={seconds}"]
        command = [str(self.program), *options, "--benchmark_format=json"]
        return Reading.parse(run_on(cores, command, environment))


def list_benchmarks(folder: Path, programs: Sequence[str], row: str) -> list[Benchmark]:
    paths = (folder / f"{program}_benchmark" for program in programs)
    every = (
        Benchmark(path, name)
        for path in paths
        for name in output_of(str(path), "--benchmark_list_tests").splitlines()
    )
    return [benchmark for benchmark in every if benchmark.row == row]


def rivals_of(own: Benchmark, benchmarks: Sequence[Benchmark]) -> dict[str, Benchmark]:
    """The other contenders that differ in none of its keys. Further keys name their variants."""
    rivals = {}
    for each in benchmarks:
        is_alike = all(each.keys.get(key, value) == value for key, value in own.keys.items())
        if is_alike and each.contender != own.contender:
            variant = ", ".join(value for key, value in each.keys.items() if key not in own.keys)
            rivals[f"{each.contender} ({variant})" if variant else each.contender] = each
    return rivals
