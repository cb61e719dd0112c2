"""Follows docs/shipping.md with an installed weft, and then tries what that has built."""

import concurrent.futures
import importlib
import os
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
from commands import follow
from pages import read_page
from test_dispatch import HERE, ROOT, on_cpu, run, shared_code

RANDOM = np.random.default_rng(0)
KERNEL = RANDOM.standard_normal((64, 10), np.float32)
BIAS = np.arange(10, dtype=np.float32)
IMAGES = RANDOM.standard_normal((5, 64), np.float32)

# It saves time. Only the graph that is written by hand gets every unit.
TOOLCHAIN = """
set(CMAKE_CXX_FLAGS_RELEASE -O0 CACHE STRING "")
set(WEFT_WITH_MPI OFF CACHE BOOL "")
if(NOT CMAKE_SOURCE_DIR MATCHES "/line$")
    set(WEFT_UNITS "" CACHE STRING "")
endif()
"""


def save_model(path):
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 18]> graph (float[N, 64] images) => (float[N, 10] y)'
        "{ y = Gemm(images, kernel, bias) }"
    )
    weights = {"kernel": KERNEL, "bias": BIAS}
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, weights.values(), weights))
    onnx.save(model, path)


def check_scores(scores, images):
    np.testing.assert_allclose(scores, images @ KERNEL + BIAS, atol=1e-4)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Manual(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="weft shipping ")
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        prefix, site, tree = (cls.folder / name for name in ("prefix", "site", "tree"))
        parts = (f"-DWEFT_BUILD_{part}=OFF" for part in ("TESTS", "EXAMPLES", "BENCHMARKS"))
        run("cmake", "-S", ROOT, "-B", tree, "-DWEFT_WITH_MPI=OFF", *parts)
        run("cmake", "--install", tree, "--prefix", prefix)
        save_model(cls.folder / "digits.onnx")
        np.save(cls.folder / "images.npy", IMAGES)
        (cls.folder / "toolchain.cmake").write_text(TOOLCHAIN)

        # The commands split this at spaces, which the folder's own path has.
        (prefix / "include/boost").symlink_to("/usr/include/boost")
        headers = "-Iprefix/include " + run("pkg-config", "--cflags", "eigen3")

        environment = os.environ | {
            "HEADERS": headers,
            "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "CMAKE_PREFIX_PATH": str(prefix),
            "CMAKE_TOOLCHAIN_FILE": str(cls.folder / "toolchain.cmake"),
            "CXXFLAGS": "-Wall -Wextra -Werror",
            "PYTHONPATH": str(site),
            "PIP_TARGET": str(site),
            "PIP_NO_INDEX": "1",
            "PIP_NO_DEPS": "1",
            "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this one as "build isolation".
        }
        for fault in follow(read_page(ROOT / "docs/shipping.md"), cls.folder, environment):
            raise AssertionError(fault)
        sys.path.insert(0, str(site))
        cls.digits = importlib.import_module("digits")

    def test_the_program(self):
        check_scores(np.load(self.folder / "results/0.npy"), IMAGES)

    def test_training_and_calling_on_older_cpus(self):
        self.assertEqual(shared_code(self.folder / "line"), [])
        libraries = ("-E", "LD_LIBRARY_PATH=line/build")
        for cpu in ("Nehalem", "Haswell"):
            (self.folder / "line.safetensors").unlink()
            on_cpu(cpu, "line/build/train", cwd=self.folder)
            self.assertEqual(on_cpu(cpu, *libraries, "caller", cwd=self.folder), "7.00 31.00\n")

    def test_two_c_libraries(self):
        flags = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsanitize=address"]
        for name in ("line", "digits"):
            tree = self.folder / name / "build"
            flags += [f"-I{tree}", f"-Wl,-rpath,{tree}", tree / f"lib{name}.so"]
            rows = run("nm", "-D", "--defined-only", flags[-1]).splitlines()
            self.assertEqual([row for row in rows if f" T {name}_" not in row], [])
        run("gcc", HERE / "two_libraries.c", *flags, "-o", self.folder / "two")
        self.assertEqual(run(self.folder / "two", cwd=self.folder), "")

    def test_python_takes_arrays_of_any_layout(self):
        model = self.digits.Model(threads=2)
        many = np.tile(IMAGES, (100, 1))
        [first] = model(IMAGES)
        for images in (many, many[::-3], np.asfortranarray(many)):
            check_scores(model(images)[0], images)
        check_scores(model(OnlyDLPack(many))[0], many)
        check_scores(first, IMAGES)

    def test_python_threads_share_a_model(self):
        model = self.digits.Model()
        batches = [np.tile(IMAGES * size, (size, 1)) / 40 for size in range(1, 40)]
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            for [scores], images in zip(pool.map(model, batches), batches):
                check_scores(scores, images)

    def test_python_names_mistakes(self):
        model = self.digits.Model()
        for arguments, error, message in [
            ([], TypeError, "takes 1 arrays, but was given 0"),
            ([IMAGES.astype(float)], TypeError, "needs float32, but was given float64"),
            ([IMAGES.tolist()], TypeError, "of type list"),
            ([IMAGES[:, :3]], ValueError, r"\[batch, 64\] was given the shape \[5, 3\]"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                model(*arguments)
        self.assertRaises(FileNotFoundError, model.load, self.folder / "absent")
        self.assertRaises(ValueError, model.load, self.folder / "line.safetensors")
        check_scores(model(IMAGES)[0], IMAGES)

    def test_the_stubs_reach_a_type_checker(self):
        site = {"PYTHONPATH": str(self.folder / "site")}
        (self.folder / "typed.py").write_text("import digits\ndigits.Model()([1])\n")
        with self.assertRaisesRegex(AssertionError, r"typed.py:2: error: .*list\[int\]"):
            run(sys.executable, "-m", "mypy", "typed.py", cwd=self.folder, env=os.environ | site)
