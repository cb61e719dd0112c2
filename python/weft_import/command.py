"""The command line."""

from __future__ import annotations

import argparse
import keyword
import sys
from collections.abc import Sequence
from pathlib import Path

from . import checkpoint, narrowing, program, project
from .batching import batching_of, check_sizes_are_given
from .converters import CONVERTERS
from .elements import INT8, UINT8
from .errors import ModelError
from .header import Header, notes
from .naming import is_namespace
from .output import write_all
from .reading import read_model
from .tensors import TensorReader
from .translation import translate
from .variables import resolve


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"{text!a} is not a positive size")
    return int(text)


def _assignment(text: str) -> tuple[str, int]:
    name, equals, size = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!a} is not of the form NAME=SIZE")
    return name, _positive(size)


def _namespace(text: str) -> str:
    if not is_namespace(text):
        raise argparse.ArgumentTypeError(
            f"{text!a} is no identifier, or is a keyword, a macro or a type"
        )
    return text


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="weft-import",
        description="Writes an ONNX model as a weft graph, its weights and a program.",
        epilog=f"Operators: {', '.join(sorted(CONVERTERS))}.",
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL.onnx")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="where the files go")
    add("--embed", action="store_true", help="compile the weights in, through weights.hpp")
    add("--library", action="store_true", help="also build a C library, with a header")
    add("--python", action="store_true", help="also make DIR a package for pip install")
    add("--weights", choices=narrowing.FORMATS, help="keep the matrices of floats in fewer bits")
    add(
        "--dim",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=SIZE",
        help="fix a symbolic size",
    )
    add(
        "--batch",
        action="append",
        default=[],
        metavar="NAME",
        help="say which symbolic size is the batch",
    )
    add(
        "--rows",
        type=_positive,
        metavar="N",
        help="the most rows that the program computes at once",
    )
    add(
        "--namespace",
        type=_namespace,
        default="model",
        metavar="NAME",
        help="of the graph, the library and the package (default: model)",
    )
    add(
        "--depfile",
        action="store_true",
        help="also write model.d, which lists the files that were read",
    )
    return parser


def _import(options: argparse.Namespace) -> list[str]:
    fixed = dict(options.dim)
    if len(fixed) != len(set(options.dim)):
        raise ModelError("--dim gives one name two sizes")
    name = project.exported_name(options.namespace)
    if options.python and keyword.iskeyword(name):
        raise ModelError(f"Python cannot import a package named {name}; choose another --namespace")
    tensors = TensorReader(options.model)
    model = resolve(translate(read_model(options.model), tensors, fixed, options.batch))
    check_sizes_are_given(model)
    if options.weights:
        model = narrowing.narrow(model, options.weights)
    batching, header = batching_of(model, options.rows), Header(model)
    main, library = program.sources(model, header, batching, options.namespace, options.embed)
    has_bytes = options.weights in ("int8", "int4") or any(
        each.dtype in (INT8, UINT8) for each in model.weights.values()
    )
    files = {
        "model.hpp": header.text(options.model.name, options.namespace).encode(),
        "main.cpp": main.encode(),
        "CMakeLists.txt": project.cmake_lists(
            name,
            library=options.library,
            python=options.python,
            embed=options.embed,
            has_bytes=has_bytes,
        ),
    }
    if options.library or options.python:
        files["library.cpp"] = library.encode()
    if options.python:
        files["pyproject.toml"] = project.pyproject(name)
    weights = checkpoint.safetensors(model.weights)
    if options.embed:
        files.update(checkpoint.embedded(weights, options.namespace))
    else:
        files["model.safetensors"] = weights
    sources = [options.model.resolve(), *tensors.files]
    if options.depfile:
        files["model.d"] = project.dependency_rule(options.output / "model.hpp", sources)
    write_all(options.output, files, sources)
    return notes(model)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        for note in _import(options):
            print(f"weft-import: note: {note}", file=sys.stderr)
    except ModelError as error:
        print(f"weft-import: {options.model}: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"weft-import: {error.filename or options.output}: {error.strerror}", file=sys.stderr)
        return 1
    except MemoryError:
        print(f"weft-import: {options.model}: it does not fit in memory", file=sys.stderr)
        return 1
    return 0
