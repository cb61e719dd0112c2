"""Follows a page as a reader would: saves the files that it shows, and runs its commands.

A block is a file if its first line is a comment with only a path. A command may say what it prints,
in a `# Prints: TEXT` comment.
"""

import re
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

from pages import Page

PRINTS = re.compile(r"# Prints: (.*)")
SECONDS_TO_RUN = 1800


def follow(page: Page, folder: Path, environment: Mapping[str, str]) -> Iterator[str]:
    """Gives the first fault, if there is one."""
    for block in page.blocks:
        if name := block.file_name():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("\n".join([*block.lines, ""]))
        elif block.language == "sh":
            for number, line in enumerate(block.lines, start=block.line):
                print(f"running {page.path}:{number}", flush=True)
                result = subprocess.run(
                    ["bash", "-c", line],
                    cwd=folder,
                    env=environment,
                    capture_output=True,
                    text=True,
                    timeout=SECONDS_TO_RUN,
                )
                stated = PRINTS.search(line)
                if result.returncode != 0 or (stated and result.stdout != f"{stated[1]}\n"):
                    printed = result.stdout + result.stderr
                    yield f"{page.path}:{number}: status {result.returncode}, after\n{printed}"
                    return
