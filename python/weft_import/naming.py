"""Names from a model, which may hold any bytes, as C++ identifiers, strings and labels."""

from __future__ import annotations

import ctypes
import errno
import re
from collections.abc import Iterable

_KEYWORDS = """
alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
constinit continue contract_assert decltype default delete do double dynamic_cast else enum explicit
export extern false float for friend goto if import inline int long module mutable namespace new
noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast
requires restrict return short signed sizeof static static_assert static_cast struct switch template
this thread_local throw true try typedef typeid typename typeof union unsigned using virtual void
volatile wchar_t while xor xor_eq
"""
# Identifiers are in lower case and never called, which leaves few macros to meet.
_MACROS = """
complex d_fileno errno far h_addr h_errno i386 imaginary interface linux math_errhandling mips near
pixel powerpc sched_priority small sparc stderr stdin stdout sun unix vector
"""
_MACRO_PREFIXES = ("s6_", "sa_", "si_", "sigev_", "st_")
_RESERVED = frozenset([*_KEYWORDS.split(), *_MACROS.split(), "std", "weft"])

# A namespace keeps its letter case, and stands among the C library's global names.
_C_MACROS = "BUFSIZ EOF FAR INFINITY MAXFLOAT NAN NULL SNAN STDC WEOF"
_C_TYPES = "Byte DIR FILE iovec lconv obstack stat timespec timeval tm uint ulong ushort va_list"
#: Those that the C library itself does not export.
_C_FUNCTIONS = "adler32 alloca atexit compress crc32 crypt deflate inflate iszero uncompress"

_LONGEST_IDENTIFIER = 60
_LONGEST_LABEL = 400
#: weft takes 31 characters, but a formula must hold several names.
_LONGEST_SIZE_NAME = 20


def decoded(name: str | bytes) -> str:
    """Protobuf gives bytes for a string that is not UTF-8."""
    return name.decode(errors="surrogateescape") if isinstance(name, bytes) else name


def quoted(text: str) -> str:
    """A C++ string literal of printable ASCII, which is also safe in a comment or a terminal."""
    letters = [
        "\\" * (chr(byte) in '"\\?') + chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}"
        for byte in text.encode(errors="surrogateescape")
    ]
    return '"' + "".join(letters) + '"'


def printable(text: str) -> str:
    """A word of a message, quoted only if it must be."""
    return text if re.fullmatch(r"[\w.:-]+", text, re.ASCII) else quoted(text)


def is_namespace(text: str) -> bool:
    names = text.split("::")
    taken = {*_RESERVED, *_C_MACROS.split(), *errno.errorcode.values(), "main"}
    is_type = names[0] in _C_TYPES.split() or names[0].endswith("_t")
    return not is_type and all(
        re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*_?", name) and name not in taken for name in names
    )


def namespace_brackets(namespace: str) -> tuple[str, str]:
    """The lines that open and close it.

    No global namespace can share a name with a C function, such as `index`. One that is only
    visible there can, because a name before `::` is never taken for a function.
    """
    outermost = namespace.partition("::")[0]
    if outermost in _C_FUNCTIONS.split() or hasattr(ctypes.CDLL(None), outermost):
        inner = f"weft_models::{namespace}"
        return (
            f"namespace {inner} {{\n",
            f"}}  // namespace {inner}\n\nusing namespace weft_models;\n",
        )
    return f"namespace {namespace} {{\n", f"}}  // namespace {namespace}\n"


class _Pool:
    def __init__(self, taken: Iterable[str]) -> None:
        self._next_number = dict.fromkeys(taken, 2)

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._next_number:
            name = f"{wanted}_{self._next_number[wanted]}"
            self._next_number[wanted] += 1
        self._next_number[name] = 2
        return name


class Identifiers:
    """Gives each name an identifier of its own that resembles it."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._pool = _Pool([*taken, *_RESERVED])

    def new(self, name: str) -> str:
        # PyTorch writes "/layer1/layer1.0/conv1/Conv_output_0", and TensorFlow "dense/Relu:0".
        parts = re.sub(r"(_output_0|:0)$", "", name).split("/")
        kept = [a for a, b in zip(parts, [*parts[1:], ""]) if not b.startswith(f"{a}.")]
        spaced = re.sub(
            r"(?<=[a-z])(?=[A-Z][a-z])", "_", "_".join(kept).replace("MatMul", "matmul")
        )
        word = "_".join(re.findall(r"[a-z0-9]+", spaced.lower()))[-_LONGEST_IDENTIFIER:].strip("_")
        if not word[:1].isalpha() or word.startswith(_MACRO_PREFIXES):
            word = f"value_{word}".rstrip("_")
        return self._pool.claim(word)


class SizeNames:
    """Gives each symbolic size a name of its own that weft takes, unchanged if it can be."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._pool = _Pool(taken)

    def new(self, name: str) -> str:
        word = "_".join(re.findall(r"[A-Za-z0-9]+", name))
        word = word if word[:1].isalpha() else f"size_{word}"
        return self._pool.claim(word[:_LONGEST_SIZE_NAME].rstrip("_"))


class Labels:
    """Gives each placeholder and variable its own name, unchanged if a checkpoint can hold it."""

    def __init__(self) -> None:
        self._pool = _Pool(["__metadata__"])

    def new(self, name: str) -> str:
        text = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
        return self._pool.claim(text.replace("\0", r"\x00")[:_LONGEST_LABEL] or "unnamed")
