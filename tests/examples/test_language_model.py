"""examples/language_model on a tiny model, against what tools/pytorch-reference has recorded."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MODEL = ROOT / "tests/data/pytorch/llama"
EXPECTED = json.loads((MODEL / "expected.json").read_text())
PROMPT = next(iter(EXPECTED["tokens"]))
OUTPUT = Path(os.environ["WEFT_EXAMPLE_OUTPUT"])


def build(folder, *options):
    command = [sys.executable, ROOT / "examples/language_model/build.py", folder, "-o", OUTPUT]
    return subprocess.run([*command, *options], capture_output=True, errors="replace", check=False)


def run(command, text, *options):
    words = [OUTPUT / "language_model", command, OUTPUT / "weights.safetensors", *options]
    return subprocess.run(words, input=text.encode(), capture_output=True, check=False)


class LanguageModel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.built = build(MODEL, "--capacity", "64", "--prompt", PROMPT)

    def test_one_command_gives_the_greedy_text(self):
        self.assertEqual(self.built.returncode, 0, self.built.stderr)
        self.assertEqual(self.built.stdout, PROMPT + EXPECTED["greedy"] + "\n")

    def test_tokens_are_those_of_hugging_face(self):
        for text, tokens in EXPECTED["tokens"].items():
            self.assertEqual(list(map(int, run("tokenize", text).stdout.split())), tokens)

    def test_a_text_beyond_the_capacity_is_an_error(self):
        done = run("generate", PROMPT * 2)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"is full: it holds 64 positions", done.stderr)

    def test_another_architecture_is_refused(self):
        with tempfile.TemporaryDirectory() as scratch:
            config = Path(shutil.copytree(MODEL, Path(scratch) / "model")) / "config.json"
            config.write_text(json.dumps(json.loads(config.read_text()) | {"attention_bias": True}))
            self.assertIn("has attention_bias = True", build(config.parent).stderr)


if __name__ == "__main__":
    unittest.main()
