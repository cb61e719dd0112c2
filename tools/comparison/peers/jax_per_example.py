"""Each example's gradients in JAX, in double. A call writes into the buffers of the last."""

import os
from typing import Any

from .jax_peer import VERSION, jax, jnp, loss_of
from .job import Job
from .problem import Array, Problem

__all__ = ["VERSION", "prepare"]


def gradients(_: list[Array], weights: list[Array], x: Array, labels: Array) -> Any:
    each = jax.vmap(jax.grad(loss_of), (None, 0, 0))(weights, x[:, None], labels[:, None])
    return each, each[0][:, 0]


def prepare(problem_file: str, _options: list[str], _cores: int) -> Job:
    os.environ["XLA_FLAGS"] = "--xla_cpu_prefer_vector_width=512 --xla_cpu_multi_thread_eigen=false"
    jax.config.update("jax_enable_x64", True)
    problem = Problem.read(problem_file)
    weights = [jnp.array(weight) for weight in problem.weights]
    feeds = jax.device_put(list(zip(problem.inputs.astype(float), problem.labels)))
    latest, _ = gradients([], weights, *feeds[0])
    jitted = jax.jit(gradients, donate_argnums=0, keep_unused=True)
    call = jitted.lower(latest, weights, *feeds[0]).compile()

    def run() -> Any:
        nonlocal latest
        rows = []
        for feed in feeds:
            latest, first_rows = call(latest, weights, *feed)
            rows.append(first_rows)
        rows[-1].block_until_ready()
        return rows

    return problem.job(run)
