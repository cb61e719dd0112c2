"""Runs a model in ONNX Runtime, with all optimisations, and prints its figures as JSON.

Usage: onnxruntime_model.py THREADS CALLS MODEL INPUT...

A C++ program would not pay for Python. So the clock starts once the library is loaded, and the
memory of the interpreter, of NumPy and of the library itself is taken off.
"""

import importlib
import json
import sys
import time
from pathlib import Path
from typing import Any

np: Any = importlib.import_module("numpy")
runtime: Any = importlib.import_module("onnxruntime")


def memory(field: str) -> int:
    """In bytes. The peak of getrusage would count the parent's."""
    return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])


def main(threads: str, calls: str, model: str, *files: str) -> None:
    before, start = memory("VmRSS"), time.perf_counter()
    settings = runtime.SessionOptions()
    settings.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_ALL
    settings.intra_op_num_threads = int(threads)
    settings.log_severity_level = 3
    settings.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = runtime.InferenceSession(model, settings, providers=["CPUExecutionProvider"])
    feeds = {each.name: np.load(file) for each, file in zip(session.get_inputs(), files)}
    session.run(None, feeds)
    figures = {"MODEL_START": time.perf_counter() - start, "MODEL_MEMORY": memory("VmHWM") - before}

    if int(calls) > 0:
        session.run(None, feeds)  # The second call still allocates, for the pattern of the first.
        start = time.perf_counter()
        for _ in range(int(calls)):
            session.run(None, feeds)
        figures["MODEL_TIME"] = (time.perf_counter() - start) / int(calls)
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
