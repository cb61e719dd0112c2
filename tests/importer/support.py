"""Small models in ONNX's text form, and what the importer makes of them."""

import os
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_checks.building import Builder, CheckError, import_model

#: Compiled programs are kept here from run to run.
WORK = Path(os.environ["WEFT_ONNX_WORK"])
_OTHERS = '"ai.onnx.ml": 3, "com.microsoft": 1'


def noise(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).uniform(-1, 1, shape).astype(np.float32)


def model_of(text, opset=18, **initializers):
    """An initializer is an array, a tuple for noise of that shape, or a list of integers."""
    header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1, {_OTHERS}]>'
    model = onnx.parser.parse_model(f"{header} graph {text}")
    for seed, (name, contents) in enumerate(initializers.items()):
        array = noise(*contents, seed=seed) if isinstance(contents, tuple) else np.asarray(contents)
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    return model


def dense_model():
    text = "(float[N, 3] x) => (float[N, 4] y) { y = Gemm<transB = 1>(x, w, b) }"
    return model_of(text, w=(4, 3), b=(4,))


def expected(model, *inputs):
    """By the onnx package's own implementation."""
    names = [each.name for each in model.graph.input]
    return [np.asarray(y) for y in ReferenceEvaluator(model).run(None, dict(zip(names, inputs)))]


def save(model, folder):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "model.onnx"
    path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return path


def programs_of(models):
    """Takes a model and its options by each name, and compiles them all at once."""
    folders = []
    for name, (model, *options) in models.items():
        folder = WORK / "tests" / name
        folders.append(import_model(save(model, folder), folder, *options))
    return dict(zip(models, Builder(WORK).build(folders)))


class ImportTest(unittest.TestCase):
    def setUp(self):
        temporary = tempfile.TemporaryDirectory()
        self.addCleanup(temporary.cleanup)
        self.folder = Path(temporary.name)
        self.output = self.folder / "new" / "output"

    def imported(self, model, *options):
        import_model(save(model, self.folder / "source"), self.output, *options)
        return (self.output / "model.hpp").read_text()

    def refusal(self, model, *options):
        with self.assertRaises(CheckError) as raised:
            self.imported(model, *options)
        self.assertFalse(self.output.parent.exists())
        return str(raised.exception)
