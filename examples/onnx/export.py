#!/usr/bin/env python3
"""Trains a network in PyTorch to tell three spiral arms apart, and exports it as spiral.onnx.

    python3 export.py
    weft-import spiral.onnx -o spiral --embed
    cmake -S spiral -B spiral/build && cmake --build spiral/build
    spiral/build/model points.npy -o results

results/0.npy then holds what expected.npy does. CMakeLists.txt here builds the same program.
"""

import importlib
from typing import Any

# By name, so that the type checker needs neither.
torch: Any = importlib.import_module("torch")
np: Any = importlib.import_module("numpy")

torch.manual_seed(0)
arms = torch.arange(600) % 3
radius = torch.rand(600)
angle = arms * 2 * torch.pi / 3 + 4 * radius
points = torch.stack([radius * angle.cos(), radius * angle.sin()], dim=1)

network = torch.nn.Sequential()
network.add_module("hidden", torch.nn.Linear(2, 64))
network.add_module("activation", torch.nn.ReLU())
network.add_module("out", torch.nn.Linear(64, 3))

optimizer = torch.optim.Adam(network.parameters(), lr=0.03)
for _ in range(300):
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(network(points), arms).backward()
    optimizer.step()

torch.onnx.export(
    network.eval(),
    (points,),
    "spiral.onnx",
    input_names=["points"],
    output_names=["scores"],
    dynamic_shapes=[{0: torch.export.Dim("batch")}],
)
np.save("points.npy", points.numpy())
np.save("expected.npy", network(points).detach().numpy())
