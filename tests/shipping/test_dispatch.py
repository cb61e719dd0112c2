"""The rules of weft_dispatch, on sources that are quick to compile."""

import os
import platform
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    if done.returncode != 0:
        raise AssertionError(f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def on_cpu(name, *command, **options):
    return run("qemu-x86_64", "-cpu", name, *command, **options)


def shared_code(tree):
    """The functions of each unit's copy that another file could be linked to by their own names."""
    copies = list(tree.glob("**/*_weft_*/**/avx*.o"))
    assert copies
    rows = map(str.split, run("nm", "--defined-only", "--extern-only", *copies).splitlines())
    return [row[2] for row in rows if row[1:2] in (["T"], ["W"]) and ".weft_" not in row[2]]


@unittest.skipUnless(platform.machine() == "x86_64", "there is one copy elsewhere")
class Dispatch(unittest.TestCase):
    def build(self, *options, **environment):
        folder = tempfile.TemporaryDirectory(prefix="weft dispatch ")
        self.addCleanup(folder.cleanup)
        tree = Path(folder.name)
        options = (f"-DWEFT={ROOT}", *options)
        run("cmake", "-S", HERE / "dispatch", "-B", tree, *options, env=os.environ | environment)
        run("cmake", "--build", tree)
        return tree

    def check(self, tree, folder=""):
        self.assertEqual(shared_code(tree), [])
        flags = Path("/proc/cpuinfo").read_text().split()
        best = 512 if "avx512_vnni" in flags else 256 if "avx2" in flags else 128
        for program in ("objects", "static", "shared"):
            path = tree / folder / f"with_{program}"
            for bits, output in [
                (128, on_cpu("Nehalem", path)),
                (128, on_cpu("SandyBridge", path)),
                (256, on_cpu("Haswell", path)),
                (best, run(path)),
            ]:
                with self.subTest(program=program, bits=bits):
                    lines = [f"constructed {bits}", f"inside {bits} {bits}", "outside 128 128"]
                    self.assertEqual(output.splitlines(), [*lines, "caught", f"destroyed {bits}"])
        exported = run("nm", "-D", "--defined-only", tree / folder / "libshared.so")
        self.assertIn("report", exported)
        self.assertNotIn("weft_", exported)
        self.assertNotIn("unexported", exported)

    def test_with_gcc_and_make(self):
        self.check(self.build("-GUnix Makefiles", CXX="g++"))

    def test_with_clang_and_several_configurations(self):
        self.check(self.build("-GNinja Multi-Config", CXX="clang++-19"), "Debug")

    def test_with_link_time_optimisation(self):
        options = ("-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON")
        self.check(self.build(*options, CXX="g++", LDFLAGS="-Wl,--gc-sections"))

    def test_mistakes_are_named(self):
        with self.assertRaisesRegex(AssertionError, "WEFT_UNITS has 'sse9'"):
            self.build("-DWEFT_UNITS=sse9")
        with self.assertRaisesRegex(AssertionError, "define EIGEN_MAX_ALIGN_BYTES=64"):
            self.build(CXXFLAGS="-DTAKES_EIGEN")
