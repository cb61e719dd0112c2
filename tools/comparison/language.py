"""examples/language_model on SmolLM2-135M beside llama.cpp. Each turn is a process."""

from __future__ import annotations

import functools
import json
import os
import re
import resource
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import ComparisonError
from .machine import finished_on
from .results import WEFT
from .rows import LLAMA_CPP, Kind
from .toolchain import ROOT, output_of, shell
from .turns import Turn

#: For each of weft's formats, llama.cpp's with as many bits.
FORMATS = {"bfloat16": "BF16", "int8": "Q8_0", "int4": "Q4_0"}
#: From Debian's fortunes-min.
TEXT = Path("/usr/share/games/fortunes/literature")
PROMPT_TOKENS, NEW_TOKENS, WINDOWS = 512, 32, 4
CAPACITY = 1024
#: Layers, times keys and values, times their width.
_CACHED_PER_TOKEN = 30 * 2 * 192


@functools.cache
def _folder() -> Path:
    folder = Path(shell('echo "$builds"')) / "language_model"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _peer_script(name: str, *arguments: object) -> str:
    python = shell('source "$root/tools/lib/onnx.sh"; peers_environment') + "/bin/python"
    return output_of(python, str(ROOT / f"tools/comparison/peers/{name}.py"), *map(str, arguments))


@functools.cache
def _model_folder() -> str:
    return _peer_script("llama_gguf", _folder() / "float.gguf")


@functools.cache
def llama_builds() -> dict[str, Path]:
    """The folders of llama.cpp's programs."""
    builds = {LLAMA_CPP: Path(shell("conda_environment llama 'llama.cpp=*=cpu*'")) / "bin"}
    if own := os.environ.get("WEFT_LLAMA_CPP"):
        builds[f"{LLAMA_CPP} (own build)"] = Path(own)
    return builds


def _gguf(form: str) -> str:
    path = _folder() / f"{FORMATS[form]}.gguf"
    if not path.exists():
        _model_folder()
        quantize = llama_builds()[LLAMA_CPP] / "llama-quantize"
        output_of(str(quantize), "--pure", str(_folder() / "float.gguf"), str(path), FORMATS[form])
    return str(path)


@dataclass(frozen=True)
class Program:
    folder: Path
    compile_seconds: float

    def run(
        self, cores: Sequence[int], command: str, text: str, *options: str
    ) -> subprocess.CompletedProcess[str]:
        """The last line of its errors is its peak memory in KiB."""
        words = ["time", "--format=%M", str(self.folder / "language_model"), command]
        words += [str(self.folder / "weights.safetensors"), "--threads", str(len(cores)), *options]
        return finished_on(cores, words, text=text)

    def seconds_per_token(self, cores: Sequence[int], text: str, tokens: int) -> float:
        """Of generating, or without `tokens` of reading."""
        report = self.run(cores, "generate", text, "--tokens", str(tokens)).stderr
        count, seconds = re.findall(r"(\d+) tokens in (\S+) s", report)[tokens > 0]
        if int(count) != (tokens or PROMPT_TOKENS):
            raise ComparisonError(f"the language model took {count} tokens")
        return float(seconds) / int(count)


@functools.cache
def _program(form: str, capacity: int, march: str) -> Program:
    """In 16 bits, it fails unless its tokens, logits and text are those of `transformers`."""
    folder, model = _folder() / f"{form}-{capacity}", _model_folder()
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    build = [sys.executable, str(ROOT / "examples/language_model/build.py"), model, "--prompt="]
    flags = f"CXXFLAGS=-march={march}"
    output_of(
        "env", flags, *build, f"--output={folder}", f"--weights={form}", f"--capacity={capacity}"
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    if form == "bfloat16":
        print(_peer_script("transformers_check", model, folder, TEXT), file=sys.stderr)
    return Program(folder, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


@functools.cache
def _text(tokens: int) -> str:
    """The start of the text."""
    return str(json.loads(_peer_script("transformers_check", _model_folder(), tokens, TEXT)))


def _peer_seconds(programs: Path, form: str, cores: Sequence[int], prompt: int, new: int) -> float:
    command = [str(programs / "llama-bench"), "-m", _gguf(form), "-t", str(len(cores))]
    command += ["-p", str(prompt), "-n", str(new), "-r", "1", "-fa", "1", "-o", "json"]
    # Its BLAS is faster than its own kernels only where those use no wide registers.
    command += [] if programs == llama_builds()[LLAMA_CPP] else ["-nopo", "1"]
    return 1 / float(json.loads(finished_on(cores, command).stdout)[0]["avg_ts"])


def _peer_perplexity(form: str, cores: Sequence[int]) -> float:
    programs = list(llama_builds().values())[-1]
    command = [str(programs / "llama-perplexity"), "-m", _gguf(form), "-t", str(len(cores))]
    done = finished_on(cores, [*command, "-f", str(TEXT), "--chunks", str(WINDOWS), "-c", "512"])
    return float(re.findall(r"PPL = ([\d.]+)", done.stdout + done.stderr)[0])


def turns(kind: Kind, form: str, cores: Sequence[int], march: str) -> dict[str, Turn]:
    program = _program(form, CAPACITY, march)
    if kind in (Kind.GENERATION, Kind.PROMPT):
        prompt, new = (0, NEW_TOKENS) if kind is Kind.GENERATION else (PROMPT_TOKENS, 0)
        own = functools.partial(program.seconds_per_token, cores, _text(prompt or 4), new)
        peers = llama_builds().items()
        return {
            WEFT: own,
            **{
                name: functools.partial(_peer_seconds, programs, form, cores, prompt, new)
                for name, programs in peers
            },
        }
    if kind is Kind.PERPLEXITY:
        return {
            WEFT: lambda: float(program.run(cores, "perplexity", _text(512 * WINDOWS)).stdout),
            LLAMA_CPP: lambda: _peer_perplexity(form, cores),
        }
    if kind is Kind.LANGUAGE_MEMORY:
        cache = CAPACITY * _CACHED_PER_TOKEN * (4 if form == "bfloat16" else 2)
        needed = (program.folder / "weights.safetensors").stat().st_size + cache
        return {
            WEFT: lambda: (
                1024
                * float(
                    program.run(
                        cores, "generate", _text(PROMPT_TOKENS), "--tokens", "8"
                    ).stderr.split()[-1]
                )
            ),
            "needed": lambda: needed,
        }
    if kind is Kind.LANGUAGE_BUILD:
        return {WEFT: lambda: program.compile_seconds, "minute": lambda: 60}
    programs = {WEFT: _program(form, 32768, march), "small_cache": _program(form, 512, march)}
    return {
        name: functools.partial(each.seconds_per_token, cores, _text(256), NEW_TOKENS)
        for name, each in programs.items()
    }
