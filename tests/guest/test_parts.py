"""One graph in two parts of a program that differ in -march, put together in every way.

CXX names the compiler, and CXXFLAGS adds to its flags.
"""

import os
import platform
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parent.parent / "include"
COMPILER = [os.environ.get("CXX", "g++"), *shlex.split(os.environ.get("CXXFLAGS", ""))]
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    if done.returncode != 0:
        raise AssertionError(f"{command} gave {done.returncode}:\n{done.stderr[:6000]}")
    return done.stdout


def symbols(*arguments):
    lines = output_of("nm", "--defined-only", *arguments).splitlines()
    return {line.split()[2] for line in lines}


@unittest.skipUnless(platform.machine() == "x86_64", "other processors have one vector width")
class Parts(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.host = cls.compile("host", "host.cpp")
        cls.narrow = cls.compile("narrow", "part.cpp", "-DPART=narrow_part", "-march=x86-64")
        cls.wide = cls.compile("wide", "part.cpp", "-DPART=wide_part", "-march=native")

    @classmethod
    def compile(cls, name, source, *flags):
        eigen = output_of("pkg-config", "--cflags-only-I", "eigen3").replace("-I", "-isystem")
        path = cls.folder / f"{name}.o"
        flags = ["-std=c++20", "-fPIC", "-fvisibility=hidden", *WARNINGS, *eigen.split(), *flags]
        output_of(*COMPILER, *flags, f"-I{INCLUDE}", "-c", HERE / source, "-o", path)
        return path

    def link(self, name, *inputs):
        path = self.folder / f"{self._testMethodName}_{name}"
        output_of(*COMPILER, "-pthread", "-Wl,--no-as-needed", *inputs, "-ldl", "-o", path)
        return path

    def libraries(self, *flags):
        parts = (self.narrow, self.wide)
        return [self.link(f"{part.stem}.so", "-shared", part, *flags) for part in parts]

    def test_as_files_of_one_program_in_either_order(self):
        output_of(self.link("narrow_first", self.host, self.narrow, self.wide))
        output_of(self.link("wide_first", self.host, self.wide, self.narrow))

    def test_as_linked_libraries(self):
        output_of(self.link("host", self.host, *self.libraries()))

    def test_as_plugins_of_a_program_that_exports_nothing(self):
        output_of(self.link("host", self.host), *self.libraries())

    def test_as_stripped_plugins_that_export_only_their_entry(self):
        script = self.folder / "exports"
        script.write_text("{ global: *_part; local: *; };")
        trim = ["-Wl,--gc-sections", "-s"]
        libraries = self.libraries(f"-Wl,--version-script={script}", *trim)
        output_of(self.link("host", self.host, *trim), *libraries)

    def test_the_parts_have_no_kernel_in_common(self):
        narrow, wide = (symbols("--extern-only", part) for part in (self.narrow, self.wide))
        self.assertTrue(any("7kernels" in name for name in narrow))
        self.assertEqual([name for name in narrow & wide if "7kernels" in name], [])

    def test_a_library_exports_nothing_of_weft_but_errors(self):
        # GCC also exports the standard library's member templates, whatever their arguments.
        of_weft = re.compile(r"_Z(T[ISV]|GV)?Z?NK?4weft")
        errors = re.compile(r"Error|PartialEnqueue|PartlyEnqueued")
        for library in self.libraries():
            exported = set(filter(of_weft.match, symbols("--dynamic", library)))
            self.assertIn("_ZTIN4weft14CancelledErrorE", exported)
            self.assertEqual([name for name in exported if not errors.search(name)], [])
