"""Serves one set-up of one framework. Requests and replies are lines of JSON.

The first request is [module, problem file, options, cores], and its reply has the results of a
first pass. Each later one is a turn's length in seconds, and its reply the seconds for a batch.
"""

import ctypes
import importlib
import json
import os
import signal
import sys
import time
from typing import Any

from .job import Job

PR_SET_PDEATHSIG = 1


def flat(values: Any) -> Any:
    return importlib.import_module("numpy").asarray(values, float).ravel().tolist()


def time_turn(job: Job, seconds: float) -> float:
    job.run()  # The others have had the caches, and the threads have been stopped.
    start = time.perf_counter()
    passes = 0
    while (elapsed := time.perf_counter() - start) < seconds or passes == 0:
        job.run()
        passes += 1
    return elapsed / (passes * job.batches)


def main() -> None:
    # While it is stopped, this process would not see its input end.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    # Whatever a framework prints must not pass for a reply.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)

    module, *arguments = json.loads(sys.stdin.readline())
    peer = importlib.import_module(f".{module}", __package__)
    job: Job = peer.prepare(*arguments)
    first = {"results": flat(job.run()), "expected": flat(job.expected), "version": peer.VERSION}
    print(json.dumps(first), file=replies)
    for line in sys.stdin:
        print(time_turn(job, float(line)), file=replies)


if __name__ == "__main__":
    main()
