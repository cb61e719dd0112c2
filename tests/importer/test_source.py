"""How the generated source reads: names, layouts, variables and folded shapes."""

import re
import subprocess
from pathlib import Path

import numpy as np
from onnx_checks.building import compiler, execute
from weft_import.naming import Identifiers, is_namespace
from weft_import.project import cmake_text

from .support import ImportTest, dense_model, model_of


class Source(ImportTest):
    def test_a_dense_layer(self):
        self.assertIn(
            'inline constexpr auto x = weft::placeholder<"x", float, weft::dynamic, 3>();\n\n'
            'inline constexpr auto w = weft::variable<"w", float, 3, 4>();\n'
            'inline constexpr auto b = weft::variable<"b", float, 4>();\n'
            "inline constexpr auto y = weft::matmul(x, w) + b;\n",
            self.imported(dense_model()),
        )

    def test_an_image_is_transposed_once(self):
        text = """(float[N, 3, 6, 6] x) => (float[N, 5] y) {
            a = Conv(x, w)  b = Relu(a)  c = Concat<axis = 1>(a, b)  d = Mul(c, scale)
            e = MaxPool<kernel_shape = [2, 2]>(d)  f = Flatten(e)  y = Gemm<transB = 1>(f, fc)
        }"""
        header = self.imported(model_of(text, w=(4, 3, 3, 3), scale=(8, 1, 1), fc=(5, 72)))
        self.assertEqual(re.findall(r"transpose<.*?\)", header), ["transpose<0, 2, 3, 1>(x)"])

    def test_transposes_around_a_convolution_cancel(self):
        text = """(float[unk__1, 6, 6, 3] x) => (float[unk__2, 4, 4, 4] y) {
            a = Transpose<perm = [0, 3, 1, 2]>(x)  b = Conv(a, w)  c = Relu(b)
            y = Transpose<perm = [0, 2, 3, 1]>(c)
        }"""
        self.assertNotIn("transpose", self.imported(model_of(text, w=(4, 3, 3, 3))))

    def test_shape_arithmetic_is_folded(self):
        text = """(float[N, 6, 8] x) => (float[?, 6, 2] y) {
            shape = Shape(x)  batch = Gather(shape, zero)  rows = Mul(batch, four)
            rest = Slice(shape, one, two)  new = Concat<axis = 0>(rows, rest, open)
            y = Reshape(x, new)
        }"""
        header = self.imported(model_of(text, zero=[0], one=[1], two=[2], four=[4], open=[-1]))
        self.assertIn("auto y = weft::reshape<4 * weft::dynamic, 6, 2>(x);", header)
        self.assertEqual(header.count("inline constexpr"), 4)

    def test_shapes_may_pass_through_real_numbers(self):
        text = """(float[N, 10] x) => (float[?, 7] y) {
            shape = Shape(x)  real = Cast<to = 1>(shape)  scaled = Mul(real, scales)
            low = Floor(scaled)  whole = Cast<to = 7>(low)  sizes = Abs(whole)
            first = Slice(x, zero, one, one)  y = Expand(first, sizes)
        }"""
        scales = np.array([1, 0.7], np.float32)
        header = self.imported(model_of(text, scales=scales, zero=[0], one=[1]))
        self.assertIn("weft::broadcast_to<weft::dynamic, 7>(first)", header)

    def test_the_zeros_of_opset_8(self):
        text = """(float[N, 3] x) => (float[N, 3] y) {
            shape = Shape(x)  z = ConstantFill<input_as_shape = 1, dtype = 1, value = 2.0>(shape)
            y = Sub(z, x)
        }"""
        header = self.imported(model_of(text, opset=8))
        self.assertIn("weft::broadcast_to<weft::dynamic, 3>(weft::scalar<2.0F>)", header)

    def test_tied_weights_are_one_variable(self):
        text = """(int64[N] x) => (float[N, 9] y) {
            a = Gather(table, x)  turned = Transpose(table)  y = MatMul(a, turned)
        }"""
        self.assertEqual(self.imported(model_of(text, table=(9, 4))).count("weft::variable"), 1)

    def test_every_weight_is_accounted_for(self):
        text = """(float[N, 1, 2, 2] x) => (float[N, 1, 4, 4] y) {
            a = BatchNormalization(x, gamma, beta, mean, variance)  b = Mul(a, temperature)
            c = Mul(b, val_3)  y = Resize(c, "", scales)
        }"""
        statistics = {
            name: np.ones(1, np.float32) for name in ("gamma", "beta", "mean", "variance")
        }
        numbers = {"temperature": np.float32(1), "val_3": np.float32(0.5)}
        scales = np.array([1, 1, 2, 2], np.float32)
        header = self.imported(model_of(text, **statistics, **numbers, scales=scales, spare=(7,)))
        for line in [
            '"gamma", float, 1>()',
            '"variance", float, 1>(weft::untrainable)',
            '"temperature", float>()',
            "* 0.5_w",
            'no output depends on the initializer "spare"',
            'the initializer "scales" serves as a setting',
        ]:
            self.assertIn(line, header)

    def test_a_deep_model_needs_no_recursion(self):
        nodes = " ".join(f"v{i + 1} = Neg(v{i})" for i in range(1500))
        self.imported(model_of(f"(float[N] v0) => (float[N] v1500) {{ {nodes} }}"))

    def test_a_batch_is_cut_only_if_its_rows_are_independent(self):
        for nodes, is_cut in [
            ("y = Softmax<axis = 1>(x)", True),
            ("y = Softmax<axis = 0>(x)", False),
            ("m = ReduceMean(x, zero) y = Sub(x, m)", False),
            ("t = Transpose(x) g = MatMul(x, t) y = MatMul(g, x)", False),
            ("s = Shape(x) f = Reshape(x, pairs) a = Softmax(f) y = Reshape(a, s)", True),
            ("s = Shape(x) t = Transpose(x) y = Reshape(t, s)", False),
            ("n = Size(x) c = Cast<to = 1>(n) y = Div(x, c)", False),
        ]:
            text = f"(float[N, 4] x) => (float[N, 4] y) {{ {nodes} }}"
            self.imported(model_of(text, zero=[0], pairs=[-1, 2]))
            self.assertEqual("rows = true" in (self.output / "main.cpp").read_text(), is_cut, nodes)


class Names(ImportTest):
    def test_identifiers_resemble_the_names(self):
        names = [
            "/layer1/layer1.0/fc/MatMul_output_0",
            "dense/BiasAdd:0",
            "int",
            "a.b",
            "a_b",
            "7",
            "",
        ]
        self.assertEqual(
            list(map(Identifiers([]).new, names)),
            ["layer1_0_fc_matmul", "dense_bias_add", "int_2", "a_b", "a_b_2", "value_7", "value"],
        )

    def test_no_identifier_is_a_macro(self):
        source = self.folder / "macros.cpp"
        source.write_text("#include <csignal>\n#include <weft/cli.hpp>\n")
        listing = execute(*compiler(), "-std=gnu++20", "-dM", "-E", source)
        macros = set(re.findall(r"^#define (\w+)(?!\(|\w)", listing, re.M))
        self.assertIn("errno", macros)
        self.assertEqual(macros & set(map(Identifiers([]).new, macros)), set())

    def test_a_namespace_is_no_macro_or_type(self):
        for name in ("EOF", "net::NULL", "EINVAL", "tm", "size_t", "int", "a b"):
            self.assertFalse(is_namespace(name), name)
        for name in ("index", "BERT", "net::tm"):
            self.assertTrue(is_namespace(name), name)

    def test_a_path_stays_text_in_cmake(self):
        path = Path('/a "b"/${c}/;#/]]/]=]/\\n/]=')
        script = self.folder / "show.cmake"
        script.write_text(f"message({cmake_text(path)})")
        shown = subprocess.run(["cmake", "-P", script], capture_output=True, text=True, check=True)
        self.assertEqual(shown.stderr, f"{path}\n")
