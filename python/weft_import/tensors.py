"""Reads a model's stored tensors, from the model itself or from files in its folder."""

from __future__ import annotations

import math
import os
from pathlib import Path

import numpy as np
from onnx import SparseTensorProto, TensorProto, numpy_helper

from .elements import Array, element_of
from .errors import ModelError
from .folding import check_affordable
from .naming import decoded, quoted


class TensorReader:
    def __init__(self, model: Path) -> None:
        self._folder = Path(os.path.realpath(model.parent))
        #: In the Hugging Face cache, the model and its data are links into one other folder.
        self._store = Path(os.path.realpath(model)).parent
        #: The external files that have been located.
        self.files: dict[Path, None] = {}

    def locate(self, tensor: TensorProto) -> Path | None:
        """The file of an external tensor. Its path must stay in the model's folder, and so must its
        links, unless they lead to a file beside the one that the model's own link leads to."""
        if tensor.data_location != TensorProto.EXTERNAL:
            return None
        location = _entries(tensor).get("location", "")
        subject = f"the external data {quoted(location)} of {quoted(decoded(tensor.name))}"
        if not location or "\0" in location:
            raise ModelError(f"{subject} names no file")
        path = Path(os.path.realpath(self._folder / location))
        named = Path(os.path.normpath(self._folder / location))
        is_inside = path.is_relative_to(self._folder) or (
            named.is_relative_to(self._folder) and path.parent == self._store
        )
        if Path(location).is_absolute() or not is_inside:
            raise ModelError(
                f"{subject} is refused: it must be a relative path inside the model's folder"
            )
        if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long.
            raise ModelError(f"{subject} is missing, or is no regular file")
        self.files[path] = None
        return path

    def read(self, tensor: TensorProto) -> Array:
        element = element_of(tensor.data_type)
        subject = f"the tensor {quoted(decoded(tensor.name))}"
        try:
            if min(tensor.dims, default=0) < 0:
                raise ValueError("it has a negative size")
            if path := self.locate(tensor):
                tensor = TensorProto(
                    data_type=tensor.data_type, dims=tensor.dims, raw_data=_read_part(path, tensor)
                )
            return numpy_helper.to_array(tensor).astype(element, copy=False)
        except (ValueError, TypeError, OverflowError) as error:
            raise ModelError(f"{subject} is damaged: {error}") from error

    def read_sparse(self, tensor: SparseTensorProto) -> Array:
        values, indices = self.read(tensor.values), self.read(tensor.indices)
        check_affordable(tensor.dims)
        dense = np.zeros(tuple(tensor.dims), values.dtype)
        if indices.ndim == 1:
            dense.flat[indices] = values
        else:
            dense[tuple(indices.T)] = values
        return dense


def _entries(tensor: TensorProto) -> dict[str, str]:
    return {decoded(entry.key): decoded(entry.value) for entry in tensor.external_data}


def _read_part(path: Path, tensor: TensorProto) -> bytes:
    entries = _entries(tensor)
    size = path.stat().st_size
    offset = int(entries.get("offset", 0))
    length = int(entries.get("length", max(size - offset, 0)))
    if offset < 0 or length < 0 or offset + length > size or (length == 0 < math.prod(tensor.dims)):
        raise ValueError(
            f"it is bytes {offset} to {offset + length} of {quoted(path.name)}, which has {size}"
        )
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(length)
