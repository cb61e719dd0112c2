"""A small model of each kind that people export, run at several sizes. The expected values are
those of the onnx package's own implementation, or of NumPy."""

import subprocess
import unittest

import numpy as np
from onnx import helper
from onnx_checks.building import CheckError, Program, check_close, save_inputs

from .support import expected, model_of, noise, programs_of


def integers(*shape, dtype=np.uint8):
    limits = np.iinfo(dtype)
    return np.random.default_rng(shape).integers(limits.min, limits.max + 1, shape, dtype)


def images_model(padding='auto_pad = "SAME_UPPER"'):
    """Strides, pools, resizing and padding on a height and a width."""
    return model_of(
        """(float[N, 2, height, width] x) => (float[] up, float[] wide, float[] cut) {
            a = Conv<strides = [2, 2], PADDING>(x, w)
            b = MaxPool<kernel_shape = [2, 3], strides = [2, 2], ceil_mode = 1>(a)
            shape = Shape(x)  up = Resize<mode = "linear">(b, "", "", shape)
            wide = Resize(b, "", scales)
            padded = Pad<mode = "reflect">(a, pads)  cut = Slice(padded, starts, ends, axes, steps)
        }""".replace("PADDING", padding),
        w=(2, 2, 3, 3),
        scales=np.float32([1, 1, 1, 1.5]),
        pads=[0, 0, 1, 0, 0, 0, 0, 2],
        starts=[-4, 2**62],
        ends=[2**62, 0],
        axes=[2, 3],
        steps=[1, -2],
    )


def skip_model():
    """As in a U-Net, the two lengths agree only if the input's is even."""
    return model_of(
        """(float[1, 1, time] x) => (float[] y) {
            low = MaxPool<kernel_shape = [2], strides = [2]>(x)
            up = ConvTranspose<strides = [2]>(low, w)  y = Concat<axis = 1>(x, up)
        }""",
        w=(1, 1, 2),
    )


def decoder_model():
    """Attention as PyTorch writes it, over earlier keys too. The mask's length has its own name."""
    return model_of(
        """(float[N, 2, time, 3] q, float[N, 2, past, 3] earlier, float[N, 1, 1, total] mask)
        => (float[] y, float[] k) {
            start = Shape<start = 2, end = 3>(earlier)  first = Squeeze(start)
            k = Concat<axis = 2>(earlier, q)  stop = Shape<start = 2, end = 3>(k)
            last = Squeeze(stop)  at = Range(first, last, one)  column = Unsqueeze(at, second)
            places = Slice(table, origin, stop)  sees = LessOrEqual(places, column)
            turned = Transpose<perm = [0, 1, 3, 2]>(k)  products = MatMul(q, turned)
            scaled = Div(products, root)  causal = Where(sees, scaled, never)
            scores = Add(causal, mask)  weights = Softmax(scores)  y = MatMul(weights, k)
        }""",
        one=1,
        second=[1],
        origin=[0],
        table=np.arange(300),
        root=np.float32(1.7),
        never=np.float32(-np.inf),
    )


def quantized_model():
    """What `quantize_dynamic` writes, and the pairs of `quantize_static`."""
    return model_of(
        """(float[N, 3, 5, width] x) => (int32[] product, float[] y) {
            q, s, z = DynamicQuantizeLinear(x)  last = Transpose<perm = [0, 2, 3, 1]>(q)
            product = MatMulInteger(last, matrix, z, matrix_zero)
            a = QuantizeLinear(x, scale, zero)  b = DequantizeLinear(a, scale, zero)
            w = DequantizeLinear<axis = 0>(kernel, scales)
            y = Conv<pads = [1, 1, 1, 1]>(b, w, bias)
        }""",
        opset=19,
        matrix=integers(3, 19),
        matrix_zero=integers(19),
        scale=np.float32(0.01),
        zero=np.int8(-7),
        kernel=integers(4, 3, 3, 3, dtype=np.int8),
        scales=noise(4) / 100,
        bias=(4,),
    )


def runtime_operators_model():
    return model_of(
        """(uint8[N, 3] x) => (uint8[N, 3] total, float[N, 2] y) {
            total = com.microsoft.QLinearAdd(x, half, ten, x, half, "", two, ten)
            y = com.microsoft.QGemm<transB = 1>(x, half, ten, w, two, "", b)
        }""",
        half=np.float32(0.5),
        two=np.float32(2),
        ten=np.uint8(10),
        w=integers(2, 3, dtype=np.int8),
        b=np.int32([5, -5]),
    )


def loops_model():
    return model_of(
        """(float[time, 2] x, float limit)
        => (float[2] state, float[] states, float[2] grown, float[] steps, float[] chosen) {
            state, states = Scan<num_scan_inputs = 1, body = cell (float[2] h, float[2] item)
                => (float[2] next, float[2] out) {
                    mixed = MatMul(h, w)  total = Add(mixed, item)  next = Tanh(total)
                    out = Neg(next) }>(zeros, x)
            size = Abs(state)
            grown, steps = Loop(twenty, yes, size) <body = grow (int64 i, bool c, float[2] v)
                => (bool more, float[2] twice, float[2] old) {
                    twice = Add(v, v)  peak = ReduceMax<keepdims = 0>(twice)
                    more = Less(peak, limit)  old = Identity(v) }>
            is_large = Greater(limit, ten)
            chosen = If(is_large) <
                then_branch = up () => (float[] t) {
                    t = Loop(six, "", x) <body = add (int64 j, bool d, float[] u)
                        => (bool e, float[] sum) { sum = Add(u, state)  e = Identity(d) }> },
                else_branch = down () => (float[] f) { f = Neg(x) }>
        }""",
        w=(2, 2),
        zeros=np.zeros(2, np.float32),
        twenty=20,
        six=6,
        yes=True,
        ten=np.float32(10),
    )


def recurrent_model():
    """As tf2onnx writes a Keras layer: only the condition bounds the loop."""
    return model_of(
        """(float[time, 2] x) => (float[2] mean, float[2] last) {
            shape = Shape(x)  length = Gather(shape, zero)  starts = Less(zero, length)
            n, h, all = Loop("", starts, zero, first) <body = step (int64 i, bool c, int64 t,
                float[2] old) => (bool more, int64 after, float[2] new, float[2] out) {
                    item = Gather(x, t)  mixed = Sub(item, old)  new = Tanh(mixed)
                    out = Identity(new)  after = Add(t, one)  more = Less(after, length) }>
            mean = ReduceMean<keepdims = 0>(all, axes)  last = Gather(all, back)
        }""",
        zero=0,
        one=1,
        back=-1,
        axes=[0],
        first=np.zeros(2, np.float32),
    )


def signals_model():
    return model_of(
        """(float[N, 2, depth, 4, 5] volume, float[N, samples, 1] sound)
        => (float[] pooled, float[] spectrum) {
            a = Conv<pads = [1, 0, 1, 1, 0, 1], strides = [2, 1, 1], group = 2>(volume, w)
            pooled = AveragePool<kernel_shape = [2, 2, 2]>(a)
            spectrum = STFT(sound, step, window, length)
        }""",
        w=(4, 1, 3, 2, 3),
        step=5,
        window=(12,),
        length=12,
    )


def detector_model():
    return model_of(
        """(float[1, count, 4] boxes, float[1, 2, count] scores) => (float[] best, int64[] where) {
            found = NonMaxSuppression(boxes, scores, most, overlap, least)
            at = Gather<axis = 1>(found, two)  first = Slice(at, zero, most)
            best = Gather<axis = 1>(boxes, first)
            is_high = Greater(scores, least)  where = NonZero(is_high)
        }""",
        most=[3],
        overlap=np.float32([0.1]),
        least=np.float32([0.2]),
        two=2,
        zero=[0],
    )


def classical_model():
    """The second tree has a split for each relation. Its leaves are 5 to 9."""
    model = model_of(
        """(float[N, 2] x) => (string[N] label, float[] shares, float[N, 1] votes) {
            scaled = ai.onnx.ml.Scaler<offset = [1.0, 0.0], scale = [2.0, -1.0]>(x)
            label, p = ai.onnx.ml.LinearClassifier<classlabels_strings = ["no", "yes"],
                coefficients = [1.0, 2.0, -1.0, 0.5], intercepts = [0.0, 1.0],
                post_transform = "SOFTMAX">(scaled)
            shares = ai.onnx.ml.ZipMap<classlabels_strings = ["no", "yes"]>(p)
        }"""
    )
    relations = [f"BRANCH_{each}" for each in ("EQ", "LT", "GT", "LEQ")]
    trees = helper.make_node(
        "TreeEnsembleRegressor",
        ["x"],
        ["votes"],
        domain="ai.onnx.ml",
        n_targets=1,
        base_values=[100.0],
        nodes_treeids=[0] + [1] * 9,
        nodes_nodeids=[0, 4, 3, 2, 1, 5, 6, 7, 8, 9],
        nodes_modes=["LEAF", *relations, *["LEAF"] * 5],
        nodes_featureids=[0, 0, 0, 1, 1, 0, 0, 0, 0, 0],
        nodes_values=[0.0, 3, 0, 5, 1, 0, 0, 0, 0, 0],
        nodes_truenodeids=[0, 5, 6, 7, 8, 0, 0, 0, 0, 0],
        nodes_falsenodeids=[0, 3, 2, 1, 9, 0, 0, 0, 0, 0],
        nodes_missing_value_tracks_true=[0, 0, 0, 0, 1, 0, 0, 0, 0, 0],
        target_treeids=[0, 1, 1, 1, 1, 1],
        target_nodeids=[0, 5, 6, 7, 8, 9],
        target_ids=[0] * 6,
        target_weights=[10.0, 5, 6, 7, 8, 9],
    )
    model.graph.node.append(trees)
    return model


def large_model():
    """Its weights are too many for a literal, and its product is worth threads."""
    return model_of("(float[N, 600] x) => (float[N, 500] y) { y = MatMul(x, w) }", w=(600, 500))


MODELS = {
    "images": images_model,
    "skip": skip_model,
    "decoder": decoder_model,
    "quantized": quantized_model,
    "runtime_operators": runtime_operators_model,
    "loops": loops_model,
    "recurrent": recurrent_model,
    "signals": signals_model,
    "detector": detector_model,
    "classical": classical_model,
}


class Kinds(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        models = {name: (make(),) for name, make in MODELS.items()}
        cls.programs = programs_of({**models, "large": (large_model(), "--embed")})

    def check(self, name, *inputs):
        check_close(self.programs[name](*inputs), expected(MODELS[name](), *inputs), 1e-5, 1e-5)

    def header(self, name):
        return (self.programs[name].folder / "model.hpp").read_text()

    def test_images_of_any_size(self):
        for batch, height, width in [(1, 3, 5), (2, 16, 9), (3, 11, 14)]:
            # onnx's own implementation takes the padding from the wrong axes.
            x, model = (
                noise(batch, 2, height, width),
                images_model(f"pads = [{height % 2}, {width % 2}, 1, 1]"),
            )
            check_close(self.programs["images"](x), expected(model, x), 1e-5, 1e-5)

    def test_sizes_that_must_agree_are_checked(self):
        self.check("skip", noise(1, 1, 6))
        with self.assertRaisesRegex(CheckError, "an axis of size 7, but it has size 6"):
            self.programs["skip"](noise(1, 1, 7))
        with self.assertRaisesRegex(CheckError, "size 2 or more, but it has size 1"):
            self.programs["skip"](noise(1, 1, 1))

    def test_a_decoder_with_past_keys(self):
        for time, past in [(5, 0), (1, 7), (110, 103)]:
            self.check(
                "decoder", noise(2, 2, time, 3), noise(2, 2, past, 3), noise(2, 1, 1, past + time)
            )
        self.assertIn("weft::attention", self.header("decoder"))
        self.assertIn("the size total to equal past + time", self.header("decoder"))
        for time, total, message in [
            (2, 4, "feeds disagree on the size"),
            (300, 301, "slice needs"),
        ]:
            with self.assertRaisesRegex(CheckError, message):
                self.programs["decoder"](
                    noise(1, 2, time, 3), noise(1, 2, 1, 3), noise(1, 1, 1, total)
                )

    def test_quantized_products_are_in_integers(self):
        self.check("quantized", noise(2, 3, 5, 7))
        self.assertIn("weft::integer_matmul", self.header("quantized"))
        self.assertIn("weft::integer_conv2d", self.header("quantized"))

    def test_onnx_runtimes_own_operators(self):
        x = integers(4, 3)
        total = np.clip(np.rint((x - 5.0) / 2) + 10, 0, 255).astype(np.uint8)
        y = (x - 10.0) @ integers(2, 3, dtype=np.int8).T + [5, -5]
        check_close(self.programs["runtime_operators"](x), [total, y.astype(np.float32)], 0, 0)

    def test_loops_and_branches_on_values(self):
        x, w = noise(4, 2), noise(2, 2)
        states = [np.zeros(2, np.float32)]
        for item in x:
            states.append(np.tanh(states[-1] @ w + item))
        for limit in (0.01, 5, 300, 1e30):
            steps = [np.abs(states[-1])]
            while len(steps) == 1 or (steps[-1].max() < limit and len(steps) <= 20):
                steps.append(2 * steps[-1])
            chosen = x + 6 * states[-1] if limit > 10 else -x
            wanted = [states[-1], -np.stack(states[1:]), steps[-1], np.stack(steps[:-1]), chosen]
            check_close(self.programs["loops"](x, np.float32(limit)), wanted, 1e-5, 1e-5)

    def test_a_loop_that_its_condition_bounds(self):
        for time in (1, 9):
            x, states = noise(time, 2), [np.zeros(2, np.float32)]
            for item in x:
                states.append(np.tanh(item - states[-1]))
            check_close(
                self.programs["recurrent"](x), [np.mean(states[1:], 0), states[-1]], 0, 1e-6
            )

    def test_volumes_and_spectra(self):
        for depth, samples in [(3, 12), (8, 51)]:
            self.check("signals", noise(2, 2, depth, 4, 5), noise(2, samples, 1))

    def test_results_whose_length_depends_on_values(self):
        for count in (2, 30):
            corners = np.sort(noise(1, count, 2, 2), 2).reshape(1, count, 4)
            self.check("detector", corners, noise(1, 2, count))
        nothing = self.programs["detector"](noise(1, 5, 4), noise(1, 2, 5) - 2)
        self.assertEqual([each.shape for each in nothing], [(1, 0, 4), (3, 0)])

    def test_scikit_learns_operators(self):
        x = np.float32([[3, 0], [-1, 0], [0, 6], [1, 5], [1, 1], [1, np.nan]])
        label, shares, votes = self.programs["classical"](x)
        powers = np.exp((x - [1, 0]) * [2, -1] @ np.array([[1, -1], [2, 0.5]]) + [0, 1])
        np.testing.assert_allclose(shares, powers / powers.sum(1, keepdims=True), 1e-5)
        np.testing.assert_array_equal(label[:5], powers[:5].argmax(1))
        np.testing.assert_array_equal(votes[:, 0], [115, 116, 117, 119, 118, 118])
        self.assertIn('its position among "no", "yes"', self.header("classical"))

    def test_large_weights_are_embedded_as_bytes_and_run_on_threads(self):
        program, x = self.programs["large"], noise(7, 600)
        self.assertLess((program.folder / "weights.hpp").stat().st_size, 2000)
        check_close(program(x), expected(large_model(), x), 0, 1e-4)
        check_close(Program(program.folder, [*program.words, "--threads", 3])(x), program(x), 0, 0)
        words = [
            *program.words,
            *save_inputs(program.folder, [x]),
            "-o",
            program.folder,
            "--repeat=1",
        ]
        self.assertRegex(subprocess.check_output(words, text=True), r"^\d+\.\d+ ms\n$")
