"""The cores that contenders run on, and how a process is kept to them."""

from __future__ import annotations

import os
import platform
import re
import subprocess
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from .errors import ComparisonError

# glibc then keeps freed memory, so a peer that allocates in each step takes no page faults.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)}


def processor() -> str:
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    if "model name" not in facts:
        return platform.machine()
    widths = (("avx512f", ", AVX-512"), ("avx2", ", AVX2"))
    widest = next((name for flag, name in widths if flag in facts.get("flags", "").split()), "")
    return f"{facts['model name']} (family {facts.get('cpu family')}{widest})"


def choose_cores(count: int) -> list[int]:
    """The last of those that this process may use, with no two on one physical core."""
    by_core = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        by_core[siblings.read_text() if siblings.exists() else str(cpu)] = cpu
    if len(by_core) < count:
        raise ComparisonError(f"it needs {count} physical cores, and may use {len(by_core)}")
    return list(by_core.values())[-count:]


def finished_on(
    cores: Sequence[int],
    command: Sequence[str],
    environment: Mapping[str, str] | None = None,
    text: str = "",
) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        command,
        env={**os.environ, **(environment or {})},
        preexec_fn=partial(os.sched_setaffinity, 0, cores),
        capture_output=True,
        input=text,
        errors="replace",
    )
    if done.returncode != 0:
        raise ComparisonError(f"{command[0]} ended with {done.returncode}:\n{done.stderr[-2000:]}")
    return done


def run_on(cores: Sequence[int], command: Sequence[str], environment: Mapping[str, str]) -> str:
    """Gives the standard output."""
    return finished_on(cores, command, environment).stdout
