"""Which initializers are trained, and which share a variable."""

import re
import shutil
from pathlib import Path

import numpy as np
from onnx import helper, numpy_helper
from onnx_checks.building import Builder, check_close, compiler, execute, save_inputs

from .support import WORK, ImportTest, expected, model_of, noise

_VARIABLE = re.compile(r'weft::variable<"(.*?)", (?:float|double)[^>]*>\(\)')


def from_pytorch(model, signature=None, **folded_from):
    """With a signature it is as the dynamo exporter writes, and otherwise as TorchScript does."""
    model.producer_name, model.producer_version = "pytorch", "2.10.0"
    if signature:
        lines = (f"p{at}: {kind} target='{name}'" for at, (name, kind) in enumerate(signature))
        key = "pkg.torch.export.ExportedProgram.graph_signature"
        model.graph.metadata_props.add(key=key, value="\n".join(lines))
    for name, parts in folded_from.items():
        key = "pkg.onnxscript.optimizer.folded_from"
        model.graph.value_info.add(name=name).metadata_props.add(key=key, value=str(parts))
    return model


def chain(*nodes, **initializers):
    """Each node is a name, an operator, and the operands that follow the last node's result."""
    model = model_of("(float[2, 2] v0) => (float[2, 2] y) { y = Neg(last) }", **initializers)
    model.graph.node[0].input[0] = f"v{len(nodes)}"
    model.graph.node.extend(
        helper.make_node(operator, [f"v{at}", *operands], [f"v{at + 1}"], name)
        for at, (name, operator, *operands) in enumerate(nodes)
    )
    return model


def with_repeats(model, **originals):
    for name, original in originals.items():
        model.graph.node.append(helper.make_node("Identity", [original], [name]))
    return from_pytorch(model)


class Weights(ImportTest):
    def trained(self, model):
        return sorted(_VARIABLE.findall(self.imported(model)))

    def test_bounds_and_exponents_are_not_trained(self):
        numbers = {"low": 0, "high": 6, "cap": 5, "power": 1.5, "eps": 1e-5, "val_3": 2}
        numbers |= {"value_scale": 3, "constant_gain": 4}
        model = chain(
            ("", "Clip", "low", "high"),
            ("", "Min", "cap"),
            ("", "Pow", "power"),
            *(("", "Mul", name) for name in ("eps", "val_3", "value_scale", "constant_gain")),
            ("", "Add", "mask"),
            **{name: np.float32(number) for name, number in numbers.items()},
            mask=np.float32([0, -1e9]),
        )
        self.assertEqual(self.trained(model), ["constant_gain", "value_scale"])
        self.assertIn("weft::relu6(v0)", (self.output / "model.hpp").read_text())

    def test_the_dynamo_exporter_says_what_is_a_parameter(self):
        model = chain(
            *(("", "Mul", name) for name in ("mean", "tril", "val_1")),
            ("", "Clip", "min_val_cast", "alpha"),
            mean=(2,),
            tril=(2, 2),
            val_1=np.float32([0.25]),
            min_val_cast=np.float32(-2),
            alpha=np.float32(2),
        )
        signature = [("mean", "BUFFER"), ("slope", "PARAMETER"), ("alpha", "PARAMETER")]
        from_pytorch(model, signature, tril=["ones"], val_1=["slope"], min_val_cast=["min_val"])
        self.assertEqual(self.trained(model), ["alpha", "val_1"])

    def test_a_transposed_copy_is_its_original(self):
        table = noise(2, 2)
        nodes = [("/head/MatMul", "MatMul", "onnx::MatMul_7"), ("/Add", "Add", "table")]
        model = from_pytorch(chain(*nodes, table=table, **{"onnx::MatMul_7": table.T}))
        self.assertEqual(self.trained(model), ["table"])
        header = (self.output / "model.hpp").read_text()
        self.assertIn("weft::matmul(v0, weft::transpose<1, 0>(table))", header)
        self.assertNotIn("Note", header)

        model = chain(("", "MatMul", "val_0"), ("", "Add", "w"), w=table, val_0=table.T)
        signature = [("w", "PARAMETER"), ("other", "PARAMETER")]
        for source, names in [("w", ["w"]), ("other", ["val_0", "w"])]:
            del model.graph.value_info[:]
            self.assertEqual(self.trained(from_pytorch(model, signature, val_0=[source])), names)

    def test_a_module_called_twice_is_one_but_equal_modules_are_two(self):
        first, second = "onnx::Add_1", "onnx::Add_2"
        for node, array, names in [
            ("/norm_1/Add", np.zeros(2, np.float32), [first]),
            ("/other/Add", np.zeros(2, np.float32), [first, second]),
            ("/other/Add", noise(2), [first]),
        ]:
            model = chain(("/norm/Add", "Add", first), (node, "Add", second), **{first: array})
            self.assertEqual(self.trained(with_repeats(model, **{second: first})), names)

        nodes = [("/a/Add", "Add", first), ("/b/Add", "Add", second)]
        nodes += [("/a/Mul", "Mul", "a.gain"), ("/b/Mul", "Mul", "b.gain")]
        clones = chain(*nodes, **{first: (2,), "a.gain": (2,)})
        with_repeats(clones, **{second: first, "b.gain": "a.gain"})
        self.assertEqual(self.trained(clones), ["a.gain", "b.gain", first, second])

    def test_two_towers_share_rearranged_weights(self):
        tower = """c{0} = Conv({0}, k)  f{0} = Flatten(c{0})  y{0} = Gemm<transB = 1>(f{0}, fc)"""
        text = f"""(float[N, 1, 3, 3] a, float[N, 1, 3, 3] b) => (float[N, 5] y) {{
            {tower.format("a")}  {tower.format("b")}  y = Sub(ya, yb)
        }}"""
        self.assertEqual(self.trained(model_of(text, k=(2, 1, 2, 2), fc=(5, 8))), ["fc", "k"])

    def test_a_weight_that_is_dequantized_twice(self):
        text = """(float[2, 2] x) => (float[2, 2] y) {
            a = DequantizeLinear(q, scale)  b = DequantizeLinear(q, scale)  t = Transpose(b)
            h = MatMul(x, a)  y = MatMul(h, t)
        }"""
        model = model_of(text, q=np.int8([[1, 2], [3, 4]]), scale=np.float32(0.5))
        self.assertEqual(self.trained(model), ["q"])


def tangled_model():
    """Weights that are small, cut, repeated, padded and shared, and an example of only padding."""
    return model_of(
        """(double[2, 3, 2] x) => (double[2, 3, 2] y) {
            same = Identity(log_std)  std = Exp(same)  a = Div(x, std)  b = Add(a, log_std)
            top = Slice(cut, zero, two)  bottom = Slice(cut, one, three)
            c = MatMul(b, top)  d = MatMul(c, bottom)
            padded = Pad(short, pads)  mirrored = Pad<mode = "edge">(short, pads)
            e = Add(d, padded)  f = Add(e, mirrored)
            twice = Concat<axis = 0>(gain, gain)  g = Mul(f, twice)
            once = LSTM<hidden_size = 2>(g, w, r, bias)  h = Squeeze(once, one)
            again = LSTM<hidden_size = 2>(h, w, r, bias)  i = Squeeze(again, one)
            keys = Transpose<perm = [0, 2, 1]>(g)  scores = MatMul(i, keys)
            masked = Add(scores, mask)  soft = Softmax(masked)  is_empty = IsNaN(soft)
            guarded = Where(is_empty, nought, soft)  y = MatMul(guarded, g)
        }""",
        **{name: noise(*shape).astype(float) for name, shape in TANGLED.items()},
        mask=np.array([[[0, 0, -np.inf]], [[-np.inf] * 3]]),
        nought=0.0,
        zero=[0],
        one=[1],
        two=[2],
        three=[3],
        pads=[1, 0, 1, 0],
    )


TANGLED = {
    "log_std": (2,),
    "cut": (3, 2),
    "short": (1, 2),
    "gain": (1,),
    "w": (1, 8, 2),
    "r": (1, 8, 2),
    "bias": (1, 16),
}


def outputs(model, x):
    with np.errstate(invalid="ignore"):
        return expected(model, x)


def descend(model, x, rate):
    """A step on the mean of the squared output, by central differences of onnx's own results."""

    def loss_with(stored, array):
        stored.CopyFrom(numpy_helper.from_array(array, stored.name))
        return np.mean(outputs(model, x)[0] ** 2)

    tuned = []
    for stored in (each for each in model.graph.initializer if each.name in TANGLED):
        array = numpy_helper.to_array(stored)
        steps = 1e-6 * np.eye(array.size).reshape(-1, *array.shape)
        rises = [loss_with(stored, array + h) - loss_with(stored, array - h) for h in steps]
        loss_with(stored, array)
        tuned.append((stored, array - rate * np.reshape(rises, array.shape) / 2e-6))
    for stored, array in tuned:
        loss_with(stored, array)


class FineTuning(ImportTest):
    def test_a_step_equals_that_of_the_original(self):
        model, x = tangled_model(), 3 * noise(2, 3, 2).astype(float)
        self.assertEqual(sorted(_VARIABLE.findall(self.imported(model))), sorted(TANGLED))
        [program] = Builder(WORK).build([self.output])
        check_close(program(x), outputs(model, x), 0, 1e-12)

        source = shutil.copy(Path(__file__).with_name("descent.cpp.in"), self.output / "step.cpp")
        execute(*compiler(), "-pthread", source, "-o", self.folder / "step")
        weights = self.output / "model.safetensors"
        execute(self.folder / "step", weights, *save_inputs(self.folder, [x]), weights)
        descend(model, x, 0.125)
        check_close(program(x), outputs(model, x), 0, 1e-8)
