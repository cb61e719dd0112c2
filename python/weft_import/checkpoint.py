"""Writes the weights: as a safetensors file, or as source that holds one."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping

import numpy as np

from .elements import BOOL, DOUBLE, FLOAT, INT, INT64, UINT8, Array
from .naming import namespace_brackets

_TYPE_NAMES = {FLOAT: "F32", DOUBLE: "F64", INT: "I32", INT64: "I64", UINT8: "U8", BOOL: "BOOL"}
_BYTES_PER_LINE = 24
_LINES_AT_ONCE = 2**15


def safetensors(weights: Mapping[str, Array]) -> bytes:
    # The widest types go first, so that every entry is aligned.
    ordered = sorted(weights.items(), key=lambda entry: -entry[1].itemsize)
    entries, offset = {}, 0
    for label, array in ordered:
        span = [offset, offset + array.nbytes]
        entries[label] = {
            "dtype": _TYPE_NAMES[array.dtype],
            "shape": array.shape,
            "data_offsets": span,
        }
        offset = span[1]
    header = json.dumps(entries, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    elements = (
        array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes() for _, array in ordered
    )
    return b"".join([len(header).to_bytes(8, "little"), header, *elements])


def _string_lines(contents: bytes) -> Iterator[bytes]:
    """A string literal compiles many times faster than a list of numbers."""
    escapes = np.array([b"\\%03o" % byte for byte in range(256)])
    block = _BYTES_PER_LINE * _LINES_AT_ONCE
    width = 4 * _BYTES_PER_LINE
    for first in range(0, len(contents), block):
        text = escapes[np.frombuffer(contents[first : first + block], np.uint8)].tobytes()
        yield b"".join(b'"%s"\n' % text[at : at + width] for at in range(0, len(text), width))


def as_source(contents: bytes, namespace: str) -> Iterator[bytes]:
    opening, closing = namespace_brackets(namespace)
    yield (
        "// Written by weft-import: the model's checkpoint, for weft::Frozen::load.\n"
        "#pragma once\n\n#include <string_view>\n\n"
        '#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored "-Woverlength-strings"\n\n'
        f"{opening}\ninline constexpr std::string_view weights{{\n"
    ).encode()
    yield from _string_lines(contents)
    yield f", {len(contents)}}};\n\n{closing}\n".encode()
    yield b"#pragma GCC diagnostic pop\n"
