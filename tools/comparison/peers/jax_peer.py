"""Adam steps in JAX: compiled ahead of time, with the state's buffers donated."""

import importlib
import os
from typing import Any

from .job import Job
from .problem import BETA1, BETA2, EPSILON, RATE, Array, Problem, layers_of

jax: Any = importlib.import_module("jax")
jnp: Any = importlib.import_module("jax.numpy")
VERSION: str = jax.__version__

# Handing each call to another thread only adds latency here.
jax.config.update("jax_cpu_enable_async_dispatch", False)

State = tuple[list[Array], list[Array], list[Array], Array]


def max_pool(images: Array) -> Array:
    """Far quicker to differentiate than `reduce_window`."""
    batch, height, width, channels = images.shape
    even = images[:, : height // 2 * 2, : width // 2 * 2]
    return even.reshape(batch, height // 2, 2, width // 2, 2, channels).max(axis=(2, 4))


def loss_of(weights: list[Array], x: Array, labels: Array) -> Array:
    *hidden, (last_kernel, last_bias) = layers_of(weights)
    for kernel, bias in hidden:
        if kernel.ndim == 4:
            x = jax.lax.conv_general_dilated(
                x, kernel, (1, 1), "VALID", dimension_numbers=("NHWC", "HWIO", "NHWC")
            )
            x = max_pool(jax.nn.relu(x + bias))
        else:
            x = jax.nn.relu(x @ kernel + bias)
    scores = jax.nn.log_softmax(x.reshape(len(x), -1) @ last_kernel + last_bias)
    return -jnp.take_along_axis(scores, labels[:, None], axis=1).mean()


def step(state: State, batch: tuple[Array, Array]) -> tuple[State, Array]:
    weights, means, squares, count = state
    loss, gradients = jax.value_and_grad(loss_of)(weights, *batch)
    count += 1
    rate = RATE * jnp.sqrt(1 - BETA2**count) / (1 - BETA1**count)
    means = [m + (g - m) * (1 - BETA1) for m, g in zip(means, gradients)]
    squares = [v + (g * g - v) * (1 - BETA2) for v, g in zip(squares, gradients)]
    weights = [w - rate * m / (jnp.sqrt(v) + EPSILON) for w, m, v in zip(weights, means, squares)]
    return (weights, means, squares, count), loss


def prepare(problem_file: str, options: list[str], cores: int) -> Job:
    """With `scan`, one call takes a step for each batch. Threads follow the process's affinity.
    With `gpu`, each step is fed from the host, and keeps full precision."""
    problem = Problem.read(problem_file)
    # XLA reads these when it is first used.
    flags = "--xla_cpu_prefer_vector_width=512 --xla_cpu_multi_thread_eigen="
    os.environ["XLA_FLAGS"] = flags + str(cores > 1).lower()

    weights = [jnp.array(weight) for weight in problem.weights]
    means, squares = ([jnp.zeros_like(weight) for weight in weights] for _ in range(2))
    state = (weights, means, squares, jnp.zeros((), jnp.float32))

    scans = "scan" in options
    function: Any = (lambda state, all_: jax.lax.scan(step, state, all_)) if scans else step
    data = (problem.inputs, problem.labels)
    feeds = [data] if scans else list(zip(*data))
    if "gpu" not in options:
        feeds = jax.device_put(feeds)
    elif jax.default_backend() == "gpu":
        jax.config.update("jax_default_matmul_precision", "highest")
    else:
        raise RuntimeError("JAX finds no GPU")
    call = jax.jit(function, donate_argnums=0).lower(state, feeds[0]).compile()

    def run() -> Any:
        nonlocal state
        losses = []
        for feed in feeds:
            state, loss = call(state, feed)
            losses.append(loss)
        losses[-1].block_until_ready()
        return losses

    return problem.job(run)
