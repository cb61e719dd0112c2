"""Adam steps in PyTorch: fused Adam, channels last, and denormals flushed."""

import importlib
import itertools
from typing import Any

from .job import Job
from .problem import BETA1, BETA2, EPSILON, RATE, Array, Problem, layers_of

torch: Any = importlib.import_module("torch")
functional: Any = torch.nn.functional
VERSION: str = torch.__version__

torch.set_flush_denormal(True)


def parameter_of(weight: Array) -> Array:
    tensor = torch.tensor(weight)
    if tensor.ndim == 4:
        tensor = tensor.permute(3, 2, 0, 1).clone(memory_format=torch.channels_last)
    return tensor.requires_grad_()


def loss_of(weights: list[Array], x: Array, labels: Array) -> Array:
    *hidden, (last_kernel, last_bias) = layers_of(weights)
    for kernel, bias in hidden:
        if kernel.ndim == 4:
            x = functional.conv2d(x.permute(0, 3, 1, 2), kernel, bias).relu_()
            x = functional.max_pool2d(x, 2).permute(0, 2, 3, 1)
        else:
            x = torch.addmm(bias, x, kernel).relu_()
    return functional.cross_entropy(torch.addmm(last_bias, x.flatten(1), last_kernel), labels)


def onednn_loss_of(weights: list[Array], x: Array, labels: Array) -> Array:
    """For dense nets, whose kernels are transposed. MKL, the default, is slow on AMD's cores."""
    *hidden, last = layers_of(weights)
    x = x.to_mkldnn()
    for kernel, bias in hidden:
        x = functional.linear(x, kernel, bias).relu_()
    return functional.cross_entropy(functional.linear(x.to_dense(), *last), labels)


def prepare(problem_file: str, options: list[str], cores: int) -> Job:
    """`onednn` does a dense net's products there."""
    problem = Problem.read(problem_file)
    torch.set_num_threads(cores)
    initial, forward = problem.weights, loss_of
    if "onednn" in options:
        initial, forward = [weight.T.copy() for weight in initial], onednn_loss_of
    weights = [parameter_of(weight) for weight in initial]
    adam = torch.optim.Adam(weights, RATE, (BETA1, BETA2), EPSILON, fused=True)
    batches = list(zip(torch.tensor(problem.inputs), torch.tensor(problem.labels).long()))
    counts = itertools.count(1)

    def step(x: Array, labels: Array) -> Array:
        for weight in weights:
            weight.grad = None
        loss = forward(weights, x, labels)
        loss.backward()
        # PyTorch adds epsilon after it corrects the second moment's bias, and weft before.
        adam.param_groups[0]["eps"] = EPSILON / (1 - BETA2 ** next(counts)) ** 0.5
        adam.step()
        return loss.detach()

    return problem.job(lambda: [step(*batch) for batch in batches])
