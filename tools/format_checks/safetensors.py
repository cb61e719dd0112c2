"""Python's safetensors reads what weft writes, and weft reads what it writes."""

import importlib
import struct
import zlib
from pathlib import Path
from typing import Any

from format_checks import FIXTURES, Bench

np = importlib.import_module("numpy")
safetensors = importlib.import_module("safetensors")
numpy_files = importlib.import_module("safetensors.numpy")

AWKWARD = 'a "name"\\\n\u00e9\U0001f600'
METADATA = {"format": "pt", AWKWARD: AWKWARD + "\0\x7f"}


def save(path: Path, arrays: dict[str, Any], metadata: dict[str, str], bf16: str = "") -> None:
    """NumPy has no bfloat16, so the entry that `bf16` names is given as its bits."""
    specs = {
        name: {
            "dtype": "bfloat16" if name == bf16 else array.dtype.name,
            "shape": array.shape,
            "data": array.tobytes(),
        }
        for name, array in arrays.items()
    }
    path.write_bytes(safetensors.serialize(specs, metadata=metadata))


def metadata_of(path: Path) -> dict[str, str]:
    with safetensors.safe_open(path, framework="numpy") as file:
        return dict(file.metadata())


def checksum(path: Path) -> str:
    """As docs/checkpoints.md defines it."""

    def number(value: int) -> bytes:
        return struct.pack("<Q", value)

    def counted(content: bytes) -> bytes:
        return number(len(content)) + content

    entries = dict(safetensors.deserialize(path.read_bytes()))
    message = number(len(entries))
    for name, entry in sorted(entries.items()):
        message += counted(name.encode()) + counted(entry["dtype"].encode())
        message += b"".join(map(number, [len(entry["shape"]), *entry["shape"]]))
        message += counted(bytes(entry["data"]))
    for key, value in sorted(metadata_of(path).items()):
        if key != "weft.checksum":
            message += counted(key.encode()) + counted(value.encode())
    return str(zlib.crc32(message))


def check_round_trip(bench: Bench, halves: Any, meant: Any, bf16: str = "") -> None:
    arrays = {
        "reals": np.array([[1.5, -0.0, np.inf], [np.nan, 1e-45, 3e38]], np.float32),
        "doubles": np.array([0.1, -1e300, 5e-324]),
        "integers": np.array([[[-(2**31), 2**31 - 1]], [[0, 7]]], np.int32),
        "count": np.array(-(2**63), np.int64),
        "bytes": np.array([0, 128, 255], np.uint8),
        AWKWARD: np.array([True, False]),
        "nothing": np.zeros((0, 4), np.float32),
    }
    theirs, ours = bench.scratch / "theirs", bench.scratch / "ours"
    save(theirs, {**arrays, "halves": halves}, METADATA, bf16)
    bench.weft(theirs, ours)

    loaded = numpy_files.load_file(ours)
    assert loaded.keys() == {*arrays, "halves"}
    for name, array in arrays.items():
        assert (loaded[name].dtype, loaded[name].shape) == (array.dtype, array.shape), name
        assert loaded[name].tobytes() == array.tobytes(), name
    np.testing.assert_array_equal(loaded["halves"], meant, strict=True)
    assert metadata_of(ours) == {
        **METADATA,
        "weft.format": "1",
        "weft.checksum": checksum(ours),
        "weft.seed": "7",
        "weft.draws.noise": "1",
    }

    # The checksum holds for the same contents as another library spells them.
    numpy_files.save_file(loaded, theirs, metadata_of(ours))
    bench.weft(theirs, ours)
    assert metadata_of(ours)["weft.draws.noise"] == "2"


def write_fixtures() -> None:
    """Weights in PyTorch's names and layouts, for tests/checkpoints/other_programs.hpp."""
    bias = np.array([1.0, -2.5, 2.0**100], np.float32)
    arrays = {
        "fc.weight": np.array([[1, 2], [0.5, -65504], [2.0**-24, np.inf]], np.float16),
        "fc.bias": (bias.view(np.uint32) >> 16).astype(np.uint16),
        "conv.weight": np.arange(24, dtype=np.float32).reshape(2, 3, 2, 2),
        "norm.num_batches_tracked": np.array(-5, np.int16),
    }
    path = FIXTURES / "safetensors" / "pytorch_layout.safetensors"
    save(path, arrays, {"format": "pt"}, bf16="fc.bias")


def check(bench: Bench) -> None:
    bits = np.arange(2**16, dtype=np.uint16)
    check_round_trip(bench, bits.view(np.float16), bits.view(np.float16).astype(np.float32))
    check_round_trip(bench, bits, (bits.astype(np.uint32) << 16).view(np.float32), bf16="halves")

    # Only read: this file stands for those that users have stored.
    stored = FIXTURES / "safetensors" / "version1.safetensors"
    assert metadata_of(stored)["weft.checksum"] == checksum(stored)
