"""PyTorch models of the kinds that people export."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Callable

# By name, so that the type checker does not need PyTorch.
torch: Any = importlib.import_module("torch")
nn: Any = torch.nn


def module(forward: Callable[..., Any], **parts: Any) -> Any:
    """A module with some named parts, whose `forward(self, x)` is given."""
    made = type("Network", (nn.Module,), {"forward": forward})()
    for name, part in parts.items():
        setattr(made, name, part)
    return made


def dense() -> Any:
    def forward(self: Any, x: Any) -> Any:
        hidden = self.body(x.view(x.size(0), -1))
        return self.head(hidden).softmax(-1), self.value(hidden).squeeze(-1)

    body = nn.Sequential(
        *(nn.Linear(20, 32), nn.BatchNorm1d(32), nn.ReLU(), nn.Dropout()),
        *(nn.Linear(32, 16), nn.LeakyReLU(), nn.Linear(16, 16), nn.Tanh()),
    )
    return module(forward, body=body, head=nn.Linear(16, 5), value=nn.Linear(16, 1))


def _conv(inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1) -> list[Any]:
    conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
    return [conv, nn.BatchNorm2d(outputs)]


def _block(inputs: int, outputs: int, stride: int) -> Any:
    return module(
        lambda self, x: torch.relu(self.body(x) + self.shortcut(x)),
        body=nn.Sequential(
            *_conv(inputs, outputs, 3, stride), nn.ReLU(), *_conv(outputs, outputs, 3)
        ),
        shortcut=nn.Sequential(*_conv(inputs, outputs, 1, stride)) if stride > 1 else nn.Identity(),
    )


def _resnet(widths: Sequence[int], depth: int, classes: int) -> Any:
    blocks = [
        _block(before if at == 0 else width, width, 2 if at == 0 and width != before else 1)
        for before, width in zip([widths[0], *widths], widths)
        for at in range(depth)
    ]
    return module(
        lambda self, x: self.fc(torch.flatten(self.pool(self.blocks(self.stem(x))), 1)),
        stem=nn.Sequential(*_conv(3, widths[0], 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)),
        blocks=nn.Sequential(*blocks),
        pool=nn.AdaptiveAvgPool2d(1),
        fc=nn.Linear(widths[-1], classes),
    )


def depthwise() -> Any:
    """An inverted residual with squeeze and excitation, flattened from several pixels."""

    def forward(self: Any, x: Any) -> Any:
        x = self.stem(x)
        wide = self.expand(x)
        x = x + self.project(wide * self.excite(wide))
        return self.fc(self.pool(x).flatten(1))

    return module(
        forward,
        stem=nn.Sequential(*_conv(3, 8, 3, 2), nn.Hardswish()),
        expand=nn.Sequential(*_conv(8, 16, 1), nn.ReLU6(), *_conv(16, 16, 3, groups=16), nn.SiLU()),
        excite=nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(16, 16, 1), nn.Hardsigmoid()),
        project=nn.Sequential(*_conv(16, 8, 1)),
        pool=nn.AvgPool2d(3, 2, 1),
        fc=nn.Linear(8 * 4 * 4, 5),
    )


def unet() -> Any:
    def forward(self: Any, x: Any) -> Any:
        skip = self.first(x)
        low = self.down(skip)
        grown = nn.functional.interpolate(low, scale_factor=2, mode="bilinear")
        return self.last(torch.cat([skip, self.up(low), grown], 1))

    return module(
        forward,
        first=nn.Sequential(
            nn.Conv2d(3, 4, 3, padding=1, padding_mode="reflect"), nn.GroupNorm(2, 4)
        ),
        down=nn.Sequential(nn.MaxPool2d(2, ceil_mode=True), nn.PReLU(4)),
        up=nn.ConvTranspose2d(4, 4, 3, 2, 1, output_padding=1),
        last=nn.Sequential(nn.Conv2d(12, 8, 1), nn.PixelShuffle(2)),
    )


def lstm() -> Any:
    def forward(self: Any, x: Any) -> Any:
        steps, (h, _) = self.lstm(x)
        return self.fc(steps[:, -1]), h

    layers = nn.LSTM(6, 8, num_layers=2, bidirectional=True, batch_first=True)
    return module(forward, lstm=layers, fc=nn.Linear(16, 3))


def gru() -> Any:
    def forward(self: Any, tokens: Any) -> Any:
        steps, h = self.gru(self.embedding(tokens).transpose(0, 1))
        return self.fc(steps.mean(0) + torch.cat([h[-2], h[-1]], 1))

    layers = nn.GRU(6, 8, num_layers=2, bidirectional=True)
    return module(forward, embedding=nn.Embedding(30, 6), gru=layers, fc=nn.Linear(16, 3))


def tagger() -> Any:
    """A recurrent layer whose final state is not used."""
    layer = nn.GRU(4, 4, bidirectional=True, batch_first=True)
    return module(lambda self, x: self.gru(x)[0].log_softmax(-1), gru=layer)


def rnn() -> Any:
    layers = nn.RNN(4, 5, num_layers=2, bidirectional=True, batch_first=True)
    return module(lambda self, x: self.rnn(x), rnn=layers)


def encoder() -> Any:
    """PyTorch's own layer, whose attention folds the batch into the heads."""

    def forward(self: Any, tokens: Any) -> Any:
        x = self.embedding(tokens) + self.positions
        return self.fc(self.layer(x, src_key_padding_mask=tokens == 0).mean(1))

    return module(
        forward,
        embedding=nn.Embedding(30, 16),
        positions=nn.Parameter(torch.randn(1, 7, 16)),
        layer=nn.TransformerEncoderLayer(16, 4, 32, activation="gelu", batch_first=True),
        fc=nn.Linear(16, 3),
    )


def decoder() -> Any:
    """Causal attention, with the output tied to the embedding."""

    def forward(self: Any, tokens: Any) -> Any:
        batch, time = tokens.shape
        x = self.embedding(tokens) + self.positions(torch.arange(time))
        parts = self.qkv(self.norm(x)).chunk(3, -1)
        heads = (part.view(batch, time, 4, 4).transpose(1, 2) for part in parts)
        mixed = nn.functional.scaled_dot_product_attention(*heads, is_causal=True)
        x = x + mixed.transpose(1, 2).reshape(batch, time, 16)
        return nn.functional.linear(x + self.mlp(x), self.embedding.weight)

    return module(
        forward,
        embedding=nn.Embedding(30, 16),
        positions=nn.Embedding(12, 16),
        norm=nn.LayerNorm(16),
        qkv=nn.Linear(16, 48),
        mlp=nn.Sequential(nn.Linear(16, 32), nn.GELU("tanh"), nn.Linear(32, 16)),
    )


def idioms() -> Any:
    """What hand-written `forward` methods leave in a graph."""

    def forward(self: Any, x: Any) -> Any:
        batch = x.shape[0]
        y = self.norm(self.conv(nn.functional.pad(x, (2, 0))))
        y = nn.functional.interpolate(y, size=9).transpose(1, 2)
        y = torch.cat([self.token.expand(batch, -1, -1), y[:, ::2]], 1)
        a, b = y.reshape(batch * 2, 3, 4).split(2, dim=-1)
        y = torch.stack([a.masked_fill(b > 0, 0.5), b.flip(1)], -1).reshape(batch, -1).clone()
        y[:, 0] = 1
        return nn.functional.normalize(y).repeat(1, 2), y.argmax(1)

    return module(
        forward,
        conv=nn.Conv1d(3, 4, 2, dilation=2),
        norm=nn.InstanceNorm1d(4, affine=True),
        token=nn.Parameter(torch.randn(1, 1, 4)),
    )


@dataclass(frozen=True)
class Network:
    make: Callable[[], Any]
    #: Of one example. A vector holds tokens.
    shape: tuple[int, ...]
    #: The first in which the TorchScript exporter can write it.
    oldest_opset: int

    def build(self) -> Any:
        torch.manual_seed(1)
        network = self.make().eval()
        # As they are made, normalisations do nothing, which would hide a mistake in them.
        for name, tensor in network.state_dict().items():
            if tensor.ndim == 1 and tensor.is_floating_point():
                tensor += torch.rand_like(tensor) * 0.2 - (0 if "var" in name else 0.1)
        return network

    def example(self, batch: int) -> Any:
        if len(self.shape) > 1:
            return torch.randn(batch, *self.shape)
        tokens = torch.randint(1, 30, (batch, *self.shape))
        tokens[0, -2:] = 0
        return tokens


NETWORKS = {
    "dense": Network(dense, (4, 5), 8),
    "residual": Network(lambda: _resnet([8, 16], 1, 5), (3, 24, 24), 8),
    "depthwise": Network(depthwise, (3, 16, 16), 9),
    "unet": Network(unet, (3, 8, 8), 11),
    "lstm": Network(lstm, (5, 6), 9),
    "gru": Network(gru, (7,), 9),
    "tagger": Network(tagger, (3, 4), 9),
    "rnn": Network(rnn, (3, 4), 9),
    "idioms": Network(idioms, (3, 6), 11),
    "encoder": Network(encoder, (7,), 14),
    "decoder": Network(decoder, (7,), 14),
}
