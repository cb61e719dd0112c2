"""Damaged models, external data, and what a failed import leaves behind."""

import errno
import random
import shutil
from pathlib import Path
from unittest import mock

from onnx import TensorProto
from onnx_checks.building import CheckError, import_model

from .support import ImportTest, dense_model, model_of, save


class Damage(ImportTest):
    def test_every_truncation_is_called_one(self):
        model = dense_model()
        del model.opset_import[1:]
        whole = model.SerializeToString()
        for length in range(len(whole)):
            self.assertIn("truncated, or is not an ONNX model", self.refusal(whole[:length]))

    def test_other_formats(self):
        for contents, cause in [
            (b"PK\x03\x04" + bytes(40), "export it to ONNX"),
            (b"version https://git-lfs.example/spec/v1\n", "git lfs pull"),
            (b'{"layers": []}', "not an ONNX model"),
            (dense_model().graph.initializer[0].SerializeToString(), "not an ONNX model"),
        ]:
            self.assertIn(cause, self.refusal(contents))

    def test_a_tensor_shorter_than_its_shape(self):
        model = dense_model()
        model.graph.initializer[0].raw_data = bytes(8)
        self.assertIn('the tensor "w" is damaged', self.refusal(model))

    @mock.patch("weft_import.translation.inferred_values", lambda _: [])  # It is slow to start.
    def test_changed_bytes_give_a_message_or_a_model(self):
        whole = model_of(
            """(float[N, 2, 4, 4] x) => (float[N, 8] y) {
                c = Conv<pads = [1, 1, 1, 1]>(x, w)
                p = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(c)
                y = Reshape(p, shape)
            }""",
            w=(2, 2, 1, 1),
            shape=[0, -1],
        ).SerializeToString()
        generator, refused = random.Random(1), 0
        for _ in range(400):
            changed = bytearray(whole)
            changed[generator.randrange(len(whole))] = generator.randrange(256)
            try:
                self.imported(bytes(changed))
            except CheckError:
                refused += 1
        self.assertTrue(0 < refused < 400)


class ExternalData(ImportTest):
    def with_external_weights(self, location, **entries):
        model = dense_model()
        weights = model.graph.initializer[0]
        (self.folder / "source" / "data").mkdir(parents=True, exist_ok=True)
        for name in ("outside.bin", "source/data/inside.bin"):
            (self.folder / name).write_bytes(b"head" + weights.raw_data)
        weights.ClearField("raw_data")
        weights.data_location = TensorProto.EXTERNAL
        for key, value in {"location": location, "offset": "4", **entries}.items():
            weights.external_data.add(key=key, value=value)
        return model

    def test_it_gives_the_same_weights(self):
        self.imported(dense_model())
        weights = (self.output / "model.safetensors").read_bytes()
        self.imported(self.with_external_weights("data/inside.bin"), "--depfile")
        self.assertEqual((self.output / "model.safetensors").read_bytes(), weights)
        self.assertIn("data/inside.bin", (self.output / "model.d").read_text())

    def test_it_must_lie_in_the_folder(self):
        (self.folder / "source").mkdir()
        (self.folder / "source" / "file").symlink_to("../outside.bin")
        (self.folder / "source" / "up").symlink_to("..")
        absolute = [str(self.folder / name) for name in ("outside.bin", "source/data/inside.bin")]
        for location in [
            "../outside.bin",
            "data/../../outside.bin",
            "file",
            "up/outside.bin",
            *absolute,
        ]:
            message = self.refusal(self.with_external_weights(location))
            self.assertIn("inside the model's folder", message)

    def test_the_links_of_the_hugging_face_cache(self):
        blobs, snapshot = self.folder / "source" / "data", self.folder / "snapshots" / "main"
        snapshot.mkdir(parents=True)
        (snapshot / "model.onnx").symlink_to("../../source/data/model.onnx")
        (snapshot / "weights").symlink_to("../../source/data/inside.bin")
        (snapshot / "escape").symlink_to("../../outside.bin")
        for location in ("escape", "../../source/data/inside.bin"):
            save(self.with_external_weights(location), blobs)
            with self.assertRaisesRegex(CheckError, "inside the model's folder"):
                import_model(snapshot / "model.onnx", self.output)
        save(self.with_external_weights("weights"), blobs)
        linked = import_model(snapshot / "model.onnx", self.folder / "linked")
        self.imported(dense_model())
        self.assertEqual(
            *((each / "model.safetensors").read_bytes() for each in (linked, self.output))
        )

    def test_even_if_nothing_uses_it(self):
        model = self.with_external_weights("../outside.bin")
        model.graph.node[0].input[1] = "x"
        self.assertIn("inside the model's folder", self.refusal(model))

    def test_missing_or_short_data(self):
        for location in ("absent.bin", "data", "x" * 300):
            self.assertIn("is missing", self.refusal(self.with_external_weights(location)))
        for entries in [{"length": "49"}, {"length": "44"}, {"offset": "-4"}, {"offset": "many"}]:
            model = self.with_external_weights("data/inside.bin", **entries)
            self.assertIn('"w" is damaged', self.refusal(model))


class Output(ImportTest):
    def contents(self):
        return {path.name: path.read_bytes() for path in self.output.iterdir()}

    def test_a_failure_leaves_an_earlier_output_whole(self):
        self.imported(dense_model())
        before = self.contents()
        self.assertEqual(
            set(before), {"model.hpp", "model.safetensors", "main.cpp", "CMakeLists.txt"}
        )
        with self.assertRaises(CheckError):
            self.imported(model_of("(float[2, 2] x) => (float y) { y = Det(x) }"))

        write_bytes = Path.write_bytes

        def full_disk(path, contents):
            if path.name == "weights.hpp":
                write_bytes(path, b"start")
                raise OSError(errno.ENOSPC, "No space left on device")
            return write_bytes(path, contents)

        other = model_of("(float[2] x) => (float[2] y) { y = Relu(x) }")
        with mock.patch.object(Path, "write_bytes", full_disk):
            with self.assertRaisesRegex(CheckError, "No space left"):
                self.imported(other, "--embed")
            self.assertEqual(self.contents(), before)
            shutil.rmtree(self.output.parent)
            self.refusal(other, "--embed")

    def test_a_folder_in_the_way(self):
        (self.output / "main.cpp").mkdir(parents=True)
        with self.assertRaisesRegex(CheckError, "in the way"):
            self.imported(dense_model())
        self.assertEqual([path.name for path in self.output.iterdir()], ["main.cpp"])
