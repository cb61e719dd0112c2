"""One of two ranks of DistributedDataParallel, doing the work of benchmarks/mpi/scaling.cpp.

It takes the problem file, a file at which the ranks meet, and its rank. Rank 0 prints JSON.
"""

import importlib
import json
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from .problem import BETA1, BETA2, EPSILON, RATE, Array, Problem
from .pytorch_peer import VERSION, loss_of, parameter_of, torch

distributed: Any = importlib.import_module("torch.distributed")

RANKS = 2
ROUNDS = 12

Pass = Callable[[], list[Array]]


def module_of(problem: Problem) -> Any:
    module = torch.nn.Module()
    module.weights = torch.nn.ParameterList(parameter_of(weight) for weight in problem.weights)
    weights = list(module.weights)
    module.forward = lambda x, labels: loss_of(weights, x, labels)
    return module


def trainer_of(module: Any, problem: Problem, rank: int) -> Pass:
    adam = torch.optim.Adam(module.parameters(), RATE, (BETA1, BETA2), EPSILON, fused=True)
    inputs = torch.tensor(problem.inputs).chunk(RANKS, 1)[rank].contiguous()
    labels = torch.tensor(problem.labels).long().chunk(RANKS, 1)[rank].contiguous()

    def step(x: Array, y: Array) -> Array:
        adam.zero_grad()
        loss = module(x, y)
        loss.backward()
        adam.step()
        return loss.detach()

    return lambda: [step(*batch) for batch in zip(inputs, labels)]


def seconds_per_step(one_pass: Pass) -> float:
    start = time.perf_counter()
    steps = len(one_pass())
    return (time.perf_counter() - start) / steps


def main() -> None:
    problem, meeting, rank = Problem.read(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    torch.set_num_threads(1)
    distributed.init_process_group(
        "gloo", f"file://{meeting}", timedelta(seconds=60), world_size=RANKS, rank=rank
    )
    parallel = torch.nn.parallel.DistributedDataParallel(
        module_of(problem), gradient_as_bucket_view=True
    )
    alone = trainer_of(module_of(problem), problem, rank)
    together = trainer_of(parallel, problem, rank)

    losses = torch.stack(together())
    distributed.all_reduce(losses)
    alone()

    rounds = []
    for _ in range(ROUNDS):
        one = seconds_per_step(alone) if rank == 0 else 0
        distributed.barrier()
        apart = torch.tensor(seconds_per_step(alone))
        distributed.all_reduce(apart, distributed.ReduceOp.MAX)
        rounds.append([one, apart.item(), seconds_per_step(together)])
    distributed.destroy_process_group()

    if rank == 0:
        results = {"results": (losses / RANKS).tolist(), "expected": problem.expected.tolist()}
        print(json.dumps({**results, "rounds": rounds, "version": VERSION}))


if __name__ == "__main__":
    main()
