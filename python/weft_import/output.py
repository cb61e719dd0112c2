"""Puts the generated files in place: all of them, or none."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from .errors import ModelError
from .naming import quoted


def write_all(directory: Path, files: Mapping[str, bytes], sources: Collection[Path]) -> None:
    """Writes every file in full before it replaces any. Other files there are left alone."""
    for path in (directory / name for name in files):
        if path.is_dir() or path.resolve() in sources:
            raise ModelError(f"{quoted(str(path))} is in the way; choose another folder with -o")
    new_folders = [folder for folder in (directory, *directory.parents) if not folder.exists()]
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".weft-import-", dir=directory) as drafts:
            for name, contents in files.items():
                (Path(drafts) / name).write_bytes(contents)
            for name in files:
                (Path(drafts) / name).replace(directory / name)
    except BaseException:
        for folder in new_folders:
            with contextlib.suppress(OSError):
                folder.rmdir()
        raise
