"""Brings a row's contenders together, checks that they agree, and measures them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from . import language, models, wording
from .agreement import require_agreement
from .benchmarks import Benchmark, list_benchmarks, rivals_of
from .compilation import REBUILT, Project, released_checkout, time_compilation
from .errors import ComparisonError
from .machine import KEEP_FREED_MEMORY, choose_cores
from .results import WEFT, Case
from .rows import ONNX_RUNTIME, Kind, Row
from .toolchain import ROOT
from .turns import Turn, take_turns
from .workers import start_worker

PEAK = "fma_peak"
PEAK_SECONDS = 0.01


def seconds_of(benchmark: Benchmark, cores: Sequence[int], seconds: float) -> float:
    return benchmark.run(cores, seconds, KEEP_FREED_MEMORY).seconds


@dataclass
class Referee:
    programs: Path
    scratch: Path
    march: str
    python: Path | None  # Without one, the frameworks are left out.
    rounds: int | None  # In place of each row's own.
    versions: dict[str, str] = field(default_factory=dict)  # Of the frameworks that have run.

    def measure(self, row: Row) -> list[Case]:
        if row.kind is Kind.COMPILATION:
            return [self._compilation(row)]
        if row.kind is Kind.REBUILD:
            return [self._rebuild(row, program) for program in REBUILT]
        if row.kind.is_of_models:
            return [self._model(row, title) for title in models.CASES]
        if row.kind.is_of_language:
            return list(self._language(row))
        benchmarks = list_benchmarks(self.programs, row.programs, row.name)
        own = [each for each in benchmarks if each.contender == WEFT]
        if not own:
            raise ComparisonError(f"no benchmark is named {row.name}/{WEFT}")
        if row.kind is Kind.MEMORY:
            return [self._memory(row, each) for each in own]
        return [self._times(row, each, rivals_of(each, benchmarks)) for each in own]

    def _times(self, row: Row, own: Benchmark, rivals: dict[str, Benchmark]) -> Case:
        cores = choose_cores(int(own.keys.get("threads", row.cores)))
        problem = self.scratch / f"{row.name}.npz"
        flop = own.run(cores, 1e-3, {"WEFT_PROBLEM_FILE": str(problem)}).counters.get("flop", 0)

        turns: dict[str, Turn] = {
            name: partial(seconds_of, each, cores, row.turn_seconds)
            for name, each in {WEFT: own, **rivals}.items()
        }
        if flop:
            peak = Benchmark(
                self.programs / f"{PEAK}_benchmark", f"{PEAK}/real_time/threads:{len(cores)}"
            )
            turns[PEAK] = partial(seconds_of, peak, cores, PEAK_SECONDS)
        with self._frameworks(row, problem, cores) as frameworks:
            samples = take_turns(turns | frameworks, self.rounds or row.rounds)
        peaks = [1 / seconds for seconds in samples.pop(PEAK, [])]
        return Case(row.name, own.keys, samples, flop, peaks)

    @contextmanager
    def _frameworks(
        self, row: Row, problem: Path, cores: Sequence[int]
    ) -> Iterator[dict[str, Turn]]:
        turns: dict[str, Turn] = {}
        with ExitStack() as workers:
            for setup in row.frameworks if self.python else ():
                assert self.python is not None
                worker = workers.enter_context(start_worker(self.python, setup, cores))
                first = worker.ask([setup.module, str(problem), setup.options, len(cores)])
                require_agreement(setup.name, first["results"], first["expected"], row.tolerance)
                self.versions[wording.peer(setup.name)] = first["version"]
                turns[setup.name] = partial(worker.time, row.turn_seconds)
            yield turns

    def _memory(self, row: Row, own: Benchmark) -> Case:
        cores = choose_cores(int(own.keys["threads"]))
        readings = [own.run(cores, 1, {}).counters for _ in range(self.rounds or row.rounds)]
        samples = {
            WEFT: [reading["bytes"] for reading in readings],
            "planned": [reading["planned_bytes"] for reading in readings],
        }
        return Case(row.name, own.keys, samples)

    def _model(self, row: Row, title: str) -> Case:
        model, cores = models.deploy(title, self.march), choose_cores(row.cores)
        calls = model.calls_in(row.turn_seconds, cores) if row.kind is Kind.MODEL_TIME else 0
        turns: dict[str, Turn] = {
            WEFT: lambda: model.run_weft(cores, calls)[row.kind],
            ONNX_RUNTIME: lambda: model.run_peer(cores, calls)[row.kind],
        }
        self.versions[f"{ONNX_RUNTIME}, on imported models"] = model.peer_version
        return Case(row.name, {"net": title}, take_turns(turns, self.rounds or row.rounds))

    def _language(self, row: Row) -> Iterator[Case]:
        is_timed = row.kind in (Kind.GENERATION, Kind.PROMPT)
        for form in ["int4"] if row.kind is Kind.CAPACITY else language.FORMATS:
            for threads in (1, 2) if is_timed else (2,):
                turns = language.turns(row.kind, form, choose_cores(threads), self.march)
                keys = {"net": form} | ({"threads": str(threads)} if is_timed else {})
                yield Case(row.name, keys, take_turns(turns, self.rounds or row.rounds))

    def _compilation(self, row: Row) -> Case:
        turns: dict[str, Turn] = {
            name: partial(time_compilation, name, self.march, choose_cores(1), self.scratch)
            for name in (WEFT, "eigen")
        }
        return Case(row.name, {}, take_turns(turns, self.rounds or row.rounds))

    def _rebuild(self, row: Row, program: str) -> Case:
        contenders = {
            WEFT: (ROOT, "weft::compiled"),
            "released": (released_checkout(self.scratch), "weft::weft"),
        }
        turns: dict[str, Turn] = {}
        for name, (weft, library) in contenders.items():
            folder = self.scratch / f"{name}_{program}_project"
            source = released_checkout(self.scratch) / REBUILT[program]
            project = Project(source, weft, library, self.march, folder)
            turns[name] = partial(project.time_rebuild, choose_cores(1))
        return Case(row.name, {"program": program}, take_turns(turns, self.rounds or row.rounds))
