"""Runs the compiler and its tools. CXX names the compiler, and CXXFLAGS adds to its flags."""

import os
import shlex
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parent.parent / "include"
COMPILER = [os.environ.get("CXX", "g++"), *shlex.split(os.environ.get("CXXFLAGS", ""))]
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800)
    if done.returncode != 0:
        raise AssertionError(f"{command[0]} gave {done.returncode}:\n{done.stderr[:12000]}")
    return done.stdout


def flags_for(*packages):
    """weft's own folder is no system folder, so its warnings show."""
    folders = output_of("pkg-config", "--cflags-only-I", "eigen3", *packages).split()
    return ["-std=c++20", *WARNINGS, f"-I{INCLUDE}", *(f"-isystem{f[2:]}" for f in folders)]


def symbols(*arguments, kinds=None):
    """The names that a file defines: all, or those whose letter in nm is among `kinds`."""
    rows = map(str.split, output_of("nm", "--defined-only", *arguments).splitlines())
    return {name for _, kind, name in rows if kinds is None or kind in kinds}
