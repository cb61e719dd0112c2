"""A model that weft has compiled."""

from __future__ import annotations

import os
from pathlib import Path

from . import _native

__all__ = ["Model"]

_PACKAGED = Path(__file__).with_name("model.safetensors")


class Model(_native.Model):
    """Calling it with an array for each input gives a tuple of new NumPy arrays.

    It reads NumPy arrays and DLPack tensors in place, and other threads run meanwhile. Calls on one
    model take turns, so give each thread its own. A wrong type raises `TypeError`, and a wrong
    shape `ValueError`.
    """

    def __init__(self, weights: str | os.PathLike[str] | None = None, *, threads: int = 1) -> None:
        """`weights` names a checkpoint in place of the package's. Large calls use `threads`."""
        super().__init__(threads)
        if weights is not None:
            self.load(weights)
        elif _PACKAGED.exists():
            self.load(_PACKAGED)
