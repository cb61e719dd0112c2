import os
from typing import Any, Protocol

from numpy.typing import NDArray

class _DLPack(Protocol):
    def __dlpack_device__(self) -> tuple[Any, int]: ...

class Model:
    def __init__(self, threads: int) -> None: ...
    @property
    def inputs(self) -> list[tuple[str, str, tuple[int | str, ...]]]:
        """The name, the type and the shape of each. A size that a call may choose has a name."""

    @property
    def outputs(self) -> list[tuple[str, str, tuple[int | str, ...]]]:
        """The same, with empty names."""

    def load(self, path: str | os.PathLike[str]) -> None:
        """Takes the weights from a checkpoint, and resets. If it raises, nothing has changed."""

    def reset(self) -> None:
        """Starts a new stream: state and random draws go back to where they began."""

    def __call__(self, *arrays: _DLPack) -> tuple[NDArray[Any], ...]: ...
