"""Writes docs/reference/ from the headers' comments, and insists that public names have one."""

import argparse
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from declarations import Declaration, public_declarations

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "include"
PAGES = ROOT / "docs" / "reference"
NOTICE = "<!-- Written by tools/reference from the headers' comments. Edit those. -->"

# Each page's title, and the folders and headers of include/weft/ that it covers.
TOPICS = {
    "core": ("Tensors, sizes and errors", ["core"]),
    "graph": ("Nodes, gradients and control flow", ["graph", "autodiff", "flow"]),
    "ops": ("Ops", ["ops"]),
    "nn": ("Layers and optimizers", ["nn"]),
    "runtime": ("Running", ["plan", "exec", "runtime"]),
    "frozen": ("Frozen models", ["frozen", "library", "library.hpp", "cli", "cli.hpp"]),
    "train": ("Fitting, checkpoints and pictures", ["train", "weights"]),
    "data": ("Datasets", ["data"]),
    "io": ("Files and summaries", ["io"]),
    "sync": ("Threads, queues and coordinators", ["sync"]),
    "gpu": ("GPUs", ["gpu"]),
    "mpi": ("Several machines", ["mpi", "mpi.hpp"]),
}

# Declarations that share the first one's comment.
Group = list[Declaration]


def family(declaration: Declaration) -> str:
    is_free_operator = declaration.scope == "weft::" and declaration.name.startswith("operator")
    return "operator" if is_free_operator else declaration.name


def grouped(declarations: list[Declaration]) -> list[Group]:
    """A comment also covers the overloads, operators and unbroken lines that follow it."""
    groups: list[Group] = []
    for each in declarations:
        last = groups[-1][-1] if groups else None
        if (
            last is not None
            and not (each.comment or each.is_class or last.is_class)
            and last.header == each.header
            and (each.follows_directly or family(each) == family(last))
        ):
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups


def is_conventional(member: Declaration) -> bool:
    """Whether C++ or the class's comment says what a member means, as for a constructor."""
    owner = member.scope.split("::")[-2]
    return (
        member.name in (owner, f"~{owner}", "begin", "end")
        or member.is_data
        or member.name.startswith("operator")
        or member.text.startswith("using ")
        or " override" in member.text
    )


def uncommented(declarations: list[Declaration], *, are_members: bool) -> Iterator[Declaration]:
    for group in grouped(declarations):
        for each in group:
            if not group[0].comment and not (are_members and is_conventional(each)):
                yield each
            yield from uncommented(each.members, are_members=True)


def is_shown(group: Group) -> bool:
    """Leaves out constructors that only weft can call."""
    return bool(group[0].comment) or not all("detail::" in each.text for each in group)


def as_markdown(comment: str) -> str:
    """Keeps angle brackets outside code from passing for HTML."""
    return re.sub(r"(`[^`]*`)|<", lambda found: found[1] or "&lt;", comment)


def short_name(declaration: Declaration) -> str:
    return (declaration.scope + declaration.name).removeprefix("weft::")


def synopsis(declaration: Declaration) -> str:
    """A declaration, and for a class its public members with their comments."""
    members = [
        "\n".join([*map("// {}".format, group[0].comment.splitlines()), *map(synopsis, group)])
        for group in filter(is_shown, grouped(declaration.members))
    ]
    if not members:
        return declaration.text
    body = textwrap.indent("\n\n".join(members).replace(" \n", "\n"), "    ")
    return f"{declaration.text.removesuffix(';')} {{\n{body}\n}};"


def entry(group: Group) -> list[str]:
    return [as_markdown(group[0].comment), "```cpp\n" + "\n".join(map(synopsis, group)) + "\n```"]


def page(title: str, declarations: list[Declaration]) -> str:
    blocks = [NOTICE, f"# {title}", "Part of the [API reference](README.md)."]
    header = None
    heading = None
    for group in grouped(declarations):
        if group[0].header != header:
            header = group[0].header
            path = header.relative_to(INCLUDE)
            blocks += [f"## {path}", f"[Source](../../include/{path})"]
        names = ", ".join(f"`{name}`" for name in dict.fromkeys(map(short_name, group)))
        if heading != (header, names):
            heading = (header, names)
            blocks.append(f"### {names}")
        blocks += entry(group)
    return "\n\n".join(blocks) + "\n"


def index(topics: dict[str, list[Declaration]]) -> str:
    blocks = [
        NOTICE,
        "# API reference",
        "Every public name, in namespace `weft`, with its declaration and comment. Where a "
        "declaration shows a type from `detail`, hold the value in `auto`: that name "
        "[may change](../compatibility.md). `tools/reference` writes these pages.",
    ]
    for topic, (title, _) in TOPICS.items():
        links: dict[str, str] = {}
        for each in topics[topic]:
            anchor = re.sub(r"[/.]", "", str(each.header.relative_to(INCLUDE)))
            links.setdefault(short_name(each), f"[`{short_name(each)}`]({topic}.md#{anchor})")
        blocks += [f"## [{title}]({topic}.md)", ",\n".join(map(links.__getitem__, sorted(links)))]
    return "\n\n".join(blocks) + "\n"


def pages_for(declarations: list[Declaration]) -> dict[Path, str]:
    topic_of = {part: topic for topic, (_, parts) in TOPICS.items() for part in parts}
    topics: dict[str, list[Declaration]] = defaultdict(list)
    for each in declarations:
        part = each.header.relative_to(INCLUDE / "weft").parts[0]
        if part not in topic_of:
            sys.exit(f"{each.header}: no page covers {part}; add it to TOPICS in {__file__}")
        topics[topic_of[part]].append(each)
    pages = {PAGES / f"{name}.md": page(title, topics[name]) for name, (title, _) in TOPICS.items()}
    return {**pages, PAGES / "README.md": index(topics)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if stale")
    arguments, compiler_flags = parser.parse_known_args()

    declarations = public_declarations(INCLUDE, compiler_flags)
    faults = {
        f"{each.header.relative_to(ROOT)}:{each.line}: {short_name(each)} needs a /// comment": None
        for each in uncommented(declarations, are_members=False)
    }
    pages = pages_for(declarations)
    for path in sorted({*pages, *PAGES.glob("*.md")}):
        if path.exists() and path.read_text() == pages.get(path):
            continue
        if arguments.check:
            faults[f"{path.relative_to(ROOT)} is stale; run tools/reference"] = None
        elif path in pages:
            PAGES.mkdir(exist_ok=True)
            path.write_text(pages[path])
        else:
            path.unlink()
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
