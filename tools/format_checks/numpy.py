"""NumPy writes arrays, weft reads them and writes them again, and NumPy compares."""

import importlib
import io
import itertools
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from format_checks import FIXTURES, Bench

np: Any = importlib.import_module("numpy")
Array = Any

STORED_TYPES = ["b1", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]
WEFT_TYPES = ["float32", "float64", "int32", "int64", "uint8", "bool"]
VERSIONS = [(1, 0), (2, 0), (3, 0)]


def save(path: Path, array: Array, version: tuple[int, int] = (1, 0)) -> None:
    with path.open("wb") as file:
        np.lib.format.write_array(file, array, version)


def savez_as_if_huge(path: Path, **arrays: Array) -> None:
    """Writes the zip64 records that only an archive of several gigabytes would otherwise have."""
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 0):
        np.savez(path, **arrays)


def savez_to_a_pipe(path: Path, **arrays: Array) -> None:
    """A writer that cannot seek puts each member's sizes after its data."""

    class Pipe(io.BytesIO):
        def seek(self, offset: int, whence: int = 0, /) -> int:
            raise io.UnsupportedOperation

    pipe = Pipe()
    np.savez_compressed(pipe, **arrays)
    path.write_bytes(pipe.getvalue())


NPZ_WRITERS = {
    "stored": np.savez,
    "deflated": np.savez_compressed,
    "zip64": savez_as_if_huge,
    "piped": savez_to_a_pipe,
}


def arrays_and_types() -> Iterator[tuple[Array, str]]:
    """Arrays of every kind, each with a type of weft's that can hold it."""
    random = np.random.default_rng(1)
    for code, byte_order, order in itertools.product(STORED_TYPES, "<>", "CF"):
        dtype = np.dtype(byte_order + code)
        shape = (31, 17, 43)  # More than weft converts in one block.
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            values = random.integers(limits.min, limits.max, shape, code, endpoint=True)
        else:
            values = random.normal(size=shape) if dtype.kind == "f" else random.random(shape) < 0.5
        exact = "int64" if np.can_cast(dtype, "int64") else "float64"
        yield values.astype(dtype, order=order), exact
    for weft_type, sizes in itertools.product(WEFT_TYPES, [(), (0,), (5,), (2, 0, 3), (2, 3, 4)]):
        yield random.integers(0, 2, sizes).astype(weft_type), weft_type
    yield np.arange(2**16, dtype="u2").view("f2"), "float32"


def check_npy(bench: Bench) -> None:
    source, copy, expected = (bench.scratch / name for name in ("source", "copy", "expected"))
    for (array, weft_type), version in zip(arrays_and_types(), itertools.cycle(VERSIONS)):
        save(source, array, version)
        bench.weft("npy", source, copy, weft_type, str(array.ndim))
        converted = array.astype(weft_type, order="C")
        np.testing.assert_array_equal(np.load(copy), converted, strict=True)
        save(expected, converted)
        assert copy.read_bytes()[:128] == expected.read_bytes()[:128], "the headers differ"


def check_npz(bench: Bench) -> None:
    source, copy = bench.scratch / "source.npz", bench.scratch / "copy.npz"
    several = {
        "noise": np.random.default_rng(2).normal(size=(300, 200)),
        "zeros": np.zeros((2000, 1000), "u1"),
        "layer/größe": np.arange(6, dtype=">i2").reshape(2, 3).T,
        "empty": np.zeros((0, 4)),
    }
    for write, arrays in itertools.product(NPZ_WRITERS.values(), [several, {}]):
        write(source, **arrays)
        bench.weft("npz", source, copy)
        with np.load(copy) as archive:
            assert archive.zip.testzip() is None
            assert list(archive) == list(arrays)
            for name, array in arrays.items():
                np.testing.assert_array_equal(archive[name], array.astype("f8"), strict=True)


def write_fixtures() -> None:
    npy, npz = FIXTURES / "npy", FIXTURES / "npz"
    npy.mkdir(exist_ok=True)
    npz.mkdir(exist_ok=True)

    counting = np.arange(24).reshape(2, 3, 4)
    save(npy / "float32.npy", counting.astype("<f4"))
    save(npy / "big-endian-version-2.npy", counting.astype(">i2"), (2, 0))
    save(npy / "fortran-version-3.npy", counting.astype("<u4", order="F"), (3, 0))
    save(npy / "float16.npy", np.array([1, -2.5, 65504, 2**-14, 2**-24, -np.inf, np.nan], "<f2"))
    save(npy / "bool.npy", np.array([True, False, True]))
    save(npy / "scalar.npy", np.array(-7, "<i8"))
    save(npy / "complex.npy", np.zeros(1, "<c8"))
    save(npy / "records.npy", np.zeros(1, [("a", "<i4"), ("b", "<f4")]))
    for name, write in NPZ_WRITERS.items():
        write(npz / f"{name}.npz", images=counting.astype("u1"), labels=np.array([7, -1], "<i8"))


def check(bench: Bench) -> None:
    check_npy(bench)
    check_npz(bench)
