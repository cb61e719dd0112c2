"""Writes the sources of the program and of the library."""

from __future__ import annotations

from .batching import Batching
from .header import Header, wrapped
from .variables import Model


def sources(
    model: Model, header: Header, batching: Batching, namespace: str, embed: bool
) -> tuple[str, str]:
    """The texts of main.cpp and of library.cpp."""
    used = set(model.nodes)
    inputs = f"{namespace}::inputs"
    if not used.issuperset(model.inputs):
        names = {each: f"{namespace}::{header.identifiers[each]}" for each in model.inputs}
        marked = (
            name if each in used else f"weft::library::unused({name})"
            for each, name in names.items()
        )
        inputs = f"weft::list({', '.join(marked)})"
    outputs = f"{namespace}::outputs"
    if model.counts:
        members = [f"{namespace}::{each}" for each in header.outputs]
        for at, count in model.counts.items():
            length = f"{namespace}::{header.counts[at]}"
            members[at] = f"weft::library::first<{count.axis}>({members[at]}, {length})"
        outputs = f"weft::list({', '.join(members)})"
    options = [f".has_independent_rows = {str(batching.has_independent_rows).lower()}"]
    if embed:
        options.append(f".weights = {namespace}::weights")
    weights_header = '#include "weights.hpp"\n' if embed else ""
    rows = "" if batching.rows is None else f"<{batching.rows}>"
    includes = f'#include "model.hpp"\n{weights_header}'
    declarations = f"""\
{wrapped("    constexpr auto inputs =", inputs + ";")}
{wrapped("    constexpr auto outputs =", outputs + ";")}
    const weft::library::Options options{{{", ".join(options)}}};"""
    main = f"""\
// Written by weft-import. It runs as: model {"" if embed else "WEIGHTS "}IN.npy... -o OUT_DIR

#include <weft/cli.hpp>

{includes}
int main(int argc, char** argv) {{
{declarations}
    return weft::cli::run{rows}(argc, argv, inputs, outputs, options);
}}
"""
    library = f"""\
// Written by weft-import: the model of the C library, or of the Python package.

#include <weft/library.hpp>

{includes}
static weft::library::Model make_weft_model() {{
{declarations}
    return weft::library::model_of{rows}(inputs, outputs, options);
}}

// Within weft's namespace, one of its own could hide the model's.
weft::library::Model weft::library::create() {{ return ::make_weft_model(); }}
"""
    return main, library
