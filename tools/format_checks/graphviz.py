"""Graphviz draws weft's pictures, and a JSON parser reads its traces, with every name intact."""

import json
import subprocess
from xml.etree import ElementTree

from format_checks import Bench

VARIABLE = "variable 'a\"]; b -> c [\\N &lt; <b>é\\'"


def drawn_lines(dot: str) -> list[str]:
    """The lines of text that Graphviz draws. Any warning is a failure."""
    result = subprocess.run(
        ["dot", "-Tsvg"], input=dot, capture_output=True, encoding="utf-8", check=True
    )
    assert not result.stderr, result.stderr
    return [
        text.text or "" for text in ElementTree.fromstring(result.stdout).iterfind(".//{*}text")
    ]


def check(bench: Bench) -> None:
    graph = drawn_lines(bench.weft("graph"))
    assert {VARIABLE, "queue 'requests'", "multiply"} <= set(graph), graph
    plan = drawn_lines(bench.weft("plan"))
    assert {VARIABLE, "stage 0", "stage 1", "multiply"} <= set(plan), plan

    waiting, step = json.loads(bench.weft("trace"))["traceEvents"]
    assert step["name"] == "assign_add" and step["args"]["output"] == f"{VARIABLE}: int", step
    assert waiting["ph"] == step["ph"] == "X" and waiting["ts"] <= step["ts"], step
