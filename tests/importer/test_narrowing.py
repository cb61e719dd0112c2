"""--weights, whose files the C++ side reads by its own account of the format."""

import numpy as np

from .support import ImportTest, expected, model_of, programs_of


def tied_model():
    text = """(int64[N] words) => (float[N, 75] rows, float[N, 21] scores) {
        rows = Gather(table, words)
        hidden = Gemm<transB = 1>(rows, w, b)
        turned = Transpose(table)
        scores = MatMul(hidden, turned)
    }"""
    return model_of(text, table=(21, 75), w=(75, 75), b=(75,))


class Narrowing(ImportTest):
    def test_each_format_is_as_exact_as_its_bits(self):
        errors = {"bfloat16": 0.004, "int8": 0.01, "int4": 0.11}
        programs = programs_of({f"as_{each}": (tied_model(), "--weights", each) for each in errors})
        words = np.array([20, 0, 7, 7, 16])
        for form, bound in errors.items():
            for found, wanted in zip(programs[f"as_{form}"](words), expected(tied_model(), words)):
                error = np.linalg.norm(found - wanted) / np.linalg.norm(wanted)
                self.assertTrue(bound / 5 < error < bound, (form, error))

    def test_a_tied_table_is_kept_once(self):
        header = self.imported(tied_model(), "--weights", "int4")
        self.assertEqual(header.count("narrow_matrix<"), 2)
        self.assertLess((self.output / "model.safetensors").stat().st_size, (21 + 75) * 75)

    def test_nothing_is_narrowed_unasked_and_a_request_without_effect_is_noted(self):
        self.assertNotIn("narrow", self.imported(tied_model()))
        small = model_of("(float[N, 3] x) => (float[N, 4] y) { y = MatMul(x, w) }", w=(3, 4))
        self.assertIn(
            "no matrix of floats to keep as int8", self.imported(small, "--weights", "int8")
        )
