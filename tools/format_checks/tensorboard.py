"""TensorBoard's own event reader reads what weft writes. No server is started."""

import importlib
import io
import time
from typing import Any

from format_checks import FIXTURES, Bench

np = importlib.import_module("numpy")
pillow = importlib.import_module("PIL.Image")
events = importlib.import_module("tensorboard.compat.proto.event_pb2")
records = importlib.import_module("tensorboard.summary.writer.record_writer")
tensors = importlib.import_module("tensorboard.util.tensor_util")
reading = importlib.import_module("tensorboard.backend.event_processing.plugin_event_accumulator")


def check_images(series: Any) -> None:
    for channels, mode in enumerate(["L", "LA", "RGB", "RGBA"], start=1):
        [(step, (width, height, png))] = series(f"image/{channels}", "images")
        assert (step, width, height) == (3, b"300", b"200")
        pillow.open(io.BytesIO(png)).verify()
        image = pillow.open(io.BytesIO(png))
        assert (image.mode, image.size) == (mode, (300, 200))
        assert image.tobytes() == bytes(i % 251 for i in range(200 * 300 * channels))


def check_histograms(series: Any) -> None:
    [(_, buckets)] = series("squares", "histograms")
    counts, edges = np.histogram(np.arange(1000) ** 2, bins=30)
    np.testing.assert_allclose(buckets, np.stack([edges[:-1], edges[1:], counts], 1), rtol=1e-6)
    np.testing.assert_equal(series("equal", "histograms"), [(1, [[2.5, 2.5, 2]])])
    assert series("empty", "histograms")[0][1].size == 0


def write_fixtures() -> None:
    """The events of tests/checkpoints/summaries.hpp, as TensorBoard's own classes encode them."""
    histogram: dict[str, object] = {
        "min": -1,
        "max": 7,
        "num": 5,
        "sum": 10.5,
        "sum_squares": 60.25,
    }
    histogram_buckets = {"bucket_limit": [1, 3, 5, 7], "bucket": [2, 1, 1, 1]}
    text = {"dtype": "DT_STRING", "tensor_shape": {}, "string_val": ['"a"\0\n\ufffd'.encode()]}
    summaries = [
        (1, {"tag": "loss", "simple_value": 0.1}),
        (-3, {"tag": "<b>\u00e9\ufffd", "simple_value": -np.inf}),
        (2**40, {"tag": "weights", "histo": {**histogram, **histogram_buckets}}),
        (2, {"tag": "note", "tensor": text, "metadata": {"plugin_data": {"plugin_name": "text"}}}),
    ]
    for mode, shape in [("L", (2, 3)), ("RGB", (2, 1, 3))]:
        png = io.BytesIO()
        pixels = np.array([0, 128, 255, 0, 255, 0], np.uint8).reshape(shape)
        pillow.fromarray(pixels).save(png, "PNG", compress_level=0, compress_type=0)
        image = {"height": shape[0], "width": shape[1], "colorspace": len(mode)}
        summaries.append(
            (3, {"tag": mode, "image": {**image, "encoded_image_string": png.getvalue()}})
        )

    with (FIXTURES / "tensorboard" / "events").open("wb") as file:
        writer = records.RecordWriter(file)
        writer.write(events.Event(wall_time=1, file_version="brain.Event:2").SerializeToString())
        for step, value in summaries:
            event = events.Event(wall_time=1, step=step, summary={"value": [value]})
            writer.write(event.SerializeToString())


def check(bench: Bench) -> None:
    started = time.time()
    bench.weft(bench.scratch)
    run = reading.EventAccumulator(str(bench.scratch)).Reload()
    assert run.file_version == 2

    def series(tag: str, plugin: str) -> list[tuple[int, Any]]:
        assert run.SummaryMetadata(tag).plugin_data.plugin_name == plugin
        found = run.Tensors(tag)
        assert all(started - 1 <= event.wall_time <= time.time() + 1 for event in found)
        return [(event.step, tensors.make_ndarray(event.tensor_proto)) for event in found]

    # The last one is in a second file.
    losses = [(0, np.float32(0.1)), (-1, np.nan), (2**40, 7), (5, 8)]
    np.testing.assert_equal(series("loss", "scalars"), losses)
    assert series('<b>"\\\n\u00e9\ufffd', "scalars") == [(1, 1)]
    [(step, note)] = series("note", "text")
    assert (step, note.item().decode()) == (2, "a\0b <script> \U0001f600 \ufffd")
    check_histograms(series)
    check_images(series)
