"""The frameworks as contenders. Each set-up stays warm in a process of its own."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from .errors import ComparisonError
from .machine import KEEP_FREED_MEMORY
from .setups import Setup
from .toolchain import ROOT


class Worker:
    """It is stopped between requests, since the threads of a framework spin while they wait."""

    def __init__(self, name: str, process: "subprocess.Popen[str]", log: IO[str]) -> None:
        self._name = name
        self._process = process
        self._log = log

    def ask(self, request: Any) -> Any:
        """See peers/worker.py for the requests."""
        assert self._process.stdin is not None and self._process.stdout is not None
        self._process.send_signal(signal.SIGCONT)
        with suppress(BrokenPipeError):  # The missing reply reports it.
            os.write(self._process.stdin.fileno(), f"{json.dumps(request)}\n".encode())
        reply = self._process.stdout.readline()
        if not reply:
            self._log.seek(0)
            raise ComparisonError(f"{self._name} failed:\n{self._log.read()[-2000:]}")
        self._process.send_signal(signal.SIGSTOP)
        return json.loads(reply)

    def time(self, seconds: float) -> float:
        return float(self.ask(seconds))


@contextmanager
def start_worker(python: Path, setup: Setup, cores: Sequence[int]) -> Iterator[Worker]:
    environment = {**os.environ, **KEEP_FREED_MEMORY, **setup.environment}
    environment["PYTHONPATH"] = str(ROOT / "tools")
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        process = subprocess.Popen(
            [python, "-m", "comparison.peers.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment,
            preexec_fn=partial(os.sched_setaffinity, 0, cores),
            text=True,
        )
        with process:
            try:
                yield Worker(setup.name, process, log)
            finally:
                process.kill()
