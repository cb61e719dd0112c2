"""Writes the weights: as a safetensors file, or as source that holds one."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping

from .elements import BOOL, DOUBLE, FLOAT, INT, INT8, INT64, UINT8, Array
from .naming import namespace_brackets

_TYPE_NAMES = {
    FLOAT: "F32",
    DOUBLE: "F64",
    INT: "I32",
    INT64: "I64",
    INT8: "I8",
    UINT8: "U8",
    BOOL: "BOOL",
}
_BYTES_PER_LINE = 24
#: A literal suits every compiler, but takes four characters for each byte.
_LARGEST_LITERAL = 2**20

_LITERAL = """\
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Woverlength-strings"
inline constexpr std::string_view weights{{
{lines}, {size}}};
#pragma GCC diagnostic pop
"""

# Each file that includes this has a copy, of which the linker keeps one.
_INCLUDED = r"""// The assembler reads the bytes from the file beside this one. Under weft_dispatch,
// only the first vector unit's copy has them.
#if !defined(WEFT_WIDER_COPY)
#if defined(__APPLE__)
asm(".pushsection __TEXT,__const\n.globl {symbol}\n.weak_definition {symbol}\n"
#elif defined(_WIN32)
asm(".section .rdata${symbol},\"dr\"\n.linkonce discard\n.globl {symbol}\n"
#else
asm(".pushsection .rodata.{symbol},\"aG\",%progbits,{symbol},comdat\n"
    ".weak {symbol}\n.hidden {symbol}\n"
#endif
    ".ifndef {symbol}\n.balign 64\n{symbol}:\n.incbin \"" __FILE__ ".bin\"\n.endif\n"
#if defined(_WIN32)
    ".text");
#else
    ".popsection");
#endif
#endif

extern "C" const char {symbol}[] asm("{symbol}");
inline constexpr std::string_view weights{{{symbol}, {size}}};
"""


def safetensors(weights: Mapping[str, Array]) -> bytes:
    # Whole cache lines go first, and then the widest types, so that every entry is aligned.
    ordered = sorted(
        weights.items(), key=lambda entry: (entry[1].nbytes % 64 > 0, -entry[1].itemsize)
    )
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
    header += b" " * (-(8 + len(header)) % 64)
    elements = (
        array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes() for _, array in ordered
    )
    return b"".join([len(header).to_bytes(8, "little"), header, *elements])


def _string_lines(contents: bytes) -> str:
    lines = (contents[at : at + _BYTES_PER_LINE] for at in range(0, len(contents), _BYTES_PER_LINE))
    return "".join('"' + "".join(f"\\{byte:03o}" for byte in line) + '"\n' for line in lines)


def embedded(contents: bytes, namespace: str) -> dict[str, bytes]:
    """The files that compile a checkpoint into a program."""
    files = {}
    if len(contents) <= _LARGEST_LITERAL:
        definition = _LITERAL.format(lines=_string_lines(contents), size=len(contents))
    else:
        # With other weights the header changes too, so that a build notices.
        symbol = f"weft_weights_{hashlib.sha256(contents).hexdigest()[:16]}"
        definition = _INCLUDED.format(symbol=symbol, size=len(contents))
        files["weights.hpp.bin"] = contents
    opening, closing = namespace_brackets(namespace)
    text = (
        "// Written by weft-import: the model's checkpoint, for weft::Frozen::load.\n"
        f"#pragma once\n\n#include <string_view>\n\n{opening}\n{definition}\n{closing}"
    )
    return {"weights.hpp": text.encode(), **files}
