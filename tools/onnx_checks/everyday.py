"""Everyday models at their real size, exported as their users would. Where the Hugging Face hub has
pretrained weights, they are downloaded; the others have seeded random ones."""

from __future__ import annotations

import contextlib
import importlib
import io
import logging
import shutil
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import numpy as np
from weft_import.elements import Array

from .networks import module, nn, torch

#: Writes a model to a path. The second argument gives the path of another, by its name.
Write = Callable[[Path, Callable[[str], Path]], None]


@dataclass(frozen=True)
class Model:
    write: Write
    #: Makes the inputs for some sizes.
    inputs: Callable[..., list[Array]]
    #: The sizes at which it is checked. The export saw none but the first, at most.
    sizes: Sequence[tuple[int, ...]]
    #: As a share of the largest output. A quantized value may round the other way.
    tolerance: float = 1e-4


def _library(name: str) -> Any:
    return importlib.import_module(name)


def _download(repository: str, file: str) -> Write:
    def write(path: Path, _: object) -> None:
        shutil.copyfile(_library("huggingface_hub").hf_hub_download(repository, file), path)

    return write


def _export(
    make: Callable[[], Any],
    inputs: Sequence[Array],
    axes: Sequence[Mapping[int, str]],
    dynamo: bool = False,
) -> Write:
    """`axes` names the symbolic sizes of each input."""

    def write(path: Path, _: object) -> None:
        names = [f"x{at}" for at in range(len(inputs))]
        options: dict[str, Any] = {"dynamic_axes": dict(zip(names, axes)), "opset_version": 17}
        if dynamo:
            free = [dict.fromkeys(each, torch.export.Dim.DYNAMIC) for each in axes]
            options = {"dynamic_shapes": free, "external_data": False}
        torch.manual_seed(1)
        logging.disable(logging.WARNING)
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            examples = tuple(map(torch.from_numpy, inputs))
            network = make().eval()
            torch.onnx.export(network, examples, path, input_names=names, dynamo=dynamo, **options)

    return write


def _noise(*shape: int) -> Array:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def images(batch: int, height: int = 224, width: int = 224) -> list[Array]:
    return [_noise(batch, 3, height, width)]


def _tokens(batch: int, length: int) -> Array:
    return np.random.default_rng(length).integers(1000, 20000, (batch, length))


def sentences(batch: int, length: int) -> list[Array]:
    """Tokens, their mask and their types. The second sentence is padded."""
    mask = np.ones((batch, length), np.int64)
    mask[1:2, length // 2 :] = 0
    return [_tokens(batch, length), mask, np.zeros_like(mask)]


def _torchvision(name: str) -> Callable[[], Any]:
    def make() -> Any:
        network = _library("torchvision.models").get_model(name)
        # With the statistics that it is made with, the signal dies out.
        for layer in network.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.momentum = None
        network.train()(torch.randn(4, 3, 96, 96))
        return network

    return make


def _resnet18() -> Any:
    file = _library("huggingface_hub").hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    network = _library("torchvision.models").resnet18()
    network.load_state_dict(_library("safetensors.torch").load_file(file))
    return network


def _pretrained(kind: str, repository: str) -> Any:
    return getattr(_library("transformers"), kind).from_pretrained(repository)


def _vit() -> Any:
    body = _pretrained("ViTForImageClassification", "google/vit-base-patch16-224")
    return module(lambda self, x: self.body(x).logits, body=body)


def _whisper_encoder() -> Any:
    body = _pretrained("WhisperModel", "openai/whisper-tiny").encoder
    return module(lambda self, x: self.body(x).last_hidden_state, body=body)


def _decoder() -> Any:
    """It takes tokens, a mask and each layer's past keys and values, and gives the longer ones."""

    def forward(self: Any, tokens: Any, mask: Any, *past: Any) -> Any:
        cache = _library("transformers").DynamicCache()
        for layer, pair in enumerate(zip(past[::2], past[1::2])):
            cache.update(*pair, layer)
        logits = self.body(tokens, attention_mask=mask, past_key_values=cache).logits
        return logits, *(each for layer in cache.layers for each in (layer.keys, layer.values))

    return module(forward, body=_pretrained("GPT2LMHeadModel", "distilbert/distilgpt2"))


def _prompts(batch: int, length: int, past: int) -> list[Array]:
    mask = np.ones((batch, past + length), np.int64)
    return [_tokens(batch, length), mask, *_noise(12, batch, 12, past, 64)]


def _quantized(source: str, form: str | None = None) -> Write:
    """By `quantize_dynamic`, or by `quantize_static` in a `QuantFormat`."""

    def write(path: Path, path_of: Callable[[str], Path]) -> None:
        tools = _library("onnxruntime.quantization")
        if form is None:
            tools.quantize_dynamic(path_of(source), path, weight_type=tools.QuantType.QUInt8)
            return
        feeds = iter({"x0": each[None]} for each in images(4)[0])
        reader = type("Reader", (), {"get_next": lambda _: next(feeds, None)})()
        tools.quantize_static(
            path_of(source),
            path,
            reader,
            quant_format=tools.QuantFormat[form],
            per_channel=True,
            activation_type=tools.QuantType.QUInt8,
            # Without VNNI, ONNX Runtime's sums saturate on weights of a full 8 bits.
            reduce_range=True,
        )

    return write


def _volumes() -> Any:
    return nn.Sequential(
        *(nn.Conv3d(2, 8, 3, padding=1), nn.ReLU(), nn.MaxPool3d(2)),
        *(nn.Conv3d(8, 8, 3, 2, 1, groups=2), nn.ConvTranspose3d(8, 4, 3, 2, 1), nn.AvgPool3d(2)),
    )


def _spectrogram() -> Any:
    def forward(_: Any, x: Any) -> Any:
        spectrum = torch.stft(x, 400, 160, window=torch.hann_window(400), return_complex=False)
        return spectrum.square().sum(-1).log1p()

    return module(forward)


def _detector() -> Any:
    suppress = _library("torchvision.ops").nms

    def forward(self: Any, x: Any) -> Any:
        cells = self.head(x)[0].flatten(1).t()
        boxes = torch.cat([cells[:, :2], cells[:, :2] + cells[:, 2:4].exp()], 1)
        kept = suppress(boxes, cells[:, 4], 0.3)[:20]
        return boxes[kept], cells[kept, 4].sigmoid()

    return module(forward, head=nn.Conv2d(3, 5, 16, 16))


def _tagger() -> Any:
    return module(
        lambda self, x: self.head(self.lstm(x)[0]),
        lstm=nn.LSTM(8, 16, batch_first=True),
        head=nn.Linear(16, 4),
    )


def _rows(count: int) -> list[Array]:
    return [_noise(count, 6)]


def _fitted(*steps: str, classes: Sequence[object] = ()) -> Model:
    """A pipeline of scikit-learn's, whose last step is a regressor if there are no classes."""

    def write(path: Path, _: object) -> None:
        [x] = _rows(300)
        y = x[:, 0] + x[:, 1] * x[:, 2]
        if classes:
            y = np.array(classes)[np.argsort(np.argsort(y)) * len(classes) // len(y)]
        np.random.seed(1)
        places = (each.rpartition(".") for each in steps)
        made = (getattr(_library(f"sklearn.{group}"), name)() for group, _, name in places)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pipeline = _library("sklearn.pipeline").make_pipeline(*made).fit(x, y)
        path.write_bytes(_library("skl2onnx").to_onnx(pipeline, x[:1]).SerializeToString())

    return Model(write, _rows, [(1,), (200,)])


_BATCH = [{0: "batch"}]
_ANY_IMAGE = [{0: "batch", 2: "height", 3: "width"}]
_IMAGE_SIZES = [(1,), (2, 97, 160)]
_MINILM = "Xenova/all-MiniLM-L6-v2"
_SENTENCE_SIZES = [(1, 16), (1, 128), (3, 37)]
_PAST = [{0: "batch", 1: "time"}, {0: "batch", 1: "total"}, *[{0: "batch", 2: "past"}] * 12]

MODELS = {
    "minilm": Model(_download(_MINILM, "onnx/model.onnx"), sentences, _SENTENCE_SIZES),
    "minilm_int8": Model(
        _download(_MINILM, "onnx/model_quantized.onnx"), sentences, _SENTENCE_SIZES, 0.1
    ),
    "resnet18": Model(_export(_resnet18, images(1), _BATCH), images, [(1,), (3,)]),
    "resnet18_any_size": Model(
        _export(_resnet18, images(2), _ANY_IMAGE, dynamo=True), images, _IMAGE_SIZES
    ),
    "resnet18_dynamic_int8": Model(_quantized("resnet18"), images, [(1,), (3,)], 0.1),
    "vit": Model(_export(_vit, images(1), _BATCH), images, [(1,), (2,)]),
    "whisper_encoder": Model(
        _export(_whisper_encoder, [_noise(1, 80, 3000)], _BATCH),
        lambda batch: [_noise(batch, 80, 3000)],
        [(1,), (2,)],
        1e-3,
    ),
    "mobilenet_v2": Model(
        _export(_torchvision("mobilenet_v2"), images(1), _BATCH), images, [(1,), (3,)]
    ),
    "mobilenet_v2_int8": Model(_quantized("mobilenet_v2", "QDQ"), images, [(1,), (3,)], 0.1),
    "mobilenet_v2_qlinear": Model(
        _quantized("mobilenet_v2", "QOperator"), images, [(1,), (3,)], 0.1
    ),
    "efficientnet_b0": Model(
        _export(_torchvision("efficientnet_b0"), images(1), _BATCH), images, [(1,), (3,)]
    ),
    "convnext": Model(
        _export(_torchvision("convnext_tiny"), images(2), _ANY_IMAGE, dynamo=True),
        images,
        _IMAGE_SIZES,
    ),
    "lraspp": Model(
        _export(
            lambda: module(
                lambda self, x: self.body(x)["out"],
                body=_library("torchvision.models").get_model(
                    "lraspp_mobilenet_v3_large", weights_backbone=None
                ),
            ),
            images(1),
            _ANY_IMAGE,
        ),
        images,
        _IMAGE_SIZES,
    ),
    "distilgpt2": Model(
        _export(_decoder, _prompts(2, 3, 4), _PAST), _prompts, [(1, 9, 0), (1, 1, 9), (2, 5, 7)]
    ),
    "volumes": Model(
        _export(_volumes, [_noise(1, 2, 8, 8, 8)], [{0: "batch", 2: "d", 3: "h", 4: "w"}]),
        lambda batch, *size: [_noise(batch, 2, *size)],
        [(1, 8, 8, 8), (2, 13, 10, 7)],
    ),
    "spectrogram": Model(
        _export(_spectrogram, [_noise(1, 4000)], [{0: "batch", 1: "samples"}]),
        lambda *shape: [_noise(*shape)],
        [(1, 4000), (2, 16001)],
        1e-3,
    ),
    "detector": Model(
        _export(_detector, images(1), [{2: "height", 3: "width"}]), images, [(1,), (1, 50, 70)]
    ),
    "tagger": Model(
        _export(_tagger, [_noise(1, 5, 8)], [{0: "batch", 1: "time"}]),
        lambda *shape: [_noise(*shape, 8)],
        [(1, 5), (3, 11)],
    ),
    "tagger_int8": Model(_quantized("tagger"), lambda *shape: [_noise(*shape, 8)], [(3, 11)], 0.1),
    "logistic": _fitted(
        "preprocessing.StandardScaler", "linear_model.LogisticRegression", classes=[3, 5, 8]
    ),
    "ridge": _fitted("impute.SimpleImputer", "preprocessing.MinMaxScaler", "linear_model.Ridge"),
    "perceptron": _fitted("neural_network.MLPClassifier", classes=["no", "yes"]),
    "forest": _fitted("ensemble.RandomForestClassifier", classes=["low", "mid", "top"]),
    "binary_forest": _fitted("ensemble.RandomForestClassifier", classes=[0, 1]),
    "boosting": _fitted("ensemble.GradientBoostingClassifier", classes=[0, 1]),
    "boosted_regressor": _fitted("preprocessing.Normalizer", "ensemble.GradientBoostingRegressor"),
}


def path_of(name: str, work: Path) -> Path:
    """Writes the model, unless an earlier run has."""
    path = work / "everyday" / name / "model.onnx"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_name("unfinished.onnx")
        MODELS[name].write(unfinished, lambda other: path_of(other, work))
        unfinished.rename(path)
    return path
