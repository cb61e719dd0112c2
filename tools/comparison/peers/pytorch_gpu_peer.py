"""Adam steps in PyTorch on a GPU: compiled whole, and replayed as one CUDA graph."""

from typing import Any

from .job import Job
from .problem import BETA1, BETA2, EPSILON, RATE, Array, Problem
from .pytorch_peer import loss_of, parameter_of, torch

VERSION: str = torch.__version__

torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.allow_tf32 = False
torch.backends.cudnn.benchmark = True


def update(
    weights: list[Array], gradients: list[Array], moments: list[Array], count: Array
) -> None:
    count += 1
    rate = RATE * torch.sqrt(1 - BETA2**count) / (1 - BETA1**count)
    for weight, gradient, mean, square in zip(weights, gradients, moments[::2], moments[1::2]):
        mean += (gradient - mean) * (1 - BETA1)
        square += (gradient * gradient - square) * (1 - BETA2)
        weight -= rate * mean / (torch.sqrt(square) + EPSILON)


def prepare(problem_file: str, options: list[str], cores: int) -> Job:
    """With `cpu` it runs there, without a graph, which checks all but the capture."""
    problem = Problem.read(problem_file)
    on_gpu = "cpu" not in options
    device = "cuda" if on_gpu else "cpu"
    initial = [parameter_of(weight).detach().to(device) for weight in problem.weights]
    weights = [weight.clone().requires_grad_() for weight in initial]
    moments = [torch.zeros_like(weight) for weight in initial for _ in range(2)]
    count = torch.zeros((), device=device)
    inputs, labels = torch.tensor(problem.inputs), torch.tensor(problem.labels).long()
    if on_gpu:
        inputs, labels = inputs.pin_memory(), labels.pin_memory()
    x, y = inputs[0].to(device, copy=True), labels[0].to(device, copy=True)
    loss = torch.zeros((), device=device)
    forward, apply = torch.compile(loss_of), torch.compile(update)

    def step() -> None:
        value = forward(weights, x, y)
        gradients = list(torch.autograd.grad(value, weights))
        with torch.no_grad():
            apply(weights, gradients, moments, count)
            loss.copy_(value)

    launch = step
    if on_gpu:
        # A capture must follow a warm-up on a stream of its own.
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(3):
                step()
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            step()
        launch = graph.replay
    with torch.no_grad():
        for weight, value in zip(weights, initial):
            weight.copy_(value)
        for state in [*moments, count]:
            state.zero_()
    losses = torch.zeros(len(inputs), device=device)

    def run() -> Any:
        """It waits only once a pass, and so at its best."""
        for batch in range(len(inputs)):
            x.copy_(inputs[batch], non_blocking=True)
            y.copy_(labels[batch], non_blocking=True)
            launch()
            losses[batch] = loss
        return losses.tolist()

    return problem.job(run)
