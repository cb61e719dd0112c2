#!/usr/bin/env python3
"""Turns a model on the Hugging Face hub into a program that needs no other file.

    python3 from_hub.py Xenova/all-MiniLM-L6-v2
    all-MiniLM-L6-v2/build/model ids.npy mask.npy types.npy -o results

It needs CMake, a C++ compiler, and the Python packages huggingface_hub and onnx.
"""

import argparse
import importlib
import subprocess
import sys
from pathlib import Path
from typing import Any

# By name, so that the type checker does not need it.
hub: Any = importlib.import_module("huggingface_hub")
# With weft installed, this is the command weft-import.
IMPORTER = [sys.executable, str(Path(__file__).resolve().parents[2] / "tools" / "weft-import")]

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("repository", help="such as Xenova/all-MiniLM-L6-v2")
parser.add_argument("file", nargs="?", default="onnx/model.onnx", help="by default, %(default)s")
options = parser.parse_args()

# The pattern also takes external data, which lies beside a large model.
snapshot = hub.snapshot_download(options.repository, allow_patterns=f"{options.file}*")
folder = options.repository.rpartition("/")[2]
for command in (
    [*IMPORTER, f"{snapshot}/{options.file}", "-o", folder, "--embed"],
    ["cmake", "-S", folder, "-B", f"{folder}/build", "--log-level=WARNING"],
    ["cmake", "--build", f"{folder}/build"],
    [f"{folder}/build/model", "--help"],
):
    if status := subprocess.call(command):
        sys.exit(status)
