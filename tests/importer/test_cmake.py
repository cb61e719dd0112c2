"""One small whole model, built as users do: from an installed weft, pip and a checkout."""

import shutil
import sys
from pathlib import Path

import numpy as np
from onnx import numpy_helper
from onnx_checks.building import JOBS, ROOT, WARNINGS, CheckError, check_close, execute, save_inputs

from .support import ImportTest, dense_model, expected, model_of, noise, save

TRAINED = ["w", "gamma", "beta", "fc", "bias"]


def small_model():
    text = """(float[N, 2, side, side] x) => (float[N, 2] y) {
        a = Conv<strides = [2, 2]>(x, w)  b = BatchNormalization(a, gamma, beta, mean, variance)
        c = Tanh(b)  d = Flatten(c)  y = Gemm<transB = 1>(d, fc, bias)
    }"""
    statistics = {"gamma": (3,), "beta": (3,), "mean": (3,), "variance": noise(3) + 2}
    return model_of(text, w=(3, 2, 2, 2), **statistics, fc=(2, 12), bias=(2,))


def after_one_step(x, rate):
    """The model after a step of descent on the mean of its squared outputs, by differences."""
    model = small_model()
    weights = {
        each.name: numpy_helper.to_array(each).astype(np.float64)
        for each in model.graph.initializer
    }

    def loss():
        patches = x.reshape(len(x), 2, 2, 2, 2, 2)
        w, gamma, beta, mean, variance, fc, bias = weights.values()
        maps = (np.einsum("ncyixj,fcij->nyxf", patches, w) - mean) / np.sqrt(variance + 1e-5)
        features = np.tanh(maps * gamma + beta).transpose(0, 3, 1, 2).reshape(len(x), -1)
        return np.mean((features @ fc.T + bias) ** 2)

    for stored in (each for each in model.graph.initializer if each.name in TRAINED):
        array = weights[stored.name]
        tuned = array.copy()
        for at in np.ndindex(array.shape):
            here, old = loss(), array[at]
            array[at] = old + 1e-7
            tuned[at] -= rate * (loss() - here) / 1e-7
            array[at] = old
        stored.CopyFrom(numpy_helper.from_array(tuned.astype(np.float32), stored.name))
    return model


class CMake(ImportTest):
    def project(self, body):
        source = self.folder / "a project"
        source.mkdir(exist_ok=True)
        start = "cmake_minimum_required(VERSION 3.21)\nproject(user LANGUAGES CXX)\n"
        (source / "CMakeLists.txt").write_text(start + body)
        return source

    def configure(self, source, *options):
        tree = self.folder / f"build of {source.name}"
        flags = f"-DCMAKE_CXX_FLAGS={' '.join(WARNINGS)}"
        # Each unit costs a compilation, so a test asks for those that it needs.
        settings = (f"-DWEFT_PYTHON={sys.executable}", "-DWEFT_UNITS=")
        execute("cmake", "-S", source, "-B", tree, flags, *settings, *options)
        return tree

    def test_from_an_installed_prefix(self):
        parts = (f"-DWEFT_BUILD_{part}=OFF" for part in ("TESTS", "EXAMPLES", "BENCHMARKS"))
        execute(
            "cmake", "--install", self.configure(ROOT, *parts), "--prefix", self.folder / "first"
        )
        prefix = (self.folder / "first").rename(self.folder / "moved prefix")
        source = self.project(
            "find_package(weft 0.1 REQUIRED)\n"
            "weft_add_model(small model.onnx DIMS side=4)\n"
            "add_executable(tuning tuning.cpp)\n"
            "target_link_libraries(tuning weft::weft)\n"
            "weft_add_model(tuning model.onnx NAMESPACE net DIMS side=4)\n"
        )
        save(small_model(), source)
        shutil.copy(Path(__file__).with_name("tuning.cpp.in"), source / "tuning.cpp")
        tree = self.configure(source, f"-DCMAKE_PREFIX_PATH={prefix}")
        execute("cmake", "--build", tree, "--parallel", JOBS)

        x = noise(3, 2, 4, 4)
        [inputs] = save_inputs(tree, [x])
        execute(tree / "small", tree / "small.safetensors", inputs, "-o", tree)
        execute(tree / "tuning", tree / "tuning_onnx/net/model.safetensors", inputs, tree)
        execute(tree / "small", tree / "tuned.safetensors", inputs, "-o", tree / "tuned")
        for name in ("0.npy", "served.npy", "frozen.npy"):
            check_close([np.load(tree / name)], expected(small_model(), x), 0, 1e-5)
        check_close([np.load(tree / "tuned/0.npy")], expected(after_one_step(x, 0.125), x), 0, 1e-5)

        # The project that the installed importer writes finds that same weft.
        execute(
            sys.executable,
            prefix / "bin/weft-import",
            source / "model.onnx",
            "--dim=side=4",
            "-o",
            self.output,
        )
        self.assertIn(
            f"weft_DIR:PATH={prefix}", (self.configure(self.output) / "CMakeCache.txt").read_text()
        )

    def test_from_pip(self):
        site = self.folder / "site packages"
        offline = ("--no-index", "--no-deps", "--no-build-isolation")
        execute(sys.executable, "-m", "pip", "install", *offline, "--target", site, ROOT)
        model = save(dense_model(), self.folder)
        execute("env", f"PYTHONPATH={site}", site / "bin/weft-import", model, "-o", self.output)
        tree = self.configure(self.output, "-DCMAKE_BUILD_TYPE=Debug")
        self.assertIn(f"WEFT_SOURCE_DIR:PATH={site}", (tree / "CMakeCache.txt").read_text())
        execute("cmake", "--build", tree)

        x = noise(2, 3)
        weights = self.output / "model.safetensors"
        execute(tree / "model", weights, *save_inputs(tree, [x]), "-o", tree)
        check_close([np.load(tree / "0.npy")], expected(dense_model(), x), 0, 1e-6)

    def test_an_old_onnx_is_named(self):
        (self.folder / "onnx.py").write_text('__version__ = "1.12.0"')
        with self.assertRaisesRegex(CheckError, "onnx 1.19 or later, but .* has 1.12.0"):
            execute("env", f"PYTHONPATH={self.folder}", sys.executable, ROOT / "tools/weft-import")

    def test_from_a_checkout(self):
        source = self.project(
            f'add_subdirectory("{ROOT}" weft)\nweft_add_model(dense model.onnx EMBED)\n'
        )
        model = dense_model()
        weights = model.graph.initializer[0]
        (source / "w.bin").write_bytes(weights.raw_data)
        weights.ClearField("raw_data")
        weights.data_location = weights.EXTERNAL
        weights.external_data.add(key="location", value="w.bin")
        save(model, source)
        tree = self.configure(source, "-DWEFT_UNITS=avx2")
        execute("cmake", "--build", tree)
        x = noise(2, 3)
        execute(tree / "dense", *save_inputs(tree, [x]), "-o", tree)
        check_close([np.load(tree / "0.npy")], expected(dense_model(), x), 0, 1e-6)

        import_again = ["cmake", "--build", tree, "--target", "dense_model_import"]
        self.assertNotIn("Importing", execute(*import_again))
        (source / "w.bin").write_bytes(bytes(48))
        self.assertIn("Importing", execute(*import_again))
