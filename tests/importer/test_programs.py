"""Generated programs, compiled and run against the onnx package's own implementation."""

import json
import os
import subprocess
import unittest

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from onnx_checks.building import CheckError, check_close, save_inputs

from .random_models import random_model
from .support import expected, model_of, noise, programs_of

HOSTILE = [
    *('a"b', "back\\", "line\nbreak\r", "*/ #error /*", "??/", "nul\0one", "nul\0two", "${x};]]"),
    *("class", "errno", "NULL", "weft", "inputs", "main", "__metadata__", "a.b", "a_b", "A_B"),
    *("重み\u202e", " ", "{0}%s", "x" * 3000, "not utf-8 @@"),
]


def hostile_model():
    names = iter(HOSTILE[1:])
    nodes, weights, last = [], [], HOSTILE[0]
    for at, name in enumerate(names):
        weights.append(numpy_helper.from_array(noise(2, seed=at), name))
        nodes.append(helper.make_node("Add", [last, name], [name + "\\"], name=name))
        last = name + "\\"
    ports = (
        [helper.make_tensor_value_info(name, 1, ["batch */", 2])] for name in (HOSTILE[0], last)
    )
    return helper.make_model(helper.make_graph(nodes, '")\nmessage(FATAL_ERROR', *ports, weights))


def mixed_model():
    """Several types of input and output, of which some are unused, repeated or passed through."""
    return model_of(
        """(float[2, N] x, float[3] spare, bool[N] mask, int64 shift)
        => (float[2, N] y, int64[N] best, float[2, N] again, bool[N] mask, float[2, 2] w,
            int64 next) {
            wide = Cast<to = 1>(half)  turned = local.Turn<power = 2.0>(x, wide)
            y = Where(mask, turned, x)  again = Identity(y)  w = Identity(wide)
            first = ArgMax<keepdims = 0>(y)  best = Add(first, shift)  next = Neg(shift)
        }
        <domain: "local", opset_import: ["": 18]> Turn <power> (a, m) => (b) {
            product = MatMul(m, a)  b = LeakyRelu<alpha: float = @power>(product)
        }""",
        half=noise(2, 2).astype(np.float16),
    )


def old_model():
    """Opset 8 has attributes where later ones have inputs, and initializers among the inputs."""
    return model_of(
        """(float[N, 2, 2, 3] x, float[2] w) => (float[N, 2, 12] y) {
            a = Pad<pads = [0, 0, 1, 0, 0, 0, 0, 0], value = 0.25>(x)
            b = Slice<starts = [1], ends = [1000], axes = [3]>(a)  c = Clip<min = -0.5>(b)
            d = Upsample<scales = [1.0, 1.0, 1.0, 2.0]>(c)  e = Softmax(d)
            f = Unsqueeze<axes = [1]>(w)  g = Reshape(e, shape)  y = Mul(g, f)
        }""",
        opset=8,
        w=np.array([2, 3], np.float32),
        shape=[0, 2, -1],
    )


def coupled_model():
    return model_of(
        """(float[N, 2] x) => (float[N, 2] y) {
            total = ReduceSum(x, zero)  size = Size(x)  count = Cast<to = 1>(size)
            share = Div(total, count)  y = Sub(x, share)
        }""",
        zero=[0],
    )


def edge_model():
    """With no weights, a GRU halves its state at each step."""
    return model_of(
        """(float[N, 2] v, int32[N] lengths) => (float[N, 2] unit, int32[N] same,
            float[1, N, 2] last) {
            unit = LpNormalization(v)  same = Where(yes, lengths, lowest)
            h = Unsqueeze(v, zero)  x = Concat<axis = 0>(h, h)
            steps, last = GRU<hidden_size = 2>(x, w, w, "", lengths, h)
        }""",
        yes=True,
        lowest=np.int32(-(2**31)),
        zero=[0],
        w=np.zeros((1, 6, 2), np.float32),
    )


def sequence_model():
    """The operators that have no node case of their own."""
    return model_of(
        """(float[N, 3, 2] x) => (float[N, 4, 2] y, int64 count, float[N, 3, 1] norms) {
            rows = SplitToSequence<axis = 1, keepdims = 0>(x)  last = SequenceAt(rows, back)
            longer = SequenceInsert(rows, last, front)  none = SequenceEmpty()
            one = SequenceInsert(none, last)  two = SequenceConstruct(last, last)
            a = SequenceLength(one)  b = SequenceLength(two)  count = Add(a, b)
            y = ConcatFromSequence<axis = 1, new_axis = 1>(longer)  norms = GlobalLpPool<p = 1>(x)
        }""",
        back=-1,
        front=0,
    )


def half_model():
    return model_of(
        """(float[N] x, double[N] wide, int32[N] whole) => (float[N] a, float[N] b, float16[N] c,
            float16[N] d, float16[N] e) {
            half = Cast<to = 10>(x)  a = Cast<to = 1>(half)
            brain = Cast<to = 16>(x)  b = Cast<to = 1>(brain)
            c = Cast<to = 10>(wide)  d = Cast<to = 10>(whole)
            like = Neg(half)  e = CastLike(x, like)
        }"""
    )


def padding_model():
    return model_of(
        """(float[2, 1, 2, 2] q, bool[2, 1, 1, 2] keep) => (float[2, 1, 2, 2] fused,
            float[2, 1, 2, 2] plain, bool[2, 1, 2, 2] is_empty) {
            fused = Attention<scale = 0.0>(q, q, q, keep)
            zero = Sub(q, q)  scores = Where(keep, zero, never)  weights = Softmax(scores)
            plain = MatMul(weights, q)  is_empty = IsNaN(weights)
        }""",
        opset=23,
        never=np.float32(-np.inf),
    )


def norms_model():
    return model_of(
        """(float[N, 2] x) => (float[N] length, float[N, 2] unit, float[N, 2] rms,
            float[N, 2] standard) {
            length = ReduceL2<keepdims = 0>(x, last)  unit = LpNormalization(x)
            rms = RMSNormalization<epsilon = 3.5>(x, ones)
            standard = MeanVarianceNormalization<axes = [1]>(x)
        }""",
        opset=23,
        last=[1],
        ones=np.ones(2, np.float32),
    )


def sparse_pools_model():
    """The strides leave cells over, so that SAME padding is negative."""
    return model_of(
        """(float[1, 1, 6, 10] x) => (float[1, 1, 2, 2] a, float[1, 1, 2, 2] b,
            float[1, 1, 2, 2] c) {
            a = MaxPool<kernel_shape = [1, 1], strides = [3, 5], auto_pad = "SAME_UPPER">(x)
            b = MaxPool<kernel_shape = [1, 1], strides = [3, 5], auto_pad = "SAME_LOWER">(x)
            c = AveragePool<kernel_shape = [1, 2], strides = [3, 5], auto_pad = "SAME_UPPER">(x)
        }"""
    )


def many_inputs_model():
    names = ", ".join(["x", "w"] * 300)
    text = f"y = Sum({names})  z = Concat<axis = 0>({names})"
    return model_of(f"(float[2] x) => (float[2] y, float[1200] z) {{ {text} }}", w=(2,))


class Programs(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.random = [random_model(seed) for seed in range(4 * int(os.environ.get("WEFT_SOAK", 1)))]
        models = {
            "hostile": (hostile_model().SerializeToString().replace(b"@@", b"\xff\xc3"),),
            "mixed": (mixed_model(), "--batch=N", "--rows=2"),
            "old": (old_model(), "--embed", "--rows=1"),
            "edges": (edge_model(),),
            "sequences": (sequence_model(),),
            "half": (half_model(),),
            "padding": (padding_model(),),
            "norms": (norms_model(),),
            "pools": (sparse_pools_model(), "--namespace=index"),
            "many": (many_inputs_model(), "--namespace=time::series", "--embed"),
            "coupled": (coupled_model(), "--rows=3"),
            **{f"random{seed}": (model, "--rows=3") for seed, (model, _) in enumerate(cls.random)},
        }
        cls.programs = programs_of(models)

    def check(self, name, model, *inputs):
        check_close(self.programs[name](*inputs), expected(model, *inputs), 1e-5, 1e-5)

    def test_hostile_names_stay_text(self):
        self.check("hostile", hostile_model(), noise(3, 2))
        folder = self.programs["hostile"].folder
        self.assertTrue((folder / "model.hpp").read_bytes().isascii())
        self.assertNotIn("FATAL_ERROR", (folder / "CMakeLists.txt").read_text())
        checkpoint = (folder / "model.safetensors").read_bytes()
        labels = json.loads(checkpoint[8 : 8 + int.from_bytes(checkpoint[:8], "little")])
        self.assertEqual(len(labels), len(HOSTILE) - 1)
        self.assertLessEqual({*HOSTILE[1:5], "重み\u202e", r"not utf-8 \xff\xc3"}, set(labels))

    def mixed_inputs(self):
        return [noise(2, 5), noise(3), np.array([1, 0, 0, 1, 1], bool), np.array(2**40)]

    def test_several_inputs_and_outputs(self):
        x, _, mask, shift = inputs = self.mixed_inputs()
        w = noise(2, 2).astype(np.float16).astype(np.float32)
        y = np.where(mask, np.where(w @ x < 0, 2 * w @ x, w @ x), x)
        wanted = [y, y.argmax(0) + shift, y, mask, w, np.asarray(-shift)]
        check_close(self.programs["mixed"](*inputs), wanted, 1e-5, 1e-5)

    def test_an_old_opset_with_embedded_weights(self):
        x = noise(2, 2, 2, 3)
        padded = np.pad(x, [(0, 0), (0, 0), (1, 0), (0, 0)], constant_values=0.25)
        powers = np.exp(padded[..., 1:].clip(-0.5).repeat(2, axis=3)).reshape(2, 2, 12)
        y = powers / powers.sum(axis=(1, 2), keepdims=True) * np.array([[2], [3]], np.float32)
        check_close(self.programs["old"](x), [y], 1e-5, 0)
        self.assertFalse((self.programs["old"].folder / "model.safetensors").exists())

    def test_rows_that_affect_each_other_are_never_cut_apart(self):
        self.check("coupled", coupled_model(), noise(3, 2))
        with self.assertRaisesRegex(CheckError, "has 4 rows, but .* at most 3"):
            self.programs["coupled"](noise(4, 2))

    def test_zeros_and_limits(self):
        v, lengths = np.float32([[0, 0], [3, 4], [0, 8]]), np.int32([1, 0, 2])
        unit, last = (
            np.float32([[0, 0], [0.6, 0.8], [0, 1]]),
            np.float32([[[0, 0], [0, 0], [0, 2]]]),
        )
        check_close(self.programs["edges"](v, lengths), [unit, lengths, last], 1e-6, 0)

    def test_a_cast_to_16_bits_rounds(self):
        x = np.float32([0.1, 2049, 2051, 65519, 65520, -1e9, 1e-7, np.nan])
        wide, whole = x.astype(float) + 1e-9, np.int32([0, 2049, 2051, -4099, 7, 65519, 65520, 1])
        bfloat16 = helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16)
        with np.errstate(over="ignore"):
            halves = [each.astype(np.float16) for each in (x, wide, whole, x)]
        halves.insert(1, x.astype(bfloat16))
        wanted = [each.astype(np.float32) for each in halves]
        check_close(self.programs["half"](x, wide, whole), wanted, 0, 0)

    def test_an_example_of_only_padding_attends_to_nothing(self):
        q, keep = noise(2, 1, 2, 2), np.array([1, 0, 0, 0], bool).reshape(2, 1, 1, 2)
        y, is_empty = np.zeros_like(q), np.zeros(q.shape, bool)
        y[0], is_empty[1] = q[0, 0, 0], True
        check_close(self.programs["padding"](q, keep), [y, y, is_empty], 1e-6, 0)

    def test_norms_of_numbers_whose_squares_overflow(self):
        x = np.float32([[3, 4], [3e30, -4e30], [1e20, 1e20]])
        wide = x.astype(float)
        length = np.linalg.norm(wide, axis=1, keepdims=True)
        standard = [[-1, 1], [1, -1], [0, 0]]
        wanted = [length[:, 0], wide / length, wide / np.sqrt(length**2 / 2 + 3.5), standard]
        check_close(self.programs["norms"](x), list(map(np.float32, wanted)), 1e-6, 0)

    def test_pools_start_where_onnx_runtime_does(self):
        x = np.arange(60, dtype=np.float32).reshape(1, 1, 6, 10)
        cells = [[12, 17, 42, 47], [1, 6, 31, 36], [11.5, 16.5, 41.5, 46.5]]
        check_close(self.programs["pools"](x), np.float32(cells).reshape(3, 1, 1, 2, 2), 0, 0)

    def test_hundreds_of_operands(self):
        self.check("many", many_inputs_model(), noise(2, seed=1))

    def test_sequences(self):
        x = noise(2, 3, 2)
        wanted = [x[:, [2, 0, 1, 2]], np.array(3), np.abs(x).sum(2, keepdims=True)]
        check_close(self.programs["sequences"](x), wanted, 1e-6, 0)

    def test_random_layouts(self):
        for seed, (model, x) in enumerate(self.random):
            with self.subTest(seed=seed):
                main = (self.programs[f"random{seed}"].folder / "main.cpp").read_text()
                self.check(f"random{seed}", model, x if "rows = true" in main else x[:3])

    def test_mistakes_on_the_command_line(self):
        program = self.programs["mixed"]
        folder, weights = program.folder, program.folder / "model.safetensors"
        x, *rest = save_inputs(folder, self.mixed_inputs())
        out = ["-o", folder / "never"]

        def file(name, contents):
            if isinstance(contents, bytes):
                (folder / name).write_bytes(contents)
            else:
                np.save(folder / name, contents)
            return folder / name

        for words, status, message in [
            ([], 2, "-o OUT_DIR is missing\nusage: "),
            ([weights, x, *out], 2, 'IN2.npy  "mask": bool [batch]'),
            ([weights, x, *rest, "-o"], 2, "-o needs a directory"),
            ([weights, x, *rest, "--fast", *out], 2, "no option --fast"),
            ([weights, x, *rest, *out, "--threads"], 2, "--threads needs a positive number"),
            ([weights, x, *rest, "--threads=0", *out], 2, "--threads needs a positive number"),
            ([weights, x, *rest, "--repeat", "2x", *out], 2, "--repeat needs a positive number"),
            ([x, x, *rest, *out], 1, 'in0.npy" '),
            ([file("empty", b""), x, *rest, *out], 1, 'empty" '),
            ([file("short", weights.read_bytes()[:-1]), x, *rest, *out], 1, "truncated"),
            ([self.programs["hostile"].folder / weights.name, x, *rest, *out], 1, "has no entry"),
            ([weights, folder / "absent.npy", *rest, *out], 1, "does not exist"),
            ([weights, weights, *rest, *out], 1, ".npy"),
            ([weights, file("cut.npy", x.read_bytes()[:-3]), *rest, *out], 1, "truncated"),
            ([weights, file("flat.npy", noise(10)), *rest, *out], 1, 'input "x": float [2, batch]'),
            ([weights, file("four.npy", noise(2, 4)), *rest, *out], 1, "has a batch of 4, but"),
            ([weights, x, *rest[:2], file("half.npy", np.array(0.5)), *out], 1, "not fit int64"),
            ([weights, x, *rest, "-o", x], 1, "in0.npy"),
        ]:
            with self.subTest(message):
                run = subprocess.run([*program.words, *words], capture_output=True, text=True)
                self.assertEqual(run.returncode, status)
                self.assertIn(message, run.stderr)
                self.assertFalse((folder / "never").exists())

    def test_inputs_as_numpy_saves_them(self):
        x = noise(3, 2)
        for form in (x.astype(np.float64), np.asfortranarray(x), x.astype(">f4")):
            check_close(self.programs["coupled"](form), expected(coupled_model(), x), 0, 1e-6)
