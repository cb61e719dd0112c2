#!/usr/bin/env python3
"""Builds a program from a Llama-style model's folder, and has it continue a prompt.

The folder has Hugging Face's config.json, tokenizer.json and model.safetensors. Building needs a
C++20 compiler, pkg-config, Eigen, Boost and PCRE2. CXX and CXXFLAGS are heeded.
"""

import argparse
import itertools
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
FORMATS = {
    "float32": None,
    "bfloat16": "weft::bfloat16",
    "float16": "weft::float16",
    "int8": "std::int8_t",
    "int4": "weft::int4",
}
SIZES = (
    "vocab_size",
    "hidden_size",
    "intermediate_size",
    "num_hidden_layers",
    "num_attention_heads",
)
#: Settings whose other values would need another graph.
FIXED = {
    "model_type": "llama",
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "rope_type": "default",
    "rope_scaling": None,
}
WORDS = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"

OPENING = """// Written by build.py.
#pragma once

#include <array>

#include <weft/frozen.hpp>

#include "tokenizer.hpp"
"""


def require(condition: object, problem: str) -> None:
    if not condition:
        sys.exit(f"build.py: {problem}")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        sys.exit(f"build.py: {path} is not JSON: {error}")


def literal(text: bytes) -> str:
    return '"' + "".join(f"\\{byte:o}" for byte in text) + '"'


def array(kind: str, name: str, elements: Iterable[object]) -> str:
    listed = list(map(str, elements))
    return f"constexpr std::array<{kind}, {len(listed)}> {name}{{{{{','.join(listed)}}}}};"


def config_source(config: dict[str, Any], weights: str, capacity: int) -> str:
    config = config | (config.get("rope_parameters") or {})
    for key, value in FIXED.items():
        require(
            config.get(key, value) == value,
            f"config.json has {key} = {config.get(key)!r}, and this example takes only {value!r}",
        )
    sizes = {key: int(config[key]) for key in SIZES}
    heads = sizes["num_attention_heads"]
    sizes["num_key_value_heads"] = int(config.get("num_key_value_heads") or heads)
    sizes["head_dim"] = int(config.get("head_dim") or sizes["hidden_size"] // heads)
    ends = config.get("eos_token_id")
    ends = ends if isinstance(ends, list) else [] if ends is None else [ends]
    members = [
        *(f"constexpr int {key} = {size};" for key, size in sizes.items()),
        f"constexpr int capacity = {capacity};",
        f"constexpr double rms_norm_eps = {float(config['rms_norm_eps'])};",
        f"constexpr double rope_theta = {float(config.get('rope_theta', 10000))};",
        f"constexpr bool tie_word_embeddings = {int(bool(config.get('tie_word_embeddings')))};",
        array("int", "eos_token_id", map(int, ends)),
    ]
    option = f", weft::weights_as<{FORMATS[weights]}>" if FORMATS[weights] else ""
    return "\n".join(
        [
            "struct Config {",
            *(f"    static {member}" for member in members),
            f"    using Cache = {'weft::float16' if weights.startswith('int') else 'float'};",
            "};",
            "template <std::size_t Rows, auto Fetch>",
            f"using FrozenWithWeights = weft::Frozen<Rows, Fetch{option}>;",
        ]
    )


def patterns_of(tokenizer: dict[str, Any]) -> list[str]:
    cutter = tokenizer["pre_tokenizer"] or {}
    *first, last = cutter.get("pretokenizers", [cutter])
    is_plain = (
        last.get("type") == "ByteLevel"
        and last.get("use_regex", True)
        and not last.get("add_prefix_space")
    )
    is_bpe = tokenizer["model"]["type"] == "BPE" and not tokenizer["model"].get("ignore_merges")
    adds_nothing = (tokenizer["post_processor"] or {"type": "ByteLevel"})["type"] == "ByteLevel"
    require(
        is_plain
        and is_bpe
        and adds_nothing
        and not tokenizer["normalizer"]
        and all(each["type"] == "Digits" for each in first),
        "this example takes only a tokenizer like GPT-2's or SmolLM2's",
    )
    return [*(r"\p{N}" if each["individual_digits"] else r"\p{N}+" for each in first), WORDS]


def vocabulary_source(tokenizer: dict[str, Any]) -> str:
    patterns = patterns_of(tokenizer)
    # tokenizer.json spells each byte as a visible letter.
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = (byte for byte in range(256) if byte not in visible)
    byte_of = {chr(byte): byte for byte in visible} | {
        chr(256 + at): byte for at, byte in enumerate(others)
    }

    ids: dict[str, int] = tokenizer["model"]["vocab"]
    special = {each["id"]: each["content"].encode() for each in tokenizer["added_tokens"]}
    texts = {
        at: bytes(map(byte_of.__getitem__, text)) for text, at in ids.items() if at not in special
    } | special
    pieces = [texts.get(at, b"") for at in range(max(texts) + 1)]
    joined = b"".join(pieces)
    pairs = (
        each.split(" ") if isinstance(each, str) else each for each in tokenizer["model"]["merges"]
    )
    merges = sorted((ids[a], ids[b], ids[a + b], rank) for rank, (a, b) in enumerate(pairs))
    return "\n".join(
        [
            f"constexpr std::string_view token_bytes{{{literal(joined)}, {len(joined)}}};",
            array("unsigned", "token_starts", itertools.accumulate(map(len, pieces), initial=0)),
            array(
                "int",
                "byte_tokens",
                (ids.get(letter, -1) for letter in sorted(byte_of, key=byte_of.__getitem__)),
            ),
            array("int", "special_tokens", sorted(special, key=lambda at: -len(special[at]))),
            array("Merge", "merges", ("{" + ",".join(map(str, each)) + "}" for each in merges)),
            array("std::string_view", "patterns", (literal(each.encode()) for each in patterns)),
            "constexpr Vocabulary vocabulary{",
            "    token_bytes, token_starts, byte_tokens, special_tokens, merges, patterns};",
        ]
    )


def build(folder: Path, output: Path, weights: str | None, capacity: int) -> None:
    config, tokenizer = read_json(folder / "config.json"), read_json(folder / "tokenizer.json")
    checkpoint = folder / "model.safetensors"
    require(checkpoint.exists(), f"{checkpoint} is missing; this example takes no shards")
    weights = weights or config.get("dtype") or config.get("torch_dtype") or "float32"
    sources = [config_source(config, weights, capacity), vocabulary_source(tokenizer)]
    output.mkdir(parents=True, exist_ok=True)
    (output / "config.hpp").write_text("\n\n".join([OPENING, *sources]) + "\n")

    libraries = subprocess.check_output(
        ["pkg-config", "--cflags", "--libs", "eigen3", "libpcre2-8"], text=True
    )
    program = output / "language_model"
    subprocess.run(
        [
            *shlex.split(os.environ.get("CXX", "c++")),
            *("-std=c++20", "-O2", "-march=native", "-DNDEBUG", "-pthread", "-s"),
            *shlex.split(os.environ.get("CXXFLAGS", "")),
            *(f"-I{each}" for each in (output, HERE, HERE.parents[1] / "include")),
            *(HERE / "main.cpp", "-o", program),
            *shlex.split(libraries.replace("-I/", "-isystem/")),
        ],
        check=True,
    )
    subprocess.run(
        [program, "convert", output / "weights.safetensors", "--from", checkpoint], check=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path)
    add("-o", "--output", type=Path, default=Path("language_model"), metavar="DIR")
    add("--weights", choices=FORMATS, help="by default, as the model has them")
    add("--capacity", type=int, default=1024, metavar="N", help="the most tokens (default: 1024)")
    add("--prompt", default="The best way to learn C++ is", help="none is run if this is empty")
    options = parser.parse_args()
    require(options.capacity > 0, "--capacity must be positive")
    output = options.output.resolve()
    try:
        build(options.folder, output, options.weights, options.capacity)
        if options.prompt:
            print(options.prompt, end="", flush=True)
            command = [output / "language_model", "generate", output / "weights.safetensors"]
            subprocess.run(command, input=options.prompt.encode(), check=True)
    except KeyError as error:
        sys.exit(f"build.py: the model's files have no {error}")
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"build.py: {error}")


if __name__ == "__main__":
    main()
