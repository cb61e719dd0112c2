"""Each header stands alone, is silent, and leaves nothing behind."""

import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from commands import COMPILER, INCLUDE, flags_for, output_of, symbols

HAS_MPI = subprocess.run(["pkg-config", "--exists", "mpi-c"]).returncode == 0
FLAGS = [*flags_for(*["mpi-c"] * HAS_MPI), "-DWEFT_WITH_ZLIB"]
HEADERS = sorted(
    name
    for name in (path.relative_to(INCLUDE).as_posix() for path in INCLUDE.rglob("*.hpp"))
    if HAS_MPI or not name.startswith("weft/mpi")
)
ENTRIES = [name for name in HEADERS if name.count("/") == 1]
INNER = [name for name in HEADERS if name not in ENTRIES]


def reached_from(name):
    reached, pending = set(), [name]
    while pending:
        text = (INCLUDE / pending.pop()).read_text()
        fresh = set(re.findall(r"^#include <(weft/.+)>", text, re.MULTILINE)) - reached
        reached |= fresh
        pending += fresh
    return reached


class Headers(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def source(self, headers):
        path = self.folder / "source.cpp"
        path.write_text("".join(f"#include <{name}>\n" for name in headers))
        return path

    def compile_each_alone(self, texts):
        """Parses each header once, as a part of a Clang module that sees only what it includes.

        Each foreign header is a part too, or else it would be parsed anew for every includer.
        """
        foreign = re.compile(r"^#include <(?!weft/|arm_neon|xlocale|io\.h)(.+)>", re.MULTILINE)
        parts = {}
        for name, text in texts.items():
            parts |= {f"foreign/{other}": f"#include <{other}>" for other in foreign.findall(text)}
            parts[name] = foreign.sub(r"#include <foreign/\1>", text)
        lines = []
        for number, (name, text) in enumerate(parts.items()):
            if name.startswith("foreign/"):
                text = f"#define OMPI_SKIP_MPICXX\n{text}"
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
            lines.append(f'module part{number} {{ header "{name}" export * }}')
        modules = self.folder / "module.modulemap"
        modules.write_text("\n".join(["module all {", *lines, "}"]))
        as_module = ["-fmodules", "-fno-implicit-module-maps", "-fmodule-name=all", "-xc++"]
        apart = ["-Xclang", "-fmodules-local-submodule-visibility", "-Xclang", "-emit-module"]
        # Two of Hana's headers each bring a copy of its constants.
        output = [
            "-Wno-modules-ambiguous-internal-linkage",
            "-c",
            modules,
            "-o",
            self.folder / "all.pcm",
        ]
        output_of("clang++-19", *as_module, *apart, f"-I{self.folder}", *FLAGS, *output)

    def test_each_compiles_alone(self):
        self.compile_each_alone({name: (INCLUDE / name).read_text() for name in HEADERS})

    def test_a_missing_include_would_be_noticed(self):
        first = "#include <cstdint>\nstruct First {};"
        for second in ("struct Second : First {};", "std::int8_t second();"):
            with self.assertRaisesRegex(AssertionError, "second.hpp:1:.* error"):
                self.compile_each_alone({"first.hpp": first, "second.hpp": second})

    def test_they_are_silent_and_run_nothing_before_main(self):
        # The entries turn off GCC's -Wshadow for what they include, so they come last. Eigen 3.4
        # has empty constants, whose constructors go only when optimising.
        compiled = self.folder / "all.o"
        output_of(*COMPILER, *FLAGS, "-O1", "-c", self.source(INNER + ENTRIES), "-o", compiled)
        self.assertEqual([name for name in symbols(compiled) if "_GLOBAL__" in name], [])

    def test_no_macro_is_left_defined(self):
        left, seen, is_ours = set(), set(), False
        text = output_of(*COMPILER, *FLAGS, "-E", "-dD", self.source(HEADERS))
        # The text of a GPU's kernels has macros of its own, inside raw strings.
        for line in re.sub(r'(?s)\bR"(\w*)\(.*?\)\1"', "", text).splitlines():
            if place := re.match(r'# \d+ "(.*)"', line):
                is_ours = place[1].startswith(str(INCLUDE))
            elif is_ours and (macro := re.match(r"#(define|undef) (\w+)", line)):
                seen.add(macro[2])
                (left.add if macro[1] == "define" else left.discard)(macro[2])
        self.assertIn("WEFT_TARGET", seen)
        self.assertEqual(left, set())

    def extensions_in_use(self, *flags):
        """What only GCC and Clang understand, in the headers that Windows has."""
        found, is_ours = set(), False
        source = self.source(["weft/weft.hpp", "weft/cli.hpp"])
        text = output_of(*COMPILER, *FLAGS, *flags, "-march=haswell", "-U__LP64__", "-E", source)
        for line in text.splitlines():
            if place := re.match(r'# \d+ "(.*)"(.*)', line):
                # A 3 marks what came from a macro of the system's.
                is_ours = place[1].startswith(str(INCLUDE)) and "3" not in place[2]
            elif is_ours:
                found |= set(
                    re.findall(r"\b(?:asm|__attribute__|__builtin_\w+|vector_size)\b", line)
                )
        return found - {"__builtin_bit_cast"}

    def test_each_extension_has_a_standard_form(self):
        self.assertLessEqual({"asm", "__attribute__", "vector_size"}, self.extensions_in_use())
        self.assertEqual(self.extensions_in_use("-DWEFT_NO_EXTENSIONS"), set())

    def test_every_kernel_is_in_the_namespace_of_its_target(self):
        while_defined = reached_from("weft/frozen.hpp")
        for name in HEADERS:
            opened = re.findall(r"^namespace .*kernels", (INCLUDE / name).read_text(), re.MULTILINE)
            for line in opened:
                self.assertEqual(line, "namespace weft::detail::inline WEFT_TARGET::kernels", name)
                self.assertTrue("weft/core/target.hpp" in reached_from(name), name)
                self.assertTrue(name in while_defined, f"weft/frozen.hpp must include {name}")
